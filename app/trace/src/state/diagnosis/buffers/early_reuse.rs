//! A buffer that is changed while a send still reads it, as the sender's own checksums show.

use std::collections::BTreeMap;

use ipcscope_model::{ChannelId, Event};
use serde::{Deserialize, Serialize};

use super::Deed;
use super::stale_data::Sighting;
use crate::state::diagnosis::{FindingKind::EarlyReuse, Wording};
use crate::state::{State, Subject};

const FIX: &str =
    "wait until the send is done before writing to its buffer, or send from two in turn";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Sends {
    /// The latest of each route, by what tells its sends apart.
    started: BTreeMap<(usize, u8), (Deed, u32)>,
    /// By core, when a send last ended with its buffer changed.
    reused_ns: BTreeMap<u8, u64>,
}

impl Sends {
    pub fn has_reused_since(&self, put: Deed) -> bool {
        self.reused_ns.get(&put.core).is_some_and(|&ns| ns >= put.time_ns)
    }
}

impl State {
    pub(super) fn begin_send(&mut self, send: (usize, u8), event: &Event, sum: u32) {
        self.diagnosis.buffers.sends.started.insert(send, (Deed::of(event), sum));
    }

    pub(super) fn end_send(&mut self, send: (usize, u8), call: Subject, event: &Event, sum: u32) {
        let (sends, done) = (&mut self.diagnosis.buffers.sends, Deed::of(event));
        let Some((start, sent)) = sends.started.remove(&send) else { return };
        // The latency goes back to this very send, with no gap or halt since.
        if sent == sum || event.latency.is_none_or(|it| start.time_ns + it.ns != done.time_ns) {
            return;
        }
        sends.reused_ns.insert(done.core, done.time_ns);
        self.raise(EarlyReuse.on(start.core.into()).about(call).at(start.source), |state| {
            Wording {
                message: format!(
                    "the buffer that {} sent with `{}` was changed before its send-done{}",
                    start.by(state),
                    state.name(call),
                    state.at_line(done.source)
                ),
                fix: FIX.into(),
                evidence: vec![
                    start.clue(format!("began to send bytes with checksum {sent:08x}")),
                    done.clue(format!("heard that it was done, and the checksum was {sum:08x}")),
                ],
                ..Wording::default()
            }
        });
    }

    /// The reader of the message that was `sent` saw the bytes of one that was put `later`.
    pub(super) fn name_overwrite(&mut self, id: ChannelId, [sent, later, seen]: [Sighting; 3]) {
        let topic = EarlyReuse.on(later.deed.core.into()).about(Subject::Channel(id));
        self.raise(topic.at(later.deed.source), |state| Wording {
            message: format!(
                "{} filled a buffer again while it was still in `{}`, so {} saw a later message's bytes",
                later.deed.by(state),
                state.channels[id.index()].name,
                seen.deed.by(state)
            ),
            fix: FIX.into(),
            evidence: Sighting::clues(&[(sent, "put"), (later, "put"), (seen, "got")]),
            ..Wording::default()
        });
    }
}
