//! How each core was started and torn down, and who heard of its trap.

use ipcscope_model::Kind;
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::State;
use super::tally::add;

/// A core's latest run. A negative time is from before the trace began.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Start {
    /// The index of the core that started it, and when.
    pub launched: Option<(usize, i64)>,
    /// When its agent started.
    pub booted_ns: Option<i64>,
    /// When it reached its main function.
    pub main_ns: Option<i64>,
    /// How many times it has been started by another core.
    pub launches: u64,
    /// The index of each core that broadcast its latest trap or heard of it, and when.
    pub alarms: Vec<(usize, i64)>,
    pub(crate) finishes: u64,
    pub(crate) has_exited: bool,
    code: Option<i32>,
}

impl Start {
    /// What it was torn down with, unless it has been started again.
    pub fn exit_code(&self) -> Option<i32> {
        self.code.filter(|_| self.has_exited)
    }

    pub(crate) fn boot(&mut self, now_ns: u64) {
        (self.booted_ns, self.main_ns) = (Some(now_ns as i64), None);
        // Where launches are traced they decide, since its own clock may be ahead of its starter's.
        self.has_exited &= self.launches != 0;
    }
}

impl State {
    pub(super) fn core_with_id(&self, id: u32) -> Option<usize> {
        self.cores.iter().position(|core| u32::from(core.id) == id)
    }

    pub(super) fn count_runs(&mut self, op: Op, id: u32, events: i64) {
        if let Some(core) = self.core_with_id(id) {
            let start = &mut self.cores[core].start;
            add(if op == Op::Launch { &mut start.launches } else { &mut start.finishes }, events);
        }
    }

    /// Takes in what core `by` recorded of the core with `id`.
    pub(super) fn milestone(
        &mut self,
        op: Op,
        by: usize,
        id: u32,
        time_ns: Option<i64>,
        code: u32,
    ) -> Kind {
        if let Some(core) = self.core_with_id(id) {
            let start = &mut self.cores[core].start;
            if op == Op::Launch && start.has_exited {
                (start.booted_ns, start.main_ns) = (None, None);
            }
            self.note_milestone(op, by, core, time_ns, code);
            if let Op::Launch | Op::Finish = op {
                self.set_exited(core, op == Op::Finish);
            }
        }
        match (op, u8::try_from(id)) {
            (Op::Main, _) => Kind::Main,
            (Op::Launch, Ok(id)) => Kind::Launch(id),
            (Op::Finish, Ok(id)) => Kind::Finish(id, code as i32),
            (Op::Alarm, Ok(id)) => Kind::Alarm(id),
            _ => Kind::Unknown,
        }
    }

    /// The same from the table, which has no order, so that only the counts say what came last.
    pub(super) fn recall_milestone(
        &mut self,
        op: Op,
        by: usize,
        id: u32,
        time_ns: Option<i64>,
        code: u32,
    ) {
        let Some(core) = self.core_with_id(id) else { return };
        self.note_milestone(op, by, core, time_ns, code);
        if let Op::Launch | Op::Finish = op {
            let Start { launches, finishes, .. } = self.cores[core].start;
            self.set_exited(core, finishes >= launches.max(1));
        }
    }

    fn note_milestone(&mut self, op: Op, by: usize, core: usize, time_ns: Option<i64>, code: u32) {
        let (start, when) = (&mut self.cores[core].start, time_ns.map(|ns| (by, ns)));
        match op {
            Op::Launch => start.launched = when,
            Op::Main => start.main_ns = time_ns,
            Op::Finish => start.code = Some(code as i32),
            _ => {
                start.alarms.retain(|(other, _)| *other != by);
                start.alarms.extend(when);
            }
        }
    }

    fn set_exited(&mut self, core: usize, has_exited: bool) {
        if has_exited {
            self.end_run(core);
        }
        self.cores[core].account(self.now_ns);
        self.cores[core].start.has_exited = has_exited;
    }
}
