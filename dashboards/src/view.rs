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
    /// Faults and panics.
    Traps,
    /// The event log.
    Events,
    /// Each core's time, task queue and atomic sections, and the variables.
    Tasks,
    /// Calls, active messages and ports.
    Calls,
    /// How the cores started, the resource table and the name databases.
    System,
    /// What the firmware prints, logs and reads.
    Console,
    /// Halted cores, breakpoints, watches and memory.
    Debug,
    /// What each image takes, shares and exports.
    Images,
    /// How each rule stands.
    Rules,
    /// What is wrong, and what proves it.
    Findings,
}

impl View {
    /// All of them, in the order of their tabs.
    pub const ALL: [Self; 15] = [
        Self::Overview,
        Self::Cores,
        Self::Channels,
        Self::Queues,
        Self::Descriptors,
        Self::Traps,
        Self::Events,
        Self::Tasks,
        Self::Calls,
        Self::System,
        Self::Console,
        Self::Debug,
        Self::Images,
        Self::Rules,
        Self::Findings,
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
            Self::Tasks => "Tasks",
            Self::Calls => "Calls",
            Self::System => "System",
            Self::Console => "Console",
            Self::Debug => "Debug",
            Self::Images => "Images",
            Self::Rules => "Rules",
            Self::Findings => "Findings",
        }
    }

    /// The key that goes to it.
    pub const fn key(self) -> char {
        b"1234567890cdmuF"[self as usize] as char
    }

    /// The view `tabs` to the right, or to the left if negative, going round at the ends.
    pub(crate) fn along(self, tabs: isize) -> Self {
        Self::ALL[(self as isize + tabs).rem_euclid(Self::ALL.len() as isize) as usize]
    }
}
