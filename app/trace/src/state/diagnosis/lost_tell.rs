//! `lost-tell`: a tell, or a signal's value, was replaced before its reader took it.

use std::collections::BTreeMap;

use ipcscope_model::{ChannelId, Event, MessageId};
use ipcscope_wire::vocabulary::{ChannelKind, Op, PortLane};
use serde::{Deserialize, Serialize};

use super::{Deed, FindingKind, Wording};
use crate::state::{Blindness, State, Subject};

/// A get is recorded after its message is taken, and so may follow the put that replaces that.
const LATE_GET_NS: u64 = 100_000_000;

/// By channel and lane.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tells(BTreeMap<(ChannelId, u8), Untaken>);

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Untaken {
    newest: Option<Tell>,
    /// A put that seems to be lost, and the one that replaced it.
    replaced: Option<[Tell; 2]>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Tell {
    deed: Deed,
    message: Option<MessageId>,
}

impl State {
    /// Follows a put to, or a get from, a lane of any uncommon channel.
    pub(super) fn follow_tell(&mut self, id: ChannelId, lane: u8, is_put: bool, event: &Event) {
        let kind = self.channels[id.index()].kind;
        let is_signal = matches!(kind, Some(ChannelKind::Signal | ChannelKind::OwnedSignal));
        if !is_signal && event.role != Some(PortLane::Tell) {
            return;
        }
        let before = is_put.then(|| self.untaken_before_newest(id, lane)).flatten();
        let untaken = self.diagnosis.tells.0.entry((id, lane)).or_default();
        let is_taken =
            |put: &Tell| !is_put && (event.message.is_none() || put.message == event.message);
        let lost = untaken.replaced.take().filter(|[old, _]| !is_taken(old));
        if is_put {
            let new = Tell { deed: Deed::of(event), message: event.message };
            let old = untaken.newest.replace(new);
            let old = old.filter(|it| before.is_some() && it.message == before);
            untaken.replaced = old.map(|old| [old, new]);
        } else {
            untaken.newest.take_if(|it| is_taken(it));
        }
        lost.into_iter().for_each(|puts| self.name_lost_tell(id, puts));
    }

    /// A signal's reset has no event and no time. It moves a reader's counter past the value, which
    /// the trace may show even before that value's put.
    fn untaken_before_newest(&self, id: ChannelId, lane: u8) -> Option<MessageId> {
        let channel = &self.channels[id.index()];
        let (number, put) = channel.lanes.get(usize::from(lane))?.waiting.iter().nth_back(1)?;
        let mut gets = self.points.iter().flatten().filter(|it| {
            (it.op, it.subject, it.binding.lane)
                == (Some(Op::Get), Some(Subject::Channel(id)), lane)
                && channel.is_current(it.instance)
        });
        let is_passed = |next: u32| next.wrapping_sub(*number) as i32 > 0;
        (!gets.any(|it| it.next.is_some_and(is_passed))).then_some(put.message)
    }

    pub(super) fn review_tells(&mut self) {
        let is_due = |[_, new]: &mut [Tell; 2]| self.now_ns - new.deed.time_ns > LATE_GET_NS;
        let tells = self.diagnosis.tells.0.iter_mut();
        let lost = tells.filter_map(|(&(id, _), it)| Some((id, it.replaced.take_if(is_due)?)));
        for (id, puts) in Vec::from_iter(lost) {
            self.name_lost_tell(id, puts);
        }
    }

    fn name_lost_tell(&mut self, id: ChannelId, puts: [Tell; 2]) {
        let (subject, [old, new]) = (Subject::Channel(id), puts.map(|it| it.deed));
        let hides_get = |_, cause| match cause {
            Blindness::Muted(_, muted) => muted == subject,
            Blindness::Unwatched | Blindness::Unread => false,
            _ => true,
        };
        if self.was_blind(old.time_ns, hides_get)
            || self.is_disturbed(old.time_ns)
            || self.pauses.cost_ns(old.time_ns, new.time_ns) != 0
        {
            return;
        }
        let topic = FindingKind::LostTell.on(old.doer()).about(subject).at(old.source);
        self.raise(topic, |state| {
            let (name, at, core) =
                (state.name(subject), old.at(state), state.core_label(old.doer()));
            let (what, verb, cure) = match state.channels[id.index()].kind {
                Some(ChannelKind::Port) => ("a tell on", "told", "ask, or use a channel"),
                _ => ("a value of the signal", "signalled", "use a channel"),
            };
            Wording {
                message: format!(
                    "{what} `{name}`, sent{at} by {core}, was replaced before its reader took it"
                ),
                fix: format!("if each one matters, {cure}: `{name}` keeps only the newest"),
                evidence: vec![
                    old.clue(format!("{verb} `{name}`")).about(puts[0].message),
                    new.clue(format!("{verb} `{name}` again, over that")).about(puts[1].message),
                ],
                ..Wording::default()
            }
        });
    }
}
