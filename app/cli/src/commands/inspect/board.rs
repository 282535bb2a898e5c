//! A board whose cores are left as they are.

use std::time::Duration;

use anyhow::{Result, ensure};
use ipcscope_inspect::{Core, Dump, Reader, Snapshot};
use ipcscope_link::{Chip, Link, ProbeOptions};
use ipcscope_model::{LinkError, Memory, RunState, Target};

use crate::output::{Progress, tell};
use crate::stop::Stop;

/// A larger region is a window for memory that may not be fitted, and would take a probe minutes.
const MOST_SCANNED: u64 = 32 << 20;
const PIECE_BYTES: u64 = 16 << 10;
const LOOKS: u32 = 25;

pub struct Board {
    link: Link,
    chip: Chip,
    /// A signal must not leave a core halted to be read.
    stop: Stop,
}

impl Board {
    pub fn attach(options: &ProbeOptions) -> Result<Self> {
        let (chip, _progress) = (Chip::find(options)?, Progress::with_probe("Attaching", options));
        Ok(Self { link: Link::attach(options)?, chip, stop: Stop::on_signal()? })
    }

    /// A snapshot with no memory yet.
    pub fn cores(&mut self) -> Snapshot {
        let core = |(index, name): (usize, &str)| {
            let state = self.link.run_state(index).unwrap_or_default();
            let registers = (state == RunState::Halted).then(|| self.link.registers(index).ok());
            let registers = registers.flatten().unwrap_or_default();
            Core { name: name.into(), state, registers }
        };
        let cores = self.chip.cores().into_iter().enumerate().map(core).collect();
        Snapshot { origin: self.chip.name().into(), cores, ..Snapshot::default() }
    }

    /// Copies as much of the RAM as answers. A bank may be powered down.
    pub fn copy_ram(&mut self, to: &mut Dump) {
        let all = self.chip.ram_without_aliases().into_iter().filter(|ram| ram.end <= 1 << 32);
        let (small, large): (Vec<_>, _) = all.partition(|ram| ram.end - ram.start <= MOST_SCANNED);
        for ram in large {
            let start = ram.start;
            tell(format_args!("The RAM at {start:#010x} is too large to scan; use --ring for it."));
        }
        let total = small.iter().map(|ram| ram.end - ram.start).sum();
        let (progress, mut done) = (Progress::new("Copying the RAM"), 0);
        for ram in small {
            for address in ram.clone().step_by(PIECE_BYTES as usize) {
                let len = PIECE_BYTES.min(ram.end - address);
                let Ok(bytes) = Reader::new(self).bytes(address as u32, len as u32) else { break };
                to.overlay(address as u32, bytes);
                progress.set(done + address - ram.start, total);
            }
            done += ram.end - ram.start;
        }
    }

    /// Makes the last reads, which share one halt on a chip that needs it. Fails if the board has
    /// gone meanwhile, since its memory would otherwise pass for unreadable.
    pub fn finish(&mut self, read: impl FnOnce(&mut dyn Memory)) -> Result<()> {
        self.link.prolong_pauses();
        read(self);
        self.link.end_pauses()?;
        ensure!(!self.stop.is_set(), "interrupted before the board was read");
        self.link.run_state(0)?;
        Ok(())
    }

    /// Gives each reader that seems stuck a second to move.
    pub fn watch_cursors(&mut self, snapshot: &mut Snapshot) {
        for _ in 0..LOOKS {
            if !snapshot.has_stuck_cursor(self) {
                break;
            }
            std::thread::sleep(Duration::from_secs(1) / LOOKS);
        }
    }
}

/// Some RAM is reached only through its own core, so each is tried in turn.
impl Memory for Board {
    fn read(&mut self, core: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        if self.stop.is_set() {
            return Err(LinkError { address, source: "interrupted".into() });
        }
        let wanted = if core < self.link.core_count() { core } else { 0 };
        let first = self.link.read(wanted, address, words);
        let others = (0..self.link.core_count()).filter(|&other| other != wanted);
        others.fold(first, |result, core| result.or_else(|_| self.link.read(core, address, words)))
    }

    fn write(&mut self, _: usize, address: u32, _: &[u32]) -> Result<(), LinkError> {
        Err(LinkError { address, source: "a board that is inspected is only read".into() })
    }
}
