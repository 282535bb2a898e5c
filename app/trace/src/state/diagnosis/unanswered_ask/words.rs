//! What there is to say of an ask that has timed out.

use ipcscope_model::Nanos;
use ipcscope_wire::vocabulary::Op;

use super::{Inquiry, Timeout};
use crate::state::diagnosis::{Deed, Severity, Topic, Wording};
use crate::state::{Activity, Blindness, State, Subject};

impl State {
    pub(super) fn word_activity(&self, core: usize) -> String {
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

    pub(super) fn word_ask(&self, topic: Topic, place: usize) -> Wording {
        let Inquiry { route, asked, messages: [ask, answer], taken, answered, ref timeout, .. } =
            self.diagnosis.inquiries.followed[place];
        let Some(Timeout { deed: end, doing, .. }) = timeout else { return Wording::default() };
        let (name, server) = (self.name(topic.subject), self.server(route));
        let (noun, verb) = match topic.subject {
            Subject::Channel(_) => ("an ask on", "asked on"),
            _ => ("a call of", "called"),
        };
        let hides_server = |core, cause| match cause {
            Blindness::Muted(Op::Run, _) => Some(core) == server,
            Blindness::Muted(_, subject) => subject == topic.subject,
            Blindness::Unwatched | Blindness::Unread => false,
            _ => Some(core) == server || core == end.doer(),
        };
        let is_seen = asked.is_some_and(|it| !self.was_blind(it.time_ns, hides_server));
        let after = |deed: Deed| Nanos(deed.time_ns.saturating_sub(end.time_ns));
        let is_late = |deed: Deed| deed.time_ns > end.time_ns;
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
        let clues = [
            asked.map(|it| it.clue(format!("{verb} `{name}`")).about(ask)),
            taken.map(|it| it.clue("took it").about(ask)),
            Some(end.clue("gave up")),
            answered.map(|it| it.clue("answered").about(answer)),
        ];
        let mut evidence = Vec::from_iter(clues.into_iter().flatten());
        evidence.sort_by_key(|it| it.time_ns);
        Wording {
            message: format!(
                "{noun} `{name}`{} on {} timed out{}{}",
                end.at(self),
                self.core_label(end.doer()),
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
