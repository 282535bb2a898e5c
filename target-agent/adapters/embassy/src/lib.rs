//! Drop-in forms of embassy-sync's `Channel`, `Signal` and `Pipe`, traced by ipcscope.
//!
//! Change the import and give each a name:
//!
//! ```
//! use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
//! use ipcscope_embassy::channel::Channel;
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
//! Each enters the registry when a core that has started `ipcscope_agent` first uses it, and the
//! agent's tick then serves it the debugger's messages. Without that crate's `enabled` feature, each
//! is a transparent shell around the original, whose handles and futures are the originals.
//!
//! The rest of embassy-sync is re-exported as it is.
//!
//! With this crate's `executor` feature and embassy-executor's `trace`, every task is traced too.
#![no_std]

#[cfg(feature = "executor")]
mod executor;
#[macro_use]
mod macros;

// Both forms are always checked, and one is exported.
#[allow(dead_code)]
mod shell;
#[allow(dead_code, unused_imports)]
mod traced;

pub use channel::{
    Channel, ReceiveFuture, ReceiveReadyFuture, Receiver, SendFuture, Sender, TryReceiveError,
    TrySendError,
};
pub use embassy_sync::*;
pub use pipe::Pipe;
pub use signal::Signal;

/// A queue of values, in place of [`embassy_sync::channel`].
pub mod channel {
    ipcscope_agent::if_enabled!({
        pub use crate::traced::channel::*;
    } else {
        pub use embassy_sync::channel::*;
        pub use crate::shell::Channel;
    });
}

/// A stream of bytes, in place of [`embassy_sync::pipe`].
pub mod pipe {
    ipcscope_agent::if_enabled!({
        pub use crate::traced::pipe::*;
    } else {
        pub use embassy_sync::pipe::*;
        pub use crate::shell::Pipe;
    });
}

/// The newest value, in place of [`embassy_sync::signal`].
pub mod signal {
    ipcscope_agent::if_enabled!({
        pub use crate::traced::signal::Signal;
    } else {
        pub use crate::shell::Signal;
    });
}
