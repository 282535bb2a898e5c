//! The agent's memory, and how a core starts on it: afresh, or carrying on after a warm reset.
#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::mem::{MaybeUninit, offset_of};
use core::sync::atomic::{AtomicU32, Ordering, fence};

use bytemuck::Zeroable;
use ipcscope_wire::block::Header;
use ipcscope_wire::compact::{bits_for, delay_bits};
use ipcscope_wire::layout::{Array, Identity, Layout, MAX_CORES, MAX_ENTRIES, RING_SIZES};
use ipcscope_wire::rtt::{self, Progress};
use ipcscope_wire::tables::{self, Binding, Status, Text, Trap};

use crate::clock::{Clock, Extended};
use crate::commands::Inbox;
use crate::lease::Watch;
use crate::ring::{Ring, Shared};
use crate::slot::Slot;
use crate::state::{State, Table};
use crate::tracer::Tracer;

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

/// Without the `enabled` feature, defines a static that nothing refers to.
#[cfg(not(feature = "enabled"))]
#[macro_export]
macro_rules! agent {
    ($vis:vis static $name:ident: $agent:ty $(, section = $section:literal)?) => {
        $vis static $name: $agent = <$agent>::new();
    };
}

/// What a core says of itself.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The core's name.
    pub name: &'static str,
    /// Gives the calling core's number in the whole system, from 0 to 15.
    pub core_id: fn() -> u8,
    /// What timestamps its events.
    pub clock: Clock,
    /// What identifies the build.
    pub image: Image,
}

/// The firmware's code and constants. The agent digests them as it starts, and the host does the
/// same with the ELF, so that a wrong ELF is refused.
#[derive(Clone, Copy, Debug)]
pub struct Image(pub [*const [u32]; 2]);

impl Image {
    /// For firmware that has no ELF, such as a simulation.
    pub const NONE: Self = Self([&[]; 2]);

    /// `.text` and `.rodata`, as cortex-m-rt's linker script marks them.
    #[cfg(target_os = "none")]
    #[inline(always)]
    pub fn cortex_m_rt() -> Self {
        unsafe extern "C" {
            static __stext: u32;
            static __etext: u32;
            static __srodata: u32;
            static __erodata: u32;
        }
        let range = |start: *const u32, end: *const u32| {
            core::ptr::slice_from_raw_parts(start, (end as usize - start as usize) / 4)
        };
        Self([
            range(&raw const __stext, &raw const __etext),
            range(&raw const __srodata, &raw const __erodata),
        ])
    }

    /// # Safety
    /// Both ranges must be readable.
    unsafe fn identity(self) -> Identity {
        let words = self.0.into_iter().flat_map(|range| {
            // SAFETY: the caller's promise. Volatile, as the range spans many objects.
            (0..range.len())
                .map(move |index| unsafe { range.cast::<u32>().add(index).read_volatile() })
        });
        let ranges = self.0.map(|range| [range.cast::<u32>() as u32, 4 * range.len() as u32]);
        Identity { ranges, digest: Identity::digest(words) }
    }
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
>(UnsafeCell<MaybeUninit<Memory<CORES, CoreMemory<RING, POINTS, OBJECTS, COMMANDS>>>>);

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
    trap: Trap,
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
            trap: offset_of!(CoreMemory<R, P, O, D>, trap) as u32,
            points: array::<Slot>(
                offset_of!(CoreMemory<R, P, O, D>, slots) + offset_of!(Slot, entry),
                P,
            ),
            objects: array::<tables::Object>(offset_of!(CoreMemory<R, P, O, D>, objects), O),
            ring: array::<u8>(offset_of!(CoreMemory<R, P, O, D>, ring), R),
            commands: array::<u8>(offset_of!(CoreMemory<R, P, O, D>, commands), D),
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
    /// # Safety
    /// Call it once a boot on each core, before that core traces anything. The ids of the image's
    /// cores must differ modulo `CORES`, and the clock and the image must be readable.
    #[inline]
    pub unsafe fn start(&'static self, config: Config) -> Option<Tracer> {
        if !crate::ENABLED {
            return None;
        }
        let memory = self.0.get().cast::<Memory<C, CoreMemory<R, P, O, D>>>();
        let id = (config.core_id)();
        let index = usize::from(id) % C;
        // SAFETY: this core alone uses its part, and the caller vouches for the configuration.
        // The control block is atomics, for which whatever RAM holds is a value.
        unsafe {
            let core = &raw mut (*memory).cores[index];
            let parts = Parts {
                state: core.cast(),
                up: &(*memory).up[index],
                down: &(*memory).down[index],
                ring: &raw mut (*core).ring,
                commands: &raw mut (*core).commands,
                lease: &(*core).lease,
                trap: &raw mut (*core).trap,
                overflow: &raw mut (*core).overflow,
                slots: Table::new(&raw mut (*core).slots),
                objects: Table::new(&raw mut (*core).objects),
            };
            let identity = config.image.identity();
            parts.start(id, &config, identity);
            describe_rtt(&(*memory).rtt, C, &parts);
            Tracer::install(parts.state, config.core_id)
        }
    }
}

