//! The thread that owns the probe.

use std::sync::mpsc::{Receiver, SyncSender};
use std::time::{Duration, Instant};

use ipcscope_drain::{Drain, Error};
use ipcscope_link::Link;
use ipcscope_model::{InjectError, Injection, Round};

use crate::stop::Stop;

pub enum Update {
    Round(Round),
    Injected(Result<(), InjectError>),
    /// Nothing follows this.
    Failed(Error),
}

pub enum Order {
    /// The user's message, whose result comes back as an [`Update`].
    Inject(Injection),
    /// The answer to a request of the firmware's, which asks again if it is lost.
    Reply(Injection),
}

/// Drains until `stop` is set, and leaves the target as it was found.
pub fn drain(
    mut link: Link,
    mut drain: Drain,
    orders: Receiver<Order>,
    updates: SyncSender<Update>,
    stop: &Stop,
) {
    let began = Instant::now();
    // To the microsecond, as recordings keep it.
    let clock = || Duration::from_micros(began.elapsed().as_micros() as u64);
    let pass_on = |drain: &mut Drain| {
        let outcomes = drain.outcomes().into_iter().map(Update::Injected);
        for update in std::iter::from_fn(|| drain.next_round()).map(Update::Round).chain(outcomes) {
            _ = updates.send(update);
        }
    };
    let mut run = || {
        while !stop.is_set() {
            for order in orders.try_iter() {
                match order {
                    Order::Inject(injection) => drain.inject(injection),
                    Order::Reply(injection) => drain.post(injection),
                }
            }
            let pause = drain.visit(&mut link, clock)?;
            pass_on(&mut drain);
            std::thread::sleep(pause);
        }
        drain.finish(&mut link, clock)
    };
    let result = run();
    pass_on(&mut drain);
    if let Err(error) = result {
        _ = updates.send(Update::Failed(error));
    }
}
