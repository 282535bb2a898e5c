//! The host's side of an RTT up-channel, played by the firmware itself.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ipcscope_agent::Layout;
use ipcscope_wire::command::Lease;
use ipcscope_wire::rtt::{Channel, Header};

/// Channel `index` of an RTT control block, counting the up-channels first.
///
/// # Safety
/// `control` must be a static control block with that many channels.
pub unsafe fn channel<T>(control: *const T, index: usize) -> &'static Channel {
    // SAFETY: the caller's promise.
    unsafe { &*control.cast::<Header>().add(1).cast::<Channel>().add(index) }
}

/// What is at `offset` in the first core's part of `agent`.
pub fn part<A, T>(agent: &'static A, layout: &Layout, offset: u32) -> *mut T {
    core::ptr::from_ref(agent).wrapping_byte_add((layout.cores.offset + offset) as usize) as _
}

/// Polls a channel, in the same number of instructions whatever it finds.
pub struct Reader {
    channel: &'static Channel,
    lease: &'static AtomicU32,
    /// Whether it frees what was written. If not, the ring fills.
    pub drains: bool,
    /// The bytes written so far.
    pub bytes: u32,
    seen: u32,
}

impl Reader {
    /// A reader of `channel`, whose size is a power of two, that keeps renewing `lease`.
    pub fn new(channel: &'static Channel, lease: Option<&'static AtomicU32>) -> Self {
        static UNWATCHED: AtomicU32 = AtomicU32::new(0);
        let lease = lease.unwrap_or(&UNWATCHED);
        lease.store(Lease::NONE.next_reader().0, Relaxed);
        Self { channel, lease, drains: true, bytes: 0, seen: 0 }
    }

    #[inline(never)]
    pub(crate) fn poll(&mut self) {
        let write = self.channel.write.load(Relaxed);
        self.bytes += write.wrapping_sub(self.seen) & (self.channel.size.load(Relaxed) - 1);
        self.seen = write;
        self.lease.store(Lease(self.lease.load(Relaxed)).renewed().0, Relaxed);
        if self.drains {
            self.channel.read.store(write, Relaxed);
        }
    }
}
