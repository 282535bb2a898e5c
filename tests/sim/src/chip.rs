//! Two cores that share one agent's memory, and their counters.
#![allow(unsafe_code)]

use std::cell::Cell;

use ipcscope_agent::{Agent, Clock, Config, Image, Layout, Tracer};

/// The agent with its default ring, and room for many idle channels.
type Memory = Agent<2, 2048, 128, 64>;

thread_local!(static CORE: Cell<u8> = const { Cell::new(0) });

/// How a core's counter runs.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    /// Its rate.
    pub hz: u32,
    /// Its width.
    pub bits: u8,
    /// Whether the core declares it shared.
    pub shared: bool,
    /// The time at which it read zero, which may be before the simulation began.
    pub zero_at_ns: i64,
}

impl Counter {
    /// A 32-bit counter for both cores.
    pub fn shared(hz: u32) -> [Self; 2] {
        [Self { hz, bits: 32, shared: true, zero_at_ns: 0 }; 2]
    }

    /// Its value at `ns`, had it no end.
    pub fn ticks(&self, ns: u64) -> u64 {
        ((i128::from(ns) - i128::from(self.zero_at_ns)) * i128::from(self.hz) / 1_000_000_000)
            as u64
    }
}

/// What firmware runs on. Its memory is never freed, since an agent's must be static.
pub struct Chip {
    memory: &'static Memory,
    registers: &'static [Cell<u32>; 2],
    /// How each core's counter runs.
    pub counters: [Counter; 2],
    tracers: [Option<Tracer>; 2],
}

impl Chip {
    /// Where the agent's memory seems to be.
    pub const ADDRESS: u32 = 0x2000_0000;
    /// How it is laid out.
    pub const LAYOUT: Layout = Memory::LAYOUT;

    /// A chip on which neither core has started.
    pub fn new(counters: [Counter; 2]) -> Self {
        // SAFETY: an agent's memory may hold anything before it starts.
        let memory = Box::leak(unsafe { Box::<Memory>::new_zeroed().assume_init() });
        Self { memory, registers: Box::leak(Box::default()), counters, tracers: [None; 2] }
    }

    /// Boots `core` at `ns`, for the first time or as after a warm reset.
    pub fn boot(&mut self, core: usize, ns: u64) -> Tracer {
        self.set_time(core, ns);
        CORE.set(core as u8);
        let Counter { hz, bits, shared, .. } = self.counters[core];
        let clock = Clock { counter: self.registers[core].as_ptr(), hz, bits, shared };
        let config = Config { name: "", core_id: || CORE.get(), clock, image: Image::NONE };
        // SAFETY: the register is static, and nothing of this core's previous boot runs any more.
        self.tracers[core] = unsafe { self.memory.start(config) };
        self.tracers[core].expect("tracing is enabled")
    }

    /// Sets a core's counter to what it reads at `ns`, and gives its tracer if it has booted.
    pub fn set_time(&self, core: usize, ns: u64) -> Option<Tracer> {
        let counter = &self.counters[core];
        self.registers[core].set((counter.ticks(ns) % (1 << counter.bits)) as u32);
        self.tracers[core]
    }

    fn word(&self, address: u32) -> *mut u32 {
        let offset = (address - Self::ADDRESS) as usize;
        assert!(
            offset.is_multiple_of(4) && offset < size_of::<Memory>(),
            "{address:#x} is not the agent's"
        );
        std::ptr::from_ref(self.memory).cast::<u32>().cast_mut().wrapping_byte_add(offset)
    }

    pub(crate) fn load(&self, address: u32) -> u32 {
        // SAFETY: inside the agent's memory, which is all an `UnsafeCell`, and no core is running.
        unsafe { self.word(address).read_volatile() }
    }

    pub(crate) fn store(&self, address: u32, word: u32) {
        // SAFETY: as above.
        unsafe { self.word(address).write_volatile(word) }
    }
}
