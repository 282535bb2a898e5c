//! rpmsg, whichever library speaks it, as seen where buffers enter and leave the vrings.
//!
//! Each vring is a queue, which carries one channel for each source and destination. The two sides
//! share no memory for tracing. Each works out a channel's key from the ring's address and the
//! header, and counts its messages from the time that the ring was set up.

mod flow;
mod hooks;
mod loans;
mod names;
mod ring;

use core::cell::UnsafeCell;

use ipcscope_agent::{Id, Point, Property, Refusal, Tracer, active_exception, masked};

use super::{Shim, take_injections};
use flow::{Flow, Route};
use names::Names;
use ring::Ring;

const LINKS: usize = 4;
const FLOWS: usize = 32;

const ANY_ADDRESS: u32 = u32::MAX;
const NAME_SERVICE: u32 = 53;

/// All that one image knows. Only one of its cores runs the library.
struct Rpmsg {
    /// Each link's ring to the host, and then its ring to the remote.
    rings: [Ring; 2 * LINKS],
    flows: [Option<Flow>; FLOWS],
    names: Names,
    /// The calls under way that an injected message must not interrupt.
    busy: u32,
    is_injecting: bool,
}

struct Masked(UnsafeCell<Rpmsg>);

// SAFETY: one core uses it, with its interrupts masked.
unsafe impl Sync for Masked {}

static RPMSG: Masked = Masked(UnsafeCell::new(Rpmsg {
    rings: [const { Ring::unused() }; _],
    flows: [None; _],
    names: Names::NONE,
    busy: 0,
    is_injecting: false,
}));

fn with<R>(body: impl FnOnce(&mut Rpmsg) -> R) -> R {
    // SAFETY: no `body` comes back here, or calls what does.
    masked(|| body(unsafe { &mut *RPMSG.0.get() }))
}

/// A message in a buffer.
struct Message<'a> {
    source: u32,
    destination: u32,
    /// As its header has it.
    len: u16,
    /// As much of that as the buffer holds.
    payload: &'a [u8],
}

impl Message<'_> {
    const HEADER: usize = 16;

    /// # Safety
    /// `buffer` must be null, or `size` bytes that stay as they are meanwhile.
    unsafe fn in_buffer(buffer: *const u8, size: usize) -> Option<Self> {
        let room = size.checked_sub(Self::HEADER).filter(|_| !buffer.is_null())?;
        // SAFETY: inside the buffer. Shared memory may be of a type that takes no unaligned load.
        unsafe {
            let field = |at: usize, len: usize| {
                let bytes = (at..at + len).rev().map(|at| buffer.add(at).read_volatile());
                bytes.fold(0, |value, byte| value << 8 | u32::from(byte))
            };
            let len = field(12, 2) as u16;
            let payload =
                core::slice::from_raw_parts(buffer.add(Self::HEADER), room.min(len.into()));
            Some(Self { source: field(0, 4), destination: field(4, 4), len, payload })
        }
    }

    fn record(&self, point: Point) {
        point.capture(self.payload);
        point.record(0, self.len.into());
    }
}

impl Rpmsg {
    /// The index of an open ring, and the ring, which is declared as soon as the agent runs.
    #[inline(never)]
    fn ring(&mut self, vring: usize) -> Option<(usize, &mut Ring)> {
        let (index, ring) = self.rings.iter().enumerate().find(|(_, it)| it.is_at(vring))?;
        if ring.id.is_none()
            && let Some(tracer) = Tracer::current()
        {
            self.declare_all(tracer);
        }
        Some((index, self.rings.get_mut(index)?))
    }

    /// Also what was used before the agent started, and may never be again.
    #[cold]
    fn declare_all(&mut self, tracer: Tracer) {
        for (index, ring) in self.rings.iter_mut().enumerate() {
            if ring.id.is_none() && ring.is_at(ring.vring) {
                ring.declare(tracer, index);
            }
        }
        for index in 0..FLOWS {
            if let Some(Flow { route, .. }) = self.flows[index] {
                self.flow(route);
            }
        }
        take_injections(tracer, Shim::Rpmsg, inject);
    }

    /// Ends the channels of a ring that is closed, or is about to be set up again.
    fn close(&mut self, index: usize) {
        let tracer = Tracer::current();
        for flow in &mut self.flows {
            let id = flow.take_if(|flow| flow.route.ring == index).and_then(|flow| flow.id());
            tracer.zip(id).into_iter().for_each(|(tracer, id)| tracer.delete(id));
        }
        self.names.forget(index / 2);
        self.rings.get_mut(index).into_iter().for_each(|ring| ring.close(tracer));
    }

    /// Counts the message at a ring's `position`, and gives the point to record it through.
    fn pass(&mut self, index: usize, position: u16, message: &Message<'_>) -> Option<Point> {
        let ring = self.rings.get_mut(index)?;
        ring.advance(position);
        let (is_sending, is_bypassed) = (ring.is_sending, ring.is_bypassed);
        let is_delivered = is_sending || ring.has_endpoint(message.destination);
        let is_injected = is_sending && self.is_injecting;
        if message.destination == NAME_SERVICE
            && let Some(endpoint) = self.names.overhear(index / 2, is_sending, message.payload)
        {
            self.relabel(endpoint);
        }
        let flow = self.flow(Route::new(index, message.source, message.destination))?;
        let point = flow.count(is_bypassed)?;
        if is_injected {
            point.mark_injected();
        }
        if !is_delivered {
            let (tracer, id) = Tracer::current().zip(flow.id())?;
            if !core::mem::replace(&mut flow.has_dropped, true) {
                tracer.describe(id, Property::Undelivered(message.destination));
            }
            super::note_refusal(Some(id), Refusal::NoChannel);
        }
        Some(point)
    }
}

fn inject(channel: Id, bytes: &[u8]) -> Option<Result<(), Refusal>> {
    // An interrupt that sent meanwhile would find the library's lock taken, or have none.
    masked(|| {
        let (route, sender, is_busy) = with(|rpmsg| {
            let flow = rpmsg.flows.iter().flatten().find(|flow| flow.id() == Some(channel))?;
            Some((flow.route, rpmsg.rings.get(flow.route.ring)?.sender(), rpmsg.busy != 0))
        })?;
        // In a task, the library would wait for its lock.
        let Some(send) = sender.filter(|_| active_exception() != 0) else {
            return Some(Err(Refusal::Unsupported));
        };
        if is_busy {
            return Some(Err(Refusal::Busy));
        }
        with(|rpmsg| rpmsg.is_injecting = true);
        let refusal = send(route, bytes);
        with(|rpmsg| rpmsg.is_injecting = false);
        Some(refusal.map_or(Ok(()), Err))
    })
}
