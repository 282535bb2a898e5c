//! The types of messages and variables.

use ipcscope_model::types::Declared;

use super::State;

/// The types of messages and variables.
#[derive(Clone, Debug, Default)]
pub struct Typing {}

impl State {
    pub(super) fn define_types(&mut self, _: usize, _: &ipcscope_model::Tables) {}

    pub(super) fn learn_types(&mut self, _: usize, _: Declared) {}
}
