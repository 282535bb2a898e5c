//! Why the debugger stopped each core.

use ipcscope_model::control::Stop;
use ipcscope_model::{Event, Kind};

use super::State;

/// Why the debugger stopped each core.
#[derive(Clone, Debug, Default)]
pub struct Stops {}

impl State {
    pub(super) fn apply_stop(&mut self, _: Stop, _: &mut Event) -> Option<Kind> {
        None
    }
}
