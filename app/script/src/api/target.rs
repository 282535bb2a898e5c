//! What only a live target can do: waits and actions.

use std::rc::Rc;

use ipcscope_model::control::Order;
use ipcscope_model::{Body, Message, Nanos};
use rhai::{Blob, Dynamic, Engine, EvalAltResult, FLOAT, INT, NativeCallContext, Position};

use super::assert::record;
use super::event::Event;
use super::time::duration;
use super::unknown::Unknown;
use super::value::{Decoded, shown, typed};
use super::with;
use crate::Action;
use crate::feed::{End, Feed, Item, Live, Sifter};
use crate::run::{Answer, Run, Stop};

/// The functions that need one.
pub const LIVE: [&str; 11] = [
    "inject",
    "fault",
    "capture",
    "mute",
    "unmute",
    "halt",
    "resume",
    "read",
    "sleep",
    "wait_for",
    "try_wait_for",
];

/// The tag of an error from the target, which no gap explains.
pub const REFUSAL: i32 = 1;

type Call<'a> = NativeCallContext<'a>;

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    let act = with!(run, move |call: Call, arguments: &[&str]| {
        let action = action(call.fn_name(), arguments).expect("it is registered so");
        act(&run, call.call_position(), action)
    });
    for name in ["halt", "resume"] {
        engine.register_fn(name, with!(act, move |call: Call| act(call, &[])));
        engine.register_fn(
            name,
            with!(act, move |call: Call, id: INT| act(call, &[&id.to_string()])),
        );
    }
    for name in ["inject", "fault", "capture", "mute", "unmute", "halt", "resume", "read"] {
        engine.register_fn(name, with!(act, move |call: Call, text: &str| act(call, &[text])));
    }
    for name in ["fault", "capture", "read"] {
        engine.register_fn(
            name,
            with!(act, move |call: Call, name: &str, value: Dynamic| {
                act(call, &[name, &value.to_string()])
            }),
        );
    }
    engine.register_fn(
        "inject",
        with!(run, move |call: Call, name: &str, value: Dynamic| {
            let text = message_text(&run, call.call_position(), value)?;
            act(call, &[name, &text])
        }),
    );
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

/// What a call with these arguments asks for, if it is an action.
pub fn action(function: &str, arguments: &[&str]) -> Option<Result<Action, String>> {
    let (text, core) = (arguments.join("="), arguments.first().map(|core| core.to_string()));
    Some(match (function, arguments) {
        ("halt", _) => Ok(Action::Debug(Order::Halt(core))),
        ("resume", _) => Ok(Action::Debug(Order::Resume(core))),
        (_, []) => return None,
        ("read", [name, core @ ..]) => {
            Ok(Action::Read { name: name.to_string(), core: core.first().map(|it| it.to_string()) })
        }
        ("fault" | "capture" | "mute" | "unmute", _) => {
            format!("{function} {text}").parse().map(Action::Set)
        }
        ("inject", _) => text.parse().and_then(|message: Message| match message.body {
            Body::File(_) => Err("a script cannot read files; write the bytes with `hex:`".into()),
            _ => Ok(Action::Inject(message)),
        }),
        _ => return None,
    })
}

/// Splits an error of [`action`]'s.
pub fn cause_and_help(error: &str) -> (&str, &str) {
    error.split_once("; ").unwrap_or(("this is not understood", error))
}

fn message_text(run: &Run, at: Position, value: Dynamic) -> Answer<String> {
    match value.read_lock::<Blob>() {
        Some(bytes) => Ok(format!("hex:{}", hex::encode(&*bytes))),
        None if value.is_string() => Ok(value.to_string()),
        None => typed(&value).map_err(|part| match part.read_lock::<Unknown>() {
            Some(unknown) => run.cut_short(Stop::Unsure(unknown.why.to_string())),
            None => {
                let help = "give it numbers, text, arrays and maps";
                run.mistake(at, &format!("a message cannot hold {}", shown(&part)), help)
            }
        }),
    }
}

fn live(run: &Run, at: Position) -> Answer<&Live> {
    let Feed::Live(live) = &run.feed else {
        return Err(run.mistake(at, "this needs a live target", "give an ELF and --chip"));
    };
    Ok(live)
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

fn act(run: &Run, at: Position, action: Result<Action, String>) -> Answer<Dynamic> {
    let action = action.map_err(|why| {
        let (cause, help) = cause_and_help(&why);
        run.mistake(at, cause, help)
    })?;
    let done = live(run, at)?.act(action, &run.watchdog).map_err(|stop| run.cut_short(stop))?;
    let refused = |why: String| {
        let mut thrown = Dynamic::from(why);
        thrown.set_tag(REFUSAL);
        EvalAltResult::ErrorRuntime(thrown, at)
    };
    let Some(read) = done.map_err(refused)? else { return Ok(Dynamic::UNIT) };
    run.ledger.borrow_mut().has_read = true;
    run.event.take();
    let why = || "only the start of a large static is read; name the part that is wanted".into();
    let decoded = Decoded { ty: read.ty, bytes: read.bytes, len: None, path: Some(read.path) };
    Ok(decoded.into_dynamic(run, &why))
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
    let order = live.order(Some(sifter), Some(time_ns), true);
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
