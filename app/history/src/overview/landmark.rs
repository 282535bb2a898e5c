//! The moments that are worth going to.

use foldhash::{HashMap, HashSet};
use ipcscope_model::{Event, Kind};
use ipcscope_trace::{Severity, State};
use serde::{Deserialize, Serialize};

/// A flood has gaps all through, so their landmarks are this many bins apart.
const GAP_BINS: u64 = 10;

/// A finding, a trap, a gap, a halt or a boot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landmark {
    /// When it happened, or was found.
    pub time_ns: u64,
    /// How many events there had been by then.
    pub number: u64,
    /// The index of its core.
    pub core: u8,
    /// What it is.
    pub sign: Sign,
    /// A finding's kind, or a trap's cause.
    pub text: String,
}

/// What a landmark is, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Sign {
    /// A fault or a panic.
    Trap,
    /// A finding that is an error.
    Error,
    /// One that is a warning.
    Warning,
    /// Events were lost.
    Gap,
    /// A debugger stopped the core.
    Halt,
    /// A finding that is a note.
    Note,
    /// The core started its agent.
    Boot,
}

impl Sign {
    /// Whether it stands for a finding.
    pub fn is_finding(self) -> bool {
        matches!(self, Self::Error | Self::Warning | Self::Note)
    }

    fn spacing_ns(self, bin_ns: u64) -> u64 {
        if self == Self::Gap { bin_ns.saturating_mul(GAP_BINS) } else { bin_ns }
    }
}

#[derive(Clone, Default)]
pub(super) struct Landmarks {
    pub all: Vec<Landmark>,
    findings: usize,
    /// When each core last had each sign.
    latest: HashMap<(u8, Sign), u64>,
}

impl Landmarks {
    pub fn after(state: &State) -> Self {
        Self { findings: state.findings.len(), ..Self::default() }
    }

    /// Of each sign on each core, only the first in a bin is kept.
    #[inline]
    pub fn observe(&mut self, state: &State, event: &Event, bin_ns: u64) {
        if self.findings != state.findings.len() {
            self.note_findings(state);
        }
        match event.kind {
            Kind::Trap(trap) => {
                let cause = state.trap(trap).map_or("", |it| &it.cause);
                self.note(state, event, Sign::Trap, cause, bin_ns)
            }
            Kind::Gap(_) => self.note(state, event, Sign::Gap, "", bin_ns),
            Kind::Halt | Kind::Pause(_) => self.note(state, event, Sign::Halt, "", bin_ns),
            Kind::Boot => self.note(state, event, Sign::Boot, "", bin_ns),
            _ => {}
        }
    }

    #[cold]
    fn note(&mut self, state: &State, event: &Event, sign: Sign, text: &str, bin_ns: u64) {
        let (&Event { time_ns, core, .. }, spacing_ns) = (event, sign.spacing_ns(bin_ns));
        let before = self.latest.insert((core, sign), time_ns);
        if before.is_none_or(|before_ns| before_ns / spacing_ns != time_ns / spacing_ns) {
            let (number, text) = (state.events(), text.into());
            self.all.push(Landmark { time_ns, number, core, sign, text });
        }
    }

    #[cold]
    pub fn note_findings(&mut self, state: &State) {
        let known = std::mem::replace(&mut self.findings, state.findings.len());
        self.all.extend(state.findings.iter().skip(known).map(|finding| Landmark {
            time_ns: finding.time_ns,
            // One that a review found came before the latest event.
            number: state.events().saturating_sub((finding.time_ns < state.now_ns).into()),
            core: finding.core as u8,
            sign: match finding.severity {
                Severity::Error => Sign::Error,
                Severity::Warning => Sign::Warning,
                Severity::Note => Sign::Note,
            },
            text: finding.kind.name().into(),
        }));
    }

    /// As if bins had been this wide from the start.
    pub fn thinned(mut self, bin_ns: u64) -> Vec<Landmark> {
        let mut seen = HashSet::default();
        self.all.retain(|it| {
            let bin = it.time_ns / it.sign.spacing_ns(bin_ns);
            it.sign.is_finding() || seen.insert((it.core, it.sign, bin))
        });
        self.all
    }
}
