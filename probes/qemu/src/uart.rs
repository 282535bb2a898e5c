//! Ties a board's first UART to a Unix socket.
//!
//! QEMU deletes whatever is at a path that it listens on, and reads commas as separators. So it is
//! given only a fixed name in the board's private folder, and a symbolic link joins that name and
//! the user's path. Making a link replaces nothing, and the folder keeps other users out.

use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::str::FromStr;

use crate::Error;

/// QEMU's name for the socket, in the board's folder.
pub(crate) const UART_FILE: &str = "uart";

/// The longest path that fits a socket's address.
const MAX_PATH_BYTES: usize = if cfg!(target_os = "linux") { 107 } else { 103 };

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
    /// The link that will be made outside the board's folder.
    pub(crate) fn public_link(&self) -> Option<&Path> {
        match self {
            Self::Listen(path) => Some(path),
            Self::Connect(_) => None,
        }
    }

    pub(crate) fn arguments(&self) -> [String; 4] {
        let role = if matches!(self, Self::Listen(_)) { ",server=on,wait=off" } else { "" };
        let socket = format!("socket,id=uart,path={UART_FILE}{role}");
        ["-chardev".into(), socket, "-serial".into(), "chardev:uart".into()]
    }

    /// Makes the link, before or after `start` has started QEMU in `folder`.
    pub(crate) fn wire<T>(
        &self,
        folder: &Path,
        start: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let socket = folder.join(UART_FILE);
        match self {
            Self::Listen(path) => {
                if path.as_os_str().len() > MAX_PATH_BYTES {
                    return Err(Error::UartPathTooLong { path: path.clone(), max: MAX_PATH_BYTES });
                }
                // In this order, whoever sees the path can connect.
                let qemu = start()?;
                symlink(&socket, path).map_err(|cause| match cause.kind() {
                    ErrorKind::AlreadyExists => Error::UartPathExists(path.clone()),
                    _ => Error::UartCannotListen { path: path.clone(), cause },
                })?;
                Ok(qemu)
            }
            Self::Connect(path) => {
                let linked = path::absolute(path).and_then(|peer| symlink(&peer, &socket));
                linked.map_err(Error::Host)?;
                // Trying the socket first would use up a peer that accepts only once.
                start().map_err(|error| match error {
                    Error::Stopped(words) if words.contains("-chardev") => {
                        let cause = words.rsplit(": ").next().unwrap_or_default().to_owned();
                        Error::UartNobodyListens { path: path.clone(), cause }
                    }
                    error => error,
                })
            }
        }
    }
}

#[cfg(unix)]
fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

#[cfg(not(unix))]
fn symlink(_: &Path, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}
