//! A chip, its firmware and a probe whose transfers take time.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use ipcscope_model::{LinkError, LinkSpeed, Memory, RunState, Target};

use crate::Chip;

/// What the cores do.
pub trait Firmware {
    /// Does everything that is due by `ns`.
    fn run_until(&mut self, chip: &mut Chip, ns: u64);
}

/// The most bytes that one round trip of a probe carries.
pub fn round_trip_bytes(speed: LinkSpeed) -> usize {
    match speed {
        LinkSpeed::Slow => 64,
        LinkSpeed::Fast => 512,
    }
}

/// A target for the drain.
pub struct Board<F> {
    /// What it runs.
    pub firmware: F,
    /// When reads give zeros, as some chips' do while a core sleeps.
    pub blackout: Range<Duration>,
    /// When its probe is away, so that transfers fail.
    pub unplugged: Range<Duration>,
    /// Addresses whose contents never leave a data cache, so that they read as zeros.
    pub cached: Range<u32>,
    pub(crate) chip: Chip,
    speed: LinkSpeed,
    now: Rc<Cell<Duration>>,
}

impl<F: Firmware> Board<F> {
    /// A board at time zero.
    pub fn new(chip: Chip, firmware: F, speed: LinkSpeed) -> Self {
        let (blackout, unplugged, cached, now) = Default::default();
        Self { firmware, blackout, unplugged, cached, chip, speed, now }
    }

    /// The simulated time.
    pub fn now(&self) -> Duration {
        self.now.get()
    }

    /// Gives the time since `began`, also while the board is borrowed.
    pub fn clock_from(&self, began: Duration) -> impl Fn() -> Duration + use<F> {
        let now = self.now.clone();
        move || now.get() - began
    }

    /// Lets `time` pass.
    pub fn wait(&mut self, time: Duration) {
        self.now.set(self.now() + time);
        self.firmware.run_until(&mut self.chip, self.now.get().as_nanos() as u64);
    }

    /// Its memory, reached in no time: as the firmware does, or a probe while it holds the reset.
    pub fn memory(&self) -> impl Memory {
        self.chip.memory()
    }

    fn round_trip(&mut self, address: u32, bytes: usize) -> Result<(), LinkError> {
        self.wait(self.speed.cost(bytes));
        match self.unplugged.contains(&self.now()) {
            true => Err(LinkError { address, source: "the probe is unplugged".into() }),
            false => Ok(()),
        }
    }
}

/// Each round trip touches memory as it ends.
impl<F: Firmware> Memory for Board<F> {
    fn read(&mut self, core: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        let trip = round_trip_bytes(self.speed);
        for (words, at) in words.chunks_mut(trip / 4).zip((address..).step_by(trip)) {
            self.round_trip(at, size_of_val(words))?;
            self.memory().read(core, at, words)?;
            if self.blackout.contains(&self.now()) || self.cached.contains(&at) {
                words.fill(0);
            }
        }
        Ok(())
    }

    fn write(&mut self, core: usize, address: u32, words: &[u32]) -> Result<(), LinkError> {
        self.round_trip(address, size_of_val(words))?;
        self.memory().write(core, address, words)
    }
}

impl<F: Firmware> Target for Board<F> {
    fn run_state(&mut self, _: usize) -> Result<RunState, LinkError> {
        self.round_trip(0, 4).map(|()| RunState::Running)
    }
}
