//! Finds and reaches a board that another process owns.

use std::io::BufReader;
use std::net::Shutdown;
use std::path::Path;
use std::time::Duration;

use ipcscope_model::LinkSpeed;
use probe_rs::probe::DebugProbeSelector;
use serde::{Deserialize, Serialize};

use crate::host::socket::UnixStream;
use crate::transfer::{Reply, Transfer, receive, send};
use crate::{Error, Machine};

/// No USB vendor has this id.
const VENDOR_ID: u16 = 0x0000;
const PRODUCT_ID: u16 = 0x0001;
/// Longer than the owner waits for QEMU, since its account of a failure is the better one.
const PATIENCE: Duration = Duration::from_secs(30);

/// Whether `selector` names an emulated board rather than a USB probe.
pub fn is_emulator(selector: &DebugProbeSelector) -> bool {
    (selector.vendor_id, selector.product_id) == (VENDOR_ID, PRODUCT_ID)
}

/// The serial number is the socket's path, which holds whatever a client's `TMPDIR` is.
pub(crate) fn selector(socket: &Path) -> DebugProbeSelector {
    DebugProbeSelector {
        vendor_id: VENDOR_ID,
        product_id: PRODUCT_ID,
        interface: None,
        serial_number: Some(socket.display().to_string()),
    }
}

/// The first thing a board says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Greeting {
    identity: String,
    link: Option<Speed>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Speed(#[serde(with = "LinkSpeedLayout")] LinkSpeed);

#[derive(Serialize, Deserialize)]
#[serde(remote = "LinkSpeed")]
enum LinkSpeedLayout {
    Slow,
    Fast,
}

impl Greeting {
    pub fn new(machine: &Machine, link: Option<LinkSpeed>) -> Self {
        Self { identity: identity(machine), link: link.map(Speed) }
    }
}

fn identity(machine: &Machine) -> String {
    format!("{} of version {}", machine.chip, env!("CARGO_PKG_VERSION"))
}

/// A connection to a board's server.
#[derive(Debug)]
pub(crate) struct Remote(BufReader<UnixStream>);

impl Remote {
    /// Also returns the link speed that the board was started with.
    pub fn connect(
        machine: &Machine,
        selector: &DebugProbeSelector,
    ) -> Result<(Self, Option<LinkSpeed>), Error> {
        let no_board = || Error::NoBoard(selector.to_string());
        let socket = selector.serial_number.as_ref();
        let socket = socket.filter(|_| is_emulator(selector));
        let stream = UnixStream::connect(socket.ok_or_else(no_board)?).map_err(|_| no_board())?;
        let timeout = stream.set_read_timeout(Some(PATIENCE));
        timeout.map_err(Error::Host)?;
        let mut stream = BufReader::new(stream);
        let greeting: Greeting = receive(&mut stream).map_err(|_| no_board())?;
        let expected = identity(machine);
        if greeting.identity != expected {
            let found = greeting.identity.escape_debug().to_string();
            return Err(Error::WrongBoard { found, expected });
        }
        Ok((Self(stream), greeting.link.map(|speed| speed.0)))
    }

    pub fn perform(&mut self, transfer: &Transfer) -> Result<Reply, Error> {
        let reply = send(self.0.get_mut(), transfer).and_then(|()| receive(&mut self.0));
        reply.map_err(|_| {
            // A late reply would be taken for the next transfer's.
            _ = self.0.get_ref().shutdown(Shutdown::Both);
            Error::Disconnected
        })
    }
}
