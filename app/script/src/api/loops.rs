//! `events` and `count`, over a recording or a live target.

use std::rc::Rc;

use rhai::{Dynamic, Engine, INT, Position};

use super::event::Event;
use super::time::duration;
use super::unknown::Unknown;
use super::{Call, waits, with};
use crate::feed::{End, Feed, Item, Match, Order, Pass, Seen, Sifter, Snapshot};
use crate::run::{Answer, Run, Stop};
use crate::survey::Written;

/// What `events` gives. Nothing is read until it is looped over.
#[derive(Clone)]
struct Events {
    run: Rc<Run>,
    at: Position,
    /// `None` for all.
    filter: Option<String>,
    time_ns: Option<u64>,
}

/// A reading of the trace.
struct Reading {
    source: Source,
    written: Written,
    /// Whether only the end of the trace was to end it.
    is_open_ended: bool,
}

enum Source {
    Recorded(Pass),
    Live(Option<Box<Order>>),
}

struct Loop {
    run: Rc<Run>,
    /// An error is given in place of the first event.
    reading: Option<Answer<Reading>>,
    /// What was current outside it.
    outer: (Option<Rc<Seen>>, Option<Snapshot>),
    is_live: bool,
}

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    engine.register_type_with_name::<Events>("events").register_iterator_result::<Events, Event>();
    let events = with!(run, move |call: Call, filter: Option<&str>, time: Option<Dynamic>| {
        let (run, at) = (run.clone(), call.call_position());
        let time_ns = time.map(|time| duration(&run, at, &time)).transpose()?;
        Answer::Ok(Events { run, at, filter: filter.map(Into::into), time_ns })
    });
    engine.register_fn("events", with!(events, move |call: Call| events(call, None, None)));
    engine.register_fn(
        "events",
        with!(events, move |call: Call, filter: &str| { events(call, Some(filter), None) }),
    );
    engine.register_fn(
        "events",
        with!(events, move |call: Call, filter: &str, time: Dynamic| {
            events(call, Some(filter), Some(time))
        }),
    );
    engine.register_fn(
        "count",
        with!(events, move |call: Call, filter: &str| {
            events(call, Some(filter), None)?.count()
        }),
    );
    engine.register_fn("count", move |call: Call, filter: &str, time: Dynamic| {
        events(call, Some(filter), Some(time))?.count()
    });
}

impl Events {
    fn read(&self, is_counting: bool) -> Answer<Reading> {
        let Self { run, at, time_ns, .. } = self;
        let (filter, written) = run.filter(*at, self.filter.as_deref().unwrap_or("time >= 0"))?;
        let mut sifter = Sifter::new(filter, run.survey.needs.clone(), is_counting);
        let source = match &run.feed {
            Feed::Recorded(recorded) if time_ns.is_none() => {
                if sifter.needs_hindsight() {
                    sifter.give_hindsight(&*recorded.last_state(&run.watchdog)?);
                }
                Source::Recorded(recorded.pass(sifter)?)
            }
            _ => {
                let live = waits::reader(run, *at)?;
                Source::Live(Some(live.order(Some(sifter), *time_ns, false).into()))
            }
        };
        run.ledger.borrow_mut().has_read = true;
        Ok(Reading { source, written, is_open_ended: time_ns.is_none() })
    }

    fn count(&self) -> Answer<Dynamic> {
        let Item::End(End { count, doubt, halt, .. }) = self.read(true)?.next(&self.run)? else {
            unreachable!("matches are only counted")
        };
        if let (Some(halt), Feed::Recorded(_)) = (halt, &self.run.feed) {
            self.run.held_counts.borrow_mut().insert(self.at, (count as INT, halt));
        }
        Ok(doubt.map_or((count as INT).into(), |why| {
            Unknown::between(&self.run, count, u64::MAX, &why)
        }))
    }
}

impl Reading {
    fn next(&mut self, run: &Run) -> Answer<Item> {
        let item = match (&mut self.source, &run.feed) {
            (Source::Recorded(pass), Feed::Recorded(recorded)) => {
                recorded.next(pass, &run.watchdog)
            }
            (Source::Live(slot), Feed::Live(live)) => {
                let order = slot.take().expect("a reading ends at an error");
                live.next(*order, &run.watchdog).map(|(order, item)| {
                    *slot = Some(order.into());
                    item
                })
            }
            _ => unreachable!("a reading is of its run's feed"),
        };
        let mut item = item.map_err(|stop| run.cut_short(stop))?;
        if let Item::End(end) = &mut item {
            if let Source::Recorded(_) = self.source {
                let state = run.feed.last_state(&run.watchdog)?;
                self.written.check(&run.source.text, &state).map_err(Stop::Mistake)?;
            }
            let early = end.cut_short.filter(|&why| !(self.is_open_ended && why == End::OVER));
            end.doubt = end.doubt.take().or(early.map(Into::into));
        }
        Ok(item)
    }
}

impl IntoIterator for Events {
    type Item = Answer<Event>;
    type IntoIter = Loop;

    fn into_iter(self) -> Loop {
        let (reading, run) = (self.read(false), self.run);
        run.ledger.borrow_mut().open(self.at, run.survey.sealed_loops.contains(&self.at));
        let is_live = matches!(&run.feed, Feed::Live(live) if !live.is_looping.replace(true));
        let outer = (run.event.borrow().clone(), run.snapshot.borrow().clone());
        Loop { run, reading: Some(reading), outer, is_live }
    }
}

impl Iterator for Loop {
    type Item = Answer<Event>;

    fn next(&mut self) -> Option<Answer<Event>> {
        let run = &*self.run;
        let item = match self.reading.as_mut()? {
            Ok(reading) => reading.next(run),
            Err(_) => return self.reading.take()?.err().map(Err),
        };
        let (event, doubt) = match item {
            Ok(Item::Match(Match { seen, snapshot, doubt })) => {
                let seen = Rc::new(seen);
                run.event.replace(Some(seen.clone()));
                run.snapshot.replace(Some(snapshot));
                (Some(Ok(Event(seen))), doubt)
            }
            Ok(Item::End(end)) => (None, end.doubt),
            Err(error) => return Some(Err(error)),
        };
        let mut ledger = run.ledger.borrow_mut();
        doubt.inspect(|why| ledger.doubt(why));
        ledger.turn();
        event
    }
}

impl Drop for Loop {
    fn drop(&mut self) {
        self.run.ledger.borrow_mut().close();
        self.run.event.replace(self.outer.0.take());
        self.run.snapshot.replace(self.outer.1.take());
        if let (Feed::Live(live), true) = (&self.run.feed, self.is_live) {
            live.is_looping.set(false);
        }
    }
}
