//! The sizes from which `IPCSCOPE_AGENT` lays out the memory. Each is held to the agent's own.

use core::ffi::c_void;

use ipcscope_agent::{Agent, Layout};

use crate::cache::{Cached, PROBES};
use crate::desk::{Desk, IMAGE};
use crate::directory::Entry;

/// The rest of these constants are for IPCSCOPE_AGENT.
pub const IPCSCOPE_WIRE_VERSION_: u32 = 1;
pub const IPCSCOPE_TIP_AT_: u32 = 32;
pub const IPCSCOPE_STATUS_AT_: u32 = 44;
pub const IPCSCOPE_STATE_SIZE_: u32 = 856;
pub const IPCSCOPE_TRAP_SIZE_: u32 = 204;
pub const IPCSCOPE_SNAPSHOT_SIZE_: u32 = 552;
pub const IPCSCOPE_STACK_SIZE_: u32 = 12;
pub const IPCSCOPE_THUMB2_HOT_SIZE_: u32 = 32;
pub const IPCSCOPE_THUMB1_HOT_SIZE_: u32 = 36;
pub const IPCSCOPE_POINT_SIZE_: u32 = 64;
pub const IPCSCOPE_COLD_SIZE_: u32 = 12;
pub const IPCSCOPE_OBJECT_SIZE_: u32 = 68;
pub const IPCSCOPE_DESK_SIZE_: u32 = 28;
pub const IPCSCOPE_ENTRY_SIZE_: u32 = 48;
pub const IPCSCOPE_CACHED_SIZE_: u32 = 20;

/// What IPCSCOPE_AGENT tells the library.
#[repr(C)]
pub struct Image {
    pub memory: *mut c_void,
    pub layout: *const c_void,
    /// One of the firmware's functions.
    pub landmark: extern "C" fn(),
    pub desks: *mut c_void,
    pub desk_size: u32,
    pub cores: u32,
    pub entries: u32,
    pub cached: u32,
}

const AGENT: Layout = Agent::<1>::LAYOUT;

const _: () = {
    // As array lengths, so that the compiler says what each should be.
    macro_rules! same {
        ($($stated:expr => $real:expr,)*) => {
            $(let _: [(); $real as usize] = [(); $stated as usize];)*
        };
    }
    same! {
        IPCSCOPE_WIRE_VERSION_ => AGENT.version,
        IPCSCOPE_TIP_AT_ => AGENT.tip,
        IPCSCOPE_STATUS_AT_ => AGENT.status,
        IPCSCOPE_STATE_SIZE_ => AGENT.ring.offset,
        IPCSCOPE_TRAP_SIZE_ => AGENT.snapshot - AGENT.trap,
        IPCSCOPE_SNAPSHOT_SIZE_ => AGENT.stack - AGENT.snapshot,
        IPCSCOPE_STACK_SIZE_ => AGENT.points.offset - AGENT.stack - AGENT.points.stride - HOT,
        IPCSCOPE_POINT_SIZE_ => AGENT.point_size,
        IPCSCOPE_COLD_SIZE_ => AGENT.points.stride - AGENT.point_size - HOT,
        HOT => AGENT.points.offset + AGENT.points.len * AGENT.points.stride - AGENT.objects.offset,
        IPCSCOPE_OBJECT_SIZE_ => AGENT.objects.stride,
        IPCSCOPE_DESK_SIZE_ => size_of::<Desk>(),
        IPCSCOPE_ENTRY_SIZE_ => size_of::<Entry>(),
        IPCSCOPE_CACHED_SIZE_ => size_of::<Cached>(),
    }
};

const HOT: u32 = if cfg!(thumb1) { IPCSCOPE_THUMB1_HOT_SIZE_ } else { IPCSCOPE_THUMB2_HOT_SIZE_ };

/// The image's layout, unless the header of another release has made it.
pub(super) fn layout() -> Option<&'static Layout> {
    // SAFETY: the macro of any release defines at least a version, and then as much as that has.
    let layout = unsafe { &*IMAGE.layout.cast::<Layout>() };
    let traits = |it: &Layout| {
        let remains = it.points.offset.wrapping_sub(it.trap);
        [it.version, it.ring.offset, remains, it.points.stride, it.objects.stride]
    };
    let desk = IPCSCOPE_DESK_SIZE_
        + IMAGE.entries * IPCSCOPE_ENTRY_SIZE_
        + IMAGE.cached * IPCSCOPE_CACHED_SIZE_;
    let has_desks = IMAGE.desk_size == desk && IMAGE.cached as usize > PROBES;
    (traits(layout).into_iter().eq(traits(&AGENT)) && has_desks).then_some(layout)
}
