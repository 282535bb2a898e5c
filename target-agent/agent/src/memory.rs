//! The agent's memory, and where the host finds each part of it.
#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::mem::{MaybeUninit, offset_of};
use core::ptr::slice_from_raw_parts_mut;
use core::sync::atomic::AtomicU32;

use ipcscope_wire::layout::{Array, Layout, MAX_CORES, MAX_ENTRIES, RING_SIZES};
use ipcscope_wire::{rtt, tables};

use crate::config::Config;
use crate::slot::Slot;
use crate::start::Parts;
use crate::state::{State, Table};
use crate::tracer::Tracer;
use crate::trap::Remains;

/// Defines the image's [`Agent`] under the symbols that the host looks for.
///
/// It goes in `.uninit`, so that it survives a warm reset, unless another section is named:
/// `agent!(static AGENT: Agent<1>, section = ".shared")`. The probe must see what the core writes
/// there, so keep it out of any data cache.
#[cfg(feature = "enabled")]
#[macro_export]
macro_rules! agent {
    ($vis:vis static $name:ident: $agent:ty) => {
        $crate::agent!($vis static $name: $agent, section = ".uninit.ipcscope");
    };
    ($vis:vis static $name:ident: $agent:ty, section = $section:literal) => {
        #[unsafe(export_name = "_IPCSCOPE_RTT")]
        #[cfg_attr(target_os = "none", unsafe(link_section = $section))]
        $vis static $name: $agent = <$agent>::new();

        const _: () = {
            #[used]
            #[unsafe(export_name = "_IPCSCOPE_LAYOUT")]
            static LAYOUT: $crate::Layout = <$agent>::LAYOUT;
        };
    };
}

/// Without the `enabled` feature, defines a static that has no size.
#[cfg(not(feature = "enabled"))]
#[macro_export]
macro_rules! agent {
    ($vis:vis static $name:ident: $agent:ty $(, section = $section:literal)?) => {
        $vis static $name: $agent = <$agent>::new();
    };
}

/// The memory of the agent in one image; see [`agent!`].
///
/// Each of the image's `CORES` gets a trace ring of `RING` bytes, a table of `POINTS` trace points,
/// a registry of `OBJECTS` names, and `COMMANDS` bytes for a command from the host.
#[repr(transparent)]
pub struct Agent<
    const CORES: usize,
    const RING: usize = 2048,
    const POINTS: usize = 32,
    const OBJECTS: usize = 16,
    const COMMANDS: usize = 128,
>(UnsafeCell<MaybeUninit<IfEnabled<Memory<CORES, CoreMemory<RING, POINTS, OBJECTS, COMMANDS>>>>>);

/// Firmware that passes its agent around keeps the static, even when nothing is traced.
type IfEnabled<T> = [T; crate::ENABLED as usize];

#[repr(C)]
struct Memory<const CORES: usize, C> {
    rtt: rtt::Header,
    up: [rtt::Channel; CORES],
    down: [rtt::Channel; CORES],
    cores: [C; CORES],
}

#[repr(C)]
struct CoreMemory<
    const RING: usize,
    const POINTS: usize,
    const OBJECTS: usize,
    const COMMANDS: usize,
> {
    state: State,
    ring: [u8; RING],
    commands: [u8; COMMANDS],
    lease: AtomicU32,
    remains: Remains,
    overflow: Slot,
    slots: [Slot; POINTS],
    objects: [tables::Object; OBJECTS],
}

// SAFETY: each core uses only its own part, and what they share is atomic.
unsafe impl<const C: usize, const R: usize, const P: usize, const O: usize, const D: usize> Sync
    for Agent<C, R, P, O, D>
{
}

