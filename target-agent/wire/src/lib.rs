//! The event encoding and table layouts that ipcscope's agent and host share.
//!
//! Each core writes a ring of [`block`]s. A block holds [`compact`] events and longer [`record`]s.
//! An event names a trace point by its tag, and the [`tables`] say what each point means.
//! `docs/wire-format.md` describes the whole.
#![no_std]

#[cfg(target_endian = "big")]
compile_error!("the tables are read and written as little-endian structs");

/// Declares a one-byte enum that is read back from untrusted bytes.
macro_rules! codes {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $code:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[repr(u8)]
        pub enum $name { $($(#[$doc])* $variant = $code,)* }

        impl $name {
            /// `None` for a code that this version does not know.
            pub const fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

pub mod block;
pub mod command;
pub mod compact;
pub mod io;
pub mod layout;
pub mod record;
pub mod rtt;
pub mod setting;
pub mod tables;
pub mod vocabulary;

/// Rises when a host of the previous version would misread the target.
pub const VERSION: u16 = 1;
