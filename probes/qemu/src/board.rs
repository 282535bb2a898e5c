//! An emulated board and its lifetime.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use ipcscope_model::LinkSpeed;
use probe_rs::probe::DebugProbeSelector;

use crate::cable::Cable;
use crate::chip::{Chip, SharedChip};
use crate::havoc::Havoc;
use crate::host::Janitor;
use crate::ram::SharedRam;
use crate::remote::{self, Greeting};
use crate::server::Server;
use crate::stub::Stub;
use crate::{Blow, Clock, DebugEvent, Error, Machine, QemuProbe, Uart};

/// How a board is run.
#[derive(Clone, Debug, Default)]
pub struct BoardOptions {
    /// How time passes.
    pub clock: Clock,
    /// The probe whose speed is imitated. With none, transfers are as fast as the host allows.
    pub link: Option<LinkSpeed>,
    /// Where the first UART leads, if anywhere.
    pub uart: Option<Uart>,
}

/// A running QEMU. It ends when this is dropped, or when this process ends in any way.
#[derive(Debug)]
pub struct Board {
    machine: &'static Machine,
    link: Option<LinkSpeed>,
    chip: SharedChip,
    // The server needs its socket in order to stop, so it is dropped before the folder.
    server: Option<Server>,
    janitor: Janitor,
}

impl Board {
    /// Starts a board with empty memory and every core halted.
    pub fn start(machine: &'static Machine, options: BoardOptions) -> Result<Self, Error> {
        let uart = options.uart.as_ref();
        let janitor = Janitor::new(uart.and_then(Uart::own_path)).map_err(Error::Host)?;
        let (folder, start) = (janitor.folder(), || Stub::start(machine, &options, &janitor));
        let mut stub = uart.map_or_else(start, |uart| uart.wire(folder, start))?;
        let ram = machine.shared_ram.clone().map(|ram| SharedRam::open(folder, &mut stub, ram));
        let ram = ram.transpose().map_err(Error::Host)?;
        Ok(Self {
            machine,
            link: options.link,
            chip: SharedChip::new(Chip::new(machine, ram, stub)),
            server: None,
            janitor,
        })
    }

    /// A probe for use in this process.
    pub fn probe(&self) -> QemuProbe {
        QemuProbe::new(self.machine, Cable::Local(self.chip.clone()), self.link)
    }

    /// Lets this user's other processes reach the board, by passing the selector that is returned
    /// to [`QemuProbe::connect`].
    pub fn serve(&mut self) -> Result<DebugProbeSelector, Error> {
        let socket = self.janitor.folder().join("probe");
        if self.server.is_none() {
            let greeting = Greeting::new(self.machine, self.link);
            let server = Server::start(&socket, self.chip.clone(), greeting);
            self.server = Some(server.map_err(Error::Host)?);
        }
        Ok(remote::selector(&socket))
    }

    /// Has each blow fall at its time, which counts from the next transfer.
    pub fn schedule(&self, blows: Vec<(Duration, Blow)>) {
        self.chip.lock().havoc = Havoc::new(blows);
    }

    /// What debuggers do to the board from now on. An event is sent before the transfer that
    /// caused it completes.
    pub fn events(&self) -> Receiver<DebugEvent> {
        self.chip.lock().cores.log.subscribe()
    }

    /// Fails once QEMU has stopped. While no probe is at work, call it now and then: it also lets
    /// the other cores go on after one has reached a breakpoint.
    pub fn check(&self) -> Result<(), Error> {
        let mut chip = self.chip.lock();
        _ = chip.run_on();
        match chip.cores.stub.ending() {
            Some(ending) => Err(Error::Stopped(ending.to_owned())),
            None => Ok(()),
        }
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        // Probes may still hold the chip.
        self.chip.lock().cores.stub.kill("the board was shut down");
    }
}
