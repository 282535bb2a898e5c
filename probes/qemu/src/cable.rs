//! What joins a probe to its board.

use probe_rs::probe::{DebugProbeError, ProbeError};

use crate::Error;
use crate::chip::SharedChip;
use crate::remote::Remote;
use crate::transfer::{Fault, Transfer};

#[derive(Debug)]
pub(crate) enum Cable {
    Local(SharedChip),
    Remote(Remote),
    /// As with USB, a probe that has been unplugged must be opened anew.
    Unplugged,
}

/// Fails only if the board has gone, or on a bad bench.
pub(crate) type Carried<T = ()> = Result<T, DebugProbeError>;

impl ProbeError for Error {}

impl Cable {
    /// The words that were read, or `None` after a bus fault.
    pub fn perform(&mut self, transfer: Transfer) -> Carried<Option<Vec<u32>>> {
        let reply = match self {
            Self::Local(chip) => chip.lock().carry(transfer),
            Self::Remote(remote) => remote.perform(&transfer)?,
            Self::Unplugged => Err(Fault::Unplugged),
        };
        match reply {
            Ok(words) => Ok(Some(words)),
            Err(Fault::Bus) => Ok(None),
            Err(Fault::Stopped(reason)) => Err(Error::Stopped(reason).into()),
            Err(Fault::Garbled) => Err(Error::Garbled.into()),
            Err(Fault::Timeout) => Err(DebugProbeError::Timeout),
            Err(Fault::Unplugged) => {
                *self = Self::Unplugged;
                Err(Error::Unplugged.into())
            }
        }
    }

    pub fn read(&mut self, core: usize, address: u32, count: usize) -> Carried<Option<Vec<u32>>> {
        let words = self.perform(Transfer::Read { core, address, count })?;
        Ok(words.filter(|words| words.len() == count))
    }
}
