//! Message buffers and stream buffers.
//!
//! The kernel's trace macros come after the other end can see a change, and that end may be another
//! core. So these hooks run just before the kernel's copy, and work out what it will do.
//!
//! Images that share a message buffer each have a [`Channel`] for it. The one that made it leaves
//! its instance in the buffer's word, and the others adopt that.

use core::cell::Cell;
use core::ffi::{c_long, c_void};
use core::ptr::{null, slice_from_raw_parts};

use ipcscope_agent::{Class, Id};

use super::channel::{Channel, Flow, Shape, Sort};
use super::stack::on_main_stack;
use super::{Guarded, memory};
use crate::api::{IPCSCOPE_BUSY, IPCSCOPE_FULL, IPCSCOPE_OK, IPCSCOPE_WRONG_SIZE, Key, Reason};
use crate::desk::Core;
use crate::directory::{Entry, Facts};

/// In the word of a buffer that is ignored, and of a stream that two images use, whose reader cannot
/// see where each write ended.
const UNTRACED: u32 = 1;

const NOTHING: *const [u8] = slice_from_raw_parts(null(), 0);

/// How many writes are under way. A buffer has one writer, so an injection must wait for them: for
/// those to any buffer, as the firmware may write to a second to tell a reader of the first.
static WRITES: Guarded<Cell<u32>> = Guarded(Cell::new(0));

/// `xStreamBufferSendFromISR`
type Send = unsafe extern "C" fn(Key, *const c_void, usize, *mut c_long) -> usize;

/// The start of `StreamBuffer_t`. The header holds the kernel to this layout.
#[repr(C)]
struct Control {
    tail: usize,
    head: usize,
    length: usize,
    _trigger_level_and_waiting_tasks: [usize; 3],
    storage: *const u8,
    flags: u8,
    word: u32,
}

pub(super) struct State {
    /// Whether this image made it.
    pub is_own: Cell<bool>,
    /// The size of the length before each message.
    prefix: Cell<u8>,
    /// What its word held when this image last looked.
    word: Cell<u32>,
}

/// Its control block as it is now. The other end may move its own index at any time.
fn control(key: Key) -> Control {
    // SAFETY: the handle of a buffer that has not been deleted.
    unsafe { (key as *const Control).read_volatile() }
}

fn word(key: Key) -> *mut u32 {
    (key as usize + core::mem::offset_of!(Control, word)) as *mut u32
}

fn publish(channel: &Channel, value: u32) {
    channel.buffer.word.set(value);
    // SAFETY: the word of a buffer that has not been deleted.
    unsafe { word(channel.key()).write_volatile(value) }
}

impl Control {
    /// `len` bytes from `offset` bytes after the tail, where the storage may wrap.
    fn parts(&self, offset: usize, len: usize) -> [*const [u8]; 2] {
        let start = self.wrap(self.tail + offset);
        let first = len.min(self.length.saturating_sub(start));
        let rest = slice_from_raw_parts(self.storage, len - first);
        [slice_from_raw_parts(self.storage.wrapping_add(start), first), rest]
    }

    /// For an index of less than twice the length.
    fn wrap(&self, index: usize) -> usize {
        index.checked_sub(self.length).unwrap_or(index)
    }

    fn space(&self) -> usize {
        self.wrap((self.length + self.tail).wrapping_sub(self.head + 1))
    }

    fn next_length(&self, prefix: usize) -> usize {
        // SAFETY: inside the storage, and written before the head moved past it.
        let byte = |at| unsafe { self.storage.add(self.wrap(self.tail + at)).read_volatile() };
        (0..prefix).rev().fold(0, |length, at| length << 8 | usize::from(byte(at)))
    }
}

fn open(key: Key, prefix: u8, send: *const c_void, is_own: bool) -> Option<&'static Channel> {
    const IS_MESSAGE_BUFFER: u8 = 1;
    let Control { length, flags, .. } = control(key);
    // One byte of the storage is never used.
    let bytes = length.saturating_sub(1) as u32;
    let (sort, capacity, prefix, marks) = match flags & IS_MESSAGE_BUFFER {
        0 => (Sort::Stream, bytes, 0, if is_own { length.div_ceil(8) } else { 0 }),
        _ => (Sort::Messages, 0, prefix, 0),
    };
    let item_size = bytes.saturating_sub(prefix.into());
    let channel = Channel::open(Shape { key, sort, capacity, item_size, send }, marks)?;
    channel.buffer.is_own.set(is_own);
    channel.buffer.prefix.set(prefix);
    Some(channel)
}

/// `is_private` if no other image can be its writer.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_buffer_create(
    key: Key,
    prefix: u8,
    send: *const c_void,
    is_private: bool,
) {
    on_main_stack(move || {
        if let Some(channel) = open(key, prefix, send, true) {
            channel.takes_injections.set(is_private);
        }
    })
}

/// The channel of a buffer that this image is about to use, whichever image made it.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_buffer(
    key: Key,
    prefix: u8,
    send: *const c_void,
) -> Option<&'static Channel> {
    on_main_stack(move || {
        let channel = memory::find(key).or_else(|| open(key, prefix, send, false))?;
        follow(channel);
        if channel.sort() == Sort::Stream && !channel.buffer.is_own.get() {
            withdraw(channel);
        }
        Some(channel)
    })
}

/// Has every image leave it out of the trace.
pub(super) fn withdraw(channel: &Channel) {
    publish(channel, UNTRACED);
}

