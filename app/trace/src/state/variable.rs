//! Variables, and the contexts that touch them.

use ipcscope_model::{ContextId, Event, Kind};
use ipcscope_wire::vocabulary::{Class, Op, Sharing};
use serde::{Deserialize, Serialize};

use super::{Context, Point, State, Subject};

/// What has been read from something, and written to it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Variable {
    /// The latest that was read or written. `None` if a later write is missing.
    pub value: Option<u32>,
    /// By the target's counters.
    pub reads: u64,
    /// Likewise.
    pub writes: u64,
    /// In the order that they were first seen.
    pub accessors: Vec<Accessor>,
}

/// Where an access came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accessor {
    /// The index of the core.
    pub core: usize,
    /// The innermost task, handler or interrupt, if it was in one.
    pub context: Option<ContextId>,
    /// Whether it was in an atomic section.
    pub atomic: bool,
}

impl Context {
    /// How a variable is kept from races, as reports name it.
    pub fn sharing_name(&self) -> &'static str {
        match self.creator.and(Sharing::from_code(self.kind)) {
            Some(Sharing::Local) => "local",
            Some(Sharing::Guarded) => "guarded",
            Some(Sharing::Racy) => "racy",
            Some(Sharing::Unguarded) => "unguarded",
            None => "unknown",
        }
    }
}

impl State {
    /// Every variable that is traced.
    pub fn variables(&self) -> impl Iterator<Item = (ContextId, &Context)> {
        self.contexts_of(Class::Variable)
    }

    /// Where a read or a write came from, unless a gap hides that.
    pub fn accessor(&self, event: &Event) -> Option<Accessor> {
        let (Kind::Read(_, place) | Kind::Write(_, place)) = event.kind else { return None };
        self.contexts[event.context?.index()].variable.accessors.get(usize::from(place?)).copied()
    }

    /// Gives the accessor's place in the variable's list.
    pub(super) fn access(&mut self, id: ContextId, core: usize, value: u32) -> Option<u8> {
        let (variable, schedule) =
            (&mut self.contexts[id.index()].variable, &self.cores[core].schedule);
        variable.value = Some(value);
        let context = schedule.innermost()?.map(|work| schedule.work[work].context);
        let accessor = Accessor { core, context, atomic: schedule.is_atomic() };
        let known = variable.accessors.iter().position(|&known| known == accessor);
        let place = u8::try_from(known.unwrap_or(variable.accessors.len())).ok()?;
        variable.accessors.extend(known.is_none().then_some(accessor));
        Some(place)
    }

    /// Takes a write's value from the table, which cannot say which of several points wrote last.
    pub(super) fn recall_value(&mut self, id: ContextId, value: u32) {
        let identity = self.contexts[id.index()].identity;
        let is_writer = |point: &&Point| {
            // Each core that reaches a variable has an instance of it.
            let is_its = identity.class == Class::Variable || point.instance == identity.instance;
            (point.op, point.binding.key, point.used) == (Some(Op::Write), identity.key, true)
                && is_its
                && point.subject.is_none_or(|subject| subject == Subject::Context(id))
        };
        if self.points.iter().flatten().filter(is_writer).count() == 1 {
            self.contexts[id.index()].variable.value = Some(value);
        }
    }
}
