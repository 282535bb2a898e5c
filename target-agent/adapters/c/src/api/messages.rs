//! What happens to channels and pools.

use core::ffi::c_void;

use ipcscope_agent::{Refusal, active_exception, masked};

use super::{IPCSCOPE_FIXED_SIZE, IPCSCOPE_LOCKED, Key, Where};
use crate::cache::{Found, Op, Want, point};
use crate::desk::Core;
use crate::directory::{Entry, HAS_NUMBERS};
use crate::foreign::{At, bytes};

/// Why a put, an alloc or an injection failed.
pub type Reason = u8;

/// It did not.
pub const IPCSCOPE_OK: Reason = 0;
/// The queue has no room.
pub const IPCSCOPE_FULL: Reason = 1;
/// The pool has no free buffer.
pub const IPCSCOPE_EXHAUSTED: Reason = 2;
/// The message does not fit.
pub const IPCSCOPE_WRONG_SIZE: Reason = 3;
/// The channel does not exist.
pub const IPCSCOPE_NO_CHANNEL: Reason = 4;
/// The firmware does not offer this.
pub const IPCSCOPE_UNSUPPORTED: Reason = 5;
/// The bytes are no message of the channel.
pub const IPCSCOPE_INVALID: Reason = 6;
/// An injection cannot be made just now, and the next tick will try again.
pub const IPCSCOPE_BUSY: Reason = 11;

const _: () = assert!(
    IPCSCOPE_FULL == Refusal::Full as u8
        && IPCSCOPE_EXHAUSTED == Refusal::Exhausted as u8
        && IPCSCOPE_WRONG_SIZE == Refusal::WrongSize as u8
        && IPCSCOPE_NO_CHANNEL == Refusal::NoChannel as u8
        && IPCSCOPE_UNSUPPORTED == Refusal::Unsupported as u8
        && IPCSCOPE_INVALID == Refusal::Invalid as u8
        && IPCSCOPE_BUSY == Refusal::Busy as u8
);

/// All that can be said of a put or a get. Only its key is needed.
#[repr(C)]
pub struct Message {
    pub key: Key,
    /// Its bytes, or NULL.
    pub data: *const c_void,
    /// How many there are.
    pub len: usize,
    /// A return address counts only on a channel whose messages are numbered.
    pub r#where: Where,
    /// For IPCSCOPE_NUMBERED.
    pub number: u32,
    /// Its buffer, if the channel has a pool.
    pub descriptor: u16,
    /// Which of the channel's queues. In each, the nth get takes the nth put.
    pub lane: u8,
    /// More of its bytes, as in a ring that wraps.
    pub rest: *const c_void,
    /// How many more.
    pub rest_len: usize,
}

