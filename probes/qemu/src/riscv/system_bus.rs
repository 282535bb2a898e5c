//! A debug module's own way to memory, which needs no hart.

use crate::cable::{Cable, Carried};
use crate::transfer::{Transfer, lanes, words_to_page_end};

/// Version 1, 32 address bits, and accesses of 8, 16 and 32 bits.
const FEATURES: u32 = 1 << 29 | 32 << 5 | 0b111;
const READ_ON_ADDRESS: u32 = 1 << 20;
const SIZE: u32 = 0b111 << 17;
const INCREMENT: u32 = 1 << 16;
const READ_ON_DATA: u32 = 1 << 15;
const SETTINGS: u32 = READ_ON_ADDRESS | SIZE | INCREMENT | READ_ON_DATA;

const BAD_ADDRESS: u32 = 2;
const MISALIGNED: u32 = 3;
const BAD_SIZE: u32 = 4;

#[derive(Debug, Default)]
pub(super) struct SystemBus {
    settings: u32,
    /// No access is made until it has been cleared.
    error: u32,
    pub address: u32,
    data: u32,
}

impl SystemBus {
    pub fn control(&self) -> u32 {
        FEATURES | self.settings | self.error << 12
    }

    pub fn set_control(&mut self, value: u32) {
        self.settings = value & SETTINGS;
        self.error &= !(value >> 12);
    }

    pub fn set_address(&mut self, cable: &mut Cable, address: u32) -> Carried {
        self.address = address;
        if self.settings & READ_ON_ADDRESS != 0
            && let Some(values) = self.fetch(cable, 1)?
        {
            self.data = values[0];
        }
        Ok(())
    }

    /// Each read gives what the access before it fetched, and may begin the next.
    pub fn read_data(&mut self, cable: &mut Cable, mut values: &mut [u32]) -> Carried {
        while self.settings & READ_ON_DATA != 0
            && !values.is_empty()
            && let Some(fetched) = self.fetch(cable, values.len())?
        {
            let done;
            (done, values) = values.split_at_mut(fetched.len());
            for (value, next) in done.iter_mut().zip(fetched) {
                *value = std::mem::replace(&mut self.data, next);
            }
        }
        values.fill(self.data);
        Ok(())
    }

    pub fn write_data(&mut self, cable: &mut Cable, mut values: &[u32]) -> Carried {
        while !values.is_empty()
            && let Some(count) = self.burst(values.len())
        {
            let (address, lanes) = (self.address, lanes(self.address, self.width()));
            let words = values[..count].iter().map(|value| value << (8 * (address % 4))).collect();
            let write = Transfer::Write { core: 0, address: address & !3, words, lanes };
            self.finish(cable.perform(write)?.is_some(), count);
            values = &values[count..];
        }
        Ok(())
    }

    /// Makes at least one of `accesses`, unless that fails.
    fn fetch(&mut self, cable: &mut Cable, accesses: usize) -> Carried<Option<Vec<u32>>> {
        let Some(count) = self.burst(accesses) else { return Ok(None) };
        let shift = 8 * (self.address % 4);
        let words = cable.read(0, self.address & !3, count)?;
        self.finish(words.is_some(), count);
        Ok(words.map(|words| words.into_iter().map(|word| word >> shift).collect()))
    }

    /// How many of `accesses` one transfer can carry, if any can be made.
    fn burst(&mut self, accesses: usize) -> Option<usize> {
        if self.error == 0 && self.width() > 4 {
            self.error = BAD_SIZE;
        } else if self.error == 0 && !self.address.is_multiple_of(self.width()) {
            self.error = MISALIGNED;
        }
        let is_block = self.settings & INCREMENT != 0 && self.width() == 4;
        let most = if is_block { words_to_page_end(self.address) } else { 1 };
        (self.error == 0).then_some(accesses.min(most))
    }

    fn finish(&mut self, has_succeeded: bool, accesses: usize) {
        if !has_succeeded {
            self.error = BAD_ADDRESS;
        } else if self.settings & INCREMENT != 0 {
            self.address = self.address.wrapping_add(accesses as u32 * self.width());
        }
    }

    fn width(&self) -> u32 {
        1 << ((self.settings & SIZE) >> 17)
    }
}
