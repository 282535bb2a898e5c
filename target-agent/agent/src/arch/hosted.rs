//! Under an operating system a core is a thread, which has no interrupts.

#[inline(always)]
pub(super) fn masked<R>(body: impl FnOnce() -> R) -> R {
    body()
}

pub(super) fn is_masked() -> bool {
    false
}

pub(super) fn active_exception() -> u32 {
    0
}

pub(crate) fn interrupt_key(handler: u32) -> u32 {
    handler
}
