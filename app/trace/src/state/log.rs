//! The firmware's own logs.

use ipcscope_model::log::Line;
use ipcscope_model::{Event, Kind, Place};

use super::{State, Subject};

/// Sources are kept for good, so a recording cannot add more than defmt can have statements.
const MAX_SOURCES: usize = 1 << 17;

impl State {
    /// Takes in a line, and gives its event.
    pub(crate) fn log(&mut self, core: usize, line: Line) -> Event {
        let line = line.printable();
        let mut event = Event::new(self.now_ns, core as u8, Kind::Log(line.level));
        let source = line.source.clone().filter(|_| self.sources.len() < MAX_SOURCES);
        event.source =
            source.map(|(file, line)| self.intern(&Place { file, line, function: None }));
        event.payload = Some(line.text.as_bytes().into());
        if line.is_shared {
            self.coreless_events += 1;
        } else {
            self.cores[core].count(self.now_ns, event.kind, Subject::None, 1);
        }
        self.console.log(self.now_ns, core, line);
        event
    }
}
