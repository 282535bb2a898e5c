//! Making, naming and deleting channels and pools.

use core::ffi::{c_char, c_void};

use ipcscope_agent::{Object, TypeAnchor};

use super::{Key, Where};
use crate::desk::Core;
use crate::directory::{DECLARED, Entry, Facts, Space};
use crate::foreign::{self, At};

/// Every message has the channel's item size, whatever length a put gives. Its events are shorter.
pub const IPCSCOPE_FIXED_SIZE: u32 = 1;
/// Several cores of this image put, or several get. They say so under the lock that guards the
/// queue, and the library numbers the messages. There is only lane 0.
pub const IPCSCOPE_LOCKED: u32 = 2;
/// Each put and get gives its message's number, which counts from 0 in each lane.
pub const IPCSCOPE_NUMBERED: u32 = 4;
/// A put may fail after it has been recorded; see ipcscope_retract.
pub const IPCSCOPE_RETRACTABLE: u32 = 8;
/// A mailbox: the numbers that the gets skip were overwritten. It implies IPCSCOPE_NUMBERED.
pub const IPCSCOPE_NEWEST: u32 = 16;

/// A channel. Only its key is needed.
#[repr(C)]
pub struct Channel {
    pub key: Key,
    /// Its first 32 bytes are copied.
    pub name: *const c_char,
    /// How many messages each lane holds.
    pub capacity: u32,
    /// The size of the largest.
    pub item_size: u32,
    /// IPCSCOPE_FIXED_SIZE and the others, joined by `|`.
    pub flags: u32,
    /// How many bytes of each message to record, until the host says otherwise.
    pub capture: u32,
    /// IPCSCOPE_TYPE of its messages.
    pub r#type: *const c_void,
    /// The pool whose descriptors its puts carry, which must exist already.
    pub pool: Key,
    /// Where it is made.
    pub r#where: Where,
}

impl Channel {
    pub(crate) fn facts(&self) -> Facts {
        let pool = Some(self.pool).filter(|&key| key != 0).and_then(Entry::find);
        Facts {
            item_size: self.item_size,
            pool: self.pool,
            descriptors: pool.map_or(0, |pool| pool.facts.get().descriptors),
            capture: narrow(self.capture),
            flags: (self.flags | DECLARED) as u8,
        }
    }
}

/// Creates a channel, for every core of this image. One that has its key is deleted first. Every other
/// image that uses it creates it too, with the same key, and as often as this one does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_channel_create(channel: &Channel) {
    let Some(core) = Core::current() else { return };
    // SAFETY: the caller's promise.
    let (name, at) = unsafe { (foreign::name(channel.name), At::new(channel.r#where)) };
    let object = Object::channel(channel.key, name, channel.capacity, channel.item_size)
        .of_type(TypeAnchor::of_pointer_at(channel.r#type.cast()));
    core.create(Space::Messages, channel.key, object, channel.facts(), at.site());
}

/// Creates a pool of `descriptors` buffers of `size` bytes. Images share it as they do a channel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_pool_create(
    key: Key,
    name: *const c_char,
    descriptors: u32,
    size: u32,
    r#where: Where,
) {
    let Some(core) = Core::current() else { return };
    // SAFETY: the caller's promise.
    let (name, at) = unsafe { (foreign::name(name), At::new(r#where)) };
    let facts = Facts {
        item_size: size,
        descriptors: narrow(descriptors),
        flags: DECLARED as u8,
        ..Facts::default()
    };
    core.create(Space::Messages, key, Object::pool(key, name, descriptors, size), facts, at.site());
}

/// Names a channel or a pool anew, on the core that created it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_rename(key: Key, name: *const c_char) {
    if let Some((core, entry)) = find(key) {
        // SAFETY: the caller's promise.
        core.tracer.rename(entry.id(), unsafe { foreign::name(name) });
    }
}

/// Gives a channel its IPCSCOPE_TYPE and the bytes to capture, on the core that created it.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_set_type(key: Key, r#type: *const c_void, capture: u32) {
    if let Some((core, entry)) = find(key) {
        core.tracer.retype(entry.id(), TypeAnchor::of_pointer_at(r#type.cast()));
        core.revise(entry, Facts { capture: narrow(capture), ..entry.facts.get() });
    }
}

/// Says that a channel or a pool has been emptied and starts again. It gives false, and does nothing,
/// unless the calling core created it.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_restart(key: Key) -> bool {
    find(key).is_some_and(|(core, entry)| core.restart(entry))
}

/// Deletes a channel or a pool.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_delete(key: Key) {
    if let Some((core, entry)) = find(key) {
        core.delete(entry);
    }
}

/// Whether this image has a channel or a pool with this key.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_exists(key: Key) -> bool {
    Entry::find(key).is_some()
}

/// Its item size, or 0 if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_item_size(key: Key) -> u32 {
    Entry::find(key).map_or(0, |entry| entry.facts.get().item_size)
}

#[inline(never)]
fn find(key: Key) -> Option<(Core, &'static Entry)> {
    Core::current().zip(Entry::find(key))
}

fn narrow(count: u32) -> u16 {
    count.try_into().unwrap_or(u16::MAX)
}
