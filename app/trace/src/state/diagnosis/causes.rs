//! Which findings only follow from another.
//!
//! A link needs a connection, by a channel, a pool or a core, and a plausible order. Each pair of
//! findings is tried once, at the end of the round that brought the later one.

use ipcscope_model::{ChannelId, PoolId};
use ipcscope_wire::vocabulary::Op;

use super::FindingKind::{self, *};
use super::{Finding, Severity};
use crate::state::{Channel, CoreSet, State, Subject};

/// A panic this soon after a mishap on its core is the firmware's answer to it.
const AT_ONCE_NS: i64 = 5_000_000;

/// The longest that the probe takes to notice a core that has stopped.
const PROBED_NS: i64 = 1_000_000_000;

/// For how long a restart, or a section that has ended, is taken to have new consequences.
const RESTART_ECHO_NS: i64 = 3_000_000_000;
const SECTION_ECHO_NS: i64 = 100_000_000;

/// Findings of the first kinds follow from those of the second, if the test holds for the two.
type Rule =
    (&'static [FindingKind], &'static [FindingKind], fn(&State, &Finding, &Finding) -> bool);

/// What keeps a core from serving anybody.
const STOPPAGES: &[FindingKind] = &[Trap, PeerReset, CoreNeverStarted, Deadlock, LongAtomic];

/// What keeps one channel from being read.
const STALLS: &[FindingKind] = &[RingCorrupt, LostWakeup, AccumulatorStall];

/// What a call fails with, or what gives the firmware bad data.
const MISHAPS: &[FindingKind] = &[
    OverSubscribed,
    PoolExhausted,
    QueueOverflow,
    UnboundSend,
    NameClash,
    LayoutMismatch,
    UnansweredAsk,
    RingCorrupt,
    StaleData,
    DoubleFree,
    UseAfterFree,
    EarlyReuse,
    Leak,
];

/// The first that holds decides.
const RULES: &[Rule] = &[
    (&[PoolExhausted], &[Leak], |_, effect, cause| effect.subject == cause.subject),
    (&[Trap], MISHAPS, State::is_panic_over),
    (&[Trap], &[StackFull], |state, trap, stack| trap.core == stack.core && !state.is_panic(trap)),
    (&[Trap], &[Trap], State::is_answer_to_alarm),
    (&[PeerReset, UnexpectedReset], &[Trap], |_, reset, trap| {
        reset
            .evidence
            .iter()
            .any(|it| it.is_trap() && (it.core, it.source) == (trap.core, trap.source))
    }),
    (&[UnexpectedReset], &[Deadlock, LostWakeup], State::is_reset_during),
    (
        &[NameClash, RingCorrupt, UnboundSend, Leak, PoolExhausted, DoubleFree],
        &[PeerReset],
        State::is_left_by_restart,
    ),
    (&[Trap], &[PeerReset], |_, trap, reset| {
        trap.core == reset.core && (0..=AT_ONCE_NS).contains(&(found_ns(trap) - onset_ns(reset)))
    }),
    (
        &[QueueOverflow, LostWakeup, AccumulatorStall, UnansweredAsk, LostTell, PoolExhausted],
        STOPPAGES,
        State::is_behind_stopped_core,
    ),
    (&[UnboundSend], &[CoreNeverStarted, Trap], State::has_lost_maker),
    (&[QueueOverflow, UnansweredAsk, LostTell], STALLS, is_later_on_channel),
    (&[LostWakeup, StaleData], &[RingCorrupt], is_later_on_channel),
    (&[RingCorrupt, StaleData], &[LayoutMismatch], |_, effect, cause| {
        shares_channel(effect, cause)
    }),
    (
        &[PoolExhausted],
        &[RingCorrupt, LostWakeup, AccumulatorStall, QueueOverflow],
        |state, effect, cause| {
            found_ns(effect) >= onset_ns(cause)
                && state.holds_most(
                    effect,
                    CoreSet::default(),
                    cause.channel.map(Subject::Channel).as_slice(),
                )
        },
    ),
    (
        &[DoubleFree, UseAfterFree, StaleData, EarlyReuse],
        &[DoubleFree, UseAfterFree],
        State::is_later_in_pool,
    ),
    (&[StaleData], &[EarlyReuse], is_later_on_channel),
];

