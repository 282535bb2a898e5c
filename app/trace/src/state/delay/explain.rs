//! Divides a journey's time among its reasons.

use std::cmp::Reverse;

use ipcscope_wire::vocabulary::{Class, Op};
use serde::{Deserialize, Serialize};

use super::{Doing, Journey, Reason};
use crate::state::{Accumulator, BlindSpot, Blindness, Core, State};

/// Where a message's time went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explanation {
    /// The message.
    pub journey: Journey,
    /// Longest first. They add up to [`Journey::total_ns`] exactly.
    pub parts: Vec<Part>,
}

/// All the time that went on one thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// What that was.
    pub reason: Reason,
    /// How long.
    pub ns: u64,
}

impl Journey {
    /// Its latency, or if a halt leaves it without one, the time from its put to its get.
    pub fn latency_ns(&self) -> u64 {
        self.latency.map_or(self.got_ns - self.put_ns, |latency| latency.ns)
    }

    /// That, and the copy that came before its put.
    pub fn total_ns(&self) -> u64 {
        self.latency_ns().saturating_add(self.copy_ns.unwrap_or(0))
    }
}

impl Explanation {
    fn add(&mut self, reason: Reason, ns: u64) {
        match self.parts.iter_mut().find(|part| part.reason == reason) {
            Some(part) => part.ns += ns,
            None => self.parts.extend((ns != 0).then_some(Part { reason, ns })),
        }
    }
}

impl State {
    /// Accounts for all of `journey`, which is from this state or an earlier one.
    pub fn explain(&self, journey: &Journey) -> Explanation {
        let mut explanation = Explanation { journey: *journey, parts: Vec::new() };
        let latency_ns = journey.latency_ns();
        explanation.add(Reason::Copying, journey.copy_ns.unwrap_or(0));
        match (journey.got_ns - journey.put_ns).saturating_sub(latency_ns) {
            0 => Walk::new(self, journey).run(&mut explanation),
            // A halt for reading has a bound but no place, so any stretch may hold it.
            excused_ns => {
                explanation.add(Reason::Halt, excused_ns.min(latency_ns));
                explanation.add(Reason::Unexplained, latency_ns.saturating_sub(excused_ns));
            }
        }
        explanation.parts.sort_by_key(|part| Reverse(part.ns));
        explanation
    }
}

/// Goes along the reader's trail from the put to the get.
struct Walk<'a> {
    journey: &'a Journey,
    state: &'a State,
    core: &'a Core,
    accumulator: Option<Accumulator>,
    /// Those that overlap the journey.
    spots: Vec<BlindSpot>,
    /// Whether the reader's core has been awake since the signal.
    is_roused: bool,
    /// The handler that ran straight after the first of the messages ahead, once that is known.
    handler: Option<Option<u32>>,
}

impl<'a> Walk<'a> {
    fn new(state: &'a State, journey: &'a Journey) -> Self {
        let spots = state.blind_spots.between(journey.put_ns, journey.got_ns);
        Self {
            journey,
            state,
            core: &state.cores[journey.reader],
            accumulator: state.channels[journey.channel.index()].accumulator,
            spots: spots.copied().collect(),
            is_roused: false,
            handler: None,
        }
    }

    fn run(mut self, explanation: &mut Explanation) {
        let Journey { put_ns, got_ns, ahead, signal_ns, expiry_ns, wait, .. } = *self.journey;
        let kept_ns = self.core.trail.since_ns.max(self.state.blind_spots.forgotten_ns);
        let mut at_ns = kept_ns.clamp(put_ns, got_ns);
        explanation.add(Reason::Forgotten, at_ns - put_ns);

        // The reason can change only at these times, and where a stretch ends.
        let mut turns = vec![ahead.1, wait.0, wait.1];
        turns.extend([signal_ns, expiry_ns].into_iter().flatten());
        turns.extend(self.spots.iter().flat_map(|spot| [spot.since_ns, spot.until_ns]));
        turns.sort_unstable();

        let core = self.core;
        let present = (got_ns, core.schedule.narrow(core.doing()));
        for (until_ns, doing) in core.trail.after(at_ns).chain([present]) {
            while at_ns < until_ns.min(got_ns) {
                let turn = turns.get(turns.partition_point(|&turn_ns| turn_ns <= at_ns));
                let end_ns = until_ns.min(got_ns).min(*turn.unwrap_or(&u64::MAX));
                let seen = self.reason(at_ns, doing);
                explanation.add(self.blindness(at_ns, doing, seen).unwrap_or(seen), end_ns - at_ns);
                at_ns = end_ns;
            }
            if at_ns == got_ns {
                break;
            }
        }
    }

