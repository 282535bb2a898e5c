//! What each image holds.

use ipcscope_model::image::Contents;

use super::State;

/// What each image holds.
#[derive(Clone, Debug, Default)]
pub struct Images {}

impl State {
    pub(super) fn learn_image(&mut self, _: usize, _: Contents) {}
}
