//! Reads the state of queues from memory alone, with no agent. It does no I/O.
//!
//! A [`Snapshot`] is all that was taken from a target: its memory, its cores' registers, and where
//! its queues are. An [`Inspection`] is what that means, and depends on the snapshot alone, so a
//! saved one shows what the board did.

mod dump;
mod inspection;
mod reader;
mod ring;
mod snapshot;

pub use dump::{Dump, DumpError};
pub use inspection::{Finding, Inspection, Message, Queue};
pub use reader::{Missing, Reader};
pub use ring::{Dialect, Icmsg, Ring, Rpmsg, parse_number};
pub use snapshot::{Core, Located, Snapshot, Sureness};
