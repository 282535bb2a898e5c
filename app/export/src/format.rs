//! What the formats have in common. None does any I/O, and none keeps what it has written.

use ipcscope_model::Event;
use ipcscope_trace::{Finding, State};

/// Bytes that are ready to be appended to one of a format's files.
#[derive(Debug, Default)]
pub struct Pending {
    /// The file's name, if the format is a folder.
    pub file: String,
    /// Whoever writes them clears them.
    pub bytes: Vec<u8>,
}

/// Turns a trace into another tool's files. It sees every event in turn, with the state after it.
pub trait Format {
    /// Takes an event that is to be exported.
    fn write(&mut self, state: &State, event: &Event);

    /// Takes one that a filter leaves out, which may still end what another began.
    fn pass_over(&mut self, _state: &State, _event: &Event) {}

    /// Ends the export, with the findings that are to be in it if it has a place for them.
    fn finish(&mut self, _state: &State, _findings: &[&Finding]) {}

    /// Its files, in an order that does not change. More may be added at the end.
    fn pending(&mut self) -> impl Iterator<Item = &mut Pending>;
}
