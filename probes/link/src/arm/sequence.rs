//! Keeps a probe-rs session from touching the cores when it is dropped.
//!
//! A session that is dropped halts every running core to clear its breakpoints, then zeroes DHCSR
//! and DEMCR. Dropped late, it wakes sleeping cores. Dropped early, it starts the firmware and then
//! stops the cycle counter that the firmware has just turned on. But it skips cores that the chip's
//! debug sequence calls disabled. Calling a core that has no power disabled also lets a session open
//! without it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use probe_rs::architecture::arm::component::TraceSink;
use probe_rs::architecture::arm::dp::DpAddress;
use probe_rs::architecture::arm::memory::{ArmMemoryInterface, CoresightComponent};
use probe_rs::architecture::arm::sequences::{ArmDebugSequence, DebugEraseSequence};
use probe_rs::architecture::arm::{
    ArmDebugInterface, ArmError, DapAccess, DapProbe, FullyQualifiedApAddress,
};
use probe_rs::{CoreType, Permissions, Session};

use super::DHCSR;
use crate::port::Port;

/// A chip's own debug sequence, with a switch that hides its cores from the session.
#[derive(Debug)]
pub(crate) struct HidingSequence {
    inner: Arc<dyn ArmDebugSequence>,
    hidden: AtomicBool,
    /// The port of the one core that must be on.
    first: Option<Ap>,
}

impl HidingSequence {
    pub fn new(inner: Arc<dyn ArmDebugSequence>, first: Option<Ap>) -> Arc<Self> {
        let hidden = AtomicBool::new(false);
        Arc::new(Self { inner, hidden, first })
    }

    fn is_off(&self, interface: &mut dyn ArmDebugInterface, ap: &Ap) -> bool {
        let mut answers = || Port::open(interface, ap)?.read(interface, DHCSR, &mut [0]);
        self.first.as_ref() != Some(ap) && answers().is_err()
    }

    pub fn hide_cores(&self) {
        self.hidden.store(true, Ordering::Relaxed);
    }
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> $result {
            self.inner.$name($($argument),*)
        }
    )*};
}

type Done = Result<(), ArmError>;
type Ap = FullyQualifiedApAddress;

// A method left to its default would bypass the chip's own.
#[deny(clippy::missing_trait_methods)]
impl ArmDebugSequence for HidingSequence {
    fn on_attach(&self, interface: &mut dyn ArmDebugInterface, ap: &Ap, kind: CoreType) -> Done {
        if self.hidden.load(Ordering::Relaxed) {
            return Err(ArmError::CoreDisabled);
        }
        self.inner.on_attach(interface, ap, kind)?;
        if self.is_off(interface, ap) { Err(ArmError::CoreDisabled) } else { Ok(()) }
    }

    fn debug_core_start(
        &self,
        interface: &mut dyn ArmDebugInterface,
        ap: &Ap,
        kind: CoreType,
        base: Option<u64>,
        cti: Option<u64>,
    ) -> Done {
        // Some chips' sequences power the core here, so it is tried first.
        let started = self.inner.debug_core_start(interface, ap, kind, base, cti);
        started.or_else(|error| if self.is_off(interface, ap) { Ok(()) } else { Err(error) })
    }

    forward! {
        allowed_access_ports() -> Vec<u8>;
        debug_core_stop(core: &mut dyn ArmMemoryInterface, kind: CoreType) -> Done;
        debug_device_unlock(
            interface: &mut dyn ArmDebugInterface,
            ap: &Ap,
            permissions: &Permissions
        ) -> Done;
        debug_erase_sequence() -> Option<Arc<dyn DebugEraseSequence>>;
        debug_port_connect(probe: &mut dyn DapProbe, dp: DpAddress) -> Done;
        debug_port_setup(probe: &mut dyn DapProbe, dp: DpAddress) -> Done;
        debug_port_start(interface: &mut dyn DapAccess, dp: DpAddress) -> Done;
        debug_port_stop(probe: &mut dyn DapProbe, dp: DpAddress) -> Done;
        prepare_running_on_ram(
            session: &mut Session,
            vector_table: u64,
            core: usize
        ) -> Result<(), probe_rs::Error>;
        recover_support_start(core: &mut dyn ArmMemoryInterface) -> Done;
        reset_catch_clear(
            core: &mut dyn ArmMemoryInterface,
            kind: CoreType,
            base: Option<u64>
        ) -> Done;
        reset_catch_set(
            core: &mut dyn ArmMemoryInterface,
            kind: CoreType,
            base: Option<u64>
        ) -> Done;
        reset_hardware_assert(probe: &mut dyn DapProbe) -> Done;
        reset_hardware_deassert(interface: &mut dyn ArmDebugInterface, ap: &Ap) -> Done;
        reset_system(core: &mut dyn ArmMemoryInterface, kind: CoreType, base: Option<u64>) -> Done;
        trace_start(
            interface: &mut dyn ArmDebugInterface,
            components: &[CoresightComponent],
            sink: &TraceSink
        ) -> Done;
    }
}
