//! The vocabulary that ipcscope's host crates share.

mod absence;
mod architecture;
mod capture;
mod command;
pub mod control;
mod event;
mod figures;
pub mod image;
pub mod log;
mod message;
mod note;
mod payload;
pub mod setting;
mod slot;
mod sparse;
mod speed;
pub mod stack;
mod target;
mod text;
pub mod types;

pub use absence::Absence;
pub use architecture::Architecture;
pub use capture::{Drained, Image, Manifest, Place, Round, Symbols, Tables, zero_extended};
pub use command::{Command, CommandError};
pub use event::{ChannelId, ContextId, Event, Kind, Latency, MessageId, PoolId, SourceId, Stage};
pub use figures::{at_least, counted, grouped};
pub use message::{Body, Message};
pub use note::{Note, Outage, Pause, Recalled};
pub use payload::{Payload, Piece};
pub use slot::slot;
pub use speed::LinkSpeed;
pub use target::{LinkError, Memory, RunState, Target};
pub use text::{Nanos, printable, refusal_text, role_text, sentence};
