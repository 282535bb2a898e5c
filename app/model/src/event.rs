//! One thing that happened, on the merged timeline.

use std::num::{NonZeroU32, NonZeroU64};

use ipcscope_wire::vocabulary::{PortLane, Refusal};
use serde::{Deserialize, Serialize};

use crate::Payload;
use crate::log::Level;
use crate::setting::{Checksum, Strike};

macro_rules! indexes {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        // One more than its index, so that an optional one is a single word in each event.
        pub struct $name(NonZeroU32);

        impl $name {
            /// The one at this place in the state's list.
            #[inline]
            pub const fn at(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            /// Those of each place in turn, without end.
            pub fn all() -> impl Iterator<Item = Self> + Clone {
                (0..).map(Self::at)
            }

            /// Its place in the state's list.
            #[inline]
            pub const fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    )*};
}

indexes! {
    /// A channel.
    ChannelId,
    /// A pool of descriptors.
    PoolId,
    /// Any other named thing, such as a task, a call or a variable.
    ContextId,
    /// A place in the source.
    SourceId,
}

/// Shared by all the events of one message, from its alloc to its free.
pub type MessageId = NonZeroU64;

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// A task, an interrupt, a handler or an atomic section began.
    Enter,
    /// It stopped running.
    Exit,
    /// The core went to sleep.
    Idle,
    /// It woke.
    Wake,
    /// The firmware noted a value.
    Mark(u32),
    /// A descriptor was taken for a copy of the message in this other one.
    Copy(PoolId, u16),
    /// A descriptor joined the message in this other one.
    Chain(PoolId, u16),
    /// It left its chain.
    Split,
    /// A buffer was written back from the data cache.
    Clean,
    /// It was dropped from the data cache.
    Invalidate,
    /// An ask, a call or an active message reached a stage. The id is of the core that it goes to.
    Call(Stage, Option<u8>),
    /// An accumulator's timer ran out.
    Expire,
    /// A task was queued.
    Post,
    /// A value was read from a variable, by the accessor at this place in the variable's list.
    Read(u32, Option<u8>),
    /// The same for a write, which may also be to an entry of a name database.
    Write(u32, Option<u8>),
    /// The core with this id is being started.
    Launch(u8),
    /// The core reached its main function.
    Main,
    /// The core with this id was torn down, with this exit code.
    Finish(u8, i32),
    /// The trap of the core with this id was broadcast, or heard of.
    Alarm(u8),
    /// The host has this go wrong with the core's next put, signal or alloc on the channel or pool.
    Fault(Strike),
    /// A fault or a panic, by how many came before it.
    Trap(u32),
    /// The firmware logged the text in the payload, which is safe to print.
    Log(Option<Level>),
    /// A debugger stopped the core.
    Halt,
    /// The core runs again.
    Continue,
    /// The core was halted to be read, for at most this many microseconds. Any more such halts
    /// before the trace's next event are only counted.
    Pause(u32),
    /// This many of the core's events are missing from here on.
    Gap(u32),
    /// An event from a newer agent.
    Unknown,
}

// Every event is built and copied, so what is rare must not make it larger.
const _: () = assert!(size_of::<Kind>() == 8);

/// How far an ask, a call or an active message has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// It is asked.
    Ask,
    /// Its answer has come.
    Answer,
    /// An active message is sent.
    Send,
    /// Its sender has heard that it was handled.
    Done,
    /// The asker has stopped waiting.
    Abandon,
    /// It could not be delivered or carried out.
    Fail,
}

impl Kind {
    /// The id of the other core that it is about.
    pub fn peer(self) -> Option<u8> {
        match self {
            Self::Call(_, peer) => peer,
            Self::Launch(peer) | Self::Finish(peer, _) | Self::Alarm(peer) => Some(peer),
            _ => None,
        }
    }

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
            Self::Copy(..) => "copy",
            Self::Chain(..) => "chain",
            Self::Split => "split",
            Self::Clean => "clean",
            Self::Invalidate => "invalidate",
            Self::Call(Stage::Ask, _) => "ask",
            Self::Call(Stage::Answer, _) => "answer",
            Self::Call(Stage::Send, _) => "send",
            Self::Call(Stage::Done, _) => "done",
            Self::Call(Stage::Abandon, _) => "abandon",
            Self::Call(Stage::Fail, _) => "fail",
            Self::Expire => "expire",
            Self::Post => "post",
            Self::Read(..) => "read",
            Self::Write(..) => "write",
            Self::Launch(_) => "launch",
            Self::Main => "main",
            Self::Finish(..) => "finish",
            Self::Alarm(_) => "alarm",
            Self::Fault(_) => "fault",
            Self::Trap(_) => "trap",
            Self::Log(_) => "log",
            Self::Halt => "halt",
            Self::Continue => "continue",
            Self::Pause(_) => "pause",
            Self::Gap(_) => "gap",
            Self::Unknown => "unknown",
        }
    }
}

/// The time from a message's put to its get, or from an ask to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Latency {
    /// As measured, less half of what halts for reading may have added.
    pub ns: u64,
    /// How far off that may be. 0 unless the two cores have separate clocks, or a core was halted
    /// to be read meanwhile.
    pub uncertainty_ns: u32,
}

/// One thing that happened. What does not apply, or is not known, is `None`.
#[derive(Debug, PartialEq, Eq)]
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
    /// Any other named thing that it is about.
    pub context: Option<ContextId>,
    /// The message that it is about.
    pub message: Option<MessageId>,
    /// The message's descriptor.
    pub descriptor: Option<u16>,
    /// The message's length.
    pub len: Option<u32>,
    /// The bytes of the message that were captured.
    pub payload: Option<Payload>,
    /// Of the message, as this core saw it.
    pub checksum: Option<Checksum>,
    /// Whether the message came from the host.
    pub injected: bool,
    /// What a port's message is.
    pub role: Option<PortLane>,
    /// For a get whose put was seen, and the end of an ask whose start was.
    pub latency: Option<Latency>,
    /// The line that caused it.
    pub source: Option<SourceId>,
}

impl Clone for Event {
    // A call would take its address, so that it had to be built even where nothing reads it.
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { payload: self.payload.clone(), ..*self }
    }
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
            checksum: None,
            injected: false,
            role: None,
            latency: None,
            source: None,
        }
    }
}
