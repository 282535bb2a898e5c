//! Naming a type to the host, which finds its layout in the debug information.
#![allow(unsafe_code)]

/// Stands for a type, at the cost of one empty function.
#[derive(Clone, Copy, Debug)]
pub struct TypeAnchor(pub(crate) u32);

impl TypeAnchor {
    /// No type: the host shows bytes.
    pub const NONE: Self = Self(0);

    /// The anchor of `T`.
    #[inline(always)]
    pub fn of<T>() -> Self {
        if crate::ENABLED { Self(anchor::<T> as *const () as usize as u32) } else { Self::NONE }
    }
}

/// The host looks this function up by its address, and takes its type parameter.
#[inline(never)]
fn anchor<T>() {
    // Naming itself keeps it from being merged with the anchors of other types.
    // SAFETY: it is only a comment.
    unsafe {
        core::arch::asm!("/* {} */", sym anchor::<T>, options(nomem, nostack, preserves_flags))
    }
}
