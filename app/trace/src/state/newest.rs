//! Channels that keep only their newest message.

use ipcscope_wire::vocabulary::ChannelKind;
use serde::{Deserialize, Serialize};

use super::Channel;
use super::balance::Flow;

/// How far the puts and the gets of the present instance have come, by the target's counters.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    puts: i64,
    /// By core, the number after the latest message that it took or threw away.
    gets: Vec<i64>,
}

impl Progress {
    fn held(&self) -> i64 {
        (self.puts - self.gets.iter().copied().max().unwrap_or(0)).clamp(0, 1)
    }
}

impl Channel {
    pub(super) fn keeps_newest(&self) -> bool {
        use ChannelKind::{Mailbox, OwnedSignal, Signal};
        matches!(self.kind, Some(Signal | OwnedSignal | Mailbox))
    }

    /// The messages that were replaced or reset unread, if it keeps only the newest. `None` also
    /// while its depth is unknown.
    pub fn overwritten(&self) -> Option<u64> {
        let held = self.depth().filter(|_| self.keeps_newest())?;
        Some(self.sent.saturating_sub(self.received + held))
    }

    /// Keeps the depth at 0 or 1, ahead of the count of these `events` of the present instance.
    pub(super) fn follow_newest(&mut self, core: usize, flow: Flow, events: i64, skipped: i64) {
        let progress = &mut self.newest;
        let held = progress.held();
        progress.gets.resize(progress.gets.len().max(core + 1), 0);
        match flow {
            Flow::In => progress.puts += events,
            Flow::Out => progress.gets[core] += events + skipped,
        }
        let counted = if flow == Flow::In { events } else { -events };
        self.balance.add(Flow::In, progress.held() - held - counted);
        if events == 0 && skipped != 0 {
            let next = progress.gets[core] as u32;
            self.lane(0).skip_to(next);
        }
    }
}
