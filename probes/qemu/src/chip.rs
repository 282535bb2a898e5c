//! The chip as its debug port sees it: shared RAM, debug registers, and the stub for the rest.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::debug::{DWT_PCSR, DebugUnit};
use crate::ram::SharedRam;
use crate::stub::Stub;
use crate::transfer::{ALL_LANES, Fault, MAX_WORDS, Reply, Transfer};

/// Where a Cortex-M keeps its breakpoint unit, and its system and debug registers.
const SYSTEM_CONTROL: Range<u32> = 0xE000_2000..0xE000_F000;

#[derive(Debug)]
pub(crate) struct Chip {
    /// Without it, memory answers only while its core is halted.
    pub ram: Option<SharedRam>,
    pub debug: DebugUnit,
    pub stub: Stub,
}

impl Chip {
    pub fn perform(&mut self, transfer: Transfer) -> Reply {
        // The shared RAM stays readable after QEMU, and would pass for a quiet target.
        if let Some(ending) = self.stub.ending() {
            return Err(Fault::Stopped(ending.to_owned()));
        }
        self.debug.notice_hit(&mut self.stub)?;
        let nothing = |()| Vec::new();
        let reply = match transfer {
            Transfer::Read { core, address, count } => self.read(core, address, count),
            Transfer::Write { core, address, words, lanes } => {
                self.write(core, address, &words, lanes).map(nothing)
            }
            Transfer::Reset => self.debug.reset(&mut self.stub, None).map(nothing),
        };
        self.run_on()?;
        reply
    }

    /// Lets the cores run that should. All of them wait for this after one reaches a breakpoint.
    pub fn run_on(&mut self) -> Result<(), Fault> {
        self.debug.notice_hit(&mut self.stub)?;
        self.stub.break_at(self.debug.breakpoints())?;
        self.stub.run(self.debug.running())
    }

    fn read(&mut self, core: usize, address: u32, count: usize) -> Reply {
        self.check(core, address, count)?;
        if let Some(cells) = self.ram.as_ref().and_then(|ram| ram.words(address, count)) {
            let words = cells.iter().map(|cell| u32::from_le(cell.load(Acquire)));
            Ok(words.collect())
        } else if (address, count) == (DWT_PCSR, 1) {
            Ok(vec![self.debug.sample_pc(&mut self.stub, core)?])
        } else if SYSTEM_CONTROL.contains(&address) {
            let read = |address| match self.debug.read(core, address) {
                Some(value) => Ok(value),
                None => Ok(self.stub.read(core, address, 1)?[0]),
            };
            (address..).step_by(4).take(count).map(read).collect()
        } else {
            self.stub.read(core, address, count)
        }
    }

    fn write(&mut self, core: usize, address: u32, words: &[u32], lanes: u32) -> Result<(), Fault> {
        self.check(core, address, words.len())?;
        let merge = |old: u32, new: u32| (old & !lanes) | (new & lanes);
        if let Some(cells) = self.ram.as_ref().and_then(|ram| ram.words(address, words.len())) {
            for (cell, &new) in cells.iter().zip(words) {
                cell.update(AcqRel, Acquire, |old| merge(u32::from_le(old), new).to_le());
            }
            Ok(())
        } else if SYSTEM_CONTROL.contains(&address) {
            let mut stores = (address..).step_by(4).zip(words);
            stores.try_for_each(|(address, &new)| {
                self.debug.write(&mut self.stub, core, address, new & lanes)
            })
        } else if lanes == ALL_LANES {
            self.load(core, address, words)
        } else {
            let old = self.stub.read(core, address, words.len())?;
            let merged = old.iter().zip(words).map(|(&old, &new)| merge(old, new));
            self.load(core, address, &merged.collect::<Vec<_>>())
        }
    }

    fn load(&mut self, core: usize, address: u32, words: &[u32]) -> Result<(), Fault> {
        self.stub.write(core, address, words)?;
        self.debug.bkpts.note_write(address, words);
        Ok(())
    }

    /// A transfer may come from another process, so nothing about it is assumed.
    fn check(&self, core: usize, address: u32, count: usize) -> Result<(), Fault> {
        let valid = core < self.debug.core_count()
            && address.is_multiple_of(4)
            && (1..=MAX_WORDS).contains(&count);
        let is_busy = || {
            self.ram.is_none()
                && !SYSTEM_CONTROL.contains(&address)
                && self.debug.running().contains(&core)
        };
        if valid && !is_busy() { Ok(()) } else { Err(Fault::Bus) }
    }
}

/// A chip that its board and any number of probes use in turn.
#[derive(Clone, Debug)]
pub(crate) struct SharedChip(Arc<Mutex<Chip>>);

impl SharedChip {
    pub fn new(chip: Chip) -> Self {
        Self(Arc::new(Mutex::new(chip)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Chip> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
