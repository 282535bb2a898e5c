//! Cores or tasks that wait for each other in a cycle.

mod graph;

use ipcscope_model::Nanos;
use ipcscope_wire::tables::Binding;
use ipcscope_wire::vocabulary::ChannelKind;
use serde::{Deserialize, Serialize};

use super::users::Want;
use super::{Diagnosis, FindingKind, Severity, Topic, Wording};
use crate::state::{CoreSet, State, Subject};
use crate::stream::Slot;
use graph::Edge;

/// For waits that the firmware says nothing else can end.
const ENDLESS_NS: u64 = 250_000_000;
/// For any others, such as futures, which a timer may yet cancel.
const OPEN_NS: u64 = 1_000_000_000;

/// What a deadlock holds up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Knot {
    /// Its place among the findings.
    pub finding: usize,
    /// The cores whose own threads are in it.
    pub cores: CoreSet,
    /// All that its members wait on or read.
    pub subjects: Vec<Subject>,
    /// For as long as it may yet end: a wait's core, that core's era, its point, and its count.
    open: Vec<(usize, u32, Slot, u32)>,
    since_ns: i64,
    /// How long it lasted, if it has come apart.
    lasted_ns: u64,
}

/// A cycle as one review finds it.
struct Suspect {
    topic: Topic,
    progress: u64,
    is_endless: bool,
}

impl State {
    /// Each deadlock that has been found.
    pub fn knots(&self) -> &[Knot] {
        &self.diagnosis.knots
    }

    pub(super) fn review_deadlocks(&mut self) {
        self.review_knots();
        let suspects = Vec::from_iter(self.cycles().iter().map(|cycle| self.suspect(cycle)));
        for (index, Suspect { topic, progress, is_endless }) in suspects.into_iter().enumerate() {
            let Diagnosis { vigil, knots, places, .. } = &mut self.diagnosis;
            let known = knots.iter().find(|it| Some(&it.finding) == places.get(&topic));
            // One that a timeout has ended before must clearly outlast that.
            let open_ns = known.map_or(0, |it| it.lasted_ns.saturating_mul(2)).max(OPEN_NS);
            let is_due = match is_endless {
                true => vigil.has_lasted_or_frozen(topic, progress, ENDLESS_NS),
                false => vigil.has_lasted(topic, progress, open_ns),
            };
            if is_due {
                self.name_cycle(topic, index);
            }
        }
    }

    fn name_cycle(&mut self, topic: Topic, index: usize) {
        let cycle = &self.cycles()[index];
        let (knot, wording) = (self.knot(cycle), self.word_cycle(cycle));
        self.raise(topic, |_| wording.clone());
        self.declare(topic, wording);
        if let Some(&finding) = self.diagnosis.places.get(&topic) {
            self.diagnosis.knots.retain(|it| it.finding != finding);
            self.diagnosis.knots.push(Knot { finding, ..knot });
        }
    }

    /// A cycle that comes apart had a timeout that the trace could not show.
    fn review_knots(&mut self) {
        for index in 0..self.diagnosis.knots.len() {
            let knot = &self.diagnosis.knots[index];
            let has_moved = |&(core, _, slot, count): &(usize, u32, Slot, u32)| {
                self.points[core].get(usize::from(slot)).is_none_or(|it| it.count != count)
            };
            if !knot.open.iter().any(has_moved) {
                continue;
            }
            if knot.open.iter().all(|&(core, era, ..)| self.settings_era(core) == era) {
                let lasted = Nanos((self.now_ns as i64).abs_diff(knot.since_ns));
                let finding = &mut self.findings[knot.finding];
                self.diagnosis.knots[index].lasted_ns = lasted.0;
                finding.message +=
                    &format!("; something, such as a timeout, ended it after {lasted}");
                self.regrade(self.diagnosis.knots[index].finding, Severity::Note);
            }
            self.diagnosis.knots[index].open.clear();
        }
    }

    fn is_endless(&self, cycle: &[Edge]) -> bool {
        cycle.iter().all(|it| self.point_of_wait(it.actor.core, &it.wait).has(Binding::ENDLESS))
    }

    fn suspect(&self, cycle: &[Edge]) -> Suspect {
        let progress = |edge: &Edge| {
            let moves = match edge.wait.subject {
                Subject::Channel(id) if edge.want == Want::Room => {
                    self.channels[id.index()].received
                }
                Subject::Channel(id) => self.channels[id.index()].sent,
                Subject::Pool(id) => self.pools[id.index()].frees,
                Subject::Context(_) | Subject::None => 0,
            };
            moves + u64::from(self.point_of_wait(edge.actor.core, &edge.wait).count)
        };
        let Edge { actor, wait, .. } = cycle[0];
        let topic = FindingKind::Deadlock.on(actor.core).about(wait.subject).at(wait.source);
        Suspect {
            topic: topic.case(self.is_proven(cycle).into()),
            progress: cycle.iter().map(progress).sum(),
            is_endless: self.is_endless(cycle),
        }
    }

