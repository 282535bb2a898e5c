//! Firmware for one situation: a closure that is called every millisecond.

use ipcscope_agent::{Refusal, Tracer};
use ipcscope_model::{Event, LinkSpeed};
use ipcscope_sim::{Board, Chip, Counter, Firmware, Host, replay};
use ipcscope_trace::State;

use crate::ms;

pub struct Script<F> {
    next_ms: u64,
    step: F,
}

/// The chip at one moment.
pub struct Now<'a> {
    pub ms: u64,
    pub chip: &'a mut Chip,
}

impl Now<'_> {
    pub fn boot(&mut self, core: usize) -> Tracer {
        self.chip.boot(core, self.ms * 1_000_000)
    }

    /// A core's tracer, `us` into this millisecond.
    pub fn core(&self, core: usize, us: u64) -> Tracer {
        self.chip.set_time(core, self.ms * 1_000_000 + us * 1000).unwrap()
    }

    pub fn tick(&self, core: usize) {
        self.core(core, 0).tick(|_, _| Err(Refusal::Unsupported));
    }
}

impl<F: FnMut(&mut Now<'_>)> Firmware for Script<F> {
    fn run_until(&mut self, chip: &mut Chip, ns: u64) {
        while self.next_ms * 1_000_000 <= ns {
            (self.step)(&mut Now { ms: self.next_ms, chip });
            self.next_ms += 1;
        }
    }
}

/// A board at time zero that runs `step`.
pub fn board<F: FnMut(&mut Now<'_>)>(counters: [Counter; 2], step: F) -> Board<Script<F>> {
    Board::new(Chip::new(counters), Script { next_ms: 0, step }, LinkSpeed::Slow)
}

/// Traces `step` from `attach_ms`, or from reset if that is 0, until `end_ms`.
pub fn trace(
    counters: [Counter; 2],
    attach_ms: u64,
    end_ms: u64,
    step: impl FnMut(&mut Now<'_>),
) -> (Vec<Event>, State) {
    let mut board = board(counters, step);
    if attach_ms != 0 {
        board.wait(ms(attach_ms));
    }
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(end_ms));
    host.detach(&mut board);
    replay(&host.manifest, host.rounds)
}
