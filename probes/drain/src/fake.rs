//! One core's memory, for unit tests.

use ipcscope_model::{LinkError, Memory};
use ipcscope_wire::layout::Array;

use crate::map::CoreMap;

const NONE: Array = Array { offset: 0, stride: 1, len: 0 };
pub(crate) const MAP: CoreMap = CoreMap {
    via: 0,
    up: 0,
    down: 0,
    lease: 0,
    status: 128,
    seal: 0,
    trap: 0,
    tip: None,
    points: NONE,
    point_size: 0,
    objects: NONE,
    ring: NONE,
    commands: Array { offset: 64, stride: 1, len: 64 },
};

/// The memory of a core that does only what its test does for it.
pub(crate) struct Ram(pub [u32; 256]);

impl Memory for Ram {
    fn read(&mut self, _: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        words.copy_from_slice(&self.0[address as usize / 4..][..words.len()]);
        Ok(())
    }

    fn write(&mut self, _: usize, address: u32, words: &[u32]) -> Result<(), LinkError> {
        self.0[address as usize / 4..][..words.len()].copy_from_slice(words);
        Ok(())
    }
}
