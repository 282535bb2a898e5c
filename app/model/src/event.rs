//! One thing that happened, on the merged timeline.

use std::num::NonZeroU64;

use ipcscope_wire::vocabulary::Refusal;

macro_rules! indexes {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// Its place in the state's list.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indexes! {
    /// A channel.
    ChannelId,
    /// A pool of descriptors.
    PoolId,
    /// A task, an interrupt or a mark.
    ContextId,
    /// A place in the source.
    SourceId,
}

/// Shared by all the events of one message, from its alloc to its free.
pub type MessageId = NonZeroU64;

/// The captured bytes of a message, which are mostly few.
pub type Payload = smallvec::SmallVec<[u8; 16]>;

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The core started its agent.
    Boot,
    /// Something was entered in the registry.
    Create,
    /// It was deleted.
    Delete,
    /// A descriptor was taken from its pool.
    Alloc,
    /// A message was sent.
    Put,
    /// The message's put failed after all.
    Retract,
    /// A message was received.
    Get,
    /// A descriptor went back to its pool.
    Free,
    /// A put or an alloc failed.
    Refuse(Option<Refusal>),
    /// A reader was signalled.
    Notify,
    /// A wait began.
    Wait,
    /// A wait ended.
    Resume,
    /// A task or an interrupt handler began to run.
    Enter,
    /// It stopped running.
    Exit,
    /// The core went to sleep.
    Idle,
    /// It woke.
    Wake,
    /// The firmware noted a value.
    Mark(u32),
    /// A fault or a panic, by its place in the state's list.
    Trap(u32),
    /// A debugger stopped the core.
    Halt,
    /// The core runs again.
    Continue,
    /// This many of the core's events are missing from here on.
    Gap(u32),
    /// An event from a newer agent.
    Unknown,
}

impl Kind {
    /// Its name in exports and on the screen.
    pub fn name(self) -> &'static str {
        match self {
            Self::Boot => "boot",
            Self::Create => "create",
            Self::Delete => "delete",
            Self::Alloc => "alloc",
            Self::Put => "put",
            Self::Retract => "retract",
            Self::Get => "get",
            Self::Free => "free",
            Self::Refuse(_) => "refuse",
            Self::Notify => "notify",
            Self::Wait => "wait",
            Self::Resume => "resume",
            Self::Enter => "enter",
            Self::Exit => "exit",
            Self::Idle => "idle",
            Self::Wake => "wake",
            Self::Mark(_) => "mark",
            Self::Trap(_) => "trap",
            Self::Halt => "halt",
            Self::Continue => "continue",
            Self::Gap(_) => "gap",
            Self::Unknown => "unknown",
        }
    }
}

/// The time from a message's put to its get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Latency {
    /// As measured.
    pub ns: u64,
    /// How far off that may be. 0 unless the two cores have separate clocks.
    pub uncertainty_ns: u32,
}

/// One thing that happened. What does not apply, or is not known, is `None`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// From the first event of the trace. It never falls.
    pub time_ns: u64,
    /// The index of its core.
    pub core: u8,
    /// What happened.
    pub kind: Kind,
    /// The channel that it is about.
    pub channel: Option<ChannelId>,
    /// The pool that it is about, or that the descriptor is from.
    pub pool: Option<PoolId>,
    /// The task, interrupt or mark that it is about.
    pub context: Option<ContextId>,
    /// The message that it is about.
    pub message: Option<MessageId>,
    /// The message's descriptor.
    pub descriptor: Option<u16>,
    /// The message's length.
    pub len: Option<u32>,
    /// The bytes of the message that were captured.
    pub payload: Option<Payload>,
    /// Whether the message came from the host.
    pub injected: bool,
    /// For a get whose put was seen.
    pub latency: Option<Latency>,
    /// The line that caused it.
    pub source: Option<SourceId>,
}

impl Event {
    /// An event about nothing but its core.
    #[inline]
    pub fn new(time_ns: u64, core: u8, kind: Kind) -> Self {
        Self {
            time_ns,
            core,
            kind,
            channel: None,
            pool: None,
            context: None,
            message: None,
            descriptor: None,
            len: None,
            payload: None,
            injected: false,
            latency: None,
            source: None,
        }
    }
}