impl Message {
    #[inline(always)]
    pub(crate) fn plain(key: Key, data: *const c_void, len: usize, r#where: Where) -> Self {
        let rest = core::ptr::null();
        Self { key, data, len, r#where, number: 0, descriptor: 0, lane: 0, rest, rest_len: 0 }
    }
}

/// Records a put, before the reader can see the message. No other put to the channel may come
/// between this and the send.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_put(key: Key, data: *const c_void, len: usize, r#where: Where) {
    // SAFETY: the caller's promise.
    unsafe { transfer(&Message::plain(key, data, len, r#where), Op::Put) }
}

/// Records a get, after the message is taken and before its room is given back. No other get from
/// the channel may come between the two.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_get(key: Key, data: *const c_void, len: usize, r#where: Where) {
    // SAFETY: the caller's promise.
    unsafe { transfer(&Message::plain(key, data, len, r#where), Op::Get) }
}

/// As ipcscope_put, with a lane, a number or a descriptor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_put_message(message: &Message) {
    // SAFETY: the caller's promise.
    unsafe { transfer(message, Op::Put) }
}

/// As ipcscope_get, with a lane or a number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_get_message(message: &Message) {
    // SAFETY: the caller's promise.
    unsafe { transfer(message, Op::Get) }
}

#[inline(never)]
unsafe fn transfer(message: &Message, op: Op) {
    // SAFETY: the caller's promise.
    let at = unsafe { At::new(message.r#where) };
    let Some(core) = Core::current() else { return pass_untraced(message.key, op) };
    let Some(Found { mut point, entry }) = core.point(message.key, op.lane(message.lane)) else {
        return;
    };
    let has_numbers = entry.has(HAS_NUMBERS);
    if at.is_code() && has_numbers {
        point = self::point(message.key, Want { op, lane: message.lane, at }).unwrap_or(point);
    }
    let (injecting, exception) = core.desk.injecting.get();
    if core::ptr::eq(injecting, entry) && op == Op::Put && exception == active_exception() {
        point.mark_injected();
    } else if !(at.is_code() && has_numbers) {
        point.at_site(at.line());
    }
    if point.wants_payload() {
        // SAFETY: the caller's promise.
        unsafe { capture(point, entry, message) }
    }
    let (descriptor, len) = match op {
        Op::Put if entry.has(IPCSCOPE_FIXED_SIZE) => (message.descriptor, 0),
        Op::Put => (message.descriptor, message.len.wrapping_add(message.rest_len) as u32),
        _ => (0, 0),
    };
    if has_numbers {
        point.record_numbered(take_number(entry, op).unwrap_or(message.number), descriptor, len);
    } else {
        point.record(descriptor.into(), len);
    }
}

/// A length of 0 stands for the item size of a channel that has only one.
#[inline(never)]
unsafe fn capture(point: ipcscope_agent::Point, entry: &Entry, message: &Message) {
    let is_implied = entry.has(IPCSCOPE_FIXED_SIZE) && message.len | message.rest_len == 0;
    let len = if is_implied { entry.facts.get().item_size as usize } else { message.len };
    // SAFETY: the caller's promise.
    let (first, rest) =
        unsafe { (bytes(message.data.cast(), len), bytes(message.rest.cast(), message.rest_len)) };
    match rest {
        _ if message.data.is_null() => {}
        [] => point.capture(first),
        _ => point.capture_parts([first, rest].iter().copied()),
    }
}

#[inline(always)]
fn take_number(entry: &Entry, op: Op) -> Option<u32> {
    let next = &entry.numbers[usize::from(op == Op::Get)];
    entry.has(IPCSCOPE_LOCKED).then(|| next.replace(next.get().wrapping_add(1)))
}

/// A core that is not traced still uses up a number.
#[cold]
fn pass_untraced(key: Key, op: Op) {
    Entry::find(key).and_then(|entry| take_number(entry, op));
}

/// Takes back this core's latest put to an IPCSCOPE_RETRACTABLE channel, which has failed. That put
/// must not have given a return address as its place.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_retract(key: Key, lane: u8) {
    if let Some(point) = point(key, Op::Put.lane(lane)) {
        point.retract();
    }
    if let Some(entry) = Entry::find(key).filter(|entry| entry.has(IPCSCOPE_LOCKED)) {
        entry.numbers[0].update(|next| next.wrapping_sub(1));
    }
}

/// Counts puts and gets that were not recorded, such as those that came before the start, so that
/// the depth is right and later ones pair.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_count_unseen(key: Key, lane: u8, puts: u32, gets: u32) {
    let Some(core) = Core::current() else { return };
    // In the other order, the channel would seem for a moment to hold all that was ever put.
    for (op, count) in [(Op::Get, gets), (Op::Put, puts)] {
        let found = (count != 0).then(|| core.point(key, op.lane(lane))).flatten();
        if let Some(Found { point, entry }) = found {
            point.count_unseen(count);
            entry.numbers[usize::from(op == Op::Get)].update(|next| next.wrapping_add(count));
        }
    }
}

/// Records that a put or an alloc has failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_refuse(key: Key, why: Reason, r#where: Where) {
    // SAFETY: the caller's promise.
    unsafe { record(key, Op::Refuse, why.into(), r#where) }
}

/// Records that a buffer has been taken from a pool.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_alloc(pool: Key, descriptor: u16, r#where: Where) {
    // SAFETY: the caller's promise.
    unsafe { record(pool, Op::Alloc, descriptor, r#where) }
}

/// Records that a buffer goes back to its pool, before another core can take it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_free(pool: Key, descriptor: u16, r#where: Where) {
    // SAFETY: the caller's promise.
    unsafe { record(pool, Op::Free, descriptor, r#where) }
}

unsafe fn record(key: Key, op: Op, value: u16, r#where: Where) {
    // SAFETY: the caller's promise.
    if let Some(point) = point(key, op.at(unsafe { At::new(r#where) })) {
        point.record(value.into(), 0);
    }
}

/// Added to a `waiter`: it is a sender, which waits for room.
pub const IPCSCOPE_FOR_ROOM: u8 = 0x80;

/// Records that a wait for a channel or a pool begins. `waiter`, from 0 to 127, tells apart those of
/// one core that may wait for it at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_wait(key: Key, waiter: u8, r#where: Where) {
    if let Some(point) = point(key, Op::Wait.lane(waiter)) {
        // SAFETY: the caller's promise.
        masked(|| point.at_site(unsafe { At::new(r#where) }.line()).begin_wait());
    }
}

/// Records that the wait of this `waiter` is over.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_resume(key: Key, waiter: u8) {
    if let Some(point) = point(key, Op::Wait.lane(waiter)) {
        point.end_wait();
    }
}

/// Records a signal to a channel's reader, such as an interrupt to its core.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_notify(key: Key) {
    if let Some(point) = point(key, Op::Notify.lane(0)) {
        point.notify();
    }
}
