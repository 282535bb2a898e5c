//! Packet heaps: pools of equal buffers, which any core may take, chain and free.

mod buffer;
mod cache;
mod capture;
mod chain;
mod layout;
mod pool;
mod raw;

pub use buffer::Buffer;
pub(crate) use cache::{CLEANS, INVALIDATIONS};
pub use layout::PoolConfig;
pub(crate) use layout::{ALIGN, Contents, Descriptor, NONE, PoolEntry, Shape, lay_out};
pub use pool::Pool;
pub use raw::RawBuffer;
