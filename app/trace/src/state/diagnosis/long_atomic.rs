//! `long-atomic`: interrupts stay masked, or a task keeps others from running, past a limit.

use std::time::Duration;

use ipcscope_model::Nanos;
use ipcscope_wire::vocabulary::{Class, Op, TaskKind};
use serde::{Deserialize, Serialize};

use super::bench::Bench;
use super::{Deed, FindingKind, Topic, Wording};
use crate::state::{Blindness, Queued, State, Subject};

/// What has not ended is named after this long, by when a halt inside it would have been noticed.
const LINGERING_NS: u64 = 500_000_000;

/// A masked core takes no tick, so the trace's time may stop. Then the host's time counts, though
/// only so much at each review, since the host may have been suspended.
const FROZEN: Duration = Duration::from_secs(3);
const MAX_HOST_STEP: Duration = Duration::from_millis(1200);

/// A parallel emulator's host is taken to delay a core for no longer, and in no more runs in a row.
const PARALLEL_DELAY_NS: u64 = 1_000_000_000;
const PARALLEL_STREAK: u32 = 4;

/// By core, and then as its work is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Holds(Vec<Vec<Hold>>);

/// One line's sections, or one task's runs.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Hold {
    began: Option<Reading>,
    /// When a review first saw the present run, and for how long time has stood still in it.
    lingering: Option<(Reading, Duration)>,
    /// The time of the latest review that saw it, by the target's clock and by the host's.
    reviewed: (u64, Duration),
    /// The runs in a row that were over the limit.
    streak: u32,
    worst_ns: u64,
    /// The `edges` of the latest run that was counted.
    counted: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Reading {
    /// Tells one run from the next.
    edges: u64,
    time_ns: u64,
    /// Rises while the work keeps the core awake.
    own_ns: u64,
    /// Rises while another emulated core may have had the turn.
    rivals_ns: u64,
}

/// A run that is over its limit.
struct Overrun {
    held_ns: u64,
    has_ended: bool,
    /// The task that has waited longest for it.
    waiter: Option<Queued>,
}

impl Holds {
    fn of(&mut self, core: usize, work: usize) -> &mut Hold {
        self.0.resize_with(self.0.len().max(core + 1), Vec::new);
        let holds = &mut self.0[core];
        holds.resize(holds.len().max(work + 1), Hold::default());
        &mut holds[work]
    }
}

impl State {
    /// Follows each start and stop of a section or a task, once that is in the schedule.
    pub(in crate::state) fn time_hold(&mut self, core: usize, work: usize, begins: bool) {
        let Some(limit_ns) = self.hold_limit_ns(core, work) else { return };
        let now = self.read_hold(core, work);
        let hold = self.diagnosis.holds.of(core, work);
        let began = std::mem::replace(&mut hold.began, begins.then_some(now));
        let Some(began) = began.filter(|it| !begins && it.edges + 1 == now.edges) else { return };
        let held_ns = now.own_ns.saturating_sub(began.own_ns);
        if held_ns <= limit_ns {
            hold.streak = 0;
        } else {
            self.end_long_hold((core, work), [began, now], limit_ns);
        }
    }

    #[cold]
    fn end_long_hold(&mut self, (core, work): (usize, usize), run: [Reading; 2], limit_ns: u64) {
        let ([began, now], schedule) = (run, &self.cores[core].schedule);
        let is_excused = match schedule.work[work].class {
            // The outermost section is the one that masks.
            Class::Section => schedule.is_atomic(),
            // A task's first run is its start-up.
            _ => began.edges == 1,
        };
        let turns_ns = now.rivals_ns.saturating_sub(began.rivals_ns);
        let overrun = self.overrun((core, work), run, turns_ns, true);
        let overrun = overrun.filter(|it| it.held_ns > limit_ns);
        let is_parallel = self.diagnosis.bench == Bench::Parallel;
        let hold = self.diagnosis.holds.of(core, work);
        hold.streak = if overrun.is_some() { hold.streak.saturating_add(1) } else { 0 };
        let Some(overrun) = overrun else { return };
        let may_be_host = is_parallel
            && hold.streak <= PARALLEL_STREAK
            && overrun.held_ns <= limit_ns.saturating_add(PARALLEL_DELAY_NS);
        if hold.counted == began.edges || !is_excused && !may_be_host {
            self.name_hold((core, work), began, &overrun);
        }
    }