impl State {
    /// Links the findings that have come, or grown graver, since the last call.
    pub(super) fn link_causes(&mut self) {
        let (count, severities) = (self.findings.len(), self.findings.iter().map(|it| it.severity));
        if severities.clone().eq(self.diagnosis.linked.iter().copied()) {
            return;
        }
        let tried = std::mem::replace(&mut self.diagnosis.linked, severities.collect());
        let is_new =
            Vec::from_iter((0..count).map(|it| tried.get(it) != self.diagnosis.linked.get(it)));
        for (effects, causes, holds) in RULES {
            let of = |kinds: &[FindingKind]| {
                Vec::from_iter((0..count).filter(|&it| kinds.contains(&self.findings[it].kind)))
            };
            let (effects, causes) = (of(effects), of(causes));
            for effect in effects {
                let fits = |&cause: &usize| {
                    (is_new[effect] || is_new[cause])
                        // An error is never tucked away under what may be intended.
                        && self.findings[cause].severity != Severity::Note
                        && holds(self, &self.findings[effect], &self.findings[cause])
                        && !self.leads_to(effect, cause)
                };
                if self.findings[effect].cause.is_none() {
                    self.findings[effect].cause = causes.iter().copied().find(fits);
                }
            }
        }
    }

    /// Whether `last` is `first`, or follows from it in any number of steps.
    fn leads_to(&self, first: usize, last: usize) -> bool {
        std::iter::successors(Some(last), |&it| self.findings[it].cause).any(|it| it == first)
    }

    fn is_panic(&self, trap: &Finding) -> bool {
        trap.trap(self).is_some_and(|it| it.cause.starts_with("panic"))
    }

    fn is_panic_over(&self, trap: &Finding, mishap: &Finding) -> bool {
        let is_just_before = |core, time_ns: i64| {
            core == trap.core && (0..=AT_ONCE_NS).contains(&found_ns(trap).saturating_sub(time_ns))
        };
        // Firmware that is given bad data may fault, but a refusal only makes it panic.
        let is_bad_data =
            matches!(mishap.kind, LayoutMismatch | RingCorrupt | StaleData | UseAfterFree);
        let is_refusal = match (mishap.kind, mishap.subject) {
            (Leak, Subject::Pool(id)) => self.pools[id.index()].refused != 0,
            _ => true,
        };
        // A full queue's finding is on its reader, which is refused nothing.
        let is_victim = mishap.kind != QueueOverflow || mishap.core != trap.core;
        (is_bad_data || is_refusal && is_victim && self.is_panic(trap))
            && (is_just_before(mishap.core, mishap.last_ns as i64)
                || mishap.evidence.iter().any(|it| is_just_before(it.core, it.time_ns)))
    }

    fn is_answer_to_alarm(&self, effect: &Finding, cause: &Finding) -> bool {
        let mut alarms = self.cores[cause.core].start.alarms.iter();
        effect.core != cause.core
            && alarms.any(|&(hearer, heard_ns)| {
                hearer == effect.core
                    && heard_ns >= found_ns(cause)
                    && (0..=AT_ONCE_NS).contains(&found_ns(effect).saturating_sub(heard_ns))
            })
    }

    /// Whether a wait that `hang` rests on lasted until the reset.
    fn is_reset_during(&self, reset: &Finding, hang: &Finding) -> bool {
        let mut clues = reset.evidence.iter().filter(|it| it.source.is_some());
        clues.any(|wait| {
            hang.evidence.iter().any(|it| (it.core, it.time_ns) == (wait.core, wait.time_ns))
        })
    }

    fn is_left_by_restart(&self, effect: &Finding, reset: &Finding) -> bool {
        let is_its = |channel| self.is_reader(Some(channel), reset.core);
        // Its channels count as deleted, so the buffers that are put to them seem to vanish.
        let is_drained =
            matches!(effect.subject, Subject::Pool(id) if self.carriers(id).any(is_its));
        let is_of_core =
            effect.core == reset.core || effect.channel.is_some_and(is_its) || is_drained;
        is_of_core && self.is_in_wake_of(effect, reset)
    }

    fn is_behind_stopped_core(&self, effect: &Finding, cause: &Finding) -> bool {
        // A deadlock of tasks holds up only what they read, and their cores run on.
        let knot = self.knots().iter().find(|it| std::ptr::eq(&self.findings[it.finding], cause));
        let (mut stopped, held_up) =
            knot.map_or(Default::default(), |it| (it.cores, &it.subjects[..]));
        if cause.kind != Deadlock {
            stopped.insert(cause.core);
        }
        let is_behind = match (effect.subject, effect.channel) {
            (subject, _) if held_up.contains(&subject) => true,
            (Subject::Pool(_), _) => self.holds_most(effect, stopped, held_up),
            _ if effect.kind == UnansweredAsk => {
                self.routes.iter().any(|route| {
                    (route.subject, route.caller) == (effect.subject, effect.core)
                        && self.answerer(route).is_some_and(|it| stopped.contains(it))
                }) || stopped
                    .iter()
                    .any(|it| it != effect.core && self.is_reader(effect.channel, it))
            }
            (_, channel) => stopped.iter().any(|it| self.is_reader(channel, it)),
        };
        is_behind && self.is_in_wake_of(effect, cause)
    }

