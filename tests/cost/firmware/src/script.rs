//! What the host has the `player` firmware do. Both sides compile this file.

use bytemuck::{CheckedBitPattern, NoUninit};
use ipcscope_wire::command::{Head, Request};

/// Where the emulator loads the script.
pub const ADDRESS: usize = 0x2100_0000;
/// The size of the player's table of points. It can open more, which overflow it.
pub const POINTS: usize = 24;
/// The size of its registry.
pub const OBJECTS: usize = 4;

/// A verb, the key of the channel that it is about, and its arguments `a` and `b`.
#[derive(Clone, Copy, Debug, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Action(pub Verb, pub u32, pub u32, pub u32);

impl Action {
    /// Has the agent carry out a request about the channel `key`.
    pub fn command(request: Request, key: u32, body: &[u8]) -> impl Iterator<Item = Self> {
        let head = Head { id: 0, request: request as u8, len: body.len() as u16, key, instance: 0 };
        let body = body.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        let words = (0..).zip(bytemuck::cast::<_, [u32; 3]>(head).into_iter().chain(body));
        let spelling = words.map(|(index, word)| Self(Verb::Spell, 0, index, word));
        spelling.chain([Verb::Command, Verb::Tick].map(|verb| Self(verb, 0, 0, 0)))
    }
}

/// What an [`Action`] does.
#[derive(Clone, Copy, Debug, NoUninit, CheckedBitPattern)]
#[repr(u32)]
pub enum Verb {
    /// Starts the agent on a clock of `a` Hz and `b` bits. A second start is a warm one.
    Start,
    /// Lets `a` ticks pass.
    Wait,
    /// Writes `a` as the host's lease.
    Lease,
    /// Copies the unread bytes of the ring to the output, and frees them.
    Drain,
    /// Calls `tick`.
    Tick,
    /// Writes `b` as word `a` of the next command.
    Spell,
    /// Sends the agent that command.
    Command,
    /// Creates the channel, so that its next point is for a new instance.
    Create,
    /// Deletes it.
    Delete,
    /// Opens a point for puts of `a` descriptors and, unless it is 0, lengths up to `b`.
    Open,
    /// Opens a numbered background point that captures `a` bytes.
    OpenNumbered,
    /// Filters the channel out if `a` is 1, and back in if it is 0.
    Filter,
    /// Shows the agent the value `a`, as the next message.
    Show,
    /// Records `a` and `b`.
    Record,
    /// Records message number `a`, with its payload, as one from the host.
    RecordNumbered,
    /// Retracts the latest put.
    Retract,
    /// Records a wait and a notification.
    Block,
    /// Has an interrupt record a running number as `b`, each `a` ticks of SysTick. 0 stops it.
    Interrupt,
    /// Records a fault.
    Fault,
    /// Writes the table of points and the count of events to the output, and exits.
    End,
}
