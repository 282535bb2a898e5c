//! Messages wait while their reader sleeps.

use std::collections::HashMap;

use ipcscope_model::{ChannelId, ContextId, Kind, SourceId, counted};
use ipcscope_wire::vocabulary::{ChannelKind, Class, Op};
use serde::{Deserialize, Serialize};

use super::users::{Runner, User};
use super::{Clue, FindingKind, Wording};
use crate::state::{Channel, State, Subject, Work};

/// With no get, and the reader's core asleep at times.
const LIMIT_NS: u64 = 500_000_000;
/// An interrupt that starts this soon after a notification is taken to be its effect.
const PROMPT_NS: u64 = 1_000_000;
/// An interrupt that takes most messages this soon is woken by them, and not by a timer.
const DRIVEN_NS: u64 = 200_000;
/// A writer that runs for this long after a put has had the time to notify.
const NOTIFY_NS: u64 = 1_000_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Wakeups {
    /// By core, its count of sleeps and wakes at the latest review.
    sleeps: HashMap<usize, u32>,
    /// By channel, a put that was among the last deeds of its core's run, and the boot after it.
    cut_short: HashMap<ChannelId, [Clue; 2]>,
}

/// Who should have taken the messages.
struct Sleeper {
    core: usize,
    /// The key of a task that waits.
    task: Option<u32>,
    /// The handler that reads the channel, if nothing waits on it.
    handler: Option<ContextId>,
    source: Option<SourceId>,
    wait: Option<Clue>,
    /// The events of its wait's point.
    waits: u32,
}

/// The step of the notification that failed.
enum Step {
    Unsent,
    /// This core restarted before it could send it.
    CutShort(usize),
    Undelivered,
    /// This other core took the interrupt.
    Misdirected(usize, ContextId),
    Unscheduled,
    /// This interrupt ran, or else the task.
    Undrained(Option<ContextId>),
    /// One of those after the first.
    Unknown,
}

impl State {
    /// `occupied` are the live channels in which messages wait.
    pub(super) fn review_wakeups(&mut self, occupied: &[ChannelId]) {
        let has_slept = Vec::from_iter((0..self.cores.len()).map(|core| self.has_slept(core)));
        for &id in occupied {
            let channel = &self.channels[id.index()];
            let Some(depth) = channel.depth().filter(|&it| is_due(channel, it)) else { continue };
            let Some(sleeper) = self.sleeper(id).filter(|it| has_slept[it.core]) else { continue };
            let topic = FindingKind::LostWakeup.on(sleeper.core).about(Subject::Channel(id));
            let progress = channel.received + u64::from(sleeper.waits);
            if self.diagnosis.vigil.has_lasted(topic, progress, LIMIT_NS) {
                self.raise(topic.at(sleeper.source), |it| it.word_wakeup(id, depth, sleeper));
            }
        }
    }

    /// Notes the wake-ups that the boot of `core`, which has yet to enter the state, may have cost.
    pub(super) fn note_last_puts(&mut self, core: usize) {
        // A core that went to sleep had done all that it meant to, and a gap hides what it did.
        if matches!(self.cores[core].last_event, Some((_, Kind::Idle | Kind::Gap(_), _))) {
            return;
        }
        let since_ns = self.alive_ns(core).saturating_sub(NOTIFY_NS) as i64;
        let is_last = |put: &Clue| put.core == core && put.time_ns >= since_ns;
        for id in ChannelId::all().take(self.channels.len()) {
            if let Some(put) = self.oldest_put(id).filter(is_last) {
                let boot = self.boot_clue(core);
                self.diagnosis.wakeups.cut_short.insert(id, [put, boot]);
            }
        }
    }

