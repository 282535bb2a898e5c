//! What the lints of starts, resets and traps know of each core's life.

use ipcscope_model::Kind;
use ipcscope_wire::vocabulary::Op;

use super::Clue;
use crate::state::call::Route;
use crate::state::{Blindness, Custody, Descriptor, Point, Pool, State, Subject};

impl State {
    /// When the core last showed that it runs, by an event or by its agent's heartbeat.
    pub(super) fn alive_ns(&self, core: usize) -> u64 {
        let own = self.own_last_event(core).filter(|(_, kind, _)| !matches!(kind, Kind::Gap(_)));
        own.map_or(0, |(time_ns, ..)| time_ns).max(self.cores[core].heard_ns)
    }

    /// The core's last event, as evidence.
    pub(super) fn last_clue(&self, core: usize) -> Option<Clue> {
        let (time_ns, kind, subject) = self.own_last_event(core)?;
        let text = match (kind, subject) {
            (Kind::Gap(_), _) => "lost events from here on".into(),
            (Kind::Wake, _) => "woke".into(),
            (Kind::Idle, _) => "went to sleep".into(),
            (_, Subject::None) => format!("had its last event, `{}`", kind.name()),
            _ => format!("had its last event, `{}` on `{}`", kind.name(), self.name(subject)),
        };
        Some(Clue::of_core(time_ns as i64, core, text))
    }

    /// What the host adds, and a trap, may be shown long after the core has stopped.
    fn own_last_event(&self, core: usize) -> Option<(u64, Kind, Subject)> {
        self.cores[core].last_event.filter(|(_, kind, _)| {
            !matches!(kind, Kind::Halt | Kind::Continue | Kind::Log(_) | Kind::Trap(_))
        })
    }

    /// The points of any core that record `op` of the core with this index.
    pub(super) fn milestones(&self, op: Op, core: usize) -> impl Iterator<Item = &Point> {
        let id = u32::from(self.cores[core].id);
        self.points.iter().flatten().filter(move |it| it.op == Some(op) && it.binding.key == id)
    }

    /// The buffers of `pool` that the core is seen to have.
    pub(super) fn buffers_with<'a>(
        &'a self,
        pool: &'a Pool,
        core: usize,
    ) -> impl Iterator<Item = &'a Descriptor> {
        pool.descriptors.iter().filter(move |it| {
            matches!(it.custody, Custody::Allocated(by) | Custody::Received(by, _) if usize::from(by) == core)
                && self.is_followed(pool, it)
        })
    }

    /// The core that is to answer the asks of `route`.
    pub(super) fn answerer(&self, route: &Route) -> Option<usize> {
        match route.subject {
            Subject::Channel(id) => self.channels[id.index()].opposite(route.caller),
            _ => self.core_with_id(route.lane.into()),
        }
    }

    /// Whether a debugger holds any core.
    pub(super) fn is_debugger_holding(&self) -> bool {
        self.blind_spots.open().any(|spot| spot.cause == Blindness::Halt)
    }
}
