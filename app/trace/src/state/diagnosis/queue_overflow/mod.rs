//! A full channel refuses messages.

mod reader;
mod sender;

use std::collections::BTreeMap;

use ipcscope_model::{ChannelId, Nanos, SourceId, counted};
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::users::Want;
use super::{Deed, FindingKind, Severity, Wording};
use crate::state::{State, Subject, Waiting};
use reader::Poll;
use sender::{BURST_NS, Run, Sender, Try};

/// A trap this soon after a refusal is the sender's answer to it.
const FATAL_NS: u64 = 1_000_000;
/// Fewer refusals than this say nothing of the sender.
const NOTEWORTHY: u64 = 8;
/// At how many reviews in a row the sender must seem to drop.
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
    /// Those that the finding has yet to count.
    refusals: u64,
    sender: Sender,
    reader: Poll,
    /// Whether the sender has ever trapped over a refusal.
    was_fatal: bool,
    is_reported: bool,
    reviews: u8,
}

impl Overflows {
    pub fn excuse(&mut self, now_ns: u64) {
        self.channels.clear();
        self.excused_until_ns = now_ns.saturating_add(RECOVERY_NS);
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
        let (now_ns, refusal) = (self.now_ns, self.try_of(writer));
        let (newest, previous) = self.newest_puts(id, writer).unzip();
        let excused_ns = self.diagnosis.overflows.excused_until_ns.max(self.pauses.reach_ns());
        let is_tampered = self.channels[id.index()].faults != 0;
        if now_ns < excused_ns || is_tampered || newest.is_some_and(|put| put.injected) {
            return;
        }
        // A sender that spins is refused too often to look each time.
        let known = self.diagnosis.overflows.channels.get(&id).map(|it| &it.sender);
        let doing =
            known.is_none_or(|it| now_ns - it.latest.time_ns >= BURST_NS).then(|| self.doing(id));
        let begins_run = known.is_none_or(|it| it.run.is_none());
        let run = newest.filter(|_| begins_run);
        let run = run.map(|put| Run::new(put, previous.flatten(), now_ns, self.next_message.0));
        let overflow = self.diagnosis.overflows.channels.entry(id).or_insert_with(|| Overflow {
            writer,
            source,
            first_ns: now_ns,
            refusals: 0,
            sender: Sender::new(refusal),
            reader: Poll::EMPTY,
            was_fatal: false,
            is_reported: false,
            reviews: 0,
        });
        overflow.refusals += 1;
        doing.into_iter().for_each(|doing| overflow.reader.vote(doing));
        if overflow.writer != writer {
            return;
        }
        overflow.sender.refuse(refusal);
        if begins_run {
            overflow.sender.run = run;
            let is_put = |op, subject| (op, subject) == (Some(Op::Put), Some(Subject::Channel(id)));
            let puts = self.points[writer].iter_mut().filter(|it| is_put(it.op, it.subject));
            puts.for_each(|point| point.sample_next());
        }
    }

    /// `core` has put a message, which ends any run of refusals.
    pub(super) fn note_admission(&mut self, id: ChannelId, core: usize) {
        let known = self.diagnosis.overflows.channels.get(&id);
        if known.is_some_and(|it| it.writer == core && it.sender.run.is_some()) {
            let (now, put) = (self.try_of(core), self.newest_puts(id, core).map(|it| it.0.clone()));
            let overflow = self.diagnosis.overflows.channels.entry(id);
            overflow.and_modify(|it| it.sender.admit(now, put.as_ref()));
        }
    }

    fn try_of(&mut self, core: usize) -> Try {
        let (time_ns, era) = (self.now_ns, self.era);
        Try { time_ns, asleep_ns: self.cores[core].maybe_asleep_ns(time_ns), era }
    }

    /// The latest put of `writer`, if it ends its lane, and the one before that.
    fn newest_puts(&self, id: ChannelId, writer: usize) -> Option<(&Waiting, Option<&Waiting>)> {
        let ends = self.channels[id.index()].lanes.iter().filter_map(|lane| {
            let mut puts = lane.waiting.iter().rev().map(|it| &it.1);
            Some((puts.next().filter(|put| usize::from(put.writer) == writer)?, puts.next()))
        });
        ends.max_by_key(|it| it.0.since_ns)
    }

    /// Back-pressure is no finding, so a sender that has been seen to retry needs signs of dropping.
    pub(super) fn review_overflows(&mut self) {
        let mut overflows = std::mem::take(&mut self.diagnosis.overflows.channels);
        for (&id, overflow) in overflows.iter_mut().filter(|(_, it)| it.refusals != 0) {
            let age_ns = self.now_ns - overflow.first_ns;
            let (trap, sender) = (self.trap_of(overflow.writer), &overflow.sender);
            let is_fatal = sender.run.is_some()
                && trap.is_some_and(|it| it.time_ns.abs_diff(sender.latest.time_ns) < FATAL_NS);
            if age_ns < NOTICE_NS && !is_fatal {
                continue;
            }
            overflow.reviews =
                if sender.seems_to_drop() { overflow.reviews.saturating_add(1) } else { 0 };
            // A reader that has yet to start may be given a second.
            let has_started = self.channels[id.index()].received != 0 || age_ns >= RECOVERY_NS;
            let drops = overflow.reviews >= REVIEWS
                && has_started
                && !self.waits_for_room(id, overflow.writer);
            let is_noteworthy = overflow.refusals >= NOTEWORTHY && !sender.has_retried;
            if drops || is_fatal || is_noteworthy || overflow.is_reported {
                overflow.was_fatal |= is_fatal;
                self.report_overflow(id, overflow, drops);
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
        let drops = overflow.was_fatal || drops && !overflow.sender.resends();
        let count = before.map_or(0, |it| it.count) + overflow.refusals;
        self.declare(topic, self.word_overflow(id, overflow, count, drops));
        if let Some(&place) = self.diagnosis.places.get(&topic) {
            self.recount(place, count);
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
        let reader = self.reader_of(id).map_or("nothing has read it".into(), |core| {
            format!("its reader, {}, {}", self.core_label(core), overflow.reader.words(self))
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
            _ if !drops => "nothing is lost if the sender tries again; if it does not, deepen the queue or have it wait for room".into(),
            Some(ns) => format!("messages have waited up to {}, and the sender loses those refused or falls behind: shorten what holds up the reader, deepen the queue to cover that, or have the sender wait for room", Nanos(ns)),
            None => "have the reader drain the channel, or the sender wait for room".into(),
        };
        let clue = |time_ns, which| {
            let refusal = Deed { time_ns, core: overflow.writer as u8, source: overflow.source };
            refusal.clue(format!("was {which} refused by `{}`", channel.name))
        };
        let last_ns = overflow.sender.latest.time_ns;
        let mut evidence = vec![clue(overflow.first_ns, "first"), clue(last_ns, "last")];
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