/// One core's memory, with the sizes no longer in its type.
struct Parts {
    state: *mut State,
    up: &'static rtt::Channel,
    down: &'static rtt::Channel,
    ring: *mut [u8],
    commands: *mut [u8],
    lease: &'static AtomicU32,
    trap: *mut Trap,
    overflow: *mut Slot,
    slots: Table<Slot>,
    objects: Table<tables::Object>,
}

impl Parts {
    /// # Safety
    /// As for [`Agent::start`].
    unsafe fn start(&self, id: u8, config: &Config, identity: Identity) {
        // SAFETY: this core's own memory. What a reset left there is read as plain words, through
        // volatile reads, and is checked before it is used as an index.
        unsafe {
            let status = &raw mut (*self.state).status;
            let old = status.read_volatile();
            let warm = old.seal == Status::SEAL
                && old.identity == identity
                && old.points <= self.slots.capacity
                && old.objects <= self.objects.capacity;
            let kept = if warm {
                Status { boot: old.boot.wrapping_add(1), ..old }
            } else {
                (&raw mut (*status).seal).write_volatile(0);
                for offset in [&self.up.read, &self.down.read, &self.down.write] {
                    offset.store(0, Ordering::Relaxed);
                }
                Status { identity, ..Zeroable::zeroed() }
            };

            let mut clock = Extended::new(config.clock);
            let now = clock.now();
            let medium = Shared::new(self.ring.cast(), self.up);
            let size = self.ring.len() as u32;
            let ring = if warm {
                let progress = Progress(self.up.flags.load(Ordering::Relaxed));
                Ring::resume(medium, size, progress, self.up.write.load(Ordering::Relaxed))
            } else {
                Ring::new(medium, size, Header::new(0, 0, 0, 0, now))
            };
            let tags = self.reopen_slots(kept.points, clock.counter());
            self.state.write(State {
                ring,
                last: now as u32,
                status: Status {
                    id,
                    name: Text {
                        address: config.name.as_ptr() as u32,
                        len: config.name.len() as u32,
                    },
                    hz: config.clock.hz,
                    clock_bits: config.clock.bits,
                    clock_shared: config.clock.shared.into(),
                    time: tables::split(now),
                    ..kept
                },
                synced_at: now,
                sync_due: warm,
                sweep: 0,
                sweep_restates: false,
                tags,
                tag_bits: bits_for(u32::from(tags.saturating_sub(1))),
                delay_bits: delay_bits(config.clock.hz),
                serial: 0,
                newest_object: kept.objects.saturating_sub(1),
                clock,
                lease: Watch::new(self.lease, config.clock.hz),
                inbox: Inbox::new(self.down, self.commands),
                slots: self.slots,
                objects: self.objects,
                overflow: self.overflow,
                trap: self.trap,
            });
            (*self.state).watch_lease(now);
            fence(Ordering::Release);
            (&raw mut (*status).seal).write_volatile(Status::SEAL);
            (*self.state).ring.revise();
        }
    }

    /// Rebuilds all but the entries of the first `used` slots, and counts the tags given out.
    ///
    /// # Safety
    /// Those entries must have been written, in this boot or an earlier one.
    unsafe fn reopen_slots(&self, used: u16, counter: *const u32) -> u16 {
        let mut tags = 0;
        // SAFETY: this core's own memory, and the caller's promise.
        unsafe {
            self.overflow.write(Slot::new(self.state, counter, Binding::default()));
            for slot in (0..used).map(|index| self.slots.at(index)) {
                let mut entry = (&raw const (*slot).entry).read_volatile();
                if usize::from(entry.tag) < MAX_ENTRIES {
                    tags = tags.max(entry.tag + 1);
                }
                if entry.binding.op == ipcscope_wire::vocabulary::Op::Wait as u8 {
                    entry.detail = [0; 2];
                }
                slot.write(Slot { entry, ..Slot::new(self.state, counter, entry.binding) });
            }
        }
        tags
    }
}

/// Fills in what any RTT reader expects. Cores that share an image write the same header.
fn describe_rtt(header: &rtt::Header, cores: usize, parts: &Parts) {
    for (channel, bytes) in [(parts.up, parts.ring), (parts.down, parts.commands)] {
        channel.name.store(c"ipcscope".as_ptr() as u32, Ordering::Relaxed);
        channel.buffer.store(bytes.cast::<u8>() as u32, Ordering::Relaxed);
        channel.size.store(bytes.len() as u32, Ordering::Relaxed);
    }
    parts.down.flags.store(0, Ordering::Relaxed);
    header.up.store(cores as u32, Ordering::Relaxed);
    header.down.store(cores as u32, Ordering::Relaxed);
    for (word, id) in header.id.iter().zip(bytemuck::cast::<_, [u32; 4]>(rtt::ID)).rev() {
        word.store(id, Ordering::Release);
    }
}
