//! Ties a board's first UART to a Unix socket.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::Error;
use crate::host::uart::{address, lead_to, publish};

/// The longest path that fits a socket's address.
const MAX_PATH_BYTES: usize = if cfg!(any(target_os = "linux", windows)) { 107 } else { 103 };

/// Where a board's first UART leads. What the board sends while it has no peer is lost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Uart {
    /// To one peer at a time, at a path that exists for as long as the board listens.
    Listen(PathBuf),
    /// To a socket that is already listening.
    Connect(PathBuf),
}

impl FromStr for Uart {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':').filter(|(_, path)| !path.is_empty()) {
            Some(("listen", path)) => Ok(Self::Listen(path.into())),
            Some(("connect", path)) => Ok(Self::Connect(path.into())),
            _ => Err("write listen:PATH or connect:PATH, with the path of a Unix socket"),
        }
    }
}

impl Uart {
    /// The path that the board will make, outside its folder.
    pub(crate) fn own_path(&self) -> Option<&Path> {
        match self {
            Self::Listen(path) => Some(path),
            Self::Connect(_) => None,
        }
    }

    pub(crate) fn arguments(&self) -> io::Result<[String; 4]> {
        let (path, role) = match self {
            Self::Listen(path) => (path, ",server=on,wait=off"),
            Self::Connect(path) => (path, ""),
        };
        let socket = format!("socket,id=uart,path={}{role}", address(path)?);
        Ok(["-chardev".into(), socket, "-serial".into(), "chardev:uart".into()])
    }

    /// Joins the path and the socket, before or after `start` has started QEMU in `folder`.
    pub(crate) fn wire<T>(
        &self,
        folder: &Path,
        start: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let start = || start().map_err(|error| self.explain(error));
        match self {
            Self::Listen(path) => {
                if path.as_os_str().len() > MAX_PATH_BYTES {
                    return Err(Error::UartPathTooLong { path: path.clone(), max: MAX_PATH_BYTES });
                }
                if path.symlink_metadata().is_ok() {
                    return Err(Error::UartPathExists(path.clone()));
                }
                // In this order, whoever sees the path can connect.
                let qemu = start()?;
                publish(folder, path).map_err(|cause| match cause.kind() {
                    ErrorKind::AlreadyExists => Error::UartPathExists(path.clone()),
                    _ => Error::UartCannotListen { path: path.clone(), cause },
                })?;
                Ok(qemu)
            }
            // Trying the socket first would use up a peer that accepts only once.
            Self::Connect(path) => {
                lead_to(folder, path).map_err(Error::Host).and_then(|()| start())
            }
        }
    }

    /// Names the user's path, if QEMU has stopped because of the socket.
    fn explain(&self, error: Error) -> Error {
        let cause = match &error {
            Error::Stopped(words) if words.contains("-chardev") => {
                words.rsplit(": ").next().unwrap_or_default().to_owned()
            }
            _ => return error,
        };
        match self.clone() {
            Self::Listen(path) => Error::UartCannotListen { path, cause: io::Error::other(cause) },
            Self::Connect(path) => Error::UartNobodyListens { path, cause },
        }
    }
}
