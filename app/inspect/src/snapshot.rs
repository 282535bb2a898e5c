//! All that was taken from a target. It is saved as JSON, so renaming anything here changes the
//! snapshot's format.

use std::collections::BTreeSet;

use ipcscope_model::{LinkError, Memory, RunState};
use serde::{Deserialize, Serialize};

use crate::cursors::Cursor;
use crate::statics::StaticQueue;
use crate::tricore::Report;
use crate::{Dump, Reader, Ring};

/// How often a queue is read before it is given up as too busy.
const ATTEMPTS: usize = 48;
/// How many readings in a row must agree to be believed, and how many if they show a fault.
const AGREEING: (usize, usize) = (2, 12);

/// All that was taken from a target. Its text may be a stranger's, and is not safe to print.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// The chip's name, or the dumps'.
    pub origin: String,
    /// What was read.
    #[serde(skip)]
    pub memory: Dump,
    /// Those that the probe knows of.
    pub cores: Vec<Core>,
    /// Those that were named or found.
    pub rings: Vec<Located>,
    /// The addresses of the queues that changed during every reading.
    pub moving: BTreeSet<u32>,
    /// Whether an ELF was searched for queues.
    pub has_firmware: bool,
    /// The queues among the firmware's statics.
    pub statics: Vec<StaticQueue>,
    /// The places that the libraries keep in the rings.
    pub cursors: Vec<Cursor>,
    /// What became of a TriCore CPU.
    pub tricore: Option<Report>,
}

/// A core as it was found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Core {
    /// As the chip's description has it.
    pub name: String,
    /// What its debug hardware said.
    pub state: RunState,
    /// Their names and values, if it was halted.
    pub registers: Vec<(String, u32)>,
}

/// A ring, and how it is known to be one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Located {
    /// Where it lies.
    pub ring: Ring,
    /// How far that can be trusted.
    pub sureness: Sureness,
    /// What says so, as a phrase: `the resource table at 0x38000000`.
    pub evidence: String,
    /// For rpmsg, the address of the private 16-bit cursor of each vring's reader: the host's
    /// `vq_used_cons_idx`, and the remote's `vq_available_idx`.
    #[serde(default)]
    pub cursors: [Option<u32>; 2],
}

/// How far a ring's place and geometry can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sureness {
    /// The memory fits, but would fit other geometries too.
    Possible,
    /// The memory fits this geometry and no other.
    Likely,
    /// The firmware states it.
    Certain,
    /// The user states it.
    Given,
}

impl Core {
    /// Its state, as reports have it.
    pub fn state_name(&self) -> &'static str {
        match self.state {
            RunState::Unknown => "unknown",
            RunState::Running => "running",
            RunState::Halted => "halted",
            RunState::LockedUp => "locked up",
        }
    }
}

impl Sureness {
    /// As reports have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Possible => "possible",
            Self::Likely => "likely",
            Self::Certain => "certain",
            Self::Given => "given",
        }
    }
}

impl Located {
    /// One whose cursors are not known.
    pub fn new(ring: Ring, sureness: Sureness, evidence: impl Into<String>) -> Self {
        Self { ring, sureness, evidence: evidence.into(), cursors: [None; 2] }
    }

    /// How sure it is, and why.
    pub fn grounds(&self) -> String {
        format!("{}, by {}", self.sureness.name(), self.evidence)
    }
}

impl Snapshot {
    /// Copies whatever `read` looks at in `target`, once.
    pub fn copy<T>(&mut self, target: &mut dyn Memory, read: impl FnOnce(&mut Reader) -> T) -> T {
        let mut copier = Copier { target, copies: Vec::new() };
        let result = read(&mut Reader::new(&mut copier));
        self.keep(copier.copies);
        result
    }

    /// Copies whatever `read` looks at in a running `target`, again and again until that holds
    /// still. If it never does, the queue at `address` is noted as moving.
    ///
    /// `read` says whether what it saw is sound. What is not must hold still for longer, since a
    /// small ring can come round to the same torn state twice. This says the same of the copy.
    pub fn settle(
        &mut self,
        target: &mut dyn Memory,
        address: u32,
        mut read: impl FnMut(&mut Reader) -> bool,
    ) -> bool {
        let (mut previous, mut agreeing, mut best) = (Vec::new(), 0, None);
        for _ in 0..ATTEMPTS {
            let mut copier = Copier { target, copies: Vec::new() };
            let is_sound = read(&mut Reader::new(&mut copier));
            agreeing = if copier.copies == previous { agreeing + 1 } else { 1 };
            previous = copier.copies;
            if agreeing >= if is_sound { AGREEING.0 } else { AGREEING.1 } {
                self.keep(previous);
                return is_sound;
            }
            best = is_sound.then(|| previous.clone()).or(best);
        }
        self.moving.insert(address);
        let is_sound = best.is_some();
        self.keep(best.unwrap_or(previous));
        is_sound
    }

    fn keep(&mut self, copies: Copies) {
        for (address, words) in copies {
            self.memory.overlay(address, words.into_iter().flat_map(u32::to_le_bytes).collect());
        }
    }
}

type Copies = Vec<(u32, Vec<u32>)>;

/// Keeps all that is read through it.
struct Copier<'a> {
    target: &'a mut dyn Memory,
    copies: Copies,
}

impl Memory for Copier<'_> {
    fn read(&mut self, core: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        self.target.read(core, address, words)?;
        self.copies.push((address, words.to_vec()));
        Ok(())
    }

    fn write(&mut self, _: usize, address: u32, _: &[u32]) -> Result<(), LinkError> {
        Err(LinkError { address, source: "a target that is inspected is only read".into() })
    }
}
