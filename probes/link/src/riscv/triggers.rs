//! Hardware breakpoints, which are triggers that only a halted hart shows.

use super::module::{Module, TSELECT};
use crate::control::{ControlError, Result};

const TDATA1: u16 = 0x7A1;
const TDATA2: u16 = 0x7A2;

/// A hart that claims more is not believed.
const MAX_TRIGGERS: u32 = 32;

/// The types that match an address, which are alike in the bits that matter here.
const MCONTROL: u32 = 2;
const MCONTROL6: u32 = 6;
/// The type of one that is not in use, from version 1.0 of the specification on.
const DISABLED: u32 = 15;

const DMODE: u32 = 1 << 27;
const ENTER_DEBUG_MODE: u32 = 1 << 12;
const IN_ANY_MODE: u32 = 1 << 6 | 1 << 4 | 1 << 3;
const EXECUTE: u32 = 1 << 2;
const ANY_ACCESS: u32 = 0b111;

/// One of the selected hart's.
#[derive(Clone, Copy)]
pub(super) struct Trigger {
    index: u32,
    control: u32,
    address: u32,
}

impl Trigger {
    /// Up to `count` that are wanted, from the index `from` on. It looks no further than it must,
    /// since each takes many round trips, for which the hart is halted.
    pub fn find(
        module: &mut Module,
        from: u32,
        count: usize,
        is_wanted: impl Fn(&Self) -> bool,
    ) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        module.keeping_tselect(|module| {
            for index in from..MAX_TRIGGERS {
                let Some(trigger) = Self::read(module, index)? else { break };
                found.extend(Some(trigger).filter(&is_wanted));
                if found.len() == count {
                    break;
                }
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// `None` past the last.
    fn read(module: &mut Module, index: u32) -> Result<Option<Self>> {
        module.set_register(TSELECT, index)?;
        let [selected, control, address] = [TSELECT, TDATA1, TDATA2].map(|it| module.register(it));
        Ok(match (selected? == Some(index), control?, address?) {
            (true, Some(control @ 0x1000_0000..), address) => {
                Some(Self { index, control, address: address.unwrap_or(0) })
            }
            _ => None,
        })
    }

    pub fn set_all(module: &mut Module, triggers: impl IntoIterator<Item = Self>) -> Result {
        module.keeping_tselect(|module| {
            triggers.into_iter().try_for_each(|Self { index, control, address }| {
                // It is off while its address changes.
                let writes = [(TSELECT, index), (TDATA1, 0), (TDATA2, address), (TDATA1, control)];
                writes.into_iter().try_for_each(|(csr, it)| module.set_register(csr, it).map(drop))
            })
        })
    }

    /// Those in use are another debugger's, or the firmware's.
    pub fn is_free(&self) -> bool {
        self.kind() == DISABLED || self.matches_addresses() && !self.is_on(ANY_ACCESS)
    }

    pub fn breaks_at(&self, address: u32) -> bool {
        self.matches_addresses() && self.is_on(EXECUTE) && self.address == address
    }

    pub fn armed_at(self, address: u32) -> Self {
        let kind = if self.kind() == MCONTROL { MCONTROL } else { MCONTROL6 };
        let control = kind << 28 | DMODE | ENTER_DEBUG_MODE | IN_ANY_MODE | EXECUTE;
        Self { control, address, ..self }
    }

    pub fn disarmed(self) -> Self {
        Self { control: 0, ..self }
    }

    fn kind(&self) -> u32 {
        self.control >> 28
    }

    fn matches_addresses(&self) -> bool {
        [MCONTROL, MCONTROL6].contains(&self.kind())
    }

    fn is_on(&self, accesses: u32) -> bool {
        self.control & IN_ANY_MODE != 0 && self.control & accesses != 0
    }
}

/// The free triggers that have been needed, as they were found, and what this link has put in
/// the first of them.
#[derive(Clone, Default)]
pub(super) struct Breakpoints {
    free: Vec<Trigger>,
    pub addresses: Vec<u32>,
}

impl Breakpoints {
    /// Those that are no longer needed get back what they held.
    pub fn set(&mut self, module: &mut Module, addresses: &[u32]) -> Result {
        if let missing @ 1.. = addresses.len().saturating_sub(self.free.len()) {
            let from = self.free.last().map_or(0, |last| last.index + 1);
            self.free.extend(Trigger::find(module, from, missing, Trigger::is_free)?);
        }
        let (wanted, free) = (addresses.len(), self.free.len());
        if wanted > free {
            return Err(ControlError::OutOfComparators { wanted, free });
        }
        if wanted == 0 && self.addresses.is_empty() {
            return Ok(());
        }
        let touched = self.free.iter().take(wanted.max(self.addresses.len())).enumerate();
        let triggers = touched.map(|(at, &it)| addresses.get(at).map_or(it, |&a| it.armed_at(a)));
        // After a failure on the way, any of them may be armed.
        self.addresses.resize(wanted.max(self.addresses.len()), u32::MAX);
        Trigger::set_all(module, triggers)?;
        self.addresses = addresses.to_vec();
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::Duration;

    use ipcscope_qemu::{Blow, Board, BoardOptions, Machine};
    use probe_rs::probe::Probe;

    use super::{TSELECT, Trigger};
    use crate::hardware::Hardware;
    use crate::{ProbeOptions, Register, chip, riscv};

    const CODE: u32 = 0x8000_0000;
    /// `j .`
    const SPIN: u32 = 0x6f;
    const FIRMWARES_CHOICE: u32 = 5;

    #[test]
    fn a_glitch_in_a_search_for_triggers_leaves_tselect_as_it_was() {
        let board = Board::start(Machine::VIRT, BoardOptions::default()).unwrap();
        let target = chip::find(&ProbeOptions::for_chip(Machine::VIRT.chip)).unwrap();
        let attach = || riscv::attach(Probe::new(board.probe()), &target).unwrap();
        let mut harts = attach();
        harts.module.write_memory(CODE, &[SPIN]).unwrap();
        harts.set_register(0, Register::Pc, CODE).unwrap();
        harts.set(TSELECT, FIRMWARES_CHOICE).unwrap();
        for round in 0_u32.. {
            let blows = [Blow::Spare(5 * round), Blow::Errors(3)];
            board.schedule(blows.map(|blow| (Duration::ZERO, blow)).into());
            let found = Trigger::find(&mut harts.module, 0, 1, Trigger::is_free);
            board.schedule(Vec::new());
            // The hart is let go, or else left halted.
            if round % 2 == 0 {
                harts.run(0).unwrap();
            } else {
                drop(harts);
                harts = attach();
            }
            harts.halt(0).unwrap();
            assert_eq!(harts.get(TSELECT), Ok(FIRMWARES_CHOICE), "round {round}");
            if found.is_ok() {
                assert_ne!(round, 0, "no search has failed");
                break;
            }
        }
    }
}
