//! An event with all that only the state at that moment knows of it.

use ipcscope_model::{Event, Kind};
use ipcscope_trace::State;
use ipcscope_values::Type;
use rhai::Identifier;

use super::{Needs, Snapshot};

pub struct Seen {
    /// From 1, as in `replay --at`.
    pub number: u64,
    pub event: Event,
    pub core: u8,
    pub core_name: Identifier,
    pub channel: Option<Identifier>,
    pub pool: Option<Identifier>,
    pub name: Option<Identifier>,
    pub depth: Option<u64>,
    /// Of its payload, or of the variable's word.
    pub ty: Option<Type>,
    /// Its line of JSONL, if the script may read the keys that are left to that.
    pub line: Vec<u8>,
}

/// A match, on its way to a script.
pub struct Match {
    pub seen: Seen,
    /// The state just after it.
    pub snapshot: Snapshot,
    /// Why the matches before it may be incomplete. It is said once.
    pub doubt: Option<String>,
}

impl Seen {
    pub fn new(state: &State, event: &Event, needs: &Needs) -> Self {
        let core = &state.cores[usize::from(event.core)];
        let channel = event.channel.map(|id| &state.channels[id.index()]);
        let is_distorted = needs.is_distorted(state);
        let mut line = Vec::new();
        if needs.line || matches!(event.kind, Kind::Log(_)) {
            ipcscope_export::write_jsonl(&mut line, state, event);
        }
        Self {
            number: state.events(),
            event: event.clone(),
            core: core.id,
            core_name: (&*core.name).into(),
            channel: channel.map(|it| (&*it.name).into()),
            pool: event.pool.map(|id| (&*state.pools[id.index()].name).into()),
            name: event.context.map(|id| (&*state.contexts[id.index()].name).into()),
            depth: channel.filter(|_| !is_distorted).and_then(|it| it.possible_depth()),
            ty: needs.types.then(|| type_of(state, event)).flatten().cloned(),
            line,
        }
    }
}

fn type_of<'a>(state: &'a State, event: &Event) -> Option<&'a Type> {
    match event.kind {
        Kind::Read(..) | Kind::Write(..) => state.variable_type(event.context?),
        Kind::Put | Kind::Get | Kind::Retract => state.payload_type(event),
        // An ask through a port has a put of its own, which has the bytes.
        Kind::Call(..) if event.context.is_some() => state.payload_type(event),
        _ => None,
    }
}
