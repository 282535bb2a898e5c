//! The kinds of finding.

use serde::{Deserialize, Serialize};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    /// The firmware has a bug.
    Error,
    /// Something needs attention.
    Warning,
    /// It may well be intended.
    Note,
}

impl Severity {
    /// All of them, the gravest first.
    pub const ALL: [Self; 3] = [Self::Error, Self::Warning, Self::Note];

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

macro_rules! kinds {
    ($($kind:ident = $name:literal, $severity:ident, $meaning:literal;)*) => {
        /// What sort of thing is wrong.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum FindingKind {
            $(#[doc = $meaning] $kind,)*
        }

        impl FindingKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// Its name in reports and in the configuration.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            /// What a finding of this kind says, in general.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$kind => $meaning,)* }
            }

            /// How much one matters, unless its lint knows better.
            pub fn severity(self) -> Severity {
                match self { $(Self::$kind => Severity::$severity,)* }
            }
        }
    };
}

kinds! {
    Leak = "leak", Error, "Buffers are taken and never freed";
    DoubleFree = "double-free", Error, "A buffer is freed twice";
    UseAfterFree = "use-after-free", Error, "A core uses a buffer that it no longer owns";
    PoolExhausted = "pool-exhausted", Warning, "A pool has no buffer left";
    EarlyReuse = "early-reuse", Error, "A buffer is changed before its send is done";
    StaleData = "stale-data", Error, "The reader saw other bytes than were sent";

    QueueOverflow = "queue-overflow", Warning, "A full channel refuses messages";
    LostWakeup = "lost-wakeup", Error, "Messages wait while their reader sleeps";
    Deadlock = "deadlock", Error, "Cores or tasks wait for each other in a cycle";
    AccumulatorStall = "accumulator-stall", Warning, "Messages sit below a watermark that has no timeout";

    UnboundSend = "unbound-send", Error, "A send or a find is for a name that nobody made";
    NameClash = "name-clash", Error, "A name is made twice, or databases disagree on it";
    LayoutMismatch = "layout-mismatch", Error, "Two images disagree on a channel's type or geometry";
    RingCorrupt = "ring-corrupt", Error, "A queue's invariants are broken";

    PeerReset = "peer-reset", Error, "One core restarted under a live peer";
    UnexpectedReset = "unexpected-reset", Error, "The whole board restarted unasked";
    CoreNeverStarted = "core-never-started", Error, "A core was released but never reached main";
    OverSubscribed = "over-subscribed", Error, "More of a resource is requested than exists";
    Trap = "trap", Error, "A core met a fault or a panic";
    StackFull = "stack-full", Warning, "A stack has been used to its end";

    Race = "race", Error, "A variable is shared and written with nothing to order the accesses";
    LongAtomic = "long-atomic", Warning, "Interrupts stay masked, or a task holds the scheduler, past a limit";
    UnansweredAsk = "unanswered-ask", Warning, "An ask timed out";
    LostTell = "lost-tell", Note, "A tell was overwritten unseen";

    TableFull = "table-full", Warning, "One of the agent's tables is too small";
    ClockStopped = "clock-stopped", Warning, "The agent's counter does not count";
    ClockPaused = "clock-paused", Warning, "The agent's counter stops while a core is halted";
    ReadsZero = "reads-zero", Warning, "A core's memory reads as zeros at times";
    RingGarbled = "ring-garbled", Warning, "A core's trace ring held bytes that its agent did not write";
    SilentHooks = "silent-hooks", Warning, "A shim's hooks miss some calls";
}
