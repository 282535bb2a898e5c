//! A probe-rs session that touches no hart.
//!
//! probe-rs's RISC-V interface reaches a memory access port only within a session: its transport for
//! that is private, and `DtmAccess` cannot be implemented outside the crate. A session halts each of
//! its cores as it opens and ends, and clears their triggers, but it passes over a hart that is not
//! there. So this one is told of only such a hart.

use probe_rs::architecture::arm::{ArmDebugInterface, ArmError};
use probe_rs::config::Registry;
use probe_rs::probe::Probe;
use probe_rs::{Permissions, Session, Target};
use probe_rs_target::CoreAccessOptions;

use crate::port;

/// The last that probe-rs can keep track of.
const ABSENT_HART: u32 = 31;

/// Such a session, until its probe is closed.
pub(super) struct Connection(pub Option<Session>);

impl Connection {
    pub fn session(&mut self) -> Result<&mut Session, ArmError> {
        self.0.as_mut().ok_or_else(port::closed)
    }

    pub fn get_arm_interface(&mut self) -> Result<&mut dyn ArmDebugInterface, ArmError> {
        self.session()?.get_arm_interface()
    }
}

/// probe-rs turns the debug module on, and finds out what it can do.
pub(super) fn open(probe: Probe, target: &Target) -> Result<Session, probe_rs::Error> {
    let mut core = target.default_core().clone();
    if let CoreAccessOptions::Riscv(options) = &mut core.core_access_options {
        options.hart_id = Some(ABSENT_HART);
    }
    let mut target = target.clone();
    target.cores = vec![core];
    probe.attach_with_registry(target, Permissions::new(), &Registry::new())
}
