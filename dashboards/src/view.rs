//! The views that Tab and the digits choose between.

/// One screenful of panels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// Most things at once.
    Overview,
    /// What each core does.
    Cores,
    /// The channel registry.
    Channels,
    /// What waits in each channel.
    Queues,
    /// Who has each descriptor.
    Descriptors,
    /// Faults, panics and other findings.
    Traps,
    /// The event log.
    Events,
}

impl View {
    /// All of them, in the order of their digits.
    pub const ALL: [Self; 7] = [
        Self::Overview,
        Self::Cores,
        Self::Channels,
        Self::Queues,
        Self::Descriptors,
        Self::Traps,
        Self::Events,
    ];

    /// The name on its tab.
    pub fn title(self) -> &'static str {
        match self {
            Self::Overview => "Overview",
            Self::Cores => "Cores",
            Self::Channels => "Channels",
            Self::Queues => "Queues",
            Self::Descriptors => "Descriptors",
            Self::Traps => "Traps",
            Self::Events => "Events",
        }
    }

    pub(crate) fn digit(self) -> usize {
        self as usize + 1
    }

    /// The view `tabs` to the right, or to the left if negative, going round at the ends.
    pub(crate) fn along(self, tabs: isize) -> Self {
        Self::ALL[(self as isize + tabs).rem_euclid(Self::ALL.len() as isize) as usize]
    }
}
