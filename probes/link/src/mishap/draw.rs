//! The mishaps that a seed stands for.

use std::time::Duration;

use fastrand::Rng;

use super::{AgentPart, Mishap, MishapKind};

impl Mishap {
    /// What a seed stands for, in order, or else itself. `lone_core` is one that may be reset alone.
    pub fn drawn(&self, lone_core: Option<usize>) -> Vec<Self> {
        let MishapKind::Seed(seed, span) = self.kind else { return vec![self.clone()] };
        let (mut rng, mut drawn) = (Rng::with_seed(seed), Vec::new());
        let mut time = millis(&mut rng, 400);
        while time < span {
            drawn.push(Self { kind: kind(&mut rng, lone_core), time: self.time + time });
            // Trouble comes in bursts, in which one mishap hits the recovery from another.
            time += if rng.u8(..3) == 0 { millis(&mut rng, 4) / 2 } else { millis(&mut rng, 700) };
        }
        drawn
    }
}

fn kind(rng: &mut Rng, lone_core: Option<usize>) -> MishapKind {
    match rng.u8(..46) {
        0..6 => MishapKind::Error(rng.u32(1..=8)),
        6..9 => MishapKind::Timeout(millis(rng, 300)),
        9..19 => MishapKind::Unplug(Some(millis(rng, 500))),
        // Longer than a lease.
        19 => MishapKind::Unplug(Some(Duration::from_secs(2) + millis(rng, 600))),
        20..25 => MishapKind::Reset(None),
        25..28 => MishapKind::Reset(lone_core),
        28..34 => MishapKind::BrownOut { leaves_zeros: rng.bool() },
        34..36 => MishapKind::Zeros(millis(rng, 200)),
        36..38 => MishapKind::Scribble(AgentPart::Ring),
        38 => MishapKind::Scribble(AgentPart::Tables),
        39 => MishapKind::Scribble(AgentPart::Offsets),
        _ => MishapKind::Scribble(AgentPart::Event),
    }
}

fn millis(rng: &mut Rng, most: u64) -> Duration {
    Duration::from_millis(rng.u64(1..=most))
}
