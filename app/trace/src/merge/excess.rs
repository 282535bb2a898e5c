//! Bounds on all that a few bytes of a recording can make a trace keep.

use super::{Queue, Trace};

/// A trace keeps more than any firmware gives it. This is a sentence about "it", the recording.
#[derive(Debug)]
pub struct Excess(usize, &'static str);

impl std::fmt::Display for Excess {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (most, what) = (ipcscope_model::grouped(self.0 as u64), self.1);
        write!(f, "it has more than {most} {what}, which is the limit; record a shorter run")
    }
}

impl std::error::Error for Excess {}

impl Trace {
    /// Fails if it has outgrown a limit. It visits each channel, so it is not for every round.
    pub fn check_size(&self) -> Result<(), Excess> {
        let state = &self.state;
        let lanes = state.channels.iter().flat_map(|channel| &channel.lanes);
        let buffers = state.pools.iter().map(|pool| pool.capacity());
        let held = lanes.map(|lane| 1 + lane.waiting.len()).chain(buffers).sum();
        let things = state.channels.len() + state.pools.len() + state.contexts.len();
        let counts = [
            (things, 50_000, "channels, pools, tasks and other objects"),
            (state.sources.len() + state.entry_count(), 250_000, "source lines and table entries"),
            (held, 2_000_000, "buffers and messages in queues"),
            (self.queues.iter().map(Queue::len).sum(), 10_000_000, "events that wait for a core"),
        ];
        let exceeded = counts.into_iter().find(|(count, most, _)| count > most);
        exceeded.map_or(Ok(()), |(_, most, what)| Err(Excess(most, what)))
    }
}
