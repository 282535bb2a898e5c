//! Conditions on findings, and the findings that come between events.

use ipcscope_model::{Event, Kind};
use ipcscope_trace::{Finding, FindingKind, Severity, State, Subject};

use crate::error::{Error, suggestion};
use crate::name::Pattern;
use crate::syntax::{Literal, Operator, Spanned};

/// Which findings are meant.
#[derive(Clone, Debug)]
pub struct FindingTest {
    kinds: Vec<FindingKind>,
    /// `None` is errors and warnings, unless a condition beside it says otherwise.
    pub severities: Option<Vec<Severity>>,
    is_of_severity: bool,
}

impl FindingTest {
    /// `finding` by itself.
    pub fn any() -> Self {
        Self { kinds: FindingKind::ALL.into(), severities: None, is_of_severity: false }
    }

    /// `finding == leak`. A kind that is asked for counts even if it is a note.
    pub fn of_kind(operator: Operator, literal: &Spanned<Literal>) -> Result<Self, Error> {
        let written = &literal.value.text;
        let pattern = Pattern::new(&written.to_lowercase().replace('_', "-"), operator.is_glob());
        let (named, others): (Vec<_>, _) =
            FindingKind::ALL.iter().partition(|kind| pattern.matches(kind.name()));
        if named.is_empty() {
            let help = match Severity::ALL.iter().any(|severity| severity.name() == written) {
                true => format!("write `severity == {written}`"),
                false => suggestion(written, &Vec::from_iter(kind_names())),
            };
            return Err(Error::new(
                &literal.span,
                format!("`{written}` is no kind of finding"),
                help,
            ));
        }
        Ok(match operator.is_negative() {
            true => Self { kinds: others, ..Self::any() },
            false => Self { kinds: named, severities: Some(Severity::ALL.into()), ..Self::any() },
        })
    }

    /// `severity >= warning`, where the graver is the greater.
    pub fn of_severity(operator: Operator, literal: &Spanned<Literal>) -> Result<Self, Error> {
        let written = &literal.value.text;
        let named = Severity::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(written));
        let named = named.ok_or_else(|| {
            let help = suggestion(written, &Severity::ALL.map(Severity::name));
            Error::new(&literal.span, format!("`{written}` is not a severity"), help)
        })?;
        let meant = Severity::ALL.into_iter().filter(|it| operator.holds(Some(named.cmp(it))));
        Ok(Self { severities: Some(meant.collect()), is_of_severity: true, ..Self::any() })
    }

    /// Lets `finding and severity == note` mean what it says. `tests` are joined by `and`.
    pub fn reconcile(mut tests: Vec<&mut Self>) {
        if tests.iter().any(|it| it.is_of_severity || it.severities.is_some()) {
            for test in &mut tests {
                test.severities.get_or_insert_with(|| Severity::ALL.into());
            }
        }
    }

    pub fn admits(&self, finding: &Finding) -> bool {
        let severities = self.severities.as_deref();
        self.kinds.contains(&finding.kind)
            && severities
                .unwrap_or(&[Severity::Error, Severity::Warning])
                .contains(&finding.severity)
    }
}

pub fn kind_names() -> impl Iterator<Item = &'static str> {
    FindingKind::ALL.iter().map(|kind| kind.name())
}

/// The place of the first finding that `event` raised. Findings name no event, so one belongs to
/// the event with its time, its core, its line and its subject.
#[inline]
pub fn raised_by(state: &State, event: &Event) -> Option<usize> {
    if state.findings.is_empty() || state.last_finding_ns() < event.time_ns {
        return None;
    }
    let is_repeat_of_trap = |finding: &Finding| {
        (finding.kind, finding.core, finding.source)
            == (FindingKind::Trap, event.core.into(), event.source)
            && matches!(event.kind, Kind::Trap(_))
            && (finding.time_ns..finding.last_ns).contains(&event.time_ns)
    };
    let raised = state.findings.iter().position(|finding| has_raised(state, event, finding));
    raised.or_else(|| state.findings.iter().position(is_repeat_of_trap))
}

