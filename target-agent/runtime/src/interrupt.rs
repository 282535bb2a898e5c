//! What the board's interrupt handlers call: callbacks, futures, and news of other cores' traps.

use core::cell::Cell;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ipcscope_agent::{Point, Spec};

use crate::board::Core;
use crate::channel::{ring_callbacks, run_callbacks};
use crate::wait::{PerCore, wake};
use crate::{Board, MAX_CORES, Runtime, trace};

#[derive(Clone, Copy)]
struct Alarms {
    handler: Option<fn(u8)>,
    /// How many of each core's traps have been heard of.
    heard: [u8; MAX_CORES],
}

static ALARMS: PerCore<Alarms> =
    PerCore::new([const { Cell::new(Alarms { handler: None, heard: [0; _] }) }; _]);

impl<B: Board> Runtime<B> {
    /// Call it from the doorbell's handler with `line` 0, or from that of another
    /// [line](Board::ring_line), after acknowledging the interrupt.
    pub fn on_doorbell(self, line: u8) {
        let core = Core::current::<B>();
        if line == 0 {
            hear_alarms::<B>(core);
        }
        run_callbacks(core, line);
        wake(core, false);
    }

    /// Call it from a periodic timer, so that callbacks and futures notice their timeouts.
    pub fn on_tick(self) {
        let core = Core::current::<B>();
        ring_callbacks::<B>(core);
        wake(core, true);
    }

    /// Tells every other core that this one has trapped. Call it from a fault or panic handler.
    pub fn broadcast_trap(self) {
        let core = Core::current::<B>();
        trace::point::<B>(|_| Spec::alarm(core.id())).into_iter().for_each(Point::milestone);
        let traps = core.of(B::memory().traps);
        traps.store(traps.load(Relaxed).wrapping_add(1), Release);
        (0..B::memory().cores).filter(|&other| other != core.id()).for_each(B::ring);
    }

    /// Has this core's doorbell interrupt call `handler` with each core that broadcasts a trap.
    pub fn on_peer_trap(self, handler: fn(u8)) {
        ALARMS.with(Core::current::<B>(), |alarms| alarms.handler = Some(handler));
    }
}

fn hear_alarms<B: Board>(core: Core) {
    for other in (0..B::memory().cores).filter(|&other| other != core.id()) {
        let traps = B::memory().traps[usize::from(other)].load(Acquire);
        let (heard, handler) = ALARMS.with(core, |alarms| {
            (core::mem::replace(&mut alarms.heard[usize::from(other)], traps), alarms.handler)
        });
        if heard != traps {
            trace::point::<B>(|_| Spec::alarm(other)).into_iter().for_each(Point::milestone);
            handler.into_iter().for_each(|handler| handler(other));
        }
    }
}
