//! `race`: two accesses to an unguarded variable, one a write, with nothing to order them.
//!
//! Nothing is tracked until the first access to such a variable. From then on no point is plain, so
//! that every event comes by here.

mod order;

use std::collections::HashMap;

use ipcscope_model::{ContextId, Event, Kind};
use ipcscope_wire::vocabulary::{Class, Op, Sharing};
use serde::{Deserialize, Serialize};

use super::{Deed, FindingKind, Topic, Wording};
use crate::state::{Blindness, State, Subject};
use order::Order;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Races {
    order: Order,
    /// Each thread's latest access of each sort.
    latest: HashMap<ContextId, Vec<Access>>,
    /// All the races of two threads on one variable are one finding.
    topics: HashMap<(ContextId, usize, usize), Topic>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Access {
    deed: Deed,
    thread: usize,
    /// Its number in that thread.
    number: u64,
    context: Option<ContextId>,
    is_write: bool,
    is_masked: bool,
    /// For a read, the thread that wrote the value and then handed it over.
    handed_by: Option<usize>,
}

impl State {
    pub(in crate::state) fn tracks_order(&self) -> bool {
        self.diagnosis.races.is_some()
    }

    pub(super) fn follow_races(&mut self, happened: (Kind, Subject), lane: u8, event: &Event) {
        let unguarded = match happened {
            (Kind::Read(..) | Kind::Write(..), Subject::Context(id)) => Some(id).filter(|id| {
                let it = &self.contexts[id.index()];
                (it.class, it.kind) == (Class::Variable, Sharing::Unguarded as u8)
            }),
            _ => None,
        };
        let races = self.diagnosis.races.take();
        let Some(mut races) = races.or_else(|| unguarded.map(|_| self.begin_tracking())) else {
            return;
        };
        match unguarded {
            Some(id) => {
                let is_write = matches!(happened.0, Kind::Write(..));
                self.check_access(&mut races, id, (is_write, lane), Deed::of(event));
            }
            None => races.order.follow(self, happened, event),
        }
        self.diagnosis.races = Some(races);
    }

    /// A core's start follows all that came before it, whether or not its launch is traced.
    pub(in crate::state) fn order_boot(&mut self, core: usize) {
        if let Some(races) = &mut self.diagnosis.races {
            races.order.catch_up(|_, thread| thread.core == core);
        }
    }

    #[cold]
    fn begin_tracking(&mut self) -> Box<Races> {
        for point in self.points.iter_mut().flatten() {
            (point.is_ordered, point.is_plain) = (true, false);
        }
        let (latest, topics) = Default::default();
        Box::new(Races { order: Order::new(self.cores.len()), latest, topics })
    }

    fn check_access(&mut self, races: &mut Races, id: ContextId, sort: (bool, u8), deed: Deed) {
        let (Races { order, latest, topics }, (is_write, lane)) = (races, sort);
        let schedule = &self.cores[deed.doer()].schedule;
        let Some(innermost) = schedule.innermost().filter(|_| schedule.unsure.is_empty()) else {
            return;
        };
        let (thread, latest) = (order.thread(self, deed.doer()), latest.entry(id).or_default());
        let number = order.count(thread);
        let is_before = |old: &Access| old.number <= order.threads[thread].clock.of(old.thread);
        let written = latest.iter().rfind(|it| it.is_write);
        let new = Access {
            deed,
            thread,
            number,
            context: innermost.map(|work| schedule.work[work].context),
            is_write,
            is_masked: lane == Sharing::MASKED_LANE || schedule.is_atomic(),
            handed_by: written.filter(|it| !is_write && is_before(it)).map(|it| it.thread),
        };
        // A value that is handed over again and again is a race only once a write overtakes a read.
        let is_rival = |old: &&Access| {
            (old.is_write || is_write) && !is_before(old) && old.handed_by != Some(thread)
        };
        let race = latest.iter().rev().filter(is_rival).find_map(|&old| {
            let pair = exposed_first(order, old, new)?;
            self.is_seen_since(old.deed, deed).then_some(pair)
        });
        let sort = |it: &Access| (it.thread, it.is_write, it.is_masked);
        latest.retain(|old| sort(old) != sort(&new));
        latest.push(new);

        let Some(pair @ [exposed, other]) = race else { return };
        let threads = (id, exposed.thread.min(other.thread), exposed.thread.max(other.thread));
        let topic = FindingKind::Race.on(exposed.deed.doer()).about(Subject::Context(id));
        let topic = topic.at(exposed.deed.source).case(other.thread as u32);
        self.raise(*topics.entry(threads).or_insert(topic), |state| state.word_race(id, pair));
    }

    /// Whether the trace would show anything that ordered two accesses.
    fn is_seen_since(&self, old: Deed, new: Deed) -> bool {
        let hides_order = |_, cause| match cause {
            Blindness::Muted(op, _) => {
                matches!(op, Op::Put | Op::Get | Op::Alloc | Op::Free | Op::Run | Op::Post)
            }
            cause => cause != Blindness::Unread,
        };
        let is_in_turn = old.core == new.core || new.time_ns - old.time_ns >= self.skew_ns;
        is_in_turn && !self.was_blind(old.time_ns, hides_order) && !self.is_disturbed(old.time_ns)
    }

    fn word_race(&self, id: ContextId, mut pair: [Access; 2]) -> Wording {
        let name = self.name(Subject::Context(id));
        let who = |access: Access| match access.context.map(|it| &self.contexts[it.index()]) {
            Some(it) if it.class == Class::Interrupt => format!("the interrupt `{}`", it.name),
            Some(it) if it.class == Class::Handler => format!("the handler `{}`", it.name),
            Some(it) => format!("task `{}`", it.name),
            None => "the main thread".into(),
        };
        let [first, second] = pair.map(|it| {
            let verb = if it.is_write { "writes" } else { "reads" };
            (who(it), self.core_label(it.deed.doer()), format!("{verb} it{}", it.deed.at(self)))
        });
        let (message, fix) = if pair[0].deed.core == pair[1].deed.core {
            let ((who, core, does), (other, _, too)) = (first, second);
            (
                format!("{who} {does} outside an atomic section, and {other} on {core} {too}"),
                format!(
                    "have {who} use it only in an atomic section, one for a read and the write that follows from it"
                ),
            )
        } else {
            let [first, second] =
                [first, second].map(|(who, core, does)| format!("{who} on {core} {does}"));
            let aside = match pair.iter().any(|it| it.is_masked) {
                true => ": masking interrupts does not hold another core back",
                false => "",
            };
            (
                format!("{first} and {second}, with nothing to order them"),
                format!("hold a semaphore around both, or hand it over with a message{aside}"),
            )
        };
        pair.sort_by_key(|it| it.deed.time_ns);
        let clue = |it: Access| {
            let verb = if it.is_write { "wrote" } else { "read" };
            let masked = if it.is_masked { ", with interrupts masked" } else { "" };
            it.deed.clue(format!("{verb} `{name}` in {}{masked}", who(it)))
        };
        Wording {
            message: format!("there is a race on `{name}`: {message}"),
            fix,
            evidence: pair.map(clue).into(),
            ..Wording::default()
        }
    }
}

/// The two, if they can overlap. The first is the one that the other can break into.
fn exposed_first(order: &Order, old: Access, new: Access) -> Option<[Access; 2]> {
    [[new, old], [old, new]].into_iter().find(|[exposed, other]| {
        match old.deed.core == new.deed.core {
            true => !exposed.is_masked && order.preempts(other.thread, exposed.thread),
            false => exposed.is_write,
        }
    })
}
