//! What each image holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use ipcscope_model::image::Contents;
use ipcscope_wire::layout::MAX_CORES;
use serde::{Deserialize, Serialize};

use super::State;

/// What each image holds, by its first core and its `.CPUn.` sections. It is empty for the first moments of a trace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Images(#[serde(with = "crate::stored")] BTreeMap<(usize, Option<u8>), Arc<Contents>>);

impl Images {
    /// In the order of their cores. What cores have in common comes before what is each one's own.
    pub fn iter(&self) -> impl Iterator<Item = &Contents> {
        self.0.values().map(|contents| &**contents)
    }

    /// Those that the core at `index` runs.
    pub fn of_core(&self, index: usize) -> impl Iterator<Item = &Contents> {
        self.iter().filter(move |contents| contents.cores.contains(&(index as u8)))
    }
}

impl State {
    /// A later note on an image replaces the earlier one.
    pub(super) fn learn_image(&mut self, core: usize, mut contents: Contents) {
        contents.cores.retain(|&index| usize::from(index) < self.cores.len());
        contents.cores.truncate(MAX_CORES);
        self.note_hooks(core, &contents);
        self.images.0.insert((core, contents.cpu), Arc::new(contents.printable()));
    }
}
