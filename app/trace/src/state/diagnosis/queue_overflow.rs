//! A full channel refuses messages.
//!
//! Nothing says whether a refused sender tries the same message again, but its rhythm does. One
//! that retries changes its pace at a refusal, and one that drops the message carries on as before.

use std::collections::BTreeMap;

use ipcscope_model::{ChannelId, ContextId, Nanos, SourceId, counted};
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::users::{Runner, Want};
use super::{Clue, FindingKind, Severity, Wording};
use crate::state::{State, Subject, Wait};

/// Attempts that are closer than this are a burst or a spin.
const BURST_NS: u64 = 200_000;
/// A sender that spins for room is silent for this long only if it is pre-empted.
const GIVEN_UP_NS: u64 = 5_000_000;
/// A trap this soon after a refusal is the sender's answer to it.
const FATAL_NS: u64 = 1_000_000;
/// Fewer refusals than this say nothing of the sender.
const NOTEWORTHY: u64 = 8;
/// How far the signs of dropping must outweigh those of retrying, at how many reviews.
const SIGNS: u8 = 4;
const REVIEWS: u8 = 3;
/// A halt may be noticed this long after the refusals that it causes.
const NOTICE_NS: u64 = 200_000_000;
/// What a halt leaves in the queues may take this long to clear.
const RECOVERY_NS: u64 = 1_000_000_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Overflows {
    channels: BTreeMap<ChannelId, Overflow>,
    excused_until_ns: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Overflow {
    writer: usize,
    source: Option<SourceId>,
    first_ns: u64,
    latest_ns: u64,
    /// The writer's `maybe_asleep_ns` then.
    asleep_ns: u64,
    /// Those that the finding has yet to count.
    refusals: u64,
    run: Option<Run>,
    signs: u8,
    has_retried: bool,
    is_reported: bool,
    reviews: u8,
    /// What the reader did at most refusals, and by what lead.
    doing: (Doing, u32),
}

/// Refusals with no put between them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Run {
    /// From the put before it to its first refusal. If that put ended a burst, the burst's.
    pace_ns: u64,
    is_burst: bool,
    era: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Doing {
    Unknown,
    Stopped,
    Asleep,
    Busy,
    Running(ContextId),
    Waiting(Subject, Option<SourceId>),
}

impl Overflows {
    pub fn excuse(&mut self, now_ns: u64) {
        self.channels.clear();
        self.excused_until_ns = now_ns.saturating_add(RECOVERY_NS);
    }
}

impl Overflow {
    /// Weighs the time from the latest refusal to the attempt that follows it.
    fn weigh(&mut self, now_ns: u64, asleep_ns: u64, era: u32, is_refused: bool) {
        let Some(run) = self.run.as_mut().filter(|run| run.era == era) else { return };
        let gap_ns = now_ns - self.latest_ns;
        let drops = match (run.pace_ns < BURST_NS, gap_ns < BURST_NS) {
            (true, true) if is_refused => return run.is_burst = true,
            (true, false) => {
                let is_silent = std::mem::take(&mut run.is_burst) && gap_ns >= GIVEN_UP_NS;
                // On a core that has not slept, it may have been pre-empted in mid-spin.
                if is_silent && asleep_ns == self.asleep_ns {
                    return;
                }
                is_silent
            }
            (false, false) => gap_ns.abs_diff(run.pace_ns) <= run.pace_ns / 4,
            (_, true) => false,
        };
        self.has_retried |= !drops;
        self.signs =
            if drops { (self.signs + 1).min(4 * SIGNS) } else { self.signs.saturating_sub(2) };
    }
}

impl State {
    /// A full channel has refused a put.
    #[cold]
    #[inline(never)]
    pub(in crate::state) fn note_overflow(
        &mut self,
        id: ChannelId,
        writer: usize,
        source: Option<SourceId>,
    ) {
        let (now_ns, era) = (self.now_ns, self.era);
        let channel = &self.channels[id.index()];
        let ends = channel.lanes.iter().filter_map(|lane| {
            let mut puts = lane.waiting.iter().rev().map(|it| &it.1);
            Some((puts.next().filter(|put| usize::from(put.writer) == writer)?, puts.next()))
        });
        let (newest, previous) = ends.max_by_key(|it| it.0.since_ns).unzip();
        let excused_ns = self.diagnosis.overflows.excused_until_ns.max(self.pauses.reach_ns());
        if now_ns < excused_ns || channel.faults != 0 || newest.is_some_and(|put| put.injected) {
            return;
        }
        // A sender that spins is refused too often to look each time.
        let known = self.diagnosis.overflows.channels.get(&id);
        let doing =
            known.is_none_or(|it| now_ns - it.latest_ns >= BURST_NS).then(|| self.doing(id));
        let pace_ns = newest.map(|put| {
            let before_ns = previous.flatten().map(|it| put.since_ns.saturating_sub(it.since_ns));
            before_ns.filter(|&ns| ns < BURST_NS).unwrap_or(now_ns - put.since_ns)
        });
        let asleep_ns = self.cores[writer].maybe_asleep_ns(now_ns);
        let overflow = self.diagnosis.overflows.channels.entry(id).or_insert(Overflow {
            writer,
            source,
            first_ns: now_ns,
            latest_ns: now_ns,
            asleep_ns,
            refusals: 0,
            run: None,
            signs: 0,
            has_retried: false,
            is_reported: false,
            reviews: 0,
            doing: (Doing::Unknown, 0),
        });
        overflow.refusals += 1;
        overflow.doing = match (overflow.doing, doing) {
            (votes, None) => votes,
            ((_, 0), Some(new)) => (new, 1),
            ((old, lead), Some(new)) if old == new => (old, lead.saturating_add(1)),
            ((old, lead), _) => (old, lead - 1),
        };
        if overflow.writer != writer {
            return;
        }
        overflow.weigh(now_ns, asleep_ns, era, true);
        (overflow.latest_ns, overflow.asleep_ns) = (now_ns, asleep_ns);
        if overflow.run.is_none() {
            overflow.run = pace_ns.map(|pace_ns| Run { pace_ns, is_burst: false, era });
            let is_put = |op, subject| (op, subject) == (Some(Op::Put), Some(Subject::Channel(id)));
            let puts = self.points[writer].iter_mut().filter(|it| is_put(it.op, it.subject));
            puts.for_each(|point| point.sample_next());
        } else if let Some(run) = &mut overflow.run {
            run.era = era;
        }
    }

    /// `core` has put a message, which ends any run of refusals.
    pub(super) fn note_admission(&mut self, id: ChannelId, core: usize) {
        let overflow = self.diagnosis.overflows.channels.get_mut(&id);
        if let Some(overflow) = overflow.filter(|it| it.writer == core) {
            let asleep_ns = self.cores[core].maybe_asleep_ns(self.now_ns);
            overflow.weigh(self.now_ns, asleep_ns, self.era, false);
            overflow.run = None;
        }
    }

    fn reader_of(&self, id: ChannelId) -> Option<usize> {
        self.channels[id.index()].readers.iter().next()
    }

    fn doing(&self, id: ChannelId) -> Doing {
        let Some(index) = self.reader_of(id) else { return Doing::Unknown };
        let core = &self.cores[index];
        let task = self.users(id, false).iter().find_map(|user| match user.runner {
            Runner::Task(task) => Some(self.contexts[task.index()].identity.key),
            _ => None,
        });
        let is_readers = |wait: &Wait| {
            let waiter = self.point_of_wait(index, wait).binding.waiting_task();
            wait.subject != Subject::Channel(id) && (waiter.is_none() || waiter == task)
        };
        match (core.schedule.interrupt(), self.waits(index).find(is_readers), core.schedule.task())
        {
            _ if core.is_stopped() => Doing::Stopped,
            (Some(interrupt), ..) => Doing::Running(interrupt),
            (_, Some(wait), _) => Doing::Waiting(wait.subject, wait.source),
            (.., Some(task)) => Doing::Running(task),
            _ if core.is_asleep() => Doing::Asleep,
            _ if core.idle.is_some() => Doing::Busy,
            _ => Doing::Unknown,
        }
    }

    /// Back-pressure is no finding, so a sender that has been seen to retry needs signs of dropping.
    pub(super) fn review_overflows(&mut self) {
        let mut overflows = std::mem::take(&mut self.diagnosis.overflows.channels);
        for (&id, overflow) in overflows.iter_mut().filter(|(_, it)| it.refusals != 0) {
            let age_ns = self.now_ns - overflow.first_ns;
            let trap = self.cores[overflow.writer].trap.and_then(|it| self.traps.get(it as usize));
            let is_fatal = overflow.run.is_some()
                && trap.is_some_and(|it| it.time_ns.abs_diff(overflow.latest_ns) < FATAL_NS);
            if age_ns < NOTICE_NS && !is_fatal {
                continue;
            }
            overflow.reviews =
                if overflow.signs >= SIGNS { overflow.reviews.saturating_add(1) } else { 0 };
            // A reader that has yet to start may be given a second.
            let has_started = self.channels[id.index()].received != 0 || age_ns >= RECOVERY_NS;
            let drops = overflow.reviews >= REVIEWS
                && has_started
                && !self.waits_for_room(id, overflow.writer);
            let is_noteworthy = overflow.refusals >= NOTEWORTHY && !overflow.has_retried;
            if drops || is_fatal || is_noteworthy || overflow.is_reported {
                self.report_overflow(id, overflow, drops || is_fatal);
                (overflow.refusals, overflow.is_reported) = (0, true);
            }
        }
        self.diagnosis.overflows.channels = overflows;
    }

    fn report_overflow(&mut self, id: ChannelId, overflow: &Overflow, drops: bool) {
        let core = self.reader_of(id).unwrap_or(overflow.writer);
        let topic =
            FindingKind::QueueOverflow.on(core).about(Subject::Channel(id)).at(overflow.source);
        let before = self.diagnosis.places.get(&topic).map(|&place| &self.findings[place]);
        let drops = drops || before.is_some_and(|it| it.severity == Severity::Warning);
        let count = before.map_or(0, |it| it.count) + overflow.refusals;
        self.affirm(topic, self.word_overflow(id, overflow, count, drops));
        if let Some(&place) = self.diagnosis.places.get(&topic) {
            self.recount(place, count);
            self.regrade(place, if drops { Severity::Warning } else { Severity::Note });
        }
    }

    /// Whether `core` has ever waited for room in a channel, and so is held back on purpose.
    fn waits_for_room(&self, id: ChannelId, core: usize) -> bool {
        let mut waits = self.points[core].iter().filter(|it| it.op == Some(Op::Wait) && it.used);
        waits.any(|it| {
            it.subject == Some(Subject::Channel(id)) && self.want(core, it) == Some(Want::Room)
        })
    }

    fn word_overflow(
        &self,
        id: ChannelId,
        overflow: &Overflow,
        count: u64,
        drops: bool,
    ) -> Wording {
        let channel = &self.channels[id.index()];
        let doing = match overflow.doing.0 {
            Doing::Unknown => "was too slow".into(),
            Doing::Stopped => "had stopped".into(),
            Doing::Asleep => "was asleep".into(),
            Doing::Busy => "was busy outside any traced task".into(),
            Doing::Running(it) => format!("was busy in `{}`", self.contexts[it.index()].name),
            Doing::Waiting(on, source) => {
                format!("was waiting on `{}`{}", self.name(on), self.at_line(source))
            }
        };
        let reader = self.reader_of(id).map_or("nothing has read it".into(), |core| {
            format!("its reader, {}, {doing}", self.core_label(core))
        });
        let message = format!(
            "`{}` was full and refused {} from {}{}: {reader}",
            channel.name,
            counted(count, "put"),
            self.core_label(overflow.writer),
            self.at_line(overflow.source),
        );
        let slowest = channel.latencies.percentile(100.0).filter(|_| drops);
        let fix = match slowest {
            _ if !drops => "Nothing is lost if the sender tries again; if it does not, deepen the queue or have it wait for room".into(),
            Some(ns) => format!("Messages have waited up to {}, and the sender loses those refused or falls behind. Shorten what holds up the reader, deepen the queue to cover that, or have the sender wait for room", Nanos(ns)),
            None => "Have the reader drain the channel, or the sender wait for room".into(),
        };
        let clue = |time_ns: u64, which: &str| Clue {
            time_ns: time_ns as i64,
            core: overflow.writer,
            text: format!("was {which} refused by `{}`", channel.name),
            message: None,
            source: overflow.source,
        };
        let mut evidence = vec![clue(overflow.first_ns, "first"), clue(overflow.latest_ns, "last")];
        evidence.dedup_by_key(|clue| clue.time_ns);
        Wording {
            message,
            fix,
            evidence,
            severity: (!drops).then_some(Severity::Note),
            ..Wording::default()
        }
    }
}
