//! Naming a type to the host, which finds its layout in the debug information.
#![allow(unsafe_code)]

use core::arch::asm;

/// Stands for a type, at the cost of one empty function.
#[derive(Clone, Copy, Debug)]
pub struct TypeAnchor(pub(crate) u32);

impl TypeAnchor {
    /// No type: the host shows bytes.
    pub const NONE: Self = Self(0);

    /// The anchor of what the pointer in the static `variable` points to. C names its types so.
    #[inline(always)]
    pub fn of_pointer_at(variable: *const ()) -> Self {
        Self(variable.addr() as u32)
    }

    /// The anchor of `T`.
    #[inline(always)]
    pub fn of<T>() -> Self {
        if crate::ENABLED { Self(anchor::<T> as *const () as usize as u32) } else { Self::NONE }
    }
}

/// The host looks this function up by its address, and takes its type parameter.
#[inline(never)]
fn anchor<T>() {
    // The compiler merges functions that are alike, even ones that name themselves, but not those
    // that name each other.
    // SAFETY: it is only a comment.
    unsafe { asm!("/* {} */", sym twin::<T>, options(nomem, nostack, preserves_flags)) }
    // Referring to a byte of its own, which is never loaded, keeps the linker from doing so.
    #[cfg(target_os = "none")]
    // SAFETY: it adds no instruction.
    unsafe {
        asm!(
            ".pushsection .ipcscope.anchors, \"\"",
            "2: .byte 0",
            ".popsection",
            ".reloc ., BFD_RELOC_NONE, 2b",
            options(nomem, nostack, preserves_flags)
        )
    }
}

/// The linker leaves it out, since only a comment names it.
#[inline(never)]
fn twin<T>() {
    // SAFETY: it is only a comment.
    unsafe { asm!("/* {} */", sym anchor::<T>, options(nomem, nostack, preserves_flags)) }
}