impl<const C: usize, const R: usize, const P: usize, const O: usize, const D: usize>
    Agent<C, R, P, O, D>
{
    /// Where the host finds each part.
    pub const LAYOUT: Layout = {
        assert!(C >= 1 && C <= MAX_CORES, "an image has 1 to 16 cores");
        assert!(
            R.is_power_of_two() && R >= RING_SIZES.0 && R <= RING_SIZES.1,
            "RING must be a power of two, from 512 to 16 MiB"
        );
        assert!(P <= MAX_ENTRIES && O <= MAX_ENTRIES, "a table has at most 1024 entries");
        assert!(
            D.is_multiple_of(4) && D >= 32 && D <= 1 << 15,
            "COMMANDS must be a multiple of 4, from 32 to 32 KiB"
        );
        const fn array<T>(offset: usize, len: usize) -> Array {
            Array { offset: offset as u32, stride: size_of::<T>() as u32, len: len as u32 }
        }
        Layout {
            version: ipcscope_wire::VERSION as u32,
            cores: array::<CoreMemory<R, P, O, D>>(
                offset_of!(Memory<C, CoreMemory<R, P, O, D>>, cores),
                C,
            ),
            lease: offset_of!(CoreMemory<R, P, O, D>, lease) as u32,
            status: offset_of!(CoreMemory<R, P, O, D>, state.status) as u32,
            trap: offset_of!(CoreMemory<R, P, O, D>, remains.trap) as u32,
            points: array::<Slot>(
                offset_of!(CoreMemory<R, P, O, D>, slots) + offset_of!(Slot, entry),
                P,
            ),
            objects: array::<tables::Object>(offset_of!(CoreMemory<R, P, O, D>, objects), O),
            ring: array::<u8>(offset_of!(CoreMemory<R, P, O, D>, ring), R),
            commands: array::<u8>(offset_of!(CoreMemory<R, P, O, D>, commands), D),
            stack: offset_of!(CoreMemory<R, P, O, D>, remains.stack) as u32,
            snapshot: offset_of!(CoreMemory<R, P, O, D>, remains.snapshot) as u32,
            point_size: size_of::<tables::Point>() as u32,
            tip: offset_of!(CoreMemory<R, P, O, D>, state.ring.tip) as u32,
        }
    };

    /// Memory that needs no initial value.
    #[allow(clippy::new_without_default, reason = "it is only of use as a static")]
    pub const fn new() -> Self {
        Self(UnsafeCell::new(MaybeUninit::uninit()))
    }

    /// Starts tracing the calling core. `None` without the `enabled` feature.
    ///
    /// If a warm reset left this build's ring and tables in place, they are carried on.
    ///
    /// If the linker script sets cortex-m-rt's `_stack_end`, and the MPU is off, the image's first
    /// core also does what `Tracer::watch_stack` does with that stack. Under riscv-rt each hart does
    /// what `Tracer::locate_stack` does.
    ///
    /// # Safety
    /// Call it once a boot on each core, before that core traces anything. The ids of the image's
    /// cores must differ modulo `CORES`, and the clock and the image must be readable.
    #[inline]
    pub unsafe fn start(&'static self, config: Config) -> Option<Tracer> {
        if !crate::ENABLED {
            return None;
        }
        // SAFETY: the memory is laid out so, and the caller vouches for the rest.
        unsafe { Tracer::start_in(self.0.get().cast(), &Self::LAYOUT, config) }
    }
}

impl Tracer {
    /// As [`Agent::start`], for memory that another language has defined.
    ///
    /// # Safety
    /// As for [`Agent::start`]. `layout` must be some [`Agent::LAYOUT`], and `memory` as large and as
    /// aligned as that agent, and used for nothing else.
    #[inline(always)]
    pub unsafe fn start_in(memory: *mut u8, layout: &Layout, config: Config) -> Option<Self> {
        let (id, cores) = ((config.core_id)(), layout.cores.len as usize);
        let index = usize::from(id).checked_rem(cores)?;
        // SAFETY: this core alone uses its part, and the caller vouches for the configuration.
        // The control block is atomics, for which whatever RAM holds is a value.
        unsafe {
            let core =
                memory.add(layout.cores.offset as usize + index * layout.cores.stride as usize);
            let at = |offset: u32| core.add(offset as usize);
            let bytes =
                |array: Array| slice_from_raw_parts_mut(at(array.offset), array.len as usize);
            let channels = memory.add(size_of::<rtt::Header>()).cast::<rtt::Channel>();
            let slots = at(layout.points.offset).sub(offset_of!(Slot, entry)).cast::<Slot>();
            let parts = Parts {
                state: core.cast(),
                up: &*channels.add(index),
                down: &*channels.add(cores + index),
                ring: bytes(layout.ring),
                commands: bytes(layout.commands),
                lease: &*at(layout.lease).cast(),
                remains: at(layout.trap).cast(),
                overflow: slots.sub(1),
                slots: Table::new(slots, layout.points.len),
                objects: Table::new(at(layout.objects.offset).cast(), layout.objects.len),
            };
            let identity = config.image.identity();
            Remains::find_stack(parts.remains, index == 0);
            parts.start(id, &config, identity);
            parts.describe_rtt(&*memory.cast(), cores);
            Self::install(parts.state, config.core_id)
        }
    }
}
