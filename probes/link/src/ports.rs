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
            if let Some(Some(slot)) = self.0.get_mut(core)
                && let Some(port) = slot.port_if_on(interface)
            {
                let result = transfer(&port, interface);
                if result.is_ok() {
                    return result;
                }
                // Either the address is bad, or the core has just been powered off.
                slot.state = State::Untried;
                if slot.port_if_on(interface).is_some() {
                    return result;
                }
            }
            if visibility == Visibility::Private {
                return Err(ArmError::CoreDisabled);
            }
        }
        let first = self.0[0].as_mut().ok_or(ArmError::NoArmTarget)?;
        // On some chips a reset drops the debug port, which must then be brought up again.
        let port = first.open(interface).or_else(|_| {
            interface.reinitialize()?;
            first.open(interface)
        })?;
        transfer(&port, interface).inspect_err(|_| first.state = State::Untried)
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

    fn port_if_on(&mut self, interface: &mut dyn ArmDebugInterface) -> Option<Port> {
        match self.state {
            State::Off { since } if since.elapsed() < RETRY_AFTER => None,
            _ => self.open(interface).ok(),
        }
    }
}
