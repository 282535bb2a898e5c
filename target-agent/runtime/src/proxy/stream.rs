//! What a proxy talks over.

use heapless::Deque;

/// Bytes to and from another device. No method waits. Bytes may be lost or damaged on their way,
/// but never change their order.
///
/// An interrupt should wake the core when it becomes readable or has room again, or the proxy
/// notices only at the next tick. For [`Proxy::run_async`](super::Proxy::run_async), its handler
/// calls [`Runtime::on_doorbell`](crate::Runtime::on_doorbell) with a line that no channel has.
pub trait Stream {
    /// Whether [`Stream::read`] would give a byte.
    fn is_readable(&self) -> bool;

    /// Whether [`Stream::write`] would take a byte.
    fn has_room(&self) -> bool;

    /// Moves what has arrived to the start of `bytes`, and says how much that was.
    fn read(&mut self, bytes: &mut [u8]) -> usize;

    /// Sends as much of `bytes` as there is room for, and says how much that was.
    fn write(&mut self, bytes: &[u8]) -> usize;
}

/// A stream that gives back what it is given, which makes a proxy its own peer.
#[derive(Default)]
pub struct Loopback(Deque<u8, 64>);

impl Stream for Loopback {
    fn is_readable(&self) -> bool {
        !self.0.is_empty()
    }

    fn has_room(&self) -> bool {
        !self.0.is_full()
    }

    fn read(&mut self, bytes: &mut [u8]) -> usize {
        bytes.iter_mut().map_while(|place| self.0.pop_front().map(|byte| *place = byte)).count()
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        bytes.iter().map_while(|&byte| self.0.push_back(byte).ok()).count()
    }
}
