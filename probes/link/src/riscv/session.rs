//! A probe-rs session that touches no hart.
//!
//! probe-rs's RISC-V interface reaches a memory access port only within a session: its transport for
//! that is private, and `DtmAccess` cannot be implemented outside the crate. A session halts each of
//! its cores as it opens and ends, and clears their triggers, but it passes over a hart that is not
//! there. So this one is told of only such a hart.

use probe_rs::config::Registry;
use probe_rs::probe::Probe;
use probe_rs::{Permissions, Session, Target};
use probe_rs_target::CoreAccessOptions;

/// The last that probe-rs can keep track of.
const ABSENT_HART: u32 = 31;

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
