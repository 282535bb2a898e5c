//! What became of a message that was put.

use ipcscope_model::{Event, Kind};
use ipcscope_trace::{State, Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    Received,
    /// It is still in its channel.
    Waiting,
    /// Its put failed after all.
    Retracted,
    /// A newer one took its place.
    Overwritten,
    /// Its channel was deleted.
    Dropped,
    /// Events are missing that may have had its get.
    Hidden,
    /// Nothing says.
    Unseen,
}

impl Fate {
    /// That of the message of `put`, if no get of it was seen up to `state`.
    pub fn without_get(state: &State, put: &Event, has_gap_since: bool) -> Self {
        let Some(id) = put.channel.filter(|_| put.kind == Kind::Put) else { return Self::Unseen };
        let channel = &state.channels[id.index()];
        let keeps_newest = put.role.is_some() || channel.overwritten().is_some();
        let is_listed = put.message.is_some_and(|message| channel.holds(message));
        match channel.depth() {
            _ if has_gap_since || state.is_muted(Subject::Channel(id)) => Self::Hidden,
            _ if channel.deleted => Self::Dropped,
            Some(1..) if is_listed => Self::Waiting,
            // It may have been put during its reader's gap.
            _ if channel.partial => Self::Hidden,
            _ if keeps_newest => Self::Overwritten,
            _ => Self::Unseen,
        }
    }

    /// In a word or two.
    pub fn name(self) -> &'static str {
        match self {
            Self::Received => "received",
            Self::Waiting => "waiting",
            Self::Retracted => "retracted",
            Self::Overwritten => "replaced",
            Self::Dropped => "dropped",
            Self::Hidden => "in a gap?",
            Self::Unseen => "no get",
        }
    }
}
