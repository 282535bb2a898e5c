//! `ring-corrupt`: a queue has given more than it was given, or holds more than it can.

use std::collections::BTreeMap;

use ipcscope_model::{ChannelId, SourceId, counted};
use ipcscope_wire::vocabulary::{ChannelKind, Op};
use serde::{Deserialize, Serialize};

use super::Attempt;
use crate::state::diagnosis::FindingKind::RingCorrupt;
use crate::state::diagnosis::{Clue, Topic, Wording};
use crate::state::{Blindness, State, Subject};

/// Cores' counters are read at different moments, so only an imbalance that stays proves anything.
const LIMIT_NS: u64 = 250_000_000;

const FIX: &str = "look for a write past the end of what lies before its indices, or for a second \
                   reader or writer on one lane; a watchpoint on the index catches either";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Rings {
    /// The lanes whose counters have been seen to add up, by channel and lane.
    sound: BTreeMap<(ChannelId, u8), Sound>,
    boots: BTreeMap<usize, u32>,
    /// By channel, as of the latest review. `None` while one of its lanes is under suspicion.
    totals: Vec<Option<Totals>>,
}

/// A channel's puts, gets and depth.
type Totals = (u64, u64, Option<u64>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Sound {
    instance: u32,
    /// When they were last looked at and added up.
    time_ns: u64,
    /// For how long they have not. `None` once there is no more to say of the lane.
    broken_ns: Option<u64>,
}

/// One side of a lane.
#[derive(Clone, Copy, Default)]
struct Side {
    count: u32,
    core: usize,
    source: Option<SourceId>,
    /// Puts that may yet be retracted.
    unsure: u32,
}

impl Rings {
    pub fn note_boots(&mut self, core: usize, boots: u32) {
        if self.boots.insert(core, boots).is_some_and(|before| before != boots) {
            self.distrust();
        }
    }

    fn distrust(&mut self) {
        self.sound.values_mut().for_each(|lane| lane.broken_ns = None);
    }
}

impl State {
    /// A core's counters end with its run, and those of its peers go on.
    pub(in crate::state) fn distrust_rings(&mut self) {
        self.diagnosis.peers.rings.distrust();
    }

    pub(super) fn review_rings(&mut self, step_ns: u64) {
        let hides = |cause| {
            !matches!(cause, Blindness::Muted(..) | Blindness::Unwatched | Blindness::Unread)
        };
        if self.blind_spots.open().any(|spot| hides(spot.cause)) || !self.unread.is_empty() {
            return;
        }
        let due = self.take_due_rings();
        if due.is_empty() {
            return;
        }
        for ((id, lane), [puts, gets]) in self.lane_counts(&due) {
            let channel = &self.channels[id.index()];
            let (capacity, instance) = (channel.lane_capacity, channel.instance);
            let depth = i64::from(puts.count.wrapping_sub(gets.count) as i32);
            let Rings { sound, totals, .. } = &mut self.diagnosis.peers.rings;
            let known = sound.get_mut(&(id, lane)).filter(|it| it.instance == instance);
            if known.as_ref().is_some_and(|it| it.broken_ns.is_none()) {
                continue;
            }
            if (0..=i64::from(capacity) + i64::from(puts.unsure)).contains(&depth) {
                // Only a lane that has gone round shows that both of its ends are traced.
                if gets.count > capacity {
                    sound.insert(
                        (id, lane),
                        Sound { instance, time_ns: self.now_ns, broken_ns: Some(0) },
                    );
                }
            } else if let Some(known) = known {
                totals[id.index()] = None;
                known.broken_ns =
                    known.broken_ns.map(|ns| ns + step_ns).filter(|&ns| ns < LIMIT_NS);
                if let Sound { broken_ns: None, time_ns, .. } = *known {
                    self.raise_imbalance(id, [puts, gets], depth, time_ns);
                }
            }
        }
    }

    /// The channels of which there can be anything new to say, in order.
    fn take_due_rings(&mut self) -> Vec<ChannelId> {
        let mut due = self.live_channels().to_vec();
        let before = &mut self.diagnosis.peers.rings.totals;
        before.resize(self.channels.len(), None);
        due.retain(|id| {
            let channel = &self.channels[id.index()];
            let totals = (channel.sent, channel.received, channel.depth());
            before[id.index()].replace(totals) != Some(totals)
        });
        due
    }

    /// The puts and the gets of each lane in which every message that is put must be got, in the
    /// channels that are due.
    fn lane_counts(&self, due: &[ChannelId]) -> BTreeMap<(ChannelId, u8), [Side; 2]> {
        use ChannelKind::{Deque, Dma, OwnedValues, Queue, Values};
        let mut lanes = BTreeMap::<_, [Side; 2]>::new();
        for (core, points) in self.points.iter().enumerate() {
            for point in points {
                let (Some(op @ (Op::Put | Op::Get)), Some(Subject::Channel(id))) =
                    (point.op, point.subject)
                else {
                    continue;
                };
                let channel = &self.channels[id.index()];
                let is_counted = due.binary_search(&id).is_ok()
                    && matches!(channel.kind, Some(Queue | Dma | Values | OwnedValues | Deque))
                    && channel.is_current(point.instance)
                    && channel.depth().is_some()
                    && (channel.faults, channel.lane_capacity.min(1)) == (0, 1);
                if is_counted && !point.keeps_newest() {
                    let sides = lanes.entry((id, point.binding.lane)).or_default();
                    let side = &mut sides[usize::from(op == Op::Get)];
                    (side.count, side.core) = (side.count.wrapping_add(point.count), core);
                    side.source = point.source.or(side.source);
                    side.unsure += u32::from(point.retracts());
                }
            }
        }
        lanes
    }

    fn raise_imbalance(
        &mut self,
        id: ChannelId,
        [puts, gets]: [Side; 2],
        depth: i64,
        sound_ns: u64,
    ) {
        let channel = &self.channels[id.index()];
        let (name, capacity) = (&channel.name, channel.lane_capacity);
        let message = match depth {
            ..0 => format!(
                "{} has got {} more from `{name}` than were ever put",
                self.core_label(gets.core),
                counted(depth.unsigned_abs(), "message")
            ),
            _ => format!(
                "`{name}` has taken {depth} messages that were never got, and has room for {capacity}"
            ),
        };
        let clue = |side: Side, verb| {
            let text = format!("had {verb} {} in all", counted(side.count.into(), "message"));
            Clue { source: side.source, ..Clue::of_core(self.now_ns as i64, side.core, text) }
        };
        let sound =
            Clue::of_core(sound_ns as i64, gets.core, format!("last found `{name}` in order"));
        let evidence = vec![sound, clue(puts, "put"), clue(gets, "got")];
        let topic = RingCorrupt.on(gets.core).about(Subject::Channel(id)).at(channel.source);
        self.raise(topic, |_| Wording { fix: FIX.into(), evidence, ..message.into() });
    }

    /// A writer that was refused has found its lane's indices too far apart.
    pub(super) fn judge_overrun(&self, attempt: &Attempt) -> Option<(Topic, Wording)> {
        let id = self.namesake(&attempt.name).filter(|_| attempt.said.is_none())?;
        let channel = &self.channels[id.index()];
        let (name, len, capacity) = (&channel.name, attempt.detail, channel.lane_capacity);
        let message = format!(
            "the indices of `{name}` say that it holds {len} messages, and it has room for {capacity}"
        );
        let clue = Clue {
            source: None,
            ..attempt.clue(format!("found the indices of `{name}` {len} apart"))
        };
        let core = channel.creator.unwrap_or(attempt.core);
        let topic = RingCorrupt.on(core).about(Subject::Channel(id)).at(channel.source);
        Some((topic, Wording { fix: FIX.into(), evidence: vec![clue], ..message.into() }))
    }
}
