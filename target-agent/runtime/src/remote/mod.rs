//! Running code on another core: calls, active messages, and the name databases on top of them.
//!
//! Each core's [`Router`] sets up two control channels. A request goes to the other core's
//! `calls.N`, whose server runs the handler that it names, and the same buffer comes back on
//! `returns.N` with the result.

mod active;
mod frame;
mod function;
mod inject;
mod names;
mod router;
mod server;

pub use active::{ActiveMessage, Address, Sender};
pub use function::Function;
pub(crate) use inject::{follow_injected_call, inject};
pub use names::Names;
pub use router::Router;
pub use server::Handler;
