//! Opening the same probe again, after it or the chip has been away.

use ipcscope_qemu::Error::{NoBoard, Stopped, WrongBoard};
use probe_rs::Target;

use crate::probe::Source;
use crate::{Error, Link, ProbeOptions};

/// How a link was made.
pub(crate) struct Route {
    pub source: Source,
    pub options: ProbeOptions,
    pub target: Target,
}

impl Link {
    /// Closes the probe and opens it again, as harmlessly as an attach. What the link has changed in
    /// the cores is still undone at its end. After a failure, all else fails until this succeeds.
    pub fn reconnect(&mut self) -> Result<(), Error> {
        let Route { source, options, target } = self.route.as_ref().ok_or(Error::NoProbe)?;
        // A probe can be open only once.
        self.hardware.disconnect();
        self.hardware.connect(source.reopen(options)?, target)
    }
}

impl Error {
    /// Whether [`Link::reconnect`] will never succeed.
    pub fn is_for_good(&self) -> bool {
        matches!(self, Self::Emulator(NoBoard(_) | Stopped(_) | WrongBoard { .. }) | Self::Twins(_))
    }
}
