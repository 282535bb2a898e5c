//! Queues. The word of each holds the address of its [`Channel`], and a semaphore's holds 0.
//!
//! What is sent to the front comes out last in, first out. So each level of that stack is a lane of
//! its own, which holds one message, and the host pairs it as it does any other.

use core::cell::Cell;
use core::ffi::{c_long, c_void};
use core::ptr::{null, slice_from_raw_parts};

use super::channel::{Channel, Flow, LANES, Shape, Sort};
use super::stack::on_main_stack;
use crate::api::{IPCSCOPE_FULL, IPCSCOPE_OK, Key, Reason};

const SEND_TO_BACK: c_long = 0;
const SEND_TO_FRONT: c_long = 1;

/// Has all that lies higher than the other lanes reach. Its messages are only counted.
const LAST_LANE: u8 = LANES as u8 - 1;

/// `xQueueGenericSendFromISR`
type Send = unsafe extern "C" fn(Key, *const c_void, *mut c_long, c_long) -> c_long;

pub(super) struct State {
    /// The kernel's count of its messages.
    waiting: Cell<*const u32>,
    /// What that should be.
    depth: Cell<u32>,
    /// How many of them were sent to the front.
    fronts: Cell<u32>,
}

/// Gives what the queue's word must hold.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_queue_create(
    key: Key,
    capacity: u32,
    item_size: u32,
    waiting: *const u32,
    send: *const c_void,
) -> Option<&'static Channel> {
    on_main_stack(move || {
        let sort = if capacity == 1 { Sort::Mailbox } else { Sort::Queue };
        let channel = Channel::open(Shape { key, sort, capacity, item_size, send }, 0)?;
        channel.queue.waiting.set(waiting);
        channel.takes_injections.set(true);
        Some(channel)
    })
}

/// `item` is about to be copied into the queue.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_queue_put(channel: &Channel, item: *const u8, at: c_long) {
    on_main_stack(move || {
        notice_reset(channel);
        let State { depth, fronts, .. } = &channel.queue;
        let is_mailbox = channel.sort() == Sort::Mailbox;
        let mut lane = 0;
        if at == SEND_TO_FRONT && depth.get() != 0 && !is_mailbox {
            fronts.update(|fronts| fronts + 1);
            lane = top_lane(channel);
        }
        transfer(channel, Flow::Put, lane, None, item);
        depth.set(if is_mailbox { 1 } else { depth.get() + 1 });
    })
}

/// `item` is taken, and the kernel has yet to count that.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_queue_get(channel: &Channel, item: *const u8) {
    on_main_stack(move || {
        let State { depth, fronts, .. } = &channel.queue;
        channel.enter();
        let newest = (channel.sort() == Sort::Mailbox).then(|| channel.puts().wrapping_sub(1));
        transfer(channel, Flow::Get, top_lane(channel), newest, item);
        [depth, fronts].into_iter().for_each(|count| count.update(|it| it.saturating_sub(1)));
    })
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_queue_full(channel: &Channel) {
    on_main_stack(move || {
        notice_reset(channel);
        channel.refuse(IPCSCOPE_FULL);
    })
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_queue_reset(channel: &Channel) {
    on_main_stack(move || {
        notice_reset(channel);
    })
}

/// Kernels before 11 have no hook for a reset, which is all that can make the counts differ.
#[inline(never)]
pub(super) fn notice_reset(channel: &Channel) {
    let State { waiting, depth, fronts } = &channel.queue;
    // SAFETY: a field of the queue, which has not been deleted.
    if depth.get() != 0 && unsafe { waiting.get().read_volatile() } == 0 {
        depth.set(0);
        fronts.set(0);
        channel.start_again();
        channel.enter();
    }
}

/// A mailbox enters the trace with only what it holds, as no count says what was overwritten.
pub(super) fn recount(channel: &Channel) {
    if channel.sort() == Sort::Mailbox {
        channel.forget_counts();
        (0..channel.queue.depth.get()).for_each(|_| channel.count_unseen(Flow::Put, 0));
    }
}

fn top_lane(channel: &Channel) -> u8 {
    channel.queue.fronts.get().min(LAST_LANE.into()) as u8
}

#[inline(always)]
fn transfer(channel: &Channel, flow: Flow, lane: u8, number: Option<u32>, item: *const u8) {
    let item = slice_from_raw_parts(item, channel.shape.get().item_size as usize);
    match lane {
        LAST_LANE => channel.pass_unseen(flow, lane),
        _ => channel.record(flow, lane, number, [item, slice_from_raw_parts(null(), 0)]),
    }
}

/// The kernel's tick then switches to any task that this wakes.
///
/// # Safety
/// `item` has the queue's item size.
pub(super) unsafe fn inject(channel: &Channel, item: *const c_void) -> Reason {
    // SAFETY: the header gave this function for the queue, and the caller vouches for the item.
    let is_sent = unsafe {
        let send: Send = core::mem::transmute(channel.shape.get().send);
        send(channel.key(), item, &mut 0, SEND_TO_BACK) != 0
    };
    if is_sent { IPCSCOPE_OK } else { IPCSCOPE_FULL }
}
