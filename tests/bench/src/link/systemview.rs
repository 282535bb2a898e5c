//! The peer: SystemView's encoding of the same events, drained as probe-rs's `UpChannel::read`
//! does, in a tight loop. Only the sizes of its packets matter, so only they are worked out.

use ipcscope_model::LinkSpeed;
use ipcscope_sim::Counter;

use super::Case;
use super::workload::{Action, Step};

const RING: usize = 2048;

fn varint(value: u64) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

/// A one-byte id, a length byte, the fields and the time delta. Interrupts have no length byte.
fn packet(action: Action, delta: u64) -> usize {
    varint(delta)
        + match action {
            Action::Put { .. }
            | Action::Get { .. }
            | Action::Alloc { .. }
            | Action::Free { .. } => 3,
            Action::PutPooled { len, .. } => 4 + varint(len.into()),
            Action::Interrupt { begins } => 1 + usize::from(begins),
        }
}

struct Target<'a> {
    steps: &'a [Step],
    counter: Counter,
    speed: LinkSpeed,
    ns: u64,
    /// For each core: bytes written, bytes read, and the time of its latest event.
    rings: [(usize, usize, u64); 2],
    overflowed: bool,
}

impl Target<'_> {
    fn transfer(&mut self, bytes: usize) {
        self.ns += self.speed.cost(bytes).as_nanos() as u64;
        while let Some((step, rest)) =
            self.steps.split_first().filter(|(step, _)| step.ns <= self.ns)
        {
            let (written, read, last) = &mut self.rings[usize::from(step.core)];
            let ticks = self.counter.ticks(step.ns);
            *written += packet(step.action, ticks - std::mem::replace(last, ticks));
            self.overflowed |= *written - *read >= RING;
            self.steps = rest;
        }
    }
}

pub fn is_lossless(case: &Case, steps: &[Step]) -> bool {
    let counter = Counter::shared(case.hz)[0];
    let mut target = Target {
        steps,
        counter,
        speed: case.speed,
        ns: 0,
        rings: Default::default(),
        overflowed: false,
    };
    for core in [0, 1].into_iter().cycle() {
        // Both offsets, then the bytes in one piece or two, then the new read offset.
        target.transfer(8);
        let (written, read, _) = target.rings[core];
        if written != read {
            let before_wrap = (written - read).min(RING - read % RING);
            let pieces = [before_wrap, written - read - before_wrap, 4];
            pieces.into_iter().filter(|&bytes| bytes != 0).for_each(|bytes| target.transfer(bytes));
            target.rings[core].1 = written;
        }
        if target.overflowed || target.steps.is_empty() {
            break;
        }
    }
    !target.overflowed
}
