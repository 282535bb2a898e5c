//! Reads the state of queues from memory alone, with no agent. It does no I/O.
//!
//! A [`Snapshot`] is all that was taken from a target: its memory, its cores' registers, and where
//! its queues are. An [`Inspection`] is what that means, and depends on the snapshot alone, so a
//! saved one shows what the board did.

mod cursors;
mod discover;
mod dump;
mod fault;
mod file;
mod icmsg;
mod inspection;
mod queue;
mod reader;
mod ring;
mod rings;
mod rpmsg;
mod snapshot;
mod statics;
pub mod tricore;

pub use dump::{Dump, DumpError};
pub use file::FileError;
pub use inspection::{Finding, Inspection};
pub use queue::{Buffer, Custody, Doubt, Message, Queue};
pub use reader::{Missing, Reader};
pub use ring::{Dialect, Icmsg, Ring, Rpmsg, parse_address, parse_number};
pub use rpmsg::endpoints::Endpoint;
pub use rpmsg::message::Announcement;
pub use rpmsg::vring::Side;
pub use snapshot::{Core, Located, Snapshot, Sureness};
pub use statics::{State, TypeError, Waiter};
