//! The firmware's own logs.

use ipcscope_model::log::Line;
use ipcscope_model::{Event, Kind};

use super::State;

impl State {
    pub(super) fn apply_log(&mut self, _: Line, _: &mut Event) -> Option<Kind> {
        None
    }
}
