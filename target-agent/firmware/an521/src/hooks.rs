//! What the board's handlers call in the firmware's IPC layer.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicPtr, Ordering};

use ipcscope_agent::{Id, Refusal};

/// Set at run time, so that firmware links only the layer that it uses.
static HOOKS: AtomicPtr<Hooks> = AtomicPtr::new(core::ptr::null_mut());

/// They serve every core of the image. [`ipc::init`](crate::ipc::init) installs the runtime's.
pub struct Hooks {
    /// Is given the line that rang.
    pub on_doorbell: fn(u8),
    /// Runs every millisecond.
    pub on_tick: fn(),
    /// Runs after a panic or a fault has been recorded.
    pub on_trap: fn(),
    /// Sends a message from the debugger.
    pub inject: fn(Id, &[u8]) -> Result<(), Refusal>,
}

impl Hooks {
    /// Those that do nothing.
    pub const NONE: Self = Self {
        on_doorbell: |_| {},
        on_tick: || {},
        on_trap: || {},
        inject: |_, _| Err(Refusal::Unsupported),
    };

    /// Puts these in place of any others.
    pub fn install(&'static self) {
        HOOKS.store(core::ptr::from_ref(self).cast_mut(), Ordering::Release);
    }

    pub(crate) fn installed() -> Option<&'static Self> {
        // SAFETY: it holds null or a static that is never written.
        unsafe { HOOKS.load(Ordering::Acquire).as_ref() }
    }
}