    /// Since the latest review. A core that never sleeps is busy, which is another matter.
    fn has_slept(&mut self, core: usize) -> bool {
        let sleeps = self.points[core].iter().filter(|point| point.op == Some(Op::Idle));
        let sleeps = sleeps.fold(0, |sum, point| point.count.wrapping_add(sum));
        let before = self.diagnosis.wakeups.sleeps.insert(core, sleeps);
        let core = &self.cores[core];
        !core.is_stopped() && (core.is_asleep() || before.is_some_and(|it| it != sleeps))
    }

    fn sleeper(&self, id: ChannelId) -> Option<Sleeper> {
        let channel = &self.channels[id.index()];
        if let Some((core, wait)) = self.receivers_waiting(id).next() {
            let point = self.point_of_wait(core, &wait);
            return Some(Sleeper {
                core,
                task: point.binding.waiting_task(),
                handler: None,
                source: wait.source,
                wait: Some(self.wait_clue(core, &wait, &format!("`{}`", channel.name))),
                waits: point.count,
            });
        }
        let &[User { core, runner: Runner::Interrupt(handler), samples: 2.. }] =
            self.users(id, false)
        else {
            return None;
        };
        let is_driven = channel.accumulator.is_some() && channel.notified != 0
            || channel.latencies.percentile(50.0)? < DRIVEN_NS;
        let is_running = self.cores[core].schedule.interrupt().is_some();
        let mut gets = self.points[core].iter().filter(|point| point.op == Some(Op::Get));
        let source = gets.find(|point| point.subject == Some(Subject::Channel(id)))?.source;
        let handler = Some(handler);
        (is_driven && !is_running).then_some(Sleeper {
            core,
            task: None,
            handler,
            source,
            wait: None,
            waits: 0,
        })
    }

    fn failed_step(&self, id: ChannelId, sleeper: &Sleeper, since_ns: i64) -> Step {
        let notified = self.channels[id.index()].notified_at.map(|(time_ns, _)| time_ns);
        let Some(notified_ns) = notified.filter(|&it| it + self.skew_ns as i64 >= since_ns) else {
            return Step::Unsent;
        };
        if let Some(key) = sleeper.task {
            let is_it = |id: ContextId| self.contexts[id.index()].identity.key == key;
            let is_traced =
                self.cores[sleeper.core].schedule.work.iter().any(|it| is_it(it.context));
            return match self.task_queue(sleeper.core).filter(|_| is_traced) {
                Some(queue) if queue.iter().any(|it| is_it(it.task)) => Step::Unscheduled,
                Some(_) => Step::Undrained(None),
                None => Step::Unknown,
            };
        }
        let interrupts = |core: usize| {
            let all = self.cores[core].schedule.work.iter();
            all.filter(|work| work.class == Class::Interrupt)
        };
        let own = || {
            interrupts(sleeper.core).filter(|it| sleeper.handler.is_none_or(|id| id == it.context))
        };
        let skew_ns = self.skew_ns as i64;
        let followed = |work: &&Work| {
            let after = work.began_ns.map(|began| began as i64 - notified_ns);
            after.is_some_and(|after| (-skew_ns..PROMPT_NS as i64 + skew_ns).contains(&after))
        };
        let has_run = |work: &Work| work.began_ns.is_some_and(|it| it as i64 + skew_ns >= since_ns);
        if let Some(work) =
            own().find(|it| followed(it) || sleeper.handler.is_some() && has_run(it))
        {
            return Step::Undrained(Some(work.context));
        }
        let key = |id: ContextId| self.contexts[id.index()].identity.key;
        let is_twin = |work: &&Work| own().any(|it| key(it.context) == key(work.context));
        for core in (0..self.cores.len()).filter(|&core| core != sleeper.core) {
            if let Some(work) = interrupts(core).filter(followed).find(is_twin) {
                return Step::Misdirected(core, work.context);
            }
        }
        let is_silent = |work: &Work| work.began_ns.is_some() && !has_run(work);
        let is_seen = self.cores[sleeper.core].schedule.unsure.is_empty();
        if is_seen && own().next().is_some() && own().all(is_silent) {
            Step::Undelivered
        } else {
            Step::Unknown
        }
    }

