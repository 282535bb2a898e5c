//! What is kept for each queue and buffer. It counts from the object's creation, whether the agent
//! has started or not, and enters the trace when it is first named or used.

use core::cell::Cell;
use core::ffi::{c_char, c_void};

use ipcscope_agent::{ChannelKind, Id, Object, TypeAnchor};

use super::stack::on_main_stack;
use super::{buffer, memory, queue, task};
use crate::api::*;
use crate::desk::Core;
use crate::directory::{Entry, Facts, Space};
use crate::foreign::{self, At};

/// Lane 0 has what is sent to the back. The others are a queue's [front](super::queue).
pub(super) const LANES: usize = 6;

/// Of each message that has a type, until the host says otherwise.
const MOST_CAPTURED: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Sort {
    Queue,
    /// A queue of one item, which may be overwritten.
    Mailbox,
    Messages,
    Stream,
}

/// What the kernel's object is.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// Its handle. 0 in a free channel.
    pub key: Key,
    pub sort: Sort,
    pub capacity: u32,
    pub item_size: u32,
    /// The kernel's function that sends to it from an interrupt, or null if that is unsafe.
    pub send: *const c_void,
}

#[derive(Clone, Copy)]
struct Label {
    name: *const c_char,
    anchor: *const c_void,
    size: u32,
    place: Where,
}

#[derive(Clone, Copy)]
pub(super) enum Flow {
    Put,
    Get,
}

/// The puts or the gets of a lane.
struct Count {
    next: Cell<u32>,
    /// How many of them the agent has yet to be told of.
    unseen: Cell<u32>,
}

/// All zeros is a free one.
pub(super) struct Channel {
    pub shape: Cell<Shape>,
    label: Cell<Label>,
    counts: [[Count; 2]; LANES],
    is_registered: Cell<bool>,
    /// Whether any of `counts` has unseen events.
    is_behind: Cell<bool>,
    pub takes_injections: Cell<bool>,
    is_ignored: Cell<bool>,
    pub queue: queue::State,
    pub buffer: buffer::State,
    /// For a stream, a bit for each byte of its storage.
    pub marks: Cell<Option<&'static [Cell<u8>]>>,
}

const _: () = assert!(size_of::<Channel>() == 164, "docs/freertos.md gives this size");

impl Channel {
    /// A new channel, in place of any that has its key.
    pub fn open(shape: Shape, marks: usize) -> Option<&'static Self> {
        ipcscope_freertos_delete(shape.key);
        let channel = memory::claim(marks)?;
        channel.shape.set(shape);
        Some(channel)
    }

    pub fn close(&self) {
        self.start_again();
        let marks = self.marks.get();
        // SAFETY: all of it is cells, and all zeros is a free channel.
        unsafe { core::ptr::from_ref(self).cast_mut().write_bytes(0, 1) };
        self.marks.set(marks);
    }

    pub fn key(&self) -> Key {
        self.shape.get().key
    }

    pub fn sort(&self) -> Sort {
        self.shape.get().sort
    }

    pub fn is_queue(&self) -> bool {
        matches!(self.sort(), Sort::Queue | Sort::Mailbox)
    }

    pub fn marks(&self) -> &'static [Cell<u8>] {
        self.marks.get().unwrap_or_default()
    }

    /// Ends this instance, with all that it holds. The next starts empty.
    #[inline(never)]
    pub fn start_again(&self) {
        if self.is_registered.replace(false) {
            ipcscope_delete(self.key());
        }
        self.forget_counts();
        self.marks().iter().for_each(|marks| marks.set(0));
    }

    pub fn forget_counts(&self) {
        for count in self.counts.as_flattened() {
            count.next.set(0);
            count.unseen.set(0);
        }
    }

    /// Has it enter the trace now, if it can.
    pub fn enter(&self) {
        self.is_traced();
    }

    pub fn enter_if_named(&self) {
        if !self.label.get().name.is_null() {
            self.enter();
        }
    }

    /// Whether its events can now be recorded. It enters the trace if it can, and catches up.
    #[inline(always)]
    fn is_traced(&self) -> bool {
        let is_ready = self.is_registered.get() && !self.is_behind.get() && !memory::is_smp();
        is_ready || self.catch_up()
    }

    #[inline(never)]
    fn catch_up(&self) -> bool {
        let Some(core) = Core::current().filter(|_| !self.is_ignored.get()) else { return false };
        if !self.is_registered.get() && !self.register(core) {
            return false;
        }
        if self.is_behind.replace(false) {
            for (lane, [puts, gets]) in (0..).zip(&self.counts) {
                ipcscope_count_unseen(self.key(), lane, puts.unseen.take(), gets.unseen.take());
            }
        }
        true
    }

    #[cold]
    fn register(&self, core: Core) -> bool {
        let (Shape { key, sort, capacity, item_size, .. }, label) =
            (self.shape.get(), self.label.get());
        let (kind, flags) = match sort {
            Sort::Queue => (ChannelKind::Deque, IPCSCOPE_FIXED_SIZE),
            Sort::Mailbox => {
                (ChannelKind::Mailbox, IPCSCOPE_FIXED_SIZE | IPCSCOPE_NUMBERED | IPCSCOPE_NEWEST)
            }
            Sort::Messages => (ChannelKind::Queue, 0),
            Sort::Stream => (ChannelKind::Pipe, 0),
        };
        let flags = (flags | if memory::is_smp() { IPCSCOPE_NUMBERED } else { 0 }) as u8;
        let facts = Facts { item_size, capture: self.capture() as u16, flags, ..Facts::default() };
        let create = || {
            // SAFETY: promised to `ipcscope_freertos_name`.
            let (name, at) = unsafe { (foreign::name(label.name), At::new(label.place)) };
            let object = Object::channel(key, name, capacity, item_size).of_kind(kind);
            let object = object.of_type(TypeAnchor::of_pointer_at(label.anchor.cast()));
            core.create(Space::Messages, key, object, facts, at.site());
        };
        if self.is_queue() {
            create();
            queue::recount(self);
        } else if !buffer::join(self, core, facts, &create) {
            return false;
        }
        ipcscope_on_inject(key, Some(inject), core::ptr::from_ref(self).cast_mut().cast());
        self.is_registered.set(true);
        true
    }

    /// How many have been put in lane 0.
    pub fn puts(&self) -> u32 {
        self.counts[0][Flow::Put as usize].next.get()
    }

    /// Records a put or a get of the bytes in `parts`, which are null if they are not to be had.
    /// It is the next of its lane, unless it has a `number`.
    #[inline(never)]
    pub fn record(&self, flow: Flow, lane: u8, number: Option<u32>, parts: [*const [u8]; 2]) {
        if !self.is_traced() {
            return self.count_unseen(flow, lane);
        }
        let next = self.count(flow, lane).next.get();
        self.count(flow, lane).next.set(next.wrapping_add(1));
        let [first, rest] = parts;
        let message = Message {
            number: number.unwrap_or(next),
            lane,
            rest: rest.cast(),
            rest_len: rest.len(),
            ..Message::plain(self.key(), first.cast(), first.len(), core::ptr::null())
        };
        // SAFETY: the bytes are the kernel's, which it is about to copy or has copied.
        unsafe {
            match flow {
                Flow::Put => ipcscope_put_message(&message),
                Flow::Get => ipcscope_get_message(&message),
            }
        }
    }

    /// Counts a put or a get that has no event.
    pub fn count_unseen(&self, flow: Flow, lane: u8) {
        let Count { next, unseen } = self.count(flow, lane);
        [next, unseen].into_iter().for_each(|count| count.update(|it| it.wrapping_add(1)));
        self.is_behind.set(true);
    }

    /// The same, and the depth shows it at once.
    pub fn pass_unseen(&self, flow: Flow, lane: u8) {
        self.count_unseen(flow, lane);
        self.enter();
    }

    fn count(&self, flow: Flow, lane: u8) -> &Count {
        &self.counts[usize::from(lane).min(LANES - 1)][flow as usize]
    }

    pub fn refuse(&self, why: Reason) {
        if self.is_traced() {
            // SAFETY: null is nowhere.
            unsafe { ipcscope_refuse(self.key(), why, core::ptr::null()) }
        }
    }

    /// What the trace knows it by, if it is or can now be in the trace.
    pub fn id(&self) -> Option<Id> {
        self.is_traced().then(|| Entry::find(self.key()))?.map(Entry::id)
    }

    /// An image that has not made a buffer cannot tell whether it has a type.
    fn capture(&self) -> u32 {
        let is_foreign = !self.is_queue() && !self.buffer.is_own.get();
        if is_foreign { MOST_CAPTURED } else { self.label.get().size.min(MOST_CAPTURED) }
    }
}

