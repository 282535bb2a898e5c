//! Reading a core's tables a little at a time, so that its ring does not overflow meanwhile.

use std::time::Duration;

use bytemuck::Pod;
use ipcscope_model::{LinkError, Memory, Symbols, Tables, zero_extended};
use ipcscope_wire::layout::Array;
use ipcscope_wire::tables::{Object, Status, Trap};

use crate::map::CoreMap;

/// A reading that is under way.
pub(crate) struct Reading {
    traps: u32,
    /// Points, objects and the trap.
    parts: [Part; 3],
}

struct Part {
    array: Array,
    /// The bytes of each item that are its entry.
    entry: usize,
    wanted: usize,
    words: Vec<u32>,
}

impl Reading {
    pub fn begin(memory: &mut impl Memory, map: &CoreMap) -> Result<Self, LinkError> {
        let status: Status = map.read(memory, map.status)?;
        let trap = Array { offset: map.trap, stride: size_of::<Trap>() as u32, len: 1 };
        let parts = [
            Part::new(map.points, map.point_size, status.points.into()),
            Part::new(map.objects, size_of::<Object>(), status.objects.into()),
            Part::new(trap, size_of::<Trap>(), status.traps),
        ];
        Ok(Self { traps: status.traps, parts })
    }

    /// Reads about `budget` more words, and gives the tables once they are whole.
    pub fn advance(
        &mut self,
        memory: &mut impl Memory,
        map: &CoreMap,
        mut budget: usize,
        clock: impl Fn() -> Duration,
    ) -> Result<Option<Tables>, LinkError> {
        for part in &mut self.parts {
            let done = part.words.len();
            let step = budget.min(part.wanted - done);
            if step > 0 {
                part.words.resize(done + step, 0);
                memory.read(
                    map.via,
                    part.array.offset + 4 * done as u32,
                    &mut part.words[done..],
                )?;
                budget -= step;
            }
            if part.words.len() < part.wanted {
                return Ok(None);
            }
        }
        let status: Status = map.read(memory, map.status)?;
        let [points, objects, trap] = &self.parts;
        Ok(Some(Tables {
            status,
            host_time: clock(),
            points: points.entries().collect(),
            // What was being written as it was read comes with the next revision.
            objects: objects
                .entries()
                .filter(|entry: &Object| entry.instance == entry.check && entry.deleted <= 1)
                .collect(),
            trap: trap.entries().next().filter(|_| status.traps == self.traps),
            symbols: Symbols::default(),
            repeated: false,
        }))
    }
}

impl Part {
    fn new(array: Array, entry: usize, used: u32) -> Self {
        let last = used.min(array.len).checked_sub(1);
        let entry = entry.min(array.stride as usize);
        let bytes = last.map_or(0, |last| (last * array.stride) as usize + entry);
        Self { array, entry, wanted: bytes / 4, words: Vec::new() }
    }

    fn entries<T: Pod>(&self) -> impl Iterator<Item = T> {
        let entries = bytemuck::cast_slice::<_, u8>(&self.words).chunks(self.array.stride as usize);
        entries.map(|item| zero_extended(&item[..self.entry]))
    }
}
