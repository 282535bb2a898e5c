//! Which cores are halted, whatever debug hardware has halted them.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::event::Log;
use crate::stub::Stub;
use crate::transfer::Fault;
use crate::{DebugEvent, Machine};

/// The stub is told which cores should run only once a transfer is over.
#[derive(Debug)]
pub(crate) struct Cores {
    pub stub: Stub,
    pub log: Log,
    pub break_instructions: BreakInstructions,
    halted: Vec<bool>,
}

impl Cores {
    /// Every core starts halted, as it has nothing to run. A Cortex-M would lock up, ending QEMU.
    pub fn new(machine: &Machine, stub: Stub) -> Self {
        let patterns = machine.architecture.break_instructions;
        Self {
            stub,
            log: Log::default(),
            break_instructions: BreakInstructions { patterns, addresses: BTreeSet::new() },
            halted: vec![true; machine.cores.len()],
        }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.halted.len()
    }

    pub fn is_halted(&self, core: usize) -> bool {
        self.halted[core]
    }

    pub fn running(&self) -> Vec<usize> {
        self.all().filter(|&core| !self.halted[core]).collect()
    }

    pub fn halt(&mut self, core: usize) {
        if !std::mem::replace(&mut self.halted[core], true) {
            self.log.record(DebugEvent::Halt(core));
        }
    }

    pub fn resume(&mut self, core: usize) {
        if std::mem::take(&mut self.halted[core]) {
            self.log.record(DebugEvent::Resume(core));
        }
    }

    pub fn step(&mut self, core: usize) -> Result<(), Fault> {
        self.log.record(DebugEvent::Step(core));
        self.stub.step(core)
    }

    /// Those that were halted stay so, at their first instruction.
    pub fn reset(&mut self) -> Result<(), Fault> {
        self.stub.reset()?;
        self.log.record(DebugEvent::Reset);
        Ok(())
    }
}

/// Where the code that probes have loaded may call for a debugger. QEMU would always trap there.
#[derive(Debug)]
pub(crate) struct BreakInstructions {
    patterns: &'static [&'static [u16]],
    addresses: BTreeSet<u32>,
}

impl BreakInstructions {
    pub fn addresses(&self) -> impl Iterator<Item = u32> {
        self.addresses.iter().copied()
    }

    /// Looks through `count` words that were written from `start` on. An instruction may begin or
    /// end beyond them, so `word_at` is also asked for their neighbours.
    pub fn note_write(&mut self, start: u32, count: usize, word_at: impl Fn(u32) -> Option<u32>) {
        let half_at = |at: u32| word_at(at & !3).map(|word| (word >> (8 * (at & 2))) as u16);
        let starts =
            (0..=2 * count as u32).map(|half| start.wrapping_add(2 * half).wrapping_sub(2));
        for address in starts.filter(|&address| half_at(address).is_some()) {
            let halves = [0, 2].map(|offset| half_at(address.wrapping_add(offset)));
            let is_there = |it: &&[u16]| it.iter().zip(halves).all(|(&a, b)| Some(a) == b);
            if self.patterns.iter().any(is_there) {
                self.addresses.insert(address);
            } else {
                self.addresses.remove(&address);
            }
        }
    }
}
