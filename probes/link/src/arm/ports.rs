//! Chooses the port for each transfer, and copes with ports that come and go.

use std::time::{Duration, Instant};

use probe_rs::Target;
use probe_rs::architecture::arm::{ArmDebugInterface, ArmError, FullyQualifiedApAddress};

use crate::map::Visibility;
use crate::port::{self, Port};

/// How long a port that was off is left alone. Asking costs round trips, or a probe's timeout.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// The port of each core that probe-rs knows of.
#[derive(Debug)]
pub(crate) struct Ports(Vec<Option<Slot>>);

#[derive(Debug)]
struct Slot {
    address: FullyQualifiedApAddress,
    state: State,
}

#[derive(Debug)]
enum State {
    Untried,
    On(Port),
    Off { since: Instant },
}

impl Ports {
    /// The first core must be a Cortex-M.
    pub fn new(target: &Target) -> Self {
        let slot = |address| Slot { address, state: State::Untried };
        let addresses = target.cores.iter().map(port::address_of);
        Self(addresses.map(|address| address.map(slot)).collect())
    }

    /// Makes `transfer` through the port of `core`. Without one, shared memory is reached through
    /// the first core, and anything else gives [`ArmError::CoreDisabled`].
    pub fn transfer(
        &mut self,
        interface: &mut dyn ArmDebugInterface,
        core: usize,
        visibility: Visibility,
        mut transfer: impl FnMut(&Port, &mut dyn ArmDebugInterface) -> Result<(), ArmError>,
    ) -> Result<(), ArmError> {
        if core != 0 {
            if let Some(port) = self.port_if_on(interface, core) {
                if transfer(&port, interface).is_ok() {
                    return Ok(());
                }
                // Either the address is bad, or the core has been powered off, perhaps for a moment.
                self.doubt(core);
                if let Some(port) = self.port_if_on(interface, core) {
                    return transfer(&port, interface);
                }
            }
            if visibility == Visibility::Private {
                return Err(ArmError::CoreDisabled);
            }
        }
        let first = self.0[0].as_mut().ok_or(ArmError::NoArmTarget)?;
        // On some chips a reset drops the debug port, which must then be brought up again.
        let port = first.open(interface).or_else(|_| {
            // That fails if the latest debug port was another core's, and has gone.
            _ = interface.reinitialize();
            first.open(interface)
        })?;
        transfer(&port, interface).inspect_err(|_| first.state = State::Untried)
    }

    fn port_if_on(&mut self, interface: &mut dyn ArmDebugInterface, core: usize) -> Option<Port> {
        let slot = self.0.get_mut(core)?.as_mut()?;
        if matches!(slot.state, State::Off { since } if since.elapsed() < RETRY_AFTER) {
            return None;
        }
        // On a multidrop bus, calling a debug port that is off deselects the first core's, and
        // probe-rs does not notice.
        slot.open(interface).inspect_err(|_| self.doubt(0)).ok()
    }

    /// Has a core's port opened anew before its next transfer.
    fn doubt(&mut self, core: usize) {
        self.0[core].iter_mut().for_each(|slot| slot.state = State::Untried);
    }
}

impl Slot {
    fn open(&mut self, interface: &mut dyn ArmDebugInterface) -> Result<Port, ArmError> {
        if let State::On(port) = &self.state {
            return Ok(port.clone());
        }
        let port = Port::open(interface, &self.address);
        self.state = match &port {
            Ok(port) => State::On(port.clone()),
            Err(_) => State::Off { since: Instant::now() },
        };
        port
    }
}
