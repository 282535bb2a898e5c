//! What a bad bench does to a board, and when.

use std::collections::VecDeque;
use std::mem::{replace, take};
use std::ops::Range;
use std::time::{Duration, Instant};

use crate::chip::Chip;
use crate::transfer::{ALL_LANES, Fault, MAX_WORDS, PAGE, Reply, Transfer};

/// The most that a pause between two transfers adds to the bench's time.
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// Something that befalls a board or its probes.
#[derive(Clone, Debug)]
pub enum Blow {
    /// Time stands still until probes have made this many writes.
    Wait(u32),
    /// This many transfers go through before any of the [errors](Self::Errors).
    Spare(u32),
    /// This many transfers fail. Every other one has still reached the chip.
    Errors(u32),
    /// A transfer hangs for this long, and fails.
    Timeout(Duration),
    /// The probes die, and none can be opened for this long.
    Unplug(Duration),
    /// The RAM reads as zeros for this long.
    Zeros(Duration),
    /// The reset pin is pulsed.
    Reset,
    /// This core alone starts again, if [its machine allows](crate::Machine::resets_cores_alone).
    ResetCore(usize),
    /// A reset, before which the RAM turns to the noise of this seed, or else to zeros.
    BrownOut(Option<u64>),
    /// These bytes are stored at these addresses while the cores run.
    Store(Vec<(u32, Vec<u8>)>),
    /// The same while they are stopped, and then a reset.
    Flash(Vec<(u32, Vec<u8>)>),
    /// A word is stored over the last whole one that was written to a ring.
    StoreOverNewest {
        /// The ring's bytes.
        ring: Range<u32>,
        /// The address of its write offset.
        write: u32,
        /// What is stored.
        word: u32,
    },
}

/// The blows to come, and what is left of those that have fallen.
///
/// Its time passes while a probe is at work or unplugged. So blows wait for a host that is busy or
/// has yet to attach, and need no thread of their own.
#[derive(Debug, Default)]
pub(crate) struct Havoc {
    blows: VecDeque<(Duration, Blow)>,
    now: Duration,
    latest_transfer: Option<Instant>,
    awaited_writes: u32,
    spared: u32,
    errors: u32,
    hang: Option<Duration>,
    unplugged_until: Duration,
    zeros_until: Duration,
}

impl Havoc {
    pub fn new(mut blows: Vec<(Duration, Blow)>) -> Self {
        blows.sort_by_key(|(time, _)| *time);
        Self { blows: blows.into(), ..Self::default() }
    }

    fn advance(&mut self, transfer: &Transfer) {
        let passed = self.latest_transfer.replace(Instant::now()).map(|it| it.elapsed());
        let unplugged = self.unplugged_until.saturating_sub(self.now);
        if self.awaited_writes != 0 && unplugged.is_zero() {
            self.awaited_writes -= u32::from(matches!(transfer, Transfer::Write { .. }));
        } else {
            self.now += passed.unwrap_or_default().min(unplugged.max(LONGEST_PAUSE));
        }
    }
}

impl Chip {
    /// Performs a probe's transfer, as far as the bench lets it.
    pub fn carry(&mut self, transfer: Transfer) -> Reply {
        self.havoc.advance(&transfer);
        let now = self.havoc.now;
        while let Some((time, blow)) = self.havoc.blows.pop_front_if(|(time, _)| *time <= now) {
            // The log is of what debuggers do.
            let log = take(&mut self.cores.log);
            let has_fallen = self.suffer(&blow);
            self.cores.log = log;
            self.run_on()?;
            if !has_fallen? {
                self.havoc.blows.push_front((time, blow));
                break;
            }
        }
        if now < self.havoc.unplugged_until {
            return self.run_on().and(Err(Fault::Unplugged));
        }
        if let Some(hang) = self.havoc.hang.take() {
            std::thread::sleep(hang);
            return Err(Fault::Timeout);
        }
        if let Some(left) = self.havoc.spared.checked_sub(1) {
            self.havoc.spared = left;
        } else if let Some(left) = self.havoc.errors.checked_sub(1) {
            if replace(&mut self.havoc.errors, left) % 2 == 1 {
                self.perform(transfer)?;
            }
            return Err(Fault::Garbled);
        }
        let is_blank = now < self.havoc.zeros_until
            && matches!(transfer, Transfer::Read { address, .. } if self.machine.ram.contains(&address));
        self.perform(transfer).map(|words| if is_blank { vec![0; words.len()] } else { words })
    }

