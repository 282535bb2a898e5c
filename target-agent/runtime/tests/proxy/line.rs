//! A stream in memory, which takes and gives bytes in uneven pieces and may spoil them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use fastrand::Rng;
use ipcscope_runtime::proxy::Stream;

const CAPACITY: usize = 100;

/// One direction.
pub struct Wire {
    pub bytes: VecDeque<u8>,
    /// How many bytes in a thousand are lost, damaged or doubled.
    pub faults: u32,
    pub is_cut: bool,
    rng: Rng,
}

#[derive(Clone)]
pub struct End {
    pub incoming: Rc<RefCell<Wire>>,
    pub outgoing: Rc<RefCell<Wire>>,
}

pub fn line(seed: u64, faults: u32) -> (End, End) {
    let [there, back] = [seed, !seed].map(|seed| {
        let rng = Rng::with_seed(seed);
        Rc::new(RefCell::new(Wire { bytes: VecDeque::new(), faults, is_cut: false, rng }))
    });
    (
        End { incoming: back.clone(), outgoing: there.clone() },
        End { incoming: there, outgoing: back },
    )
}

impl Stream for End {
    fn is_readable(&self) -> bool {
        !self.incoming.borrow().bytes.is_empty()
    }

    fn has_room(&self) -> bool {
        self.outgoing.borrow().bytes.len() < CAPACITY
    }

    fn read(&mut self, bytes: &mut [u8]) -> usize {
        let wire = &mut *self.incoming.borrow_mut();
        let count = wire.rng.usize(1..=bytes.len()).min(wire.bytes.len());
        bytes.iter_mut().zip(wire.bytes.drain(..count)).for_each(|(place, byte)| *place = byte);
        count
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        let wire = &mut *self.outgoing.borrow_mut();
        let room = CAPACITY.saturating_sub(wire.bytes.len());
        let count = wire.rng.usize(1..CAPACITY).min(room).min(bytes.len());
        for &byte in bytes[..count].iter().filter(|_| !wire.is_cut) {
            match (wire.rng.u32(..1000) < wire.faults).then(|| wire.rng.u8(..3)) {
                None => wire.bytes.push_back(byte),
                Some(0) => wire.bytes.push_back(wire.rng.u8(..)),
                Some(1) => wire.bytes.extend([byte; 2]),
                Some(_) => {}
            }
        }
        count
    }
}
