//! What is wrong with a channel or a core, in a few words.

use ipcscope_trace::{Activity, Channel, Finding, FindingKind, Severity, State};
use ratatui::style::Style;
use ratatui::text::Span;

use crate::{theme, words};

/// The least share of a queue that counts as a backlog.
const BACKLOG: f64 = 0.75;

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gravity {
    Error,
    Warning,
    Backlog,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    pub gravity: Gravity,
    text: String,
}

impl Trouble {
    fn new(gravity: Gravity, text: impl Into<String>) -> Self {
        Self { gravity, text: text.into() }
    }

    /// The gravest of each channel's, by its id.
    pub fn of_channels(state: &State) -> Vec<Option<Self>> {
        let mut all = Vec::from_iter(state.channels.iter().map(|it| Self::of_figures(state, it)));
        // Of two that are as grave, a finding says more than a figure, and the earlier is the cause.
        for finding in state.findings.iter().rev() {
            if let Some((id, found)) = finding.channel.zip(Self::of_finding(finding)) {
                let known = &mut all[id.index()];
                if known.as_ref().is_none_or(|known| found.gravity <= known.gravity) {
                    *known = Some(found);
                }
            }
        }
        all
    }

    /// A trap is left out, as the core's state says that.
    pub fn of_core(state: &State, core: usize) -> Option<Self> {
        let findings =
            state.findings.iter().filter(|it| it.core == core && it.kind != FindingKind::Trap);
        let lost = words::loss(state.cores[core].lost, state.cores[core].has_unknown_loss);
        let gaps = lost.map(|lost| Self::new(Gravity::Warning, format!("{lost} lost")));
        findings.filter_map(Self::of_finding).chain(gaps).min_by_key(|trouble| trouble.gravity)
    }

    fn of_finding(finding: &Finding) -> Option<Self> {
        let gravity = match finding.severity {
            Severity::Error => Gravity::Error,
            Severity::Warning => Gravity::Warning,
            Severity::Note => return None,
        };
        Some(Self::new(gravity, finding.kind.name()))
    }

    fn of_figures(state: &State, channel: &Channel) -> Option<Self> {
        let depth = channel.depth().unwrap_or(0);
        let mut readers = channel.readers.iter().filter(|_| depth != 0);
        let stopped = readers.find_map(|core| match state.cores[core].activity() {
            Activity::Trapped(_) | Activity::LockedUp => {
                Some(Self::new(Gravity::Error, "reader trapped"))
            }
            Activity::Halted => Some(Self::new(Gravity::Warning, "reader halted")),
            Activity::Exited(_) => Some(Self::new(Gravity::Warning, "reader exited")),
            _ => None,
        });
        let refused = (channel.refused != 0).then(|| {
            Self::new(Gravity::Warning, format!("{} refused", words::total(channel.refused)))
        });
        // A mailbox is full whenever it is used at all.
        let capacity = channel.capacity().filter(|&capacity| capacity > 2);
        let backlog = capacity.and_then(|capacity| match depth as f64 / capacity as f64 {
            1.0.. => Some(Self::new(Gravity::Warning, "full")),
            BACKLOG.. => Some(Self::new(Gravity::Backlog, "backlog")),
            _ => None,
        });
        stopped.or(refused).or(backlog)
    }

    pub fn style(&self) -> Style {
        match self.gravity {
            Gravity::Error => theme::ERROR,
            Gravity::Warning => theme::WARNING,
            Gravity::Backlog => theme::BACKLOG,
        }
    }

    pub fn span(&self) -> Span<'static> {
        let mark = if self.gravity == Gravity::Error { "✖" } else { "▲" };
        Span::styled(format!("{mark} {}", self.text), self.style())
    }
}
