//! A buffer that is used, or freed again, after its free.
//!
//! Another core may have taken it in between and passed it on outside any channel. Equal timestamps
//! and separate clocks can put that alloc elsewhere in the trace, so each misuse waits to be judged.

use std::collections::BTreeMap;

use ipcscope_model::{ChannelId, MessageId, PoolId};
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::holders::{latest_boot_ns, takers};
use super::{Buffers, Clue, Deed, buffer};
use crate::state::chain::Buffer;
use crate::state::diagnosis::{
    FindingKind::{DoubleFree, UseAfterFree},
    Topic, Wording,
};
use crate::state::pool::Freed;
use crate::state::{Custody, State, Subject};

/// The most that wait to be judged, and the most messages that are remembered as freed.
const MOST: usize = 1024;

/// The frees of messages that were still in their channels, and whether their writers made them.
pub(super) type FreedInFlight = BTreeMap<MessageId, (Deed, bool)>;

/// What was done with a free buffer.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Act {
    Free,
    Put(ChannelId),
    Copy,
    Chain,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Misuse {
    pub buffer: Buffer,
    pub freed: Freed,
    pub deed: Deed,
    act: Act,
    /// An alloc that came before it is in the trace by this time.
    due_ns: u64,
    era: u32,
}

impl State {
    /// Takes in what is about to be done with a buffer that may be free.
    #[cold]
    pub(in crate::state) fn suspect_use(&mut self, buffer: Buffer, act: Act, deed: Deed) {
        let Some(freed) = self.see(buffer.0, buffer.1).freed.take() else { return };
        // A core that starts again may tidy up what it finds.
        let is_old = freed.deed.time_ns < latest_boot_ns(self);
        let Buffers { misuses, disordered_ns, .. } = &mut self.diagnosis.buffers;
        let is_doubtful = disordered_ns.get(&buffer.0).is_some_and(|&ns| freed.deed.time_ns <= ns);
        if !is_old && !is_doubtful && misuses.len() < MOST {
            let (due_ns, era) = (deed.time_ns.saturating_add(self.skew_ns), self.era);
            misuses.push(Misuse { buffer, freed, deed, act, due_ns, era });
        }
    }

    #[inline(always)]
    pub(in crate::state) fn has_suspect_uses(&self) -> bool {
        !self.diagnosis.buffers.misuses.is_empty()
    }

    /// Comes just before an alloc, which may be earlier or later in the trace than it was. It has
    /// nothing to do if the buffer is free and no use is suspect.
    #[cold]
    pub(in crate::state) fn acquit(&mut self, buffer: Buffer, allocator: u8) {
        if !matches!(self.see(buffer.0, buffer.1).custody, Custody::Free | Custody::Unknown) {
            let until_ns = self.now_ns.saturating_add(self.skew_ns);
            self.diagnosis.buffers.disordered_ns.insert(buffer.0, until_ns);
        }
        let may_precede = |it: &Misuse| it.deed.core != allocator && self.now_ns <= it.due_ns;
        self.diagnosis.buffers.misuses.retain(|it| it.buffer != buffer || !may_precede(it));
    }

    pub(super) fn judge_misuses(&mut self) {
        let misuses = &mut self.diagnosis.buffers.misuses;
        let due = Vec::from_iter(misuses.extract_if(.., |it| it.due_ns < self.now_ns));
        if due.is_empty() || self.has_untraced_writer() {
            return;
        }
        for misuse in due {
            let may_be_lost = misuse.due_ns != misuse.deed.time_ns
                && misuse.era != self.era
                && takers(self, misuse.buffer.0).any(|(core, _)| core != misuse.deed.doer());
            match misuse.act {
                _ if may_be_lost => {}
                Act::Free => self.name_double_free(&misuse),
                Act::Put(id) => {
                    let did = format!("put it on `{}`", self.channels[id.index()].name);
                    self.name_use(&misuse, did, Some(id));
                }
                Act::Copy => self.name_use(&misuse, "had it copied".into(), None),
                Act::Chain => self.name_use(&misuse, "chained it".into(), None),
            }
        }
    }

    /// Such a core takes buffers unseen.
    pub(super) fn has_untraced_writer(&self) -> bool {
        let mut gets = self.points.iter().flatten().filter(|it| it.op == Some(Op::Get));
        gets.any(|get| get.count != 0 && !self.has_writer(get))
    }

    fn name_use(&mut self, misuse: &Misuse, did: String, channel: Option<ChannelId>) {
        let Misuse { buffer: (pool, index), freed, deed, .. } = *misuse;
        self.raise(topic(pool, deed), |state| {
            let (buffer, taken) = (buffer(state, pool, index), state.at_line(freed.taken_at));
            let (freer, user) = (freed.deed.by(state), deed.by(state));
            Wording {
                message: format!(
                    "{buffer} was taken{taken} and freed by {freer}, and then {user} {did}"
                ),
                fix:
                    "keep the buffer until its last use, or hand over its ownership with its handle"
                        .into(),
                evidence: vec![freed.deed.clue(format!("freed {buffer}")), deed.clue(did)],
                channel,
                ..Wording::default()
            }
        });
    }

    /// That is a misuse only if the message is got after all.
    #[cold]
    pub(in crate::state) fn note_freed_in_flight(
        &mut self,
        id: ChannelId,
        message: MessageId,
        free: Deed,
    ) {
        let mut waiting = self.channels[id.index()].lanes.iter().flat_map(|lane| &lane.waiting);
        let Some((_, put)) = waiting.find(|it| it.1.message == message) else { return };
        let is_writer = put.writer == free.core;
        // Another core's free may be of the buffer's previous use, and shown late.
        if !is_writer && free.time_ns <= put.since_ns + self.skew_ns {
            return;
        }
        let all = &mut self.diagnosis.buffers.freed_in_flight;
        if all.len() >= MOST {
            all.pop_first();
        }
        all.insert(message, (free, is_writer));
    }

    /// For a message that is got, and whose buffer was last seen with another.
    #[cold]
    pub(in crate::state) fn check_arrival(
        &mut self,
        id: ChannelId,
        message: MessageId,
        (pool, index): Buffer,
        get: Deed,
    ) {
        let freed = self.diagnosis.buffers.freed_in_flight.remove(&message);
        let Some((free, is_writer)) = freed else { return };
        if free.core != get.core && get.time_ns <= free.time_ns + self.skew_ns {
            return;
        }
        let (kind, when, fix) = match is_writer {
            true => (
                UseAfterFree,
                "after putting it on",
                "leave a buffer that has been sent for its reader to free",
            ),
            false => (DoubleFree, "after its new owner had put it on", super::double_free::FIX),
        };
        self.raise(Topic { kind, ..topic(pool, free).case(1) }, |state| {
            let (buffer, name) = (buffer(state, pool, index), &state.channels[id.index()].name);
            let clue = |deed: Deed, text| Clue { message: Some(message), ..deed.clue(text) };
            Wording {
                message: format!(
                    "{} freed {buffer} {when} `{name}`, and then {} got it",
                    free.by(state),
                    get.by(state)
                ),
                fix: fix.into(),
                evidence: vec![
                    clue(free, format!("freed {buffer}, which was still in `{name}`")),
                    clue(get, "got it".into()),
                ],
                channel: Some(id),
                ..Wording::default()
            }
        });
    }
}

fn topic(pool: PoolId, deed: Deed) -> Topic {
    UseAfterFree.on(deed.core.into()).about(Subject::Pool(pool)).at(deed.source)
}
