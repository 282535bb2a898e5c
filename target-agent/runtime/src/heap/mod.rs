//! Packet heaps: pools of equal buffers, which any core may take, chain and free.

mod buffer;
mod cache;
mod capture;
mod chain;
mod layout;
mod pool;

pub use buffer::Buffer;
pub use layout::PoolConfig;
pub(crate) use layout::{ALIGN, Contents, Descriptor, NONE, PoolEntry, Shape, lay_out};
pub use pool::Pool;
