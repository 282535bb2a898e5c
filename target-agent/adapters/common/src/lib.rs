//! What ipcscope's traced forms of other crates' queues have in common.
//!
//! Each keeps a [`Ledger`] beside the original, which registers it at its first use, numbers its
//! messages and records its events.
//!
//! Nothing outside a channel ever points to it, because safe code may move or forget it, and its
//! lock may not be the tick's to take. So the tick only leaves an injected message in this crate's
//! memory and wakes the receiver. Whoever next uses the channel [collects](Ledger::collect) it.
#![no_std]

mod door;
mod ledger;
mod parcel;
mod send;
mod shape;
mod turn;
mod wait;

pub use ledger::{End, Ledger};
pub use send::struck_byte;
pub use shape::Shape;
pub use wait::Wait;