    /// Finds the sections and the tasks that do not end.
    pub(super) fn review_holds(&mut self) {
        for core in 0..self.cores.len() {
            if self.cores[core].is_stopped() {
                continue;
            }
            for work in self.cores[core].schedule.holders() {
                if let Some(limit_ns) = self.hold_limit_ns(core, work) {
                    self.review_hold(core, work, limit_ns);
                }
            }
        }
    }

    fn review_hold(&mut self, core: usize, work: usize, limit_ns: u64) {
        let (now, host_time) = (self.read_hold(core, work), self.link.host_time);
        let hold = *self.diagnosis.holds.of(core, work);
        let is_seen =
            |it: &Reading| it.edges == now.edges && !self.hides_hold(core, work, it.time_ns);
        let (first, frozen) = match hold.lingering.filter(|(first, _)| is_seen(first)) {
            Some((first, frozen)) if hold.reviewed.0 == now.time_ns => {
                (first, frozen + host_time.saturating_sub(hold.reviewed.1).min(MAX_HOST_STEP))
            }
            Some((first, _)) => (first, Duration::ZERO),
            None => (hold.began.filter(is_seen).unwrap_or(now), Duration::ZERO),
        };
        let kept = self.diagnosis.holds.of(core, work);
        (kept.lingering, kept.reviewed) = (Some((first, frozen)), (now.time_ns, host_time));

        let Some(mut overrun) = self.overrun((core, work), [first, now], 0, false) else { return };
        if frozen >= FROZEN && !self.cores[core].is_asleep() {
            overrun.held_ns = overrun.held_ns.saturating_add(frozen.as_nanos() as u64);
        }
        let delay_ns = if self.diagnosis.bench == Bench::Parallel { PARALLEL_DELAY_NS } else { 0 };
        if overrun.held_ns > limit_ns.max(LINGERING_NS).saturating_add(delay_ns) {
            self.name_hold((core, work), first, &overrun);
        }
    }

    /// `None` for what can be preempted.
    #[inline]
    fn hold_limit_ns(&self, core: usize, work: usize) -> Option<u64> {
        let work = &self.cores[core].schedule.work[work];
        let task = &self.contexts[work.context.index()];
        let limit = match work.class {
            Class::Section => self.limits().masked,
            Class::Task if task.is_known_by_address() || task.kind == TaskKind::Whole as u8 => {
                self.limits().scheduler_held
            }
            _ => return None,
        };
        Some(limit.as_nanos().try_into().unwrap_or(u64::MAX))
    }

    fn read_hold(&mut self, core: usize, work: usize) -> Reading {
        let (time_ns, mut rivals_ns) = (self.now_ns, 0u64);
        if self.diagnosis.bench == Bench::InTurns {
            for (_, rival) in self.cores.iter_mut().enumerate().filter(|(it, _)| *it != core) {
                rivals_ns = rivals_ns.saturating_add(rival.awake_ns(time_ns));
            }
        }
        let awake_ns = self.cores[core].awake_ns(time_ns);
        let all = &self.cores[core].schedule.work;
        let handlers = all.iter().filter(|it| it.class == Class::Handler).map(|it| it.self_ns);
        let own_ns = match all[work].class {
            Class::Section => awake_ns,
            _ if all[work].instance == 0 => all[work].self_ns,
            _ => all[work].self_ns + handlers.sum::<u64>(),
        };
        Reading { edges: all[work].edges, time_ns, own_ns, rivals_ns }
    }

    fn hides_hold(&self, core: usize, work: usize, since_ns: u64) -> bool {
        let own = Subject::Context(self.cores[core].schedule.work[work].context);
        self.was_blind(since_ns, |blind, cause| match cause {
            // An emulator's halted core may stop the others' turns too.
            Blindness::Halt => true,
            Blindness::Muted(op, subject) => blind == core && (op == Op::Idle || subject == own),
            Blindness::Unread => false,
            _ => blind == core,
        })
    }

