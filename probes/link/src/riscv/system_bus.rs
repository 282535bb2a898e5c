//! Memory, as a debug module reaches it without any hart.
//!
//! probe-rs's own access takes a round trip for each word, which no trace could keep up with. It also
//! never clears `sberror`, so that one refused address would fail every later access.

use probe_rs::architecture::arm::ArmError;
use probe_rs::architecture::riscv::communication_interface::{Sbaddress0, Sbcs, Sbdata0};

use super::module::{Module, at};
use crate::control::wait_until;
use crate::hardware::Transferred;

const SBCS: u32 = at::<Sbcs>();
const SBADDRESS0: u32 = at::<Sbaddress0>();
const SBDATA0: u32 = at::<Sbdata0>();

const WAS_BUSY: u32 = 1 << 22;
const IS_BUSY: u32 = 1 << 21;
const READ_ON_ADDRESS: u32 = 1 << 20;
const WORDS: u32 = 2 << 17;
const INCREMENT: u32 = 1 << 16;
const READ_ON_DATA: u32 = 1 << 15;
const ANY_ERROR: u32 = 0b111 << 12;
const HAS_WORDS: u32 = 1 << 2;
/// Writing the error bits clears them.
const AFRESH: u32 = WORDS | INCREMENT | WAS_BUSY | ANY_ERROR;

impl Module {
    pub fn has_system_bus(&mut self) -> Result<bool, ArmError> {
        let features = self.word(SBCS)?;
        Ok(features >> 29 == 1 && features & HAS_WORDS != 0)
    }

    pub fn read_memory(&mut self, address: u32, words: &mut [u32]) -> Transferred {
        let Some((last, others)) = words.split_last_mut() else { return Ok(()) };
        let ahead = if others.is_empty() { 0 } else { READ_ON_DATA };
        self.post(SBCS, AFRESH | READ_ON_ADDRESS | ahead)?;
        self.post(SBADDRESS0, address)?;
        if !others.is_empty() {
            self.port.fixed().read(self.session.get_arm_interface()?, SBDATA0, others)?;
            // Taking the last word must not fetch the next, which may be a device's.
            self.post(SBCS, WORDS)?;
        }
        *last = self.word(SBDATA0)?;
        self.check_bus()
    }

    pub fn write_memory(&mut self, address: u32, words: &[u32]) -> Transferred {
        self.post(SBCS, AFRESH)?;
        self.post(SBADDRESS0, address)?;
        self.port.fixed().post(self.session.get_arm_interface()?, SBDATA0, words)?;
        self.check_bus()
    }

    fn check_bus(&mut self) -> Transferred {
        let mut status = 0;
        wait_until(|| {
            status = self.word(SBCS)?;
            Ok(status & IS_BUSY == 0)
        })?;
        if status & WAS_BUSY != 0 {
            Err("the chip's bus is slower than the probe; pass a lower --speed".into())
        } else if status & ANY_ERROR != 0 {
            Err("the chip's bus refused the access".into())
        } else {
            Ok(())
        }
    }
}
