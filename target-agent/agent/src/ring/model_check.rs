//! The real writer against the host's real reader, under every interleaving with up to three
//! preemptions.

extern crate std;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::vec::Vec;

use ipcscope_drain::{Poll, RingReader};
use ipcscope_wire::block::Header;
use ipcscope_wire::record::{Head, Kind};
use ipcscope_wire::rtt::Progress;
use loom::sync::Arc;
use loom::sync::atomic::{AtomicU32, Ordering, fence};

use super::{BLOCK, Medium, Ring};

const SIZE: u32 = 2 * BLOCK;

/// Where a block's one record keeps its body.
const BODY: u32 = (Header::SIZE + Head::SIZE) as u32;

/// A ring of which only each block's first word and its record's body are modelled.
struct Modelled {
    words: BTreeMap<u32, AtomicU32>,
    write: AtomicU32,
    read: AtomicU32,
    flags: AtomicU32,
}

impl Medium for Arc<Modelled> {
    fn store(&self, at: u32, word: u32) {
        self.words.get(&at).inspect(|modelled| modelled.store(word, Ordering::Relaxed));
    }

    fn store_byte(&self, _: u32, _: u8) {}

    fn set_write_offset(&self, offset: u32) {
        self.write.store(offset, Ordering::Relaxed);
    }

    fn set_progress(&self, progress: Progress) {
        self.flags.store(progress.0, Ordering::Relaxed);
    }

    fn read_offset(&self) -> u32 {
        self.read.load(Ordering::Relaxed)
    }

    fn fence(&self) {
        fence(Ordering::Release);
    }
}

fn header(number: u32) -> Header {
    Header::new(number, 0, 0, 0, 0)
}

fn body(block: u32) -> u32 {
    100 + block
}

/// Writes a record in each of three blocks, which is one more than the ring holds.
fn write(mut ring: Ring<Arc<Modelled>>, keep_unread: bool) {
    for block in 0..3 {
        if block != 0 && !ring.sync(false, keep_unread, header) {
            return;
        }
        ring.append(Head::new(Kind::Payload, 0, 4), &[body(block)]);
    }
}

/// One visit, in the drain's order. A probe's accesses are made one by one, hence the acquires.
/// Checks all that it keeps, and says whether any bytes were lost.
fn visit(reader: &mut RingReader, memory: &Modelled) -> bool {
    let poll = || Poll {
        write: memory.write.load(Ordering::Acquire),
        progress: Progress(memory.flags.load(Ordering::Acquire)),
    };
    reader.observe(poll());
    let Ok((mut position, mut bytes)) = reader.copy(|offset, words| {
        for (word, at) in words.iter_mut().zip((offset..).step_by(4)) {
            *word = memory.words.get(&at).map_or(0, |word| word.load(Ordering::Acquire));
        }
        Ok::<_, Infallible>(())
    });
    reader.observe(poll());
    reader.verify(&mut position, &mut bytes);
    memory.read.store(reader.read_offset(), Ordering::Release);

    let words: Vec<_> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    for (word, at) in words.into_iter().zip((position as u32..).step_by(4)) {
        match at % BLOCK {
            0 => assert_eq!(word, at / BLOCK, "the header of another block was kept"),
            BODY => assert_eq!(word, body(at / BLOCK), "a stale or overwritten record was kept"),
            _ => {}
        }
    }
    position != 0
}

fn check(keep_unread: bool) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(move || {
        let words = [0, BODY, BLOCK, BLOCK + BODY].map(|at| (at, AtomicU32::new(u32::MAX))).into();
        let [write_offset, read, flags] = [0; 3].map(AtomicU32::new);
        let memory = Arc::new(Modelled { words, write: write_offset, read, flags });
        let ring = Ring::new(memory.clone(), SIZE, header(0));
        let mut reader = RingReader::new(SIZE, Progress::default());
        let host = loom::thread::spawn(move || visit(&mut reader, &memory));
        write(ring, keep_unread);
        let lost = host.join().unwrap();
        assert!(!(lost && keep_unread), "a leased ring overwrote what was unread");
    });
}

#[test]
fn a_flight_recorder_never_passes_off_overwritten_bytes() {
    check(false);
}

#[test]
fn a_leased_ring_keeps_all_that_is_unread() {
    check(true);
}
