//! The vocabulary that ipcscope's host crates share.

mod capture;
mod command;
mod event;
mod speed;
mod target;
mod text;

pub use capture::{Drained, Image, Manifest, Place, Round, Symbols, Tables, zero_extended};
pub use command::{InjectError, Injection, Message};
pub use event::{
    ChannelId, ContextId, Event, Kind, Latency, MessageId, Payload, PoolId, SourceId, Stage,
};
pub use speed::LinkSpeed;
pub use target::{LinkError, Memory, RunState, Target};
pub use text::{Nanos, printable, refusal_text, role_text};