    /// The least that a run has kept anything waiting, if that is known and anything has waited.
    fn overrun(
        &self,
        (core, work): (usize, usize),
        [began, now]: [Reading; 2],
        turns_ns: u64,
        has_ended: bool,
    ) -> Option<Overrun> {
        if self.hides_hold(core, work, began.time_ns) {
            return None;
        }
        let own = &self.cores[core].schedule.work[work];
        let waiter = match own.class {
            Class::Section => None,
            _ => {
                let others = self.task_queue(core)?.into_iter().filter(|it| it.task != own.context);
                // The table alone can say that one is queued, but not since when.
                let timed = others.filter(|it| it.since_ns.is_some() || !has_ended);
                Some(timed.min_by_key(|it| it.since_ns)?)
            }
        };
        let posted_ns = waiter.and_then(|it| it.since_ns).unwrap_or(0);
        let excuses_ns = [
            posted_ns.saturating_sub(began.time_ns),
            self.pauses.cost_ns(began.time_ns, now.time_ns),
            turns_ns,
        ];
        let own_ns = now.own_ns.saturating_sub(began.own_ns);
        let held_ns = excuses_ns.into_iter().fold(own_ns, u64::saturating_sub);
        Some(Overrun { held_ns, has_ended, waiter })
    }

    /// Counts each run once, and keeps the words of the worst.
    fn name_hold(&mut self, (core, work): (usize, usize), began: Reading, overrun: &Overrun) {
        let own = &self.cores[core].schedule.work[work];
        let topic = match own.class {
            Class::Section => FindingKind::LongAtomic.on(core).at(own.source),
            _ => (FindingKind::LongAtomic.on(core).about(Subject::Context(own.context)))
                .at(self.contexts[own.context.index()].source),
        };
        let hold = self.diagnosis.holds.of(core, work);
        let is_new = std::mem::replace(&mut hold.counted, began.edges) != began.edges;
        let is_worst = overrun.held_ns > hold.worst_ns || !is_new && overrun.has_ended;
        hold.worst_ns = hold.worst_ns.max(overrun.held_ns);
        if is_new {
            self.raise(topic, |state| state.word_hold(topic, began.time_ns, overrun));
        }
        if is_worst {
            self.affirm(topic, self.word_hold(topic, began.time_ns, overrun));
        }
    }

    fn word_hold(&self, topic: Topic, began_ns: u64, overrun: &Overrun) -> Wording {
        let Topic { core, source, subject, .. } = topic;
        let deed = |time_ns| Deed { time_ns, core: core as u8, source };
        let (began, end) = (deed(began_ns), deed(self.now_ns));
        let (label, at, held) = (self.core_label(core), began.at(self), Nanos(overrun.held_ns));
        let length = |limit: Duration| match overrun.has_ended {
            true => format!("for {held}, over the limit of {}", Nanos(limit.as_nanos() as u64)),
            false => format!("for {held} so far, and has not ended"),
        };
        let Some(waiter) = overrun.waiter else {
            let (last, fix) = match overrun.has_ended {
                true => ("unmasked them", "do the slow work outside the section, on a copy"),
                false => ("still had them masked", "wait for nothing inside the section"),
            };
            return Wording {
                message: format!(
                    "the atomic section{at} kept interrupts masked on {label} {}",
                    length(self.limits().masked)
                ),
                fix: format!("{fix}: no interrupt of that core runs until it ends"),
                evidence: vec![began.clue("masked interrupts"), end.clue(last)],
                ..Wording::default()
            };
        };
        let (task, other) = (self.name(subject), self.name(Subject::Context(waiter.task)));
        let last = if overrun.has_ended { "finished" } else { "was still in" };
        let mut evidence =
            vec![began.clue(format!("ran task `{task}`")), end.clue(format!("{last} `{task}`"))];
        let posted = waiter.since_ns.map(|time_ns| Deed { source: None, ..deed(time_ns) });
        evidence.extend(posted.map(|it| it.clue(format!("queued task `{other}`"))));
        evidence.sort_by_key(|it| it.time_ns);
        Wording {
            message: format!(
                "task `{task}`{at} kept `{other}` from running on {label} {}",
                length(self.limits().scheduler_held)
            ),
            fix: format!(
                "have `{task}` do a part of its work, and then yield or post itself again"
            ),
            evidence,
            ..Wording::default()
        }
    }
}
