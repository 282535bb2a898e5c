//! Halts: why each core was stopped, and what has waited for it.

use std::collections::BTreeMap;

use ipcscope_model::control::{Cause, Stop};
use ipcscope_model::{ChannelId, Event, Kind, Latency, RunState, printable};
use serde::{Deserialize, Serialize};

use super::State;

/// The most that is kept of a text from a recording.
const MAX_TEXT: usize = 2048;

/// A resume has no time on the target's clock, so a halt is taken to last until the first latency
/// that it could be part of.
const UNTIL_IT_MATTERS: u64 = u64::MAX;

/// Why the debugger stopped each core.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stops {
    latest: BTreeMap<usize, Stop>,
    /// By core, when its latest halt ended.
    until_ns: BTreeMap<usize, u64>,
    /// By core, when the halt before its latest stop ended. A step is such an end.
    earlier_until_ns: BTreeMap<usize, u64>,
    exit: Option<(usize, i32)>,
}

/// Whether a message has waited for a halt, which is not the firmware's doing.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Held {
    No,
    /// For halts whose lengths are known, so the firmware's own share lies within this.
    Briefly(Latency),
    /// Nothing is known of its latency.
    Yes,
}

impl Stops {
    /// Why the core at this index was last stopped. It may have run on since.
    pub fn latest(&self, core: usize) -> Option<&Stop> {
        self.latest.get(&core)
    }

    /// The index of the first core that exited through semihosting, and its status.
    pub fn exit(&self) -> Option<(usize, i32)> {
        self.exit
    }
}

impl State {
    /// The event's payload is the stop in words.
    pub(super) fn apply_stop(&mut self, mut stop: Stop, event: &mut Event) -> Option<Kind> {
        let core = usize::from(event.core);
        let safe =
            |text: &mut String| *text = printable(&text[..text.floor_char_boundary(MAX_TEXT)]);
        stop.place.iter_mut().for_each(safe);
        match &mut stop.cause {
            Cause::Message { event: text, .. } | Cause::Rule(text) => safe(text),
            Cause::Exit(status) => _ = self.stops.exit.get_or_insert((core, *status)),
            _ => {}
        }
        event.payload = Some(stop.to_string().into_bytes().into());
        self.stops.latest.insert(core, stop);
        let until_ns = self.stops.until_ns.get(&core).map_or(0, |ns| *ns);
        self.stops.earlier_until_ns.insert(core, until_ns.min(self.now_ns + 1));
        self.apply_run(core, RunState::Halted);
        Some(Kind::Halt)
    }

    pub(super) fn apply_run(&mut self, core: usize, run: RunState) -> Option<Kind> {
        self.cores[core].account(self.now_ns);
        match (std::mem::replace(&mut self.cores[core].run, run), run) {
            // A note from the debugger has made the event already.
            (RunState::Halted, RunState::Halted) => None,
            (_, RunState::Halted) => {
                self.stops.until_ns.insert(core, UNTIL_IT_MATTERS);
                self.watch_latencies();
                Some(Kind::Halt)
            }
            (_, RunState::LockedUp) => Some(self.take_lock_up(core)),
            (RunState::Halted, _) => Some(Kind::Continue),
            _ => None,
        }
    }

    /// Has the gets that a halt may have delayed ask [`State::how_held`], and no others.
    pub(super) fn watch_latencies(&mut self) {
        let all_ns = self.pauses.reach_ns().max(self.freezes.until_ns());
        for (index, core) in self.cores.iter_mut().enumerate() {
            core.held_until_ns = self.stops.until_ns.get(&index).map_or(0, |ns| *ns).max(all_ns);
        }
        self.any_held_until_ns = self.cores.iter().map(|it| it.held_until_ns).max().unwrap_or(0);
    }

    /// For a message that was put at `since_ns`, and is got now.
    #[inline(never)]
    pub(super) fn how_held(
        &mut self,
        since_ns: u64,
        writer: usize,
        reader: usize,
        channel: ChannelId,
    ) -> Held {
        if self.has_waited_for_halt(since_ns, writer, reader) {
            return Held::Yes;
        }
        let is_empty = self.channels[channel.index()].depth() == Some(0);
        let half_ns = self.pauses.delay_ns(channel, is_empty, since_ns, self.now_ns).div_ceil(2);
        let skew_ns = if writer == reader { 0 } else { self.skew_ns };
        let ns = (self.now_ns - since_ns).saturating_sub(half_ns);
        match u32::try_from(half_ns.saturating_add(skew_ns)) {
            _ if half_ns == 0 => Held::No,
            Ok(uncertainty_ns) => Held::Briefly(Latency { ns, uncertainty_ns }),
            Err(_) => Held::Yes,
        }
    }

    /// A writer that is still halted counts: it may have stopped inside the put, and been stepped
    /// through the rest.
    fn has_waited_for_halt(&mut self, since_ns: u64, writer: usize, reader: usize) -> bool {
        since_ns < self.halted_until_ns(writer, []).max(self.halted_until_ns(reader, []))
    }

    /// What ends now on core `own` has waited for a halt if it began before this time. `others`
    /// are the cores that it may have needed too.
    #[inline(never)]
    pub(super) fn held_until_ns(
        &mut self,
        own: usize,
        others: impl IntoIterator<Item = usize>,
    ) -> u64 {
        self.halted_until_ns(own, others).max(self.pauses.until_ns())
    }

    /// The same without the halts for reading. Of another core that is still halted, only the
    /// earlier halts count.
    fn halted_until_ns(&mut self, own: usize, others: impl IntoIterator<Item = usize>) -> u64 {
        let mut latest = self.freezes.until_ns();
        if self.stops.until_ns.is_empty() {
            return latest;
        }
        for index in others.into_iter().chain([own]) {
            let Some(until_ns) = self.stops.until_ns.get_mut(&index) else { continue };
            if self.cores[index].run != RunState::Halted {
                *until_ns = (*until_ns).min(self.now_ns + 1);
            } else if index != own {
                latest = latest.max(self.stops.earlier_until_ns.get(&index).map_or(0, |ns| *ns));
                continue;
            }
            latest = latest.max(*until_ns);
        }
        self.watch_latencies();
        latest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_step_lets_through_has_waited_for_the_halt_before_it() {
        let mut state = State::new(2, true);
        let stop = |state: &mut State, cause| {
            state.apply_stop(Stop { cause, place: None }, &mut Event::new(0, 0, Kind::Unknown));
        };
        state.advance(100);
        stop(&mut state, Cause::Breakpoint(1));
        state.advance(5000);
        assert!(state.has_waited_for_halt(100, 0, 1));
        assert!(!state.has_waited_for_halt(100, 1, 1));
        assert_eq!(state.held_until_ns(1, [0]), 0, "a call that ends now did not need core 0");
        stop(&mut state, Cause::Step);
        assert_eq!(state.held_until_ns(1, [0]), 5001);
    }
}
