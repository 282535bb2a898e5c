//! Why the debugger stopped each core.

use std::collections::BTreeMap;

use ipcscope_model::control::{Cause, Stop};
use ipcscope_model::{Event, Kind, RunState, printable};

use super::State;

/// The most that is kept of a text from a recording.
const MAX_TEXT: usize = 2048;

/// Why the debugger stopped each core.
#[derive(Clone, Debug, Default)]
pub struct Stops {
    latest: BTreeMap<usize, Stop>,
    exit: Option<(usize, i32)>,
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
            Cause::Message { event, .. } => safe(event),
            Cause::Exit(status) => _ = self.stops.exit.get_or_insert((core, *status)),
            _ => {}
        }
        event.payload = Some(stop.to_string().into_bytes().into());
        self.stops.latest.insert(core, stop);
        self.cores[core].account(self.now_ns);
        self.cores[core].run = RunState::Halted;
        Some(Kind::Halt)
    }
}
