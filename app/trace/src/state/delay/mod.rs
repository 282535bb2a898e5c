//! Why a message was slow, and what it led to.
//!
//! Each core leaves a `trail` of what it did, and each channel keeps the `pace` of its latest gets,
//! signals and waits. At a get, the pace gives the message's [`Journey`], which is cheap to keep.
//! That is laid over the reader's trail only when someone wants its [`Explanation`].

mod explain;
mod lineage;
mod pace;
mod reason;
mod slowest;
mod trail;

pub use explain::{Explanation, Part};
pub use lineage::{Hop, Lineage, Relation};
pub use pace::Journey;
pub(crate) use pace::{Arrival, Pace};
pub use reason::Reason;
pub(crate) use slowest::Slowest;
pub(crate) use trail::{Doing, Trail};
