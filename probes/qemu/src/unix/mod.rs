//! What a board needs of Linux and macOS. `windows` offers the same names.

mod janitor;
mod ram;
pub(crate) mod uart;

pub(crate) use std::os::unix::net as socket;

pub(crate) use janitor::Janitor;
pub(crate) use ram::Ram;
