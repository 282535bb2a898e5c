//! What the board's interrupt handlers call: callbacks, futures, and news of other cores' traps.

use core::cell::Cell;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ipcscope_agent::{Point, Spec};

use crate::board::Core;
use crate::channel::{release_held, ring_callbacks, run_callbacks};
use crate::wait::{PerCore, wake};
use crate::{Board, Runtime, inject, trace};

static TRAP_HANDLERS: PerCore<Option<fn(u8)>> = PerCore::new([const { Cell::new(None) }; _]);

impl<B: Board> Runtime<B> {
    /// Call it from the doorbell's handler with `line` 0, or from that of another
    /// [line](Board::ring_line), after acknowledging the interrupt.
    pub fn on_doorbell(self, line: u8) {
        let core = Core::current::<B>();
        if line == 0 {
            hear_alarms::<B>(core);
            inject::follow::<B>();
        }
        run_callbacks(core, line);
        wake(core, false);
    }

    /// Call it from a periodic timer, so that callbacks, futures and the debugger's asks and calls
    /// notice their timeouts, and messages that a fault has delayed arrive.
    pub fn on_tick(self) {
        let core = Core::current::<B>();
        inject::follow::<B>();
        release_held::<B>(core);
        ring_callbacks::<B>(core);
        wake(core, true);
    }

    /// Tells every other core that this one has trapped. Call it from a fault or panic handler.
    pub fn broadcast_trap(self) {
        let core = Core::current::<B>();
        trace::point::<B>(|_| Spec::alarm(core.id())).into_iter().for_each(Point::milestone);
        let traps = core.of(core.of(B::memory().traps));
        traps.store(traps.load(Relaxed).wrapping_add(1), Release);
        (0..B::memory().cores).filter(|&other| other != core.id()).for_each(B::ring);
    }

    /// Has this core's doorbell interrupt call `handler` with each core that broadcasts a trap.
    pub fn on_peer_trap(self, handler: fn(u8)) {
        TRAP_HANDLERS.with(Core::current::<B>(), |own| *own = Some(handler));
    }
}

fn hear_alarms<B: Board>(core: Core) {
    for other in (0..B::memory().cores).filter(|&other| other != core.id()) {
        let (all, index) = (B::memory().traps, usize::from(other));
        let (traps, heard) = (all[index][index].load(Acquire), &core.of(all)[index]);
        if heard.load(Relaxed) != traps {
            heard.store(traps, Relaxed);
            trace::point::<B>(|_| Spec::alarm(other)).into_iter().for_each(Point::milestone);
            TRAP_HANDLERS.with(core, |own| *own).into_iter().for_each(|handler| handler(other));
        }
    }
}
