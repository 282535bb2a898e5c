//! Puts that go wrong because the debugger has said so.
//!
//! A delayed message is traced as put at once, and takes up its room from then. Only its push waits,
//! in a list of its writer's core. Later messages of that channel wait behind it. The wait
//! ends early if the debugger goes.
#![allow(unsafe_code)]

use core::cell::Cell;
use core::time::Duration;

use heapless::Vec;
use ipcscope_agent::faults::{self, Fault};
use ipcscope_agent::{Id, masked};

use super::user::User;
use crate::board::Core;
use crate::heap::PoolEntry;
use crate::trace::Origin;
use crate::wait::{PerCore, Timeout};
use crate::{Board, Buffer, Payload, Pool, Writer};

/// For each core. Beyond these, a channel that has any is full, and no other's fault strikes.
const MAX_HELD: usize = if faults::ENABLED { 32 } else { 0 };

/// Oldest first.
static HELD: PerCore<Vec<Held, MAX_HELD>> = PerCore::new([const { Cell::new(Vec::new()) }; _]);

#[derive(Clone, Copy)]
struct Held {
    channel: Id,
    /// The list owns it.
    descriptor: u16,
    delay: Timeout,
}

/// How many of `channel`'s messages are held, and whether the list is full.
fn held(core: Core, channel: Id) -> (u16, bool) {
    HELD.with(core, |all| {
        (all.iter().filter(|held| held.channel == channel).count() as u16, all.is_full())
    })
}

impl<B: Board, T: Payload + ?Sized> Writer<B, T> {
    #[inline(never)]
    pub(super) fn has_room_beside_held(&self, core: Core) -> bool {
        let (held, is_full) = held(core, self.id());
        let pushed = core.of(&self.channel.entry.lanes).len();
        held == 0 || !is_full && pushed.saturating_add(held) < self.channel.settings().depth
    }

    /// For a message that has been admitted, with interrupts still masked. Says whether to ring.
    #[inline(never)]
    pub(super) fn put_with_faults(&self, core: Core, origin: Origin, buffer: Buffer<B>) -> bool {
        let (_, is_full) = held(core, self.id());
        let fault = if is_full { None } else { faults::at_put(self.id()) };
        let twin = (fault == Some(Fault::Duplicate)).then(|| twin(&buffer)).flatten();
        let rings = self.put_struck(core, origin, buffer, fault);
        let twin = twin.filter(|_| self.admit(core, origin.line()).is_ok());
        rings | twin.is_some_and(|twin| self.put_struck(core, origin, twin, None))
    }

    fn put_struck(
        &self,
        core: Core,
        origin: Origin,
        mut buffer: Buffer<B>,
        fault: Option<Fault>,
    ) -> bool {
        if fault == Some(Fault::Drop) {
            return false;
        }
        self.record_put(self.put_point(core), origin, &buffer);
        let micros = match fault {
            Some(Fault::Delay { micros }) => micros,
            Some(Fault::Corrupt { offset, mask }) => {
                buffer.corrupt(offset.into(), mask);
                0
            }
            _ => 0,
        };
        if micros == 0 && held(core, self.id()).0 == 0 {
            return self.push(core, buffer);
        }
        let delay = Timeout::start::<B>(Duration::from_micros(micros.into()));
        let held = Held { channel: self.id(), descriptor: buffer.into_index(), delay };
        // There is room, or this would have been neither admitted nor struck.
        _ = HELD.with(core, |all| all.push(held));
        false
    }
}

/// A copy of `message`, with each part in the same pool. `None` if one has run out.
fn twin<B: Board>(message: &Buffer<B>) -> Option<Buffer<B>> {
    let mut parts = message.descriptors().zip(message.parts()).map(|((descriptor, _), bytes)| {
        Pool::<B>::new(PoolEntry::at::<B>(descriptor.place().pool)).alloc_copy(bytes).ok()
    });
    let mut twin = parts.next()??;
    for part in parts {
        twin.append(part?);
    }
    twin.clean();
    Some(twin)
}

impl<B: Board> Buffer<B> {
    fn corrupt(&mut self, offset: usize, mask: u8) {
        if let Some(byte) = self.parts_mut().flatten().take(offset + 1).last() {
            *byte ^= mask;
        }
        self.change(|contents| contents.is_corrupted = true);
        self.clean();
    }
}

/// Gives each of the calling core's held messages to its reader, once it and those before it are due.
#[inline]
pub(crate) fn release_held<B: Board>(core: Core) {
    if faults::may_be_due() {
        let mut place = 0;
        while let Some(is_gone) = masked(|| release::<B>(core, place)) {
            place += usize::from(!is_gone);
        }
    }
}

/// Says whether the message at `place` has left the list, or `None` if there is none.
#[inline(never)]
fn release<B: Board>(core: Core, place: usize) -> Option<bool> {
    let (Held { channel, descriptor, .. }, is_due) = HELD.with(core, |all| {
        let (earlier, [held, ..]) = all.split_at_mut_checked(place)? else { return None };
        let is_first = earlier.iter().all(|other| other.channel != held.channel);
        Some((*held, (held.delay.has_passed::<B>() || faults::are_lifted()) && is_first))
    })?;
    if !is_due {
        return Some(false);
    }
    let writer = User::find(|user| user.id() == channel).and_then(Writer::<B>::to).ok();
    // Other channels may have filled a virtual channel's queue.
    if writer.as_ref().is_some_and(|writer| !writer.has_room_in_lane(core)) {
        return Some(false);
    }
    HELD.with(core, |all| all.remove(place));
    // SAFETY: the list owned it until now.
    let message = unsafe { Buffer::from_index(descriptor) };
    if let Some(writer) = writer.filter(|writer| writer.push(core, message)) {
        writer.notify(core);
    }
    Some(true)
}
