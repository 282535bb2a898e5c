//! A core's registers as DCRSR numbers them.

use crate::register_names::RegisterNames;
use crate::stub::Stub;
use crate::transfer::Fault;

pub(super) const STUB_XPSR: u32 = 25;

/// QEMU offers the stack pointers and the special registers from version 8.0 on.
pub(super) fn read(
    stub: &mut Stub,
    names: &mut RegisterNames,
    core: usize,
    selector: u32,
) -> Result<u32, Fault> {
    let mut named = |name: &str| names.read(stub, core, name);
    let value = match selector {
        17 => named("msp")?,
        18 => named("psp")?,
        20 => ["control", "faultmask", "basepri", "primask"]
            .into_iter()
            .try_fold(0, |packed, name| Ok(packed << 8 | named(name)? & 0xFF))?,
        33 => named("fpscr")?,
        64..96 => named(&format!("d{}", (selector - 64) / 2))? >> (32 * (selector % 2)),
        _ => stub.read_register(core, basic(selector)?)?,
    };
    Ok(value as u32)
}

/// Only r0 to r15 and xPSR.
pub(super) fn write(stub: &mut Stub, core: usize, selector: u32, value: u32) -> Result<(), Fault> {
    stub.write_register(core, basic(selector)?, value)
}

fn basic(selector: u32) -> Result<u32, Fault> {
    match selector {
        0..=15 => Ok(selector),
        16 => Ok(STUB_XPSR),
        _ => Err(Fault::Bus),
    }
}
