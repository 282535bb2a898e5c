//! Cores that share one agent's memory, and their counters.
#![allow(unsafe_code)]

use std::cell::Cell;

use ipcscope_agent::{Agent, Clock, Config, Image, Layout, Tracer};
use ipcscope_model::{LinkError, Memory};

/// The agent's default ring, and room for many idle channels.
const RING: usize = 2048;
const POINTS: usize = 128;
const OBJECTS: usize = 64;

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
    memory: *mut [u32],
    pub(crate) layout: Layout,
    start: Box<dyn Fn(Config) -> Option<Tracer>>,
    registers: &'static [Cell<u32>],
    /// How each core's counter runs.
    pub counters: Vec<Counter>,
    tracers: Vec<Option<Tracer>>,
}

impl Chip {
    /// Where the agent's memory seems to be.
    pub const ADDRESS: u32 = 0x2000_0000;
    /// How it is laid out on a chip of two cores.
    pub const LAYOUT: Layout = Agent::<2, RING, POINTS, OBJECTS>::LAYOUT;

    /// A chip on which neither core has started.
    pub fn new(counters: [Counter; 2]) -> Self {
        Self::with::<2, RING, POINTS, OBJECTS>(counters)
    }

    /// The same with an [`Agent`] of any size.
    pub fn with<
        const CORES: usize,
        const RING: usize,
        const POINTS: usize,
        const OBJECTS: usize,
    >(
        counters: [Counter; CORES],
    ) -> Self {
        // SAFETY: an agent's memory may hold anything before it starts.
        let agent: &Agent<CORES, RING, POINTS, OBJECTS> =
            Box::leak(unsafe { Box::new_zeroed().assume_init() });
        let first = std::ptr::from_ref(agent).cast::<u32>().cast_mut();
        Self {
            memory: std::ptr::slice_from_raw_parts_mut(first, size_of_val(agent) / 4),
            layout: Agent::<CORES, RING, POINTS, OBJECTS>::LAYOUT,
            // SAFETY: `boot` gives a static register, and nothing of the core's previous boot runs.
            start: Box::new(|config| unsafe { agent.start(config) }),
            registers: vec![Cell::new(0); CORES].leak(),
            counters: counters.into(),
            tracers: vec![None; CORES],
        }
    }

    /// Boots `core` at `ns`, for the first time or as after a warm reset.
    pub fn boot(&mut self, core: usize, ns: u64) -> Tracer {
        self.set_time(core, ns);
        CORE.set(core as u8);
        let Counter { hz, bits, shared, .. } = self.counters[core];
        let clock = Clock { counter: self.registers[core].as_ptr(), hz, bits, shared };
        let config = Config { name: "", core_id: || CORE.get(), clock, image: Image::NONE };
        self.tracers[core] = (self.start)(config);
        self.tracers[core].expect("tracing is enabled")
    }

    /// Sets a core's counter to what it reads at `ns`, and gives its tracer if it has booted.
    pub fn set_time(&self, core: usize, ns: u64) -> Option<Tracer> {
        let counter = &self.counters[core];
        self.registers[core].set((counter.ticks(ns) % (1 << counter.bits)) as u32);
        self.tracers[core]
    }

    /// Its memory, reached in no time.
    pub fn memory(&self) -> impl Memory {
        self
    }

    /// Has all of its memory turn to what `fill` gives, as in a loss of power.
    pub fn lose_memory(&mut self, mut fill: impl FnMut() -> u32) {
        let words = Vec::from_iter((0..self.memory.len()).map(|_| fill()));
        self.memory().write(0, Self::ADDRESS, &words).expect("it never fails");
        self.tracers.fill(None);
    }

    fn word(&self, address: u32) -> *mut u32 {
        let offset = (address - Self::ADDRESS) as usize;
        assert!(
            offset.is_multiple_of(4) && offset / 4 < self.memory.len(),
            "{address:#x} is not the agent's"
        );
        self.memory.cast::<u32>().wrapping_byte_add(offset)
    }
}

impl Memory for &Chip {
    fn read(&mut self, _: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        for (word, at) in words.iter_mut().zip((address..).step_by(4)) {
            // SAFETY: inside the agent's memory, which is all an `UnsafeCell`, and no core is running.
            *word = unsafe { self.word(at).read_volatile() };
        }
        Ok(())
    }

    fn write(&mut self, _: usize, address: u32, words: &[u32]) -> Result<(), LinkError> {
        for (word, at) in words.iter().zip((address..).step_by(4)) {
            // SAFETY: as above.
            unsafe { self.word(at).write_volatile(*word) }
        }
        Ok(())
    }
}
