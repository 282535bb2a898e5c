//! Named channels, each with one reader and any number of writers.

mod accumulator;
mod callback;
mod carrier;
mod config;
pub(crate) mod directory;
mod dma;
mod faults;
mod inject;
mod reader;
pub(crate) mod user;
mod validity;
mod writer;

pub use callback::Callback;
pub(crate) use callback::{ring_callbacks, run_callbacks};
pub use carrier::Queue;
pub use config::{ChannelConfig, Notification};
pub(crate) use faults::release_held;
pub(crate) use inject::inject;
pub use reader::Reader;
pub use writer::Writer;