fn has_raised(state: &State, event: &Event, finding: &Finding) -> bool {
    let is_then = [finding.time_ns, finding.last_ns].contains(&event.time_ns);
    if !is_then || finding.core != usize::from(event.core) {
        return false;
    }
    if finding.kind == FindingKind::Trap || matches!(event.kind, Kind::Trap(_)) {
        return finding.kind == FindingKind::Trap && matches!(event.kind, Kind::Trap(_));
    }
    let source = event.source.or_else(|| state.contexts[event.context?.index()].source);
    let own = stand_in(finding, event.time_ns);
    finding.source.is_some()
        && finding.source == source
        && own.channel.is_none_or(|id| event.channel == Some(id))
        && own.pool.is_none_or(|id| event.pool == Some(id))
        && own.context.is_none_or(|id| event.context == Some(id))
}

/// What a finding has of an event.
pub fn stand_in(&Finding { core, channel, source, subject, .. }: &Finding, time_ns: u64) -> Event {
    let (pool, context) = match subject {
        Subject::Pool(id) => (Some(id), None),
        Subject::Context(id) => (None, Some(id)),
        Subject::Channel(_) | Subject::None => (None, None),
    };
    Event { channel, source, pool, context, ..Event::new(time_ns, core as u8, Kind::Unknown) }
}

/// Unfolds findings again: it gives an [`Arrival`] whenever one is raised.
#[derive(Clone, Debug, Default)]
pub struct Arrivals {
    changes: u64,
    /// By finding, its count, when it was last known to hold, and its severity.
    seen: Vec<(u64, u64, Severity)>,
}

/// A finding that has just been raised, with no event of its own.
#[derive(Clone, Debug)]
pub struct Arrival {
    /// The finding's place in the state's list.
    pub place: usize,
    /// Its time, and what else it has of an event.
    pub event: Event,
    /// How often, since a counter on the target can tell of many at once.
    pub times: u64,
    /// If it has only lasted, and not happened again: since when.
    pub lasted_since_ns: Option<u64>,
    /// Whether it has only grown graver, which is no news to those who have counted it.
    pub is_regraded: bool,
}

impl Arrivals {
    /// Ignores what has been found by now.
    pub fn new(state: &State) -> Self {
        let mut arrivals = Self::default();
        arrivals.take(state, None);
        arrivals
    }

    /// Whether there may be anything to [`take`](Self::take).
    #[inline]
    pub fn are_due(&self, state: &State) -> bool {
        self.changes != state.finding_changes()
    }

    /// The places of the findings that have been lowered since the last [`take`](Self::take).
    pub fn lowered(&self, state: &State) -> Vec<usize> {
        let all = state.findings.iter().zip(&self.seen).enumerate();
        all.filter(|(_, (finding, seen))| finding.severity > seen.2).map(|it| it.0).collect()
    }

    /// Those since the last call, in order of time, less the one that `event` stands for.
    pub fn take(&mut self, state: &State, event: Option<&Event>) -> Vec<Arrival> {
        let mut arrivals = Vec::new();
        if !self.are_due(state) {
            return arrivals;
        }
        self.changes = state.finding_changes();
        self.seen.resize(state.findings.len(), (0, 0, Severity::Error));
        let claimed = event.and_then(|event| raised_by(state, event));
        for (place, (finding, seen)) in state.findings.iter().zip(&mut self.seen).enumerate() {
            let now = (finding.count, finding.held_ns, finding.severity);
            let (count, held_ns, severity) = std::mem::replace(seen, now);
            let is_regraded = finding.severity < severity && finding.count == count;
            let mut arrive = |times, time_ns, lasted_since_ns| {
                let event = stand_in(finding, time_ns);
                arrivals.extend((times != 0).then_some(Arrival {
                    place,
                    event,
                    times,
                    lasted_since_ns,
                    is_regraded,
                }));
            };
            let new = finding.count.saturating_sub(count + u64::from(claimed == Some(place)));
            let first = new.min((count == 0).into());
            arrive(first, finding.time_ns, None);
            arrive(new - first, finding.last_ns, None);
            let since_ns = held_ns.max(finding.last_ns);
            if is_regraded {
                // Those who passed over it must hear.
                arrive(1, finding.held_ns, None);
            } else if finding.held_ns > since_ns {
                arrive(1, finding.held_ns, Some(since_ns));
            }
        }
        arrivals.sort_by_key(|arrival| arrival.event.time_ns);
        arrivals
    }
}