    /// Says whether it could fall now. A core that it stops stays so until [`Chip::run_on`].
    fn suffer(&mut self, blow: &Blow) -> Result<bool, Fault> {
        let havoc = &mut self.havoc;
        let until = |end: Duration, span| end.max(havoc.now.saturating_add(span));
        match *blow {
            Blow::Wait(writes) => havoc.awaited_writes = writes,
            Blow::Spare(count) => havoc.spared = count,
            Blow::Errors(count) => havoc.errors = havoc.errors.saturating_add(count),
            Blow::Timeout(hang) => havoc.hang = Some(hang),
            Blow::Unplug(span) => havoc.unplugged_until = until(havoc.unplugged_until, span),
            Blow::Zeros(span) => havoc.zeros_until = until(havoc.zeros_until, span),
            Blow::Reset => self.pulse_reset()?,
            Blow::ResetCore(core) => {
                let restart = self.machine.restart_core.ok_or(Fault::Bus)?;
                return restart(&mut self.cores.stub, core);
            }
            Blow::BrownOut(seed) => {
                self.pulse_reset()?;
                self.lose_ram(seed)?;
            }
            Blow::Store(ref pieces) => self.store(pieces)?,
            Blow::StoreOverNewest { ref ring, write, word } => {
                let newest = self.read(0, write, 1)?[0].wrapping_sub(4) % ring.len() as u32;
                self.write(0, ring.start + (newest & !3), &[word], ALL_LANES)?;
            }
            Blow::Flash(ref pieces) => {
                self.pulse_reset()?;
                self.store(pieces)?;
                // A Cortex-M takes its first address from memory as it is reset.
                self.pulse_reset()?;
            }
        }
        Ok(true)
    }

    fn pulse_reset(&mut self) -> Result<(), Fault> {
        self.debug.reset(&mut self.cores, &[])
    }

    /// Pages that hold only zeros are left so, which spares the host most of the work.
    fn lose_ram(&mut self, seed: Option<u64>) -> Result<(), Fault> {
        let mut noise = seed.map(fastrand::Rng::with_seed);
        for page in self.machine.ram.clone().step_by(PAGE as usize) {
            let mut words = self.read(0, page, MAX_WORDS)?;
            if words != [0; MAX_WORDS] {
                words.fill_with(|| noise.as_mut().map_or(0, |noise| noise.u32(..)));
                self.write(0, page, &words, ALL_LANES)?;
            }
        }
        Ok(())
    }

    fn store(&mut self, pieces: &[(u32, Vec<u8>)]) -> Result<(), Fault> {
        const PART: usize = PAGE as usize / 2;
        for (start, bytes) in pieces {
            for (index, part) in bytes.chunks(PART).enumerate() {
                let address = start.wrapping_add((index * PART) as u32);
                let (first, skew) = (address & !3, address as usize % 4);
                let old = self.read(0, first, (skew + part.len()).div_ceil(4))?;
                let mut new = Vec::from_iter(old.into_iter().flat_map(u32::to_le_bytes));
                new[skew..][..part.len()].copy_from_slice(part);
                let words = new.as_chunks().0.iter().copied().map(u32::from_le_bytes);
                self.write(0, first, &Vec::from_iter(words), ALL_LANES)?;
            }
        }
        Ok(())
    }
}
