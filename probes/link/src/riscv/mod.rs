//! The debug hardware of RISC-V, where one debug module serves every hart.

mod control;
mod load;
mod module;
mod registers;
mod reset;
mod session;
mod system_bus;
mod triggers;

use std::collections::BTreeMap;

use probe_rs::Target;
use probe_rs::architecture::riscv::Dmstatus;
use probe_rs::probe::Probe;
use probe_rs_target::CoreAccessOptions;

use crate::Error;
use crate::port;
use control::Found;
pub(crate) use load::load;
use module::Module;

pub(crate) const DMSTATUS: u32 = module::at::<Dmstatus>();

pub(crate) struct Harts {
    module: Module,
    /// Each core's number in the module, unless it has another module.
    numbers: Vec<Option<u32>>,
    /// The entry point of loaded firmware that a reset would not find.
    ram_start: Option<u32>,
    /// The cores whose debug state has been changed.
    found: BTreeMap<usize, Found>,
}

pub(crate) fn attach(probe: Probe, target: &Target) -> Result<Harts, Error> {
    let address = port::address_of(target.default_core());
    let number = |core: &probe_rs::config::Core| match &core.core_access_options {
        CoreAccessOptions::Riscv(options) if port::address_of(core) == address => {
            Some(options.hart_id.unwrap_or(0))
        }
        _ => None,
    };
    let numbers = target.cores.iter().map(number).collect();
    let address = address.ok_or_else(|| Error::OnlyJtag(target.name.clone()))?;

    let mut module = Module::open(probe, target, &address)?;
    let status: Dmstatus = module.read().map_err(Error::connect)?;
    let unusable = |why| Err(Error::DebugModule { chip: target.name.clone(), why });
    // Versions 0.13 and 1.0 of the specification.
    if ![2, 3].contains(&status.version()) || !status.authenticated() {
        return unusable("is locked, or of an unknown version; check --chip and the chip's fuses");
    }
    if !module.has_system_bus().map_err(Error::connect)? {
        return unusable("has no system bus access, so each read would halt a hart");
    }
    if status.allunavail() {
        return unusable(
            "has no hart that is on; if the chip also has Arm cores, it may be running those",
        );
    }
    Ok(Harts { module, numbers, ram_start: None, found: BTreeMap::new() })
}
