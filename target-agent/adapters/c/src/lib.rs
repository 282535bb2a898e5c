//! The ipcscope agent as a C library, which finds everything by a key alone.
//!
//! `api` is what C sees, and what the header is made from. Behind it, the `directory` says what each
//! key of the image stands for, and each core's `cache` keeps the points that it has used.
#![no_std]
#![allow(clippy::missing_safety_doc, reason = "the callers are C, and ipcscope.h states the rules")]

mod api;
mod cache;
mod desk;
mod directory;
mod foreign;
#[path = "../freertos/src/mod.rs"]
mod freertos;
mod identity;
#[path = "../shims/src/mod.rs"]
mod shims;

/// Nothing here panics.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
