//! `unanswered-ask`: an ask or a call timed out.

mod follow;
mod words;

use std::collections::HashSet;

use ipcscope_model::MessageId;
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::bench::Bench;
use super::{Deed, FindingKind, Topic};
use crate::state::{State, Subject};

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
    asked: Option<Deed>,
    /// The asker's [`State::sleeps`] then.
    sleeps: (u64, u32),
    /// On a port, the ask and its answer are messages.
    messages: [Option<MessageId>; 2],
    taken: Option<Deed>,
    answered: Option<Deed>,
    timeout: Option<Timeout>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Timeout {
    deed: Deed,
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
        let is_recent = |it: &Timeout| self.now_ns - it.deed.time_ns < FOLLOWED_NS;
        self.diagnosis.inquiries.followed.retain(|it| it.timeout.as_ref().is_none_or(is_recent));
    }

    fn has_answered_since(&self, place: usize) -> bool {
        let ask = &self.diagnosis.inquiries.followed[place];
        let answered_ns = self.routes[ask.route].answered_ns;
        ask.timeout.as_ref().is_some_and(|it| answered_ns >= Some(it.deed.time_ns))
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
    fn time_out(&mut self, place: usize, deed: Deed) {
        let (slept_ns, edges) = self.sleeps(deed.doer());
        let Inquiry { route, is_injected, asked, sleeps, .. } =
            self.diagnosis.inquiries.followed[place];
        let since_ns = asked.map_or(0, |it| it.time_ns);
        let is_excused = is_injected
            || self.is_disturbed(since_ns)
            || self.pauses.cost_ns(since_ns, deed.time_ns) > (deed.time_ns - since_ns) / 10;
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
        self.diagnosis.inquiries.followed[place].timeout = Some(Timeout { deed, doing, standing });
        if !is_excused && !is_doubtful && (asked.is_some() || self.diagnosis.bench == Bench::Chip) {
            self.name_ask(place);
        }
    }

    fn name_ask(&mut self, place: usize) {
        let Inquiry { route, timeout: Some(Timeout { deed, .. }), .. } =
            self.diagnosis.inquiries.followed[place]
        else {
            return;
        };
        let subject = self.routes[route].subject;
        let cores = [Some(deed.doer()), self.server(route)].into_iter().flatten();
        let booted_ns = cores.filter_map(|core| self.cores[core].start.booted_ns).max();
        let is_probe = !self.diagnosis.inquiries.served.contains(&subject)
            && booted_ns.is_some_and(|it| deed.time_ns.saturating_sub_signed(it) < START_UP_NS);
        let topic = FindingKind::UnansweredAsk.on(deed.doer()).about(subject).at(deed.source);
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
}

impl Inquiry {
    fn standing(&self) -> Option<Standing> {
        self.timeout.as_ref().map(|it| it.standing)
    }
}
