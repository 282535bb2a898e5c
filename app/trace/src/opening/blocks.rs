//! Writes notes in blocks, as an agent would.

use bytemuck::bytes_of;
use ipcscope_wire::block::{Header, SIZE};
use ipcscope_wire::record::{Head, Kind};

/// Blocks that have no events, and do not yet have their headers.
pub(super) struct Blocks(Vec<Vec<u8>>);

impl Blocks {
    /// One that is empty.
    pub fn new() -> Self {
        Self(vec![Vec::new()])
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn note(&mut self, kind: Kind, tag: u16, body: &[u8]) {
        let record = [bytes_of(&Head::new(kind, tag, body.len())), body].concat();
        match self.0.last_mut().filter(|last| Header::SIZE + last.len() + record.len() < SIZE) {
            Some(last) => last.extend(record),
            None => self.0.push(record),
        }
    }

    /// Their bytes, numbered from `first`.
    pub fn bytes(self, first: u64, header: impl Fn(u64) -> Header) -> Vec<u8> {
        let whole = |(number, records): (u64, Vec<u8>)| {
            let mut block = [bytes_of(&header(number)), &records].concat();
            block.resize(SIZE, 0);
            block
        };
        (first..).zip(self.0).flat_map(whole).collect()
    }
}
