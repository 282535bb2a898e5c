//! `unexpected-reset`: what led up to a restart of the whole board.

use ipcscope_model::{Nanos, counted};

use super::Wording;
use crate::state::{Activity, Channel, SAMPLE_NS, State};

/// The most channels in the figure.
const MAX_CHANNELS: usize = 8;

impl State {
    /// What to say if the boot of `core`, which has yet to enter the state, is the board's.
    pub(super) fn unexpected_reset(&self, core: usize) -> Wording {
        let running = (0..self.cores.len()).filter(|&it| self.cores[it].started);
        let trap = running.clone().find_map(|it| self.trap_of(it));
        let waits = running.clone().flat_map(|it| self.waits(it).map(move |wait| (it, wait)));
        let longest = waits.min_by_key(|(_, wait)| wait.since_ns);
        let (prelude, fix) = match (trap, longest) {
            (Some(trap), _) => (
                format!(" after {} trapped", self.core_label(trap.core)),
                "mend the trap, after which its handler or a watchdog resets the board",
            ),
            (None, Some((waiter, wait))) => (
                format!(
                    " when {} had waited {} for `{}`",
                    self.core_label(waiter),
                    Nanos((self.now_ns as i64).saturating_sub(wait.since_ns).max(0) as u64),
                    self.name(wait.subject)
                ),
                "if a watchdog did it, give that wait a timeout and feed the watchdog meanwhile; \
                 the chip's reset status register says what did",
            ),
            (None, None) => (
                String::new(),
                "read the chip's reset status register at boot, to tell a watchdog from a brown-out \
                 or the firmware's own request",
            ),
        };
        let live = self.channels.iter().filter(|channel| !channel.deleted);
        Wording {
            fix: fix.into(),
            evidence: self.until_boot(core, running.clone().flat_map(|it| self.last_moments(it))),
            figure: (running.filter_map(|it| self.last_activity(it)))
                .chain(live.filter_map(|it| self.last_traffic(it)).take(MAX_CHANNELS))
                .collect(),
            ..format!("the board restarted{prelude}").into()
        }
    }

    fn last_activity(&self, core: usize) -> Option<String> {
        let context = |id: ipcscope_model::ContextId| &self.contexts[id.index()].name;
        let doing = match self.cores[core].activity() {
            Activity::NotStarted | Activity::Exited(_) => return None,
            Activity::Halted => "was halted".into(),
            Activity::Trapped(_) => "had trapped".into(),
            Activity::LockedUp => "had locked up".into(),
            Activity::Interrupted(id) => format!("was in the interrupt `{}`", context(id)),
            Activity::Waiting(subject, _) => format!("waited for `{}`", self.name(subject)),
            Activity::Idle => "slept".into(),
            Activity::Running(Some(id)) => format!("ran `{}`", context(id)),
            Activity::Running(None) => return None,
        };
        Some(format!("{} {doing}", self.core_label(core)))
    }

    /// Of a channel that had backed up or fallen silent, if its counters are known.
    fn last_traffic(&self, channel: &Channel) -> Option<String> {
        let (name, depth) = (&channel.name, channel.depth()?);
        let quiet = channel.history(self.now_ns).rev().position(|it| it.sent != 0);
        // The newest sample has only just begun.
        let silence = quiet.and_then(|it| it.checked_sub(1)).filter(|&it| it != 0);
        let silence = silence.map(|it| format!("no put for over {}", Nanos(it as u64 * SAMPLE_NS)));
        let unread = (depth != 0).then(|| format!("{} unread", counted(depth, "message")));
        let facts = Vec::from_iter(unread.into_iter().chain(silence));
        (!facts.is_empty()).then(|| format!("`{name}` had {}", facts.join(" and ")))
    }
}
