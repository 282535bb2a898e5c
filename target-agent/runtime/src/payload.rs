//! What a message can be.
#![allow(unsafe_code)]

use bytemuck::{CheckedBitPattern, NoUninit};
use ipcscope_agent::TypeAnchor;

use crate::heap::ALIGN;
use crate::shared::name::digest;

/// A value that can cross to another image: it has no padding and no pointers, and its bytes can be
/// checked. Derive bytemuck's `Pod`, or `NoUninit` and `CheckedBitPattern` for one with an enum or a
/// `bool` in it.
pub trait Message: NoUninit + CheckedBitPattern {}

impl<T: NoUninit + CheckedBitPattern> Message for T {}

/// What a [`Buffer`](crate::Buffer) holds: `[u8]`, or a [`Message`].
pub trait Payload: sealed::Payload {}

impl<T: sealed::Payload + ?Sized> Payload for T {}

pub(crate) mod sealed {
    /// How a channel's type is told from others, in any image.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    #[repr(C)]
    pub struct Type {
        /// Of its name. 0 for bytes.
        pub digest: u32,
        pub size: u32,
    }

    pub trait Payload: 'static {
        fn describe() -> Type;
        fn anchor() -> ipcscope_agent::TypeAnchor;
        fn is_valid(bytes: &[u8]) -> bool;
        fn is_valid_unaligned(bytes: &[u8]) -> bool;
        /// # Safety
        /// `to` must be aligned for it, and have room.
        unsafe fn copy_to(&self, to: *mut u8);
        /// It may be followed if the bytes are valid.
        fn cast(bytes: *mut [u8]) -> *mut Self;
    }
}

impl sealed::Type {
    pub(crate) fn is_bytes(self) -> bool {
        self.digest == 0
    }
}

impl sealed::Payload for [u8] {
    fn describe() -> sealed::Type {
        sealed::Type::default()
    }

    fn anchor() -> TypeAnchor {
        TypeAnchor::NONE
    }

    #[inline(always)]
    fn is_valid(_: &[u8]) -> bool {
        true
    }

    fn is_valid_unaligned(_: &[u8]) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn copy_to(&self, to: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { to.copy_from_nonoverlapping(self.as_ptr(), self.len()) }
    }

    #[inline(always)]
    fn cast(bytes: *mut [u8]) -> *mut Self {
        bytes
    }
}

impl<T: Message> sealed::Payload for T {
    fn describe() -> sealed::Type {
        // Without its path, since each image may declare it for itself.
        let name = core::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
        sealed::Type { digest: digest(name) | 1, size: size_of::<T>() as u32 }
    }

    fn anchor() -> TypeAnchor {
        TypeAnchor::of::<T>()
    }

    #[inline(always)]
    fn is_valid(bytes: &[u8]) -> bool {
        bytemuck::checked::try_from_bytes::<T>(bytes).is_ok()
    }

    fn is_valid_unaligned(bytes: &[u8]) -> bool {
        bytemuck::checked::try_pod_read_unaligned::<T>(bytes).is_ok()
    }

    #[inline(always)]
    unsafe fn copy_to(&self, to: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { Self::cast(core::ptr::slice_from_raw_parts_mut(to, 0)).write(*self) }
    }

    #[inline(always)]
    fn cast(bytes: *mut [u8]) -> *mut Self {
        const { assert!(align_of::<T>() <= ALIGN, "a message is aligned to at most 8 bytes") };
        bytes.cast()
    }
}