    /// Waiting for a message is also how a healthy core idles, until an interrupt that has yet to
    /// be seen brings one. So it counts only where the cycle's own members are known to send.
    fn is_proven(&self, cycle: &[Edge]) -> bool {
        let only_receives = cycle.iter().all(|edge| edge.want == Want::Message);
        cycle.iter().all(|edge| match edge.wait.subject {
            Subject::Channel(id) if edge.want == Want::Message && only_receives => {
                let channel = &self.channels[id.index()];
                let samples = self.users(id, true).iter().map(|user| u64::from(user.samples));
                self.is_endless(cycle)
                    && channel.kind != Some(ChannelKind::Port)
                    && samples.sum::<u64>() >= 3
            }
            Subject::Channel(id) if edge.want == Want::Message => {
                self.channels[id.index()].sent != 0
            }
            _ => true,
        })
    }

    fn knot(&self, cycle: &[Edge]) -> Knot {
        let since_ns = cycle.iter().map(|edge| edge.wait.since_ns).max().unwrap_or(0);
        let mut knot = Knot {
            finding: self.findings.len(),
            cores: CoreSet::default(),
            subjects: Vec::new(),
            open: Vec::new(),
            since_ns,
            lasted_ns: 0,
        };
        for Edge { actor, wait, .. } in cycle {
            if actor.task.is_none() {
                knot.cores.insert(actor.core);
            }
            knot.subjects.push(wait.subject);
            knot.subjects.extend(self.read_by(*actor).into_iter().map(Subject::Channel));
            if !self.is_endless(cycle) {
                let count = self.point_of_wait(actor.core, wait).count;
                knot.open.push((actor.core, self.settings_era(actor.core), wait.slot, count));
            }
        }
        knot
    }

    /// What an edge waits for, and what the next one's actor has to do with that.
    fn word_edge(&self, edge: &Edge) -> (String, &'static str) {
        let name = self.name(edge.wait.subject);
        let is_port = matches!(edge.wait.subject, Subject::Channel(id) if self.channels[id.index()].kind == Some(ChannelKind::Port));
        match (edge.want, self.callees(edge.actor.core).next()) {
            (Want::Room, _) => (format!("room in `{name}`"), "read"),
            (Want::Message, _) => (format!("a message on `{name}`"), "written"),
            (Want::Buffer, _) => (format!("`{name}`"), "held"),
            (Want::Answer, Some((call, _))) if !is_port => {
                (format!("the call `{}`", self.name(call)), "served")
            }
            (Want::Answer, _) => (format!("an answer on `{name}`"), "served"),
        }
    }

    fn word_cycle(&self, cycle: &[Edge]) -> Wording {
        let (mut clauses, mut figure, mut evidence) = (Vec::new(), Vec::new(), Vec::new());
        for (index, edge) in cycle.iter().enumerate() {
            let (core, wait) = (edge.actor.core, &edge.wait);
            let (who, (what, verb)) = (self.waiter_label(core, wait.task), self.word_edge(edge));
            clauses.push(format!("{who} waits for {what}"));
            figure.push(format!("{} {who}", if index == 0 { "┌─▶" } else { "│  " }));
            figure.push(format!(
                "│     waits{} for {what}, which is {verb} by",
                self.at_line(wait.source)
            ));
            evidence.push(self.wait_clue(core, wait, &what));
        }
        figure.push("└─────┘".into());
        evidence.sort_by_key(|clue| clue.time_ns);
        let is_proven = self.is_proven(cycle);
        let lead = match cycle.len() {
            _ if !is_proven => "these wait for each other, unless an interrupt is to send",
            1 => "it waits for itself",
            _ => "these wait for each other",
        };
        let all = |want| cycle.iter().all(|edge| edge.want == want);
        let fix = match () {
            _ if all(Want::Buffer) => {
                "take them in the same order everywhere, or give one wait a timeout"
            }
            _ if all(Want::Message) => {
                "reply on every path, errors included, or give the wait for the reply a timeout"
            }
            _ if all(Want::Room) => {
                "have one of them keep receiving while it waits to send, or send no more than the replies have room for"
            }
            _ => {
                "have one of them keep serving the other while it waits, or give its wait a timeout"
            }
        };
        let channel = cycle.iter().find_map(|edge| match edge.wait.subject {
            Subject::Channel(id) => Some(id),
            _ => None,
        });
        Wording {
            message: format!("{}: {lead}", clauses.join(", and ")),
            fix: fix.into(),
            evidence,
            figure,
            severity: (!is_proven).then_some(Severity::Note),
            channel,
        }
    }
}
