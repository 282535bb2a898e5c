//! A drop-in form of embassy-sync's `Channel`, traced by ipcscope.
//!
//! Change the import and give the channel a name:
//!
//! ```
//! use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
//! use ipcscope_embassy::Channel;
//!
//! static JOBS: Channel<CriticalSectionRawMutex, u32, 8> = Channel::named("jobs");
//!
//! async fn worker() {
//!     let job = JOBS.receive().await;
//! }
//!
//! JOBS.sender().try_send(7).unwrap();
//! assert_eq!(JOBS.try_receive(), Ok(7));
//! ```
//!
//! The channel enters the registry when a core that has started `ipcscope_agent` first uses it.
//! Without that crate's `enabled` feature, it is the original's size and traces nothing.
#![no_std]

mod channel;
mod ends;
mod futures;
mod ledger;
mod unlocked;

pub use channel::Channel;
pub use embassy_sync::channel::{TryReceiveError, TrySendError};
pub use ends::{Receiver, Sender};
pub use futures::{ReceiveFuture, ReceiveReadyFuture, SendFuture};

/// The length of an array that holds what only tracing needs.
const IF_TRACED: usize = ipcscope_agent::ENABLED as usize;
