//! `lost-tell`: a tell, or a signal's value, was replaced before its reader took it.

use std::collections::BTreeMap;

use ipcscope_model::{ChannelId, Event};
use ipcscope_wire::vocabulary::{ChannelKind, PortLane};
use serde::{Deserialize, Serialize};

use super::step::Step;
use super::{FindingKind, Wording};
use crate::state::{Blindness, State, Subject};

/// A get is recorded after its message is taken, and so may follow the put that replaces that.
const LATE_GET_NS: u64 = 100_000_000;

/// By channel and lane.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tells(BTreeMap<(ChannelId, u8), Untaken>);

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Untaken {
    newest: Option<Step>,
    /// A put that seems to be lost, and the one that replaced it.
    replaced: Option<[Step; 2]>,
}

impl State {
    /// Follows a put to, or a get from, a lane of any uncommon channel.
    pub(super) fn follow_tell(&mut self, id: ChannelId, lane: u8, is_put: bool, event: &Event) {
        let channel = &self.channels[id.index()];
        let is_signal =
            matches!(channel.kind, Some(ChannelKind::Signal | ChannelKind::OwnedSignal));
        if !is_signal && event.role != Some(PortLane::Tell) {
            return;
        }
        let (untaken, step) =
            (self.diagnosis.tells.0.entry((id, lane)).or_default(), Step::of(event));
        let is_taken =
            |put: &Step| !is_put && (step.message.is_none() || put.message == step.message);
        let lost = untaken.replaced.take().filter(|[old, _]| !is_taken(old));
        if is_put {
            // A signal's reset has no event, but takes its value out of the lane once that is stated.
            let mut waiting =
                channel.lanes.get(usize::from(lane)).into_iter().flat_map(|it| &it.waiting);
            let before = waiting.nth_back(1).map(|(_, it)| it.message);
            let old =
                untaken.newest.replace(step).filter(|it| before.is_some() && it.message == before);
            untaken.replaced = old.map(|old| [old, step]);
        } else {
            untaken.newest.take_if(|it| is_taken(it));
        }
        lost.into_iter().for_each(|puts| self.name_lost_tell(id, puts));
    }

    pub(super) fn review_tells(&mut self) {
        let is_due = |[_, new]: &mut [Step; 2]| self.now_ns - new.time_ns > LATE_GET_NS;
        let tells = self.diagnosis.tells.0.iter_mut();
        let lost = tells.filter_map(|(&(id, _), it)| Some((id, it.replaced.take_if(is_due)?)));
        for (id, puts) in Vec::from_iter(lost) {
            self.name_lost_tell(id, puts);
        }
    }

    fn name_lost_tell(&mut self, id: ChannelId, [old, new]: [Step; 2]) {
        let subject = Subject::Channel(id);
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
        let topic = FindingKind::LostTell.on(old.core).about(subject).at(old.source);
        self.raise(topic, |state| {
            let (name, at, core) = (state.name(subject), old.at(state), state.core_label(old.core));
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
                    old.clue(format!("{verb} `{name}`")),
                    new.clue(format!("{verb} `{name}` again, over that")),
                ],
                ..Wording::default()
            }
        });
    }
}
