//! Waiting for a live target: for an event, or for time to pass.

use std::rc::Rc;

use ipcscope_model::Nanos;
use rhai::{Dynamic, Engine, FLOAT, INT, Position};

use super::assert::record;
use super::event::Event;
use super::target::live;
use super::time::duration;
use super::{Call, with};
use crate::feed::{End, Item, Live, Sifter};
use crate::run::{Answer, Run, Stop};

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    // These two take the place of Rhai's, which would hang the script.
    let sleep =
        with!(run, move |call: Call, time: Dynamic| sleep(&run, call.call_position(), &time));
    engine.register_fn("sleep", with!(sleep, move |call: Call, ns: INT| sleep(call, ns.into())));
    engine.register_fn("sleep", with!(sleep, move |call: Call, it: FLOAT| sleep(call, it.into())));
    engine.register_fn("sleep", sleep);
    engine.register_fn(
        "wait_for",
        with!(run, move |call: Call, filter: &str, time: Dynamic| {
            expect(&run, call.call_position(), filter, &time, "")
        }),
    );
    engine.register_fn(
        "wait_for",
        with!(run, move |call: Call, filter: &str, time: Dynamic, name: &str| {
            expect(&run, call.call_position(), filter, &time, name)
        }),
    );
    engine.register_fn(
        "try_wait_for",
        with!(run, move |call: Call, filter: &str, time: Dynamic| {
            let at = call.call_position();
            let (event, doubt) = wait(&run, at, filter, duration(&run, at, &time)?, false)?;
            doubt.inspect(|why| run.doubt(why));
            Answer::Ok(event.map(Dynamic::from).unwrap_or_default())
        }),
    );
}

/// The target, for something that reads on in its trace.
pub fn reader(run: &Run, at: Position) -> Answer<&Live> {
    let live = live(run, at)?;
    if live.is_looping.get() {
        let help = "loop over `wait_for` instead, or widen the loop's filter";
        return Err(run.mistake(at, "this would take events from the loop around it", help));
    }
    Ok(live)
}

fn sleep(run: &Run, at: Position, time: &Dynamic) -> Answer<()> {
    let live = reader(run, at)?;
    let order = live.order(None, Some(duration(run, at, time)?), false);
    run.event.take();
    match live.next(order, &run.watchdog).map_err(|stop| run.cut_short(stop))?.1 {
        Item::End(End { cut_short: Some(why), .. }) if why == End::OVER => {
            Err(run.cut_short(Stop::Ended(why.into())))
        }
        Item::End(End { cut_short: Some(why), .. }) if !live.is_halted() => {
            run.doubt(why);
            Ok(())
        }
        _ => Ok(()),
    }
}

/// The first match within `time_ns`, and why an earlier one may have been missed. If it `is_due`, a
/// halt is a reason too.
fn wait(
    run: &Run,
    at: Position,
    filter: &str,
    time_ns: u64,
    is_due: bool,
) -> Answer<(Option<Event>, Option<String>)> {
    let live = reader(run, at)?;
    let sifter = Sifter::new(run.filter(at, filter)?.0, run.survey.needs.clone(), false);
    let mut order = live.order(Some(sifter), Some(time_ns), true);
    order.is_deadline = is_due;
    run.ledger.borrow_mut().has_read = true;
    let (event, doubt) = match live.next(order, &run.watchdog).map_err(|it| run.cut_short(it))?.1 {
        Item::Match(found) => (Some(Rc::new(found.seen)), found.doubt),
        Item::End(End { cut_short: Some(why), .. }) if why == End::OVER => {
            return Err(run.cut_short(Stop::Ended(why.into())));
        }
        Item::End(end) => {
            (None, end.doubt.or(end.halt.filter(|_| is_due)).or(end.cut_short.map(Into::into)))
        }
    };
    run.event.replace(event.clone());
    Ok((event.map(Event), doubt))
}

/// A wait that is an assertion.
fn expect(run: &Run, at: Position, filter: &str, time: &Dynamic, name: &str) -> Answer<Event> {
    let (time_ns, from_ns) = (duration(run, at, time)?, live(run, at)?.time_ns());
    let (event, doubt) = wait(run, at, filter, time_ns, true)?;
    // What has come has come, though it may not be the first.
    doubt.iter().filter(|_| event.is_none()).for_each(|why| run.doubt(why));
    let index = record(run, at, event.is_some(), name, || {
        format!("nothing matched `{filter}` within {} from {}", Nanos(time_ns), Nanos(from_ns))
    });
    doubt.inspect(|why| run.doubt(why));
    let event = event.ok_or(Stop::Missed)?;
    let waited = Nanos(event.0.event.time_ns.saturating_sub(from_ns));
    run.ledger.borrow_mut().tallies[index].note = Some(format!("it came within {waited}"));
    Ok(event)
}
