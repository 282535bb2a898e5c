//! A hart's trigger module, of which only breakpoints on an exact address exist.

pub(super) const TSELECT: u16 = 0x7A0;
pub(super) const TDATA1: u16 = 0x7A1;
pub(super) const TDATA2: u16 = 0x7A2;
const TINFO: u16 = 0x7A4;

const COUNT: usize = 8;
/// The type of trigger that matches an address.
const MCONTROL: u32 = 2;
const DMODE: u32 = 1 << 27;
const ENTER_DEBUG_MODE: u32 = 1 << 12;
const IN_MACHINE_MODE: u32 = 1 << 6;
const IN_USER_MODE: u32 = 1 << 3;
const EXECUTE: u32 = 1 << 2;
const ARMED: u32 = DMODE | ENTER_DEBUG_MODE | IN_MACHINE_MODE | EXECUTE;

#[derive(Clone, Debug, Default)]
pub(super) struct Triggers {
    pub selected: usize,
    /// Each one's control bits and address.
    all: [(u32, u32); COUNT],
}

impl Triggers {
    pub fn read(&self, csr: u16) -> Option<u32> {
        let (control, address) = self.all[self.selected];
        match csr {
            TSELECT => Some(self.selected as u32),
            TDATA1 => Some(MCONTROL << 28 | control),
            TDATA2 => Some(address),
            TINFO => Some(1 << MCONTROL),
            _ => None,
        }
    }

    pub fn write(&mut self, csr: u16, value: u32) {
        match csr {
            TSELECT => self.selected = value as usize % COUNT,
            TDATA1 => self.all[self.selected].0 = value & (ARMED | IN_USER_MODE),
            _ => self.all[self.selected].1 = value,
        }
    }

    /// Where the selected one halts the hart, if it does.
    pub fn selected_address(&self) -> Option<u32> {
        address(&self.all[self.selected])
    }

    pub fn addresses(&self) -> impl Iterator<Item = u32> {
        self.all.iter().filter_map(address)
    }
}

fn address(&(control, address): &(u32, u32)) -> Option<u32> {
    (control & ARMED == ARMED).then_some(address)
}