    fn is_reader(&self, channel: Option<ChannelId>, core: usize) -> bool {
        channel.is_some_and(|it| is_served_by(&self.channels[it.index()], core))
    }

    /// Whether the core that would have made the name stopped before it made any channel.
    fn has_lost_maker(&self, effect: &Finding, cause: &Finding) -> bool {
        let has_made = self.channels.iter().any(|it| it.creator == Some(cause.core));
        effect.core != cause.core && !has_made && self.is_in_wake_of(effect, cause)
    }

    /// Whether `effect` came while `cause` kept its core from its work.
    fn is_in_wake_of(&self, effect: &Finding, cause: &Finding) -> bool {
        let (core, began_ns) = (&self.cores[cause.core], onset_ns(cause));
        let end_ns = match cause.kind {
            PeerReset => began_ns.saturating_add(RESTART_ECHO_NS),
            LongAtomic => (cause.held_ns as i64).saturating_add(SECTION_ECHO_NS),
            _ => core.start.booted_ns.filter(|&it| it > found_ns(cause)).unwrap_or(i64::MAX),
        };
        (began_ns..=end_ns).contains(&found_ns(effect))
    }

    /// Whether half or more of an exhausted pool is with `cores`, queued for them or in `channels`.
    fn holds_most(&self, exhausted: &Finding, cores: CoreSet, channels: &[Subject]) -> bool {
        let Subject::Pool(id) = exhausted.subject else { return false };
        let pool = &self.pools[id.index()];
        let mut stuck = Vec::from_iter(self.carriers(id));
        stuck.retain(|&it| {
            channels.contains(&Subject::Channel(it))
                || cores.iter().any(|core| self.is_reader(Some(it), core))
        });
        stuck.sort();
        stuck.dedup();
        let queued: u64 = stuck.iter().map(|it| self.channels[it.index()].balance.at_least()).sum();
        let held: usize = cores.iter().map(|core| self.buffers_with(pool, core).count()).sum();
        2 * (queued + held as u64) >= pool.capacity().max(1) as u64
    }

    /// The channels that the pool's buffers are put to, some more than once.
    pub(super) fn carriers(&self, pool: PoolId) -> impl Iterator<Item = ChannelId> {
        self.points.iter().flatten().filter_map(move |point| match point.subject? {
            Subject::Channel(id) if (point.op, point.pool) == (Some(Op::Put), Some(pool)) => {
                Some(id)
            }
            _ => None,
        })
    }

    fn is_later_in_pool(&self, effect: &Finding, cause: &Finding) -> bool {
        let Subject::Pool(pool) = cause.subject else { return false };
        let is_in_pool = match effect.subject {
            Subject::Pool(other) => other == pool,
            _ => self.carriers(pool).any(|it| Some(it) == effect.channel),
        };
        is_in_pool && found_ns(effect) >= found_ns(cause)
    }
}

fn found_ns(finding: &Finding) -> i64 {
    finding.time_ns as i64
}

/// When the trouble began. What has to last for a while is found well after that.
fn onset_ns(finding: &Finding) -> i64 {
    let mut times = finding.evidence.iter().map(|clue| clue.time_ns);
    let onset_ns = match finding.kind {
        Trap if finding.source.is_some() => None,
        // Only the probe has found it, some time after the core's last event.
        Trap => times.min().max(Some(found_ns(finding) - PROBED_NS)),
        PeerReset | UnexpectedReset => times.next_back(),
        _ => times.min(),
    };
    onset_ns.unwrap_or(i64::MAX).min(found_ns(finding))
}

/// Until a channel has been got from, its maker stands for its reader.
fn is_served_by(channel: &Channel, core: usize) -> bool {
    channel.readers.contains(core) || channel.readers.is_empty() && channel.creator == Some(core)
}

fn shares_channel(effect: &Finding, cause: &Finding) -> bool {
    effect.channel.is_some() && effect.channel == cause.channel
}

fn is_later_on_channel(_: &State, effect: &Finding, cause: &Finding) -> bool {
    shares_channel(effect, cause) && found_ns(effect) >= onset_ns(cause)
}

#[cfg(test)]
mod tests;