unsafe extern "C" fn inject(_: Key, bytes: *const c_void, len: usize, it: *mut c_void) -> Reason {
    // SAFETY: `register` gave this channel, whose object exists for as long as it is registered.
    unsafe {
        let channel = &*it.cast::<Channel>();
        let can_send = channel.takes_injections.get() && !channel.shape.get().send.is_null();
        match (can_send, channel.is_queue()) {
            (false, _) => IPCSCOPE_UNSUPPORTED,
            _ if !super::is_in_tick() => IPCSCOPE_BUSY,
            (_, true) => queue::inject(channel, bytes),
            (_, false) => buffer::inject(channel, bytes, len),
        }
    }
}

/// Gives a queue or a buffer whichever of a name and a type is not null. `name` must last.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_name(
    key: Key,
    name: *const c_char,
    anchor: *const c_void,
    size: u32,
    place: Where,
) {
    on_main_stack(move || {
        let Some(channel) = memory::find(key) else { return };
        let name = if name.is_null() { channel.label.get().name } else { name };
        let label = match anchor.is_null() {
            true => Label { name, ..channel.label.get() },
            false => Label { name, anchor, size, place },
        };
        channel.label.set(label);
        if channel.is_registered.get() {
            // SAFETY: the caller's promise.
            unsafe { ipcscope_rename(key, name) };
            ipcscope_set_type(key, label.anchor, channel.capture());
        }
        channel.enter_if_named();
    })
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_allow_injection(key: Key) {
    if let Some(channel) = memory::find(key) {
        channel.takes_injections.set(true);
    }
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_ignore(key: Key) {
    on_main_stack(move || {
        if let Some(channel) = memory::find(key) {
            channel.is_ignored.set(true);
            channel.start_again();
            if !channel.is_queue() {
                buffer::withdraw(channel);
            }
        }
    })
}

/// The running task is about to block.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_wait(channel: &Channel, is_for_room: bool, is_endless: bool) {
    on_main_stack(move || {
        if channel.is_queue() {
            queue::notice_reset(channel);
        }
        channel.id().into_iter().for_each(|id| task::wait_for(id, is_for_room, is_endless));
    })
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_delete(key: Key) {
    on_main_stack(move || {
        if let Some(channel) = memory::find(key) {
            channel.close();
        }
    })
}
