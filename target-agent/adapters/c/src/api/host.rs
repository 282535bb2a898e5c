//! What the host asks of the firmware: injected messages, and faults.

use core::ffi::c_void;

use ipcscope_agent::faults::{self, Fault};
use ipcscope_agent::{Id, Refusal, active_exception};

use super::messages::IPCSCOPE_OK;
use super::{IPCSCOPE_FIXED_SIZE, Key, Reason};
use crate::desk::Core;
use crate::directory::Entry;

/// Sends a message from the host as the firmware sends any other, and gives IPCSCOPE_OK. Or it sends
/// nothing, and says why. It runs inside ipcscope_tick, so it must not block. `bytes` are aligned to
/// four, and are no longer than the channel's item size.
pub type Inject = Option<
    unsafe extern "C" fn(
        key: Key,
        bytes: *const c_void,
        len: usize,
        context: *mut c_void,
    ) -> Reason,
>;

/// The put succeeds, but its message never arrives.
pub const IPCSCOPE_DROP: u8 = 1;
/// The message arrives `micros` late.
pub const IPCSCOPE_DELAY: u8 = 2;
/// It arrives twice.
pub const IPCSCOPE_DUPLICATE: u8 = 4;
/// The bits of `mask` are inverted in its byte at `offset`.
pub const IPCSCOPE_CORRUPT: u8 = 8;
/// The signal to the reader is left out.
pub const IPCSCOPE_SWALLOW: u8 = 16;
/// An alloc fails.
pub const IPCSCOPE_STARVE: u8 = 32;

/// What the host wants done to a message.
#[repr(C)]
#[derive(Default)]
pub struct Strike {
    /// IPCSCOPE_DROP or one of the three after it.
    pub kind: u8,
    pub mask: u8,
    pub offset: u16,
    pub micros: u32,
}

/// Keeps time, and carries out the host's commands. Call it on each core from a timer's interrupt,
/// about every millisecond and at least twice in each wrap of the counter.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_tick() {
    if let Some(core) = Core::current() {
        core.bury_orphans();
        core.tracer.tick(|channel, bytes| inject(core, channel, bytes));
    }
}

/// Lets the host inject messages into a channel. The put that `inject` makes is shown as injected.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_on_inject(key: Key, inject: Inject, context: *mut c_void) {
    if let Some(entry) = Entry::find(key) {
        ipcscope_agent::masked(|| entry.inject.set((inject, context)));
    }
}

fn inject(core: Core, channel: Id, bytes: &[u8]) -> Result<(), Refusal> {
    let entry = Entry::find(channel.key).filter(|entry| entry.id() == channel);
    let entry = entry.ok_or(Refusal::NoChannel)?;
    let (Some(send), context) = entry.inject.get() else { return Err(Refusal::Unsupported) };
    let size = entry.facts.get().item_size as usize;
    let fits = match entry.has(IPCSCOPE_FIXED_SIZE) {
        true => bytes.len() == size,
        false => bytes.len() <= size || size == 0,
    };
    if !fits {
        return Err(Refusal::WrongSize);
    }
    core.desk.injecting.set((entry, active_exception()));
    // SAFETY: the firmware gave this function, with this context.
    let reason = unsafe { send(channel.key, bytes.as_ptr().cast(), bytes.len(), context) };
    core.desk.injecting.set((core::ptr::null(), 0));
    match reason {
        IPCSCOPE_OK => Ok(()),
        _ => Err(Refusal::from_code(reason).unwrap_or(Refusal::Unsupported)),
    }
}

/// Says which faults the firmware carries out on a channel or a pool: IPCSCOPE_DROP and the five
/// after it, joined by `|`. The host is refused any other.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_allow_faults(key: Key, kinds: u8) {
    if let Some(entry) = Entry::find(key) {
        entry.faults.set(kinds);
    }
}

pub(super) fn is_allowed(key: Key, fault: Fault) -> bool {
    Entry::find(key).is_some_and(|entry| entry.faults.get() & kind(fault) != 0)
}

fn kind(fault: Fault) -> u8 {
    match fault {
        Fault::Drop => IPCSCOPE_DROP,
        Fault::Delay { .. } => IPCSCOPE_DELAY,
        Fault::Duplicate => IPCSCOPE_DUPLICATE,
        Fault::Corrupt { .. } => IPCSCOPE_CORRUPT,
        Fault::Swallow => IPCSCOPE_SWALLOW,
        Fault::Starve => IPCSCOPE_STARVE,
    }
}

/// Whether the host has armed a fault for the message about to be put, which is then in `strike`.
/// Ask only once the put is sure to succeed, and then do as it says.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_strike_put(
    key: Key,
    strike: &mut core::mem::MaybeUninit<Strike>,
) -> bool {
    let Some(fault) = armed(key).and_then(faults::at_put) else { return false };
    let plain = Strike { kind: kind(fault), ..Strike::default() };
    strike.write(match fault {
        Fault::Delay { micros } => Strike { micros, ..plain },
        Fault::Corrupt { offset, mask } => Strike { offset, mask, ..plain },
        _ => plain,
    });
    true
}

/// Whether the signal that is about to go to a channel's reader must be left out.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_strike_notify(key: Key) -> bool {
    armed(key).is_some_and(faults::at_notify)
}

/// Whether the alloc that is about to be made must fail, as if the pool were empty.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_strike_alloc(pool: Key) -> bool {
    armed(pool).is_some_and(faults::at_alloc)
}

/// Whether the host has gone, so that what its faults delay is now due.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_strikes_are_lifted() -> bool {
    faults::are_lifted()
}

fn armed(key: Key) -> Option<Id> {
    faults::may_be_due().then(|| Entry::find(key))?.map(Entry::id)
}
