//! What events of one kind, subject and track have in common, which is encoded once.

use foldhash::HashMap;
use ipcscope_model::{ChannelId, ContextId, Event, Kind, PoolId};
use ipcscope_trace::{State, Subject};
use prost::Message;

use super::protos::TrackEvent;
use super::sequence::Table;
use super::tracks::Track;
use super::{Perfetto, subject};

/// By kind, subject and track.
pub type Heads = HashMap<(&'static str, Ids, u64), Head>;

type Ids = (Option<ChannelId>, Option<PoolId>, Option<ContextId>);

pub struct Head {
    /// What its subject was called, since a name may be learnt late.
    subject: String,
    name_iid: u64,
    bytes: Vec<u8>,
}

impl Perfetto {
    /// Gives the next event its type, track, category and interned name, whose id it returns.
    #[inline]
    pub(super) fn head(&mut self, state: &State, event: &Event, track: Track, r#type: u32) -> u64 {
        let key = (event.kind.name(), (event.channel, event.pool, event.context), track.uuid());
        let head = match self.heads.get(&key) {
            Some(head) if head.subject == state.name(subject(event)) => head,
            _ => {
                let head = self.new_head(state, event, track, r#type);
                self.heads.entry(key).insert_entry(head).into_mut()
            }
        };
        self.sequence.join(&head.bytes);
        head.name_iid
    }

    #[cold]
    fn new_head(&mut self, state: &State, event: &Event, track: Track, r#type: u32) -> Head {
        let sequence = &mut self.sequence;
        let name_iid = match own_name(state, event) {
            Some(_) => 0,
            None => sequence.intern(Table::Names, &label(state, event)),
        };
        let head = TrackEvent {
            r#type,
            track_uuid: self.tracks.open(track, state, sequence),
            category_iid: sequence.intern(Table::Categories, event.kind.name()),
            name_iid,
            ..TrackEvent::default()
        };
        Head { subject: state.name(subject(event)).into(), name_iid, bytes: head.encode_to_vec() }
    }
}

/// A name such as `put audio`. A task's slice has just the task's.
fn label(state: &State, event: &Event) -> String {
    match (event.kind, subject(event)) {
        (Kind::Idle, _) => "sleep".into(),
        (Kind::Enter, subject) => state.name(subject).into(),
        (kind, Subject::None) => kind.name().into(),
        (kind, subject) => format!("{} {}", kind.name(), state.name(subject)),
    }
}

/// A name that is likely to be this event's alone, and so is not interned.
#[inline]
pub fn own_name(state: &State, event: &Event) -> Option<String> {
    match event.kind {
        Kind::Gap(lost) => Some(format!("gap: {lost} lost")),
        Kind::Trap(number) => Some(format!("trap: {}", state.trap(number)?.cause)),
        Kind::Log(_) => state.console.latest_log().map(|log| format!("log: {}", log.text)),
        _ => None,
    }
}