    fn word_wakeup(&self, id: ChannelId, depth: u64, sleeper: Sleeper) -> Wording {
        let (channel, put) = (&self.channels[id.index()], self.oldest_put(id));
        let since_ns = put.as_ref().or(sleeper.wait.as_ref()).map_or(i64::MIN, |it| it.time_ns);
        let name = |id: ContextId| &self.contexts[id.index()].name;
        let cut = self.diagnosis.wakeups.cut_short.get(&id);
        let cut = cut.filter(|[last, _]| put.as_ref().is_some_and(|it| it.message == last.message));
        let (step, boot) = match (self.failed_step(id, &sleeper, since_ns), cut) {
            // A notify is recorded before its interrupt is raised, so a restart can part those too.
            (Step::Unsent | Step::Undelivered | Step::Unknown, Some([_, boot])) => {
                (Step::CutShort(boot.core), Some(boot.clone()))
            }
            (step, _) => (step, None),
        };
        let (why, fix) = match step {
            Step::Unsent => (
                "it was never notified".into(),
                "notify after every put, or else check whether the reader sleeps only once the message is visible",
            ),
            Step::CutShort(core) => (
                format!("{} restarted between its put and the wake-up", self.core_label(core)),
                "have a core notify the readers of its channels as it starts, or give the reader's wait a timeout",
            ),
            Step::Undelivered => (
                "it was notified, but the interrupt never ran, so that is masked or goes elsewhere"
                    .into(),
                "check that every path which masks the reader's interrupt unmasks it, and that the writer raises that one",
            ),
            Step::Misdirected(core, interrupt) => (
                format!(
                    "it was notified, but {} took the interrupt `{}`",
                    self.core_label(core),
                    name(interrupt)
                ),
                "raise the interrupt of the reader's core",
            ),
            Step::Unscheduled => (
                "it was notified and queued, but its executor never ran it".into(),
                "have the wake-up reach that executor: one from another core needs an event or an interrupt",
            ),
            Step::Undrained(Some(interrupt)) => (
                format!(
                    "it was notified and `{}` ran, but did not drain the channel",
                    name(interrupt)
                ),
                "acknowledge the interrupt first, and then get until the channel is empty: one interrupt can stand for several messages",
            ),
            Step::Undrained(None) => (
                "it was notified and ran, but did not drain the channel".into(),
                "poll the receiving future each time that the task is woken, or drop it before awaiting something else",
            ),
            Step::Unknown => (
                "it was notified, and the trace does not show whether that arrived".into(),
                "check that the reader's interrupt is unmasked and drains the channel; trace that interrupt to see which",
            ),
        };
        let reader =
            self.waiter_label(sleeper.core, sleeper.task.and_then(|it| self.task_name(it)));
        let notify = channel.notified_at.map(|(time_ns, core)| {
            let text = format!("last notified the reader of `{}`", channel.name);
            Clue::of_core(time_ns, core, text)
        });
        let mut evidence = Vec::from_iter([sleeper.wait, put, notify, boot].into_iter().flatten());
        evidence.sort_by_key(|clue| clue.time_ns);
        let message = format!(
            "`{}` holds {} while {reader} sleeps: {why}",
            channel.name,
            counted(depth, "message")
        );
        Wording { message, fix: fix.into(), evidence, ..Wording::default() }
    }
}

/// Whether a channel's reader should be awake, with so many messages waiting.
fn is_due(channel: &Channel, depth: u64) -> bool {
    let is_queue = match channel.kind {
        // A port's depth is of both directions.
        Some(ChannelKind::Port | ChannelKind::Io | ChannelKind::Host) => false,
        // An RTOS wakes a stream's reader only at a level that the trace does not have.
        Some(ChannelKind::Pipe) => channel.notified != 0,
        _ => true,
    };
    let watermark = channel.accumulator.map_or(1, |it| it.watermark.max(1));
    is_queue && channel.faults == 0 && depth >= watermark.into()
}
