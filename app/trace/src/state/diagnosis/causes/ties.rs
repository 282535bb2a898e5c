//! What can connect two findings: a channel, a pool or a core, and a plausible order.

use ipcscope_model::ChannelId;

use crate::state::diagnosis::Finding;
use crate::state::diagnosis::FindingKind::*;
use crate::state::{Channel, CoreSet, State, Subject};

/// A panic this soon after a mishap on its core is the firmware's answer to it.
pub(super) const AT_ONCE_NS: i64 = 5_000_000;

/// The longest that the probe takes to notice a core that has stopped.
const PROBED_NS: i64 = 1_000_000_000;

/// For how long a restart, or a section that has ended, is taken to have new consequences.
const RESTART_ECHO_NS: i64 = 3_000_000_000;
const SECTION_ECHO_NS: i64 = 100_000_000;

impl State {
    pub(super) fn is_panic(&self, trap: &Finding) -> bool {
        trap.trap(self).is_some_and(|it| it.cause.starts_with("panic"))
    }

    pub(super) fn is_panic_over(&self, trap: &Finding, mishap: &Finding) -> bool {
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

    pub(super) fn is_answer_to_alarm(&self, effect: &Finding, cause: &Finding) -> bool {
        let mut alarms = self.cores[cause.core].start.alarms.iter();
        effect.core != cause.core
            && alarms.any(|&(hearer, heard_ns)| {
                hearer == effect.core
                    && heard_ns >= found_ns(cause)
                    && (0..=AT_ONCE_NS).contains(&found_ns(effect).saturating_sub(heard_ns))
            })
    }

    /// Whether a wait that `hang` rests on lasted until the reset.
    pub(super) fn is_reset_during(&self, reset: &Finding, hang: &Finding) -> bool {
        let mut clues = reset.evidence.iter().filter(|it| it.source.is_some());
        clues.any(|wait| {
            hang.evidence.iter().any(|it| (it.core, it.time_ns) == (wait.core, wait.time_ns))
        })
    }

    pub(super) fn is_left_by_restart(&self, effect: &Finding, reset: &Finding) -> bool {
        let is_its = |channel| self.is_reader(Some(channel), reset.core);
        // Its channels count as deleted, so the buffers that are put to them seem to vanish.
        let is_drained = matches!(effect.subject, Subject::Pool(id) if self.carriers(id).into_iter().any(is_its));
        let is_of_core =
            effect.core == reset.core || effect.channel.is_some_and(is_its) || is_drained;
        is_of_core && self.is_in_wake_of(effect, reset)
    }

    pub(super) fn is_behind_stopped_core(&self, effect: &Finding, cause: &Finding) -> bool {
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
    pub(super) fn has_lost_maker(&self, effect: &Finding, cause: &Finding) -> bool {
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
    pub(super) fn holds_most(
        &self,
        exhausted: &Finding,
        cores: CoreSet,
        channels: &[Subject],
    ) -> bool {
        let Subject::Pool(id) = exhausted.subject else { return false };
        let pool = &self.pools[id.index()];
        let mut stuck = self.carriers(id);
        stuck.retain(|&it| {
            channels.contains(&Subject::Channel(it))
                || cores.iter().any(|core| self.is_reader(Some(it), core))
        });
        let queued: u64 = stuck.iter().map(|it| self.channels[it.index()].balance.at_least()).sum();
        let held: usize = cores.iter().map(|core| self.buffers_with(pool, core).count()).sum();
        2 * (queued + held as u64) >= pool.capacity().max(1) as u64
    }

    pub(super) fn is_later_in_pool(&self, effect: &Finding, cause: &Finding) -> bool {
        let Subject::Pool(pool) = cause.subject else { return false };
        let is_in_pool = match effect.subject {
            Subject::Pool(other) => other == pool,
            _ => self.carriers(pool).into_iter().any(|it| Some(it) == effect.channel),
        };
        is_in_pool && found_ns(effect) >= found_ns(cause)
    }
}

pub(super) fn found_ns(finding: &Finding) -> i64 {
    finding.time_ns as i64
}

/// When the trouble began. What has to last for a while is found well after that.
pub(super) fn onset_ns(finding: &Finding) -> i64 {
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

pub(super) fn shares_channel(effect: &Finding, cause: &Finding) -> bool {
    effect.channel.is_some() && effect.channel == cause.channel
}

pub(super) fn is_later_on_channel(_: &State, effect: &Finding, cause: &Finding) -> bool {
    shares_channel(effect, cause) && found_ns(effect) >= onset_ns(cause)
}

/// Whether `effect` rests on one of the boots that `reset` counts.
pub(super) fn cites_boot(_: &State, effect: &Finding, reset: &Finding) -> bool {
    let counted = onset_ns(reset)..=reset.last_ns as i64;
    let mut boots = effect.evidence.iter().filter(|it| it.is_boot());
    boots.any(|it| it.core == reset.core && counted.contains(&it.time_ns))
}
