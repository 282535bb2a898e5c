//! `unanswered-ask`: an ask or a call timed out.
//!
//! Each is followed from its start until a while after its end, since a late answer changes what
//! there is to say.

use std::collections::HashSet;

use ipcscope_model::{ChannelId, ContextId, Event, Nanos, Stage};
use ipcscope_wire::vocabulary::{Op, PortLane};
use serde::{Deserialize, Serialize};

use super::bench::Bench;
use super::step::Step;
use super::{FindingKind, Severity, Topic, Wording};
use crate::state::{Activity, Blindness, State, Subject};

/// The most that are followed at once.
const MAX_ASKS: usize = 64;

/// For how long after a timeout an answer is looked for.
const FOLLOWED_NS: u64 = 2_000_000_000;

/// Until its server has taken one, an ask this soon after a start may only be a probe for it.
const START_UP_NS: u64 = 1_000_000_000;

/// Twice the tick of the emulated boards. Longer sleeps mean that their host wakes them late.
const LONGEST_SLEEP_NS: u64 = 2_000_000;

/// A timeout that such a host may have caused is named if no answer comes in so many reviews.
const DOUBTFUL_REVIEWS: u8 = 6;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Inquiries {
    /// Oldest first.
    followed: Vec<Inquiry>,
    /// The ports and the calls of which a server has taken an ask.
    served: HashSet<Subject>,
    /// The findings whose words are those of an ask that is or was followed.
    worded: HashSet<Topic>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Inquiry {
    route: usize,
    which: u8,
    is_injected: bool,
    /// `None` if the trace does not have it.
    asked: Option<Step>,
    /// The asker's [`State::sleeps`] then.
    sleeps: (u64, u32),
    taken: Option<Step>,
    answered: Option<Step>,
    timeout: Option<Timeout>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Timeout {
    step: Step,
    /// What the server did then, as in `was asleep`.
    doing: String,
    standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Standing {
    /// An emulator's host may be to blame. It has this many reviews to go.
    Doubtful(u8),
    /// It has given a finding its words.
    Worded(Topic),
    Closed,
}

impl State {
    /// Follows one of the stages that an asker records.
    pub(super) fn follow_ask(&mut self, route: usize, which: u8, stage: Stage, event: &Event) {
        let (step, is_injected) = (Step::of(event), event.injected);
        let sleeps = self.sleeps(step.core);
        let followed = &mut self.diagnosis.inquiries.followed;
        let is_it = |it: &Inquiry| (it.route, it.which) == (route, which) && it.timeout.is_none();
        let open = followed.iter().position(is_it);
        let (asked, taken, answered, timeout) = Default::default();
        let new = Inquiry { route, which, is_injected, asked, sleeps, taken, answered, timeout };
        match (stage, open) {
            (Stage::Abandon, Some(place)) => self.time_out(place, step),
            (Stage::Abandon, None) => {
                followed.push(new);
                let place = followed.len() - 1;
                self.time_out(place, step);
            }
            _ => {
                followed.retain(|it| !is_it(it));
                if matches!(stage, Stage::Ask | Stage::Send) {
                    followed.push(Inquiry { asked: Some(step), ..new });
                }
            }
        }
        let followed = &mut self.diagnosis.inquiries.followed;
        if followed.len() > MAX_ASKS {
            let is_closed = |it: &Inquiry| it.standing() == Some(Standing::Closed);
            followed.remove(followed.iter().position(is_closed).unwrap_or(0));
        }
    }

    /// Follows a put to a port, or a get from it.
    pub(super) fn follow_port(&mut self, id: ChannelId, is_put: bool, event: &Event) {
        let (subject, step) = (Subject::Channel(id), Step::of(event));
        let Inquiries { followed, served, .. } = &mut self.diagnosis.inquiries;
        let mut asks = followed.iter_mut().enumerate().rev();
        let route = |it: &Inquiry| (self.routes[it.route].subject, self.routes[it.route].caller);
        let changed = match (event.role, is_put) {
            (Some(PortLane::Ask), true) => {
                let newest = asks.find(|(_, it)| route(it) == (subject, step.core));
                if let Some(asked) = newest.and_then(|(_, it)| it.asked.as_mut()) {
                    asked.message = asked.message.or(step.message);
                }
                return;
            }
            (Some(PortLane::Ask), false) if step.message.is_some() => {
                served.insert(subject);
                let found =
                    asks.find(|(_, it)| it.asked.is_some_and(|it| it.message == step.message));
                found.map(|(place, it)| (place, &mut it.taken))
            }
            // Only the latest ask that was taken can be answered.
            (Some(PortLane::Answer), true) => asks
                .find(|(_, it)| {
                    route(it).0 == subject && it.taken.is_some_and(|it| it.core == step.core)
                })
                .map(|(place, it)| (place, &mut it.answered)),
            _ => return,
        };
        if let Some((place, stage @ None)) = changed {
            *stage = Some(step);
            self.reword_ask(place);
        }
    }

    /// Follows the start or the end of a handler, which takes the calls of its name in turn.
    pub(in crate::state) fn follow_handler(
        &mut self,
        core: usize,
        handler: ContextId,
        begins: bool,
    ) {
        let is_its = |it: &Inquiry| {
            let is_next = if begins { it.taken.is_none() } else { it.taken.is_some() };
            let subject = self.routes[it.route].subject;
            is_next
                && it.answered.is_none()
                && matches!(subject, Subject::Context(_))
                && self.server(it.route) == Some(core)
                && self.name(subject) == self.name(Subject::Context(handler))
        };
        let Some(place) = self.diagnosis.inquiries.followed.iter().position(is_its) else { return };
        let Inquiries { followed, served, .. } = &mut self.diagnosis.inquiries;
        let Inquiry { route, taken, answered, .. } = &mut followed[place];
        served.insert(self.routes[*route].subject);
        *(if begins { taken } else { answered }) =
            Some(Step { time_ns: self.now_ns, core, message: None, source: None });
        self.reword_ask(place);
    }

    pub(super) fn review_asks(&mut self) {
        for place in 0..self.diagnosis.inquiries.followed.len() {
            let Inquiry { timeout, answered, taken, route, .. } =
                &mut self.diagnosis.inquiries.followed[place];
            let Some(Timeout { standing: Standing::Doubtful(left @ 1..), .. }) = timeout else {
                continue;
            };
            *left -= 1;
            let (is_due, is_taken) = (*left == 0 && answered.is_none(), taken.is_some());
            // A later ask replaces one that a late server would have taken.
            let subject = self.routes[*route].subject;
            let later = &self.diagnosis.inquiries.followed[place..];
            let is_heard =
                |it: &Inquiry| self.routes[it.route].subject == subject && it.taken.is_some();
            let has_recovered = later.iter().any(is_heard) || self.has_answered_since(place);
            if is_due && (is_taken || !has_recovered) {
                self.name_ask(place);
            }
        }
        let is_recent = |it: &Timeout| self.now_ns - it.step.time_ns < FOLLOWED_NS;
        self.diagnosis.inquiries.followed.retain(|it| it.timeout.as_ref().is_none_or(is_recent));
    }

    fn has_answered_since(&self, place: usize) -> bool {
        let ask = &self.diagnosis.inquiries.followed[place];
        let answered_ns = self.routes[ask.route].answered_ns;
        ask.timeout.as_ref().is_some_and(|it| answered_ns >= Some(it.step.time_ns))
    }

    /// On an emulator, for how long a core has slept, and its count of sleeps and wakes together.
    fn sleeps(&mut self, core: usize) -> (u64, u32) {
        if self.diagnosis.bench != Bench::InTurns {
            return (0, 0);
        }
        let idle = self.points[core].iter().find(|it| it.op == Some(Op::Idle));
        (self.now_ns - self.cores[core].awake_ns(self.now_ns), idle.map_or(0, |it| it.count))
    }

    #[cold]
    fn time_out(&mut self, place: usize, step: Step) {
        let (slept_ns, edges) = self.sleeps(step.core);
        let Inquiry { route, is_injected, asked, sleeps, .. } =
            self.diagnosis.inquiries.followed[place];
        let since_ns = asked.map_or(0, |it| it.time_ns);
        let is_excused = is_injected
            || self.is_disturbed(since_ns)
            || self.pauses.cost_ns(since_ns, step.time_ns) > (step.time_ns - since_ns) / 10;
        let wakes = u64::from(edges.wrapping_sub(sleeps.1).div_ceil(2));
        let is_doubtful = match self.diagnosis.bench {
            Bench::Chip => false,
            Bench::InTurns => slept_ns.saturating_sub(sleeps.0) > wakes * LONGEST_SLEEP_NS,
            Bench::Parallel => true,
        };
        let standing = match (is_excused, is_doubtful, asked) {
            (false, true, Some(_)) => Standing::Doubtful(DOUBTFUL_REVIEWS),
            _ => Standing::Closed,
        };
        let doing = self.server(route).map_or_else(String::new, |core| self.word_activity(core));
        self.diagnosis.inquiries.followed[place].timeout = Some(Timeout { step, doing, standing });
        if !is_excused && !is_doubtful && (asked.is_some() || self.diagnosis.bench == Bench::Chip) {
            self.name_ask(place);
        }
    }

    fn name_ask(&mut self, place: usize) {
        let Inquiry { route, timeout: Some(Timeout { step, .. }), .. } =
            self.diagnosis.inquiries.followed[place]
        else {
            return;
        };
        let subject = self.routes[route].subject;
        let cores = [Some(step.core), self.server(route)].into_iter().flatten();
        let booted_ns = cores.filter_map(|core| self.cores[core].start.booted_ns).max();
        let is_probe = !self.diagnosis.inquiries.served.contains(&subject)
            && booted_ns.is_some_and(|it| step.time_ns.saturating_sub_signed(it) < START_UP_NS);
        let topic = FindingKind::UnansweredAsk.on(step.core).about(subject).at(step.source);
        let topic = topic.case(is_probe.into());
        self.raise(topic, |state| state.word_ask(topic, place));
        let Inquiries { followed, worded, .. } = &mut self.diagnosis.inquiries;
        if let Some(timeout) = followed[place].timeout.as_mut().filter(|_| worded.insert(topic)) {
            timeout.standing = Standing::Worded(topic);
        }
    }

    fn reword_ask(&mut self, place: usize) {
        if let Some(Standing::Worded(topic)) = self.diagnosis.inquiries.followed[place].standing() {
            self.affirm(topic, self.word_ask(topic, place));
        }
    }

    /// The index of the core that should answer, which may not have used its port yet.
    fn server(&self, route: usize) -> Option<usize> {
        let route = &self.routes[route];
        let maker = match route.subject {
            Subject::Channel(id) => self.channels[id.index()].creator,
            _ => None,
        };
        self.answerer(route).or(maker.filter(|&it| it != route.caller))
    }

    fn word_activity(&self, core: usize) -> String {
        let name = |id| self.name(Subject::Context(id));
        match self.cores[core].activity() {
            Activity::NotStarted => "had not started".into(),
            Activity::Exited(_) => "had exited".into(),
            Activity::Halted => "was halted".into(),
            Activity::Trapped(_) | Activity::LockedUp => "had stopped at a trap".into(),
            _ if self.cores[core].schedule.is_atomic() => "had its interrupts masked".into(),
            Activity::Interrupted(id) => format!("was in the interrupt `{}`", name(id)),
            Activity::Waiting(subject, _) => format!("was waiting on `{}`", self.name(subject)),
            Activity::Idle => "was asleep".into(),
            Activity::Running(Some(id)) => format!("was running `{}`", name(id)),
            Activity::Running(None) => "was busy".into(),
        }
    }

    fn word_ask(&self, topic: Topic, place: usize) -> Wording {
        let Inquiry { route, asked, taken, answered, ref timeout, .. } =
            self.diagnosis.inquiries.followed[place];
        let Some(Timeout { step: end, doing, .. }) = timeout else { return Wording::default() };
        let (name, server) = (self.name(topic.subject), self.server(route));
        let (noun, verb) = match topic.subject {
            Subject::Channel(_) => ("an ask on", "asked on"),
            _ => ("a call of", "called"),
        };
        let hides_server = |core, cause| match cause {
            Blindness::Muted(Op::Run, _) => Some(core) == server,
            Blindness::Muted(_, subject) => subject == topic.subject,
            Blindness::Unwatched | Blindness::Unread => false,
            _ => Some(core) == server || core == end.core,
        };
        let is_seen = asked.is_some_and(|it| !self.was_blind(it.time_ns, hides_server));
        let after = |step: Step| Nanos(step.time_ns.saturating_sub(end.time_ns));
        let is_late = |step: Step| step.time_ns > end.time_ns;
        let sooner = "have the server look for it sooner, or raise the timeout";
        let (fate, fix) = match (taken, answered) {
            _ if !is_seen => (None, "see what holds the server up, or raise the timeout"),
            (None, _) if topic.case == 1 => (
                Some("had yet to take any".into()),
                "if this is no probe, wait until the server is up",
            ),
            (None, _) => (Some("never took it".into()), sooner),
            (Some(taken), _) if is_late(taken) => {
                (Some(format!("took it {} too late", after(taken))), sooner)
            }
            (Some(_), None) => (
                Some("took it but never answered".into()),
                "answer on every path of the server, also those that fail",
            ),
            (Some(_), Some(answer)) if is_late(answer) => (
                Some(format!("answered {} too late", after(answer))),
                "raise the timeout, or have the server answer before its slow work",
            ),
            (Some(_), Some(_)) => (
                Some("had answered, but that did not arrive".into()),
                "see that the answer has room, and that the asker is woken for it",
            ),
        };
        let waited = asked.map(|it| format!(" after {}", Nanos(end.time_ns - it.time_ns)));
        let server = server.map(|core| match (self.core_label(core), fate) {
            (label, Some(fate)) => format!(": {label} {fate}, and {doing} at the timeout"),
            (label, None) => format!(", while {label} {doing}"),
        });
        let steps = [
            (asked, format!("{verb} `{name}`")),
            (taken, "took it".into()),
            (Some(*end), "gave up".into()),
            (answered, "answered".into()),
        ];
        let mut evidence =
            Vec::from_iter(steps.into_iter().filter_map(|(step, text)| Some(step?.clue(text))));
        evidence.sort_by_key(|it| it.time_ns);
        Wording {
            message: format!(
                "{noun} `{name}`{} on {} timed out{}{}",
                end.at(self),
                self.core_label(end.core),
                waited.unwrap_or_default(),
                server.unwrap_or_default(),
            ),
            fix: fix.into(),
            evidence,
            severity: (topic.case == 1).then_some(Severity::Note),
            ..Wording::default()
        }
    }
}

impl Inquiry {
    fn standing(&self) -> Option<Standing> {
        self.timeout.as_ref().map(|it| it.standing)
    }
}