    /// Why the trace cannot be trusted to mean `seen` at `at_ns`, if it cannot.
    fn blindness(&self, at_ns: u64, doing: Doing, seen: Reason) -> Option<Reason> {
        use Blindness::{Damage, Gap, Halt, Muted, Unattached, Uncounted, Unwatched};
        let Journey { reader, writer, latency, .. } = *self.journey;
        let lacks_signal = matches!(seen, Reason::Unnotified | Reason::Watermark | Reason::Timer);
        let hides = |spot: &BlindSpot| {
            let lasts = at_ns < spot.until_ns;
            let is_reader = lasts && spot.core == reader;
            match spot.cause {
                Halt if is_reader || lasts && spot.core == writer && latency.is_none() => {
                    Some(Reason::Halt)
                }
                Gap(_) | Unattached | Unwatched | Damage if is_reader => Some(Reason::Gap),
                // The signal may be among what any core lost earlier.
                Gap(_) | Unattached | Damage if lacks_signal => Some(Reason::Gap),
                Muted(Op::Run, _) | Uncounted if is_reader => Some(Reason::Muted),
                Muted(Op::Idle, _) if is_reader && doing == Doing::Unknown => Some(Reason::Muted),
                _ => None,
            }
        };
        self.spots.iter().filter(|spot| spot.since_ns <= at_ns).find_map(hides)
    }

    fn reason(&mut self, at_ns: u64, doing: Doing) -> Reason {
        let Journey { own, ahead, signal_ns, expiry_ns, wait, has_signals, .. } = *self.journey;
        let is_waiting = (wait.0..wait.1).contains(&at_ns);
        let released_ns = signal_ns.into_iter().chain(expiry_ns).min();
        let is_signalled = released_ns.is_some_and(|ns| ns <= at_ns);
        let is_in_get = self.journey.put_ns <= wait.1 && wait.0 <= at_ns;
        let is_behind = ahead.1 <= at_ns;
        let was_roused = self.is_roused;
        self.is_roused |= is_signalled && doing != Doing::Asleep;
        if is_behind && doing != own {
            self.handler.get_or_insert(match doing {
                Doing::Work(work) if self.class(work) == Class::Handler => Some(work),
                _ => None,
            });
        }

        // With no release before its get, it was taken regardless, or as its batch became whole.
        let is_held = !is_signalled && (released_ns.is_some() || is_waiting);
        match doing {
            Doing::Stopped => Reason::Halt,
            _ if is_held && self.accumulator.is_some() => match expiry_ns {
                Some(_) if expiry_ns == released_ns => Reason::Timer,
                _ => Reason::Watermark,
            },
            Doing::Unknown => Reason::Unexplained,
            // Where an interrupt wakes a task, the core counts as asleep until that task starts.
            Doing::Asleep if is_signalled && (is_waiting || !was_roused) => Reason::Notification,
            Doing::Asleep if is_in_get && !is_waiting && !is_behind => Reason::Notification,
            Doing::Asleep if is_signalled || !has_signals => Reason::Asleep,
            Doing::Asleep if self.journey.is_struck => Reason::Fault,
            Doing::Asleep => Reason::Unnotified,
            // An interrupt that is not traced looks the same as the way out of a sleep.
            Doing::Other if is_waiting && (has_signals || doing != own) => Reason::Unexplained,
            Doing::Other if is_waiting => Reason::Polling,
            _ if doing == own && is_behind && !is_waiting => Reason::Behind,
            _ if doing == own && is_in_get => {
                if is_waiting && !has_signals {
                    Reason::Polling
                } else {
                    Reason::Notification
                }
            }
            Doing::Work(work) if self.handler == Some(Some(work)) => Reason::Behind,
            Doing::Work(work) => {
                let work = &self.core.schedule.work[work as usize];
                Reason::Busy(work.context, work.source)
            }
            Doing::Other if doing == own => Reason::Main,
            Doing::Other => Reason::Unexplained,
        }
    }

    fn class(&self, work: u32) -> Class {
        self.core.schedule.work[work as usize].class
    }
}