/// Keeps up with what another image has done to the word.
fn follow(channel: &Channel) {
    // SAFETY: the word of a buffer that has not been deleted.
    let now = unsafe { word(channel.key()).read_volatile() };
    let before = channel.buffer.word.replace(now);
    if before != now && before != 0 {
        channel.start_again();
    }
}

/// A buffer that has a word may be gone by now, deleted by another image.
pub(super) fn follow_if_new(channel: &Channel) {
    if channel.buffer.word.get() == 0 {
        follow(channel);
    }
}

/// Brings it into this image's trace, by `create` if it is this image's, and says whether it could.
pub(super) fn join(channel: &Channel, core: Core, facts: Facts, create: &dyn Fn()) -> bool {
    let (key, State { is_own, word, .. }) = (channel.key(), &channel.buffer);
    match word.get() {
        0 if is_own.get() => {
            create();
            publish(channel, Entry::find(key).map_or(UNTRACED, |entry| entry.id().instance));
        }
        0 | UNTRACED => return false,
        instance => core.adopt(Id { class: Class::Channel, key, instance }, facts),
    }
    true
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_buffer_reset(channel: &Channel) {
    on_main_stack(move || {
        channel.start_again();
        publish(channel, 0);
        channel.enter();
    })
}

/// The kernel is about to write what fits of `len` bytes. This gives the `space` that it has found,
/// less what an injection has taken since.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_buffer_write(
    channel: Option<&Channel>,
    data: *const u8,
    len: usize,
    space: usize,
) -> usize {
    on_main_stack(move || {
        WRITES.0.update(|writes| writes.wrapping_add(1));
        let Some(channel) = channel else { return space };
        let space = space.min(control(channel.key()).space());
        channel.takes_injections.set(true);
        put(channel, data, len, space);
        space
    })
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_buffer_written() {
    WRITES.0.update(|writes| writes.wrapping_sub(1));
}

/// Holds back injections into buffers during `body`.
pub(super) fn as_if_writing(body: impl FnOnce()) {
    WRITES.0.update(|writes| writes.wrapping_add(1));
    body();
    ipcscope_freertos_buffer_written();
}

fn put(channel: &Channel, data: *const u8, len: usize, space: usize) {
    let room = space.saturating_sub(channel.buffer.prefix.get().into());
    let written = match channel.sort() {
        _ if len == 0 => return,
        Sort::Stream if room != 0 => len.min(room),
        Sort::Messages if len <= room => len,
        Sort::Messages if len > channel.shape.get().item_size as usize => {
            return channel.refuse(IPCSCOPE_WRONG_SIZE);
        }
        _ => return channel.refuse(IPCSCOPE_FULL),
    };
    if channel.sort() == Sort::Stream {
        let control = control(channel.key());
        let last = control.wrap(control.head + written - 1);
        if let Some(marks) = channel.marks().get(last / 8) {
            marks.update(|marks| marks | 1 << (last % 8));
        }
    }
    channel.record(Flow::Put, 0, None, [slice_from_raw_parts(data, written), NOTHING]);
}

/// The kernel is about to read from the `available` bytes, for a reader that has `room`.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_buffer_read(
    channel: &Channel,
    room: usize,
    available: usize,
) {
    on_main_stack(move || {
        let (control, prefix) = (control(channel.key()), channel.buffer.prefix.get().into());
        if channel.sort() == Sort::Stream {
            let first = control.length.saturating_sub(control.tail).min(room).min(available);
            get_writes(channel, control.tail, control.tail + first);
            return get_writes(channel, 0, room.min(available) - first);
        }
        let len = control.next_length(prefix);
        if (1..=room).contains(&len) {
            let parts = control.parts(prefix, len.min(available.saturating_sub(prefix)));
            channel.record(Flow::Get, 0, None, parts);
        }
    })
}

/// Each write to a stream is a message, which is got with its last byte. That byte is marked.
fn get_writes(channel: &Channel, start: usize, end: usize) {
    let bytes = (start / 8..end.div_ceil(8)).zip(channel.marks().iter().skip(start / 8));
    for (index, marks) in bytes.filter(|(_, marks)| marks.get() != 0) {
        let below = |limit: usize| ((1u32 << limit.saturating_sub(index * 8).min(8)) - 1) as u8;
        let read = marks.get() & below(end) & !below(start);
        marks.update(|marks| marks & !read);
        (0..read.count_ones()).for_each(|_| channel.record(Flow::Get, 0, None, [NOTHING; 2]));
    }
}

/// Sends all of a message or none, where a stream would take what fits.
///
/// # Safety
/// `bytes` has `len` bytes.
pub(super) unsafe fn inject(channel: &Channel, bytes: *const c_void, len: usize) -> Reason {
    if len == 0 {
        return IPCSCOPE_WRONG_SIZE;
    } else if WRITES.0.get() != 0 {
        return IPCSCOPE_BUSY;
    } else if control(channel.key()).space() < len + usize::from(channel.buffer.prefix.get()) {
        channel.refuse(IPCSCOPE_FULL);
        return IPCSCOPE_FULL;
    }
    // SAFETY: the header gave this function for the buffer, whose writer is this image, and no other
    // write is under way.
    unsafe {
        let send: Send = core::mem::transmute(channel.shape.get().send);
        send(channel.key(), bytes, len, &mut 0);
    }
    IPCSCOPE_OK
}
