//! Finds the events that a finding's evidence speaks of.

use std::sync::Arc;

use ipcscope_trace::{Clue, Finding, State};

use crate::kept::Kept;

/// Each holds a whole log, so only this many of the first are kept, and as many of the newest.
const KEPT: usize = 6;

/// The log as it was when each finding came. A busy target replaces it within a second.
#[derive(Clone, Default)]
pub struct Exhibits {
    logs: Vec<Arc<Kept>>,
    findings: usize,
}

/// Where a clue is among the events.
pub enum Whereabouts<'a> {
    /// The event with this number.
    At(&'a Kept, u64),
    /// It is no event, and this is the last one before it.
    After(&'a Kept, u64),
    BeforeTheTrace,
    NoLongerKept,
}

impl Exhibits {
    /// Follows each round.
    pub fn consider(&mut self, state: &State, kept: &Kept) {
        if std::mem::replace(&mut self.findings, state.findings.len()) != self.findings {
            if self.logs.len() == 2 * KEPT {
                self.logs.remove(KEPT);
            }
            self.logs.push(Arc::new(kept.clone()));
        }
    }

    /// Looks in `present` first, and in no log that is later than that.
    pub fn find<'a>(&'a self, present: &'a Kept, clue: &Clue) -> Whereabouts<'a> {
        let Ok(time_ns) = u64::try_from(clue.time_ns) else { return Whereabouts::BeforeTheTrace };
        let earlier = self.logs.iter().rev().map(|kept| &**kept);
        let mut logs =
            std::iter::once(present).chain(earlier.filter(|it| it.count <= present.count));
        let covers = |kept: &&Kept| {
            let is_whole = kept.count == kept.log.len() as u64;
            let begins = is_whole || kept.log.front().is_some_and(|it| it.time_ns < time_ns);
            let ends = kept.log.back().is_some_and(|it| it.time_ns >= time_ns);
            begins && (ends || std::ptr::eq(*kept, present))
        };
        // One that ends just short of it still has what led to it.
        let has_it = |kept: &&Kept| kept.log.iter().any(|it| it.time_ns == time_ns);
        let Some(kept) = logs.clone().find(covers).or_else(|| logs.find(has_it)) else {
            return Whereabouts::NoLongerKept;
        };
        let mut up_to = kept.numbered().rev().skip_while(|(_, it)| it.time_ns > time_ns).peekable();
        let Some(&(last, _)) = up_to.peek() else { return Whereabouts::BeforeTheTrace };
        let then = up_to.take_while(|(_, it)| it.time_ns == time_ns);
        let on_core = then.filter(|(_, it)| usize::from(it.core) == clue.core);
        let likest =
            on_core.min_by_key(|(_, it)| (it.message != clue.message, it.source != clue.source));
        likest.map_or(Whereabouts::After(kept, last), |(number, _)| Whereabouts::At(kept, number))
    }
}

/// A finding's evidence, or if it has none, its own moment.
pub fn clues(finding: &Finding) -> Vec<Clue> {
    let Finding { time_ns, core, source, ref evidence, .. } = *finding;
    let own = || Clue {
        time_ns: time_ns as i64,
        core,
        text: "was here when it was found".into(),
        message: None,
        source,
    };
    if evidence.is_empty() { vec![own()] } else { evidence.clone() }
}

#[cfg(test)]
mod tests {
    use ipcscope_model::{Event, Kind};

    use super::*;

    #[test]
    fn evidence_outlasts_the_log_only_if_it_was_there_when_its_finding_came() {
        let (mut kept, mut exhibits) = (Kept::default(), Exhibits::default());
        for number in 1..=100_000 {
            kept.push(&Event::new(10 * number, 0, Kind::Idle));
            exhibits.logs.extend((number == 100).then(|| Arc::new(kept.clone())));
        }
        let find = |time_ns| {
            let clue = Clue { time_ns, core: 0, text: String::new(), message: None, source: None };
            exhibits.find(&kept, &clue)
        };
        assert!(matches!(find(500), Whereabouts::At(_, 50)));
        assert!(matches!(find(505), Whereabouts::After(_, 50)));
        assert!(matches!(find(999_990), Whereabouts::At(_, 99_999)));
        assert!(matches!(find(5000), Whereabouts::NoLongerKept));
        assert!(matches!(
            [find(-1), find(5)],
            [Whereabouts::BeforeTheTrace, Whereabouts::BeforeTheTrace]
        ));
    }
}
