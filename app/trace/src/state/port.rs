//! Ports, whose lanes each keep only their newest message.

use ipcscope_model::{ChannelId, Event, Payload};
use ipcscope_wire::vocabulary::{ChannelKind, PortLane};
use serde::{Deserialize, Serialize};

use super::balance::Flow;
use super::tally::add;
use super::{Asks, Channel, State, Subject};

/// A port's traffic in both directions.
#[derive(Clone, Debug)]
pub struct Port {
    /// The channel that it is.
    pub channel: ChannelId,
    /// The serving end, then its peer.
    pub ends: [PortEnd; 2],
}

/// What one end of a port has sent.
#[derive(Clone, Debug)]
pub struct PortEnd {
    /// The index of its core, once that has used the port.
    pub core: Option<usize>,
    /// Its asks, and how they ended.
    pub asks: Asks,
    /// The asks that a later one replaced unseen.
    pub overwritten_asks: u64,
    /// By the target's counters.
    pub tells: u64,
    /// The tells that a later one replaced unseen.
    pub overwritten_tells: u64,
    /// When its newest tell was put, and what it said, if that was seen.
    pub newest_tell: Option<(u64, Payload)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct End {
    core: Option<usize>,
    /// By [`PortLane`].
    lanes: [Letterbox; 3],
    #[serde(with = "crate::stored")]
    newest_tell: Option<(u64, Payload)>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Letterbox {
    sent: u64,
    /// The messages that gets have passed over.
    skipped: u64,
    /// The puts that no get has taken or passed over. All but one have been overwritten.
    ahead: i64,
}

impl Letterbox {
    /// Unless the counters are exact, a missing get may have taken those that are ahead.
    fn overwritten(&self, is_exact: bool) -> u64 {
        self.skipped + if is_exact { (self.ahead - 1).max(0) as u64 } else { 0 }
    }
}

impl End {
    pub fn close(&mut self, is_exact: bool) {
        for lane in &mut self.lanes {
            (lane.skipped, lane.ahead) = (lane.overwritten(is_exact), 0);
        }
    }
}

/// The end that writes `lane`, and what it carries.
fn locate(lane: u8) -> Option<(usize, PortLane)> {
    let role = PortLane::of(lane)?;
    let end = [true, false].into_iter().position(|serving| role.lane(serving) == lane)?;
    Some((end, role))
}

impl Channel {
    /// Takes overwritten messages off the depth, ahead of the count of these `events`.
    pub(super) fn count_newest(
        &mut self,
        (core, lane, instance): (usize, u8, u32),
        flow: Flow,
        events: i64,
        skipped: i64,
    ) {
        let is_current = self.is_current(instance);
        if self.keeps_newest() && is_current {
            return self.follow_newest(core, flow, events, skipped);
        }
        let Some((end, role)) = locate(lane).filter(|_| self.kind == Some(ChannelKind::Port))
        else {
            return self.balance.add(Flow::Out, if is_current { skipped } else { 0 });
        };
        let ends = self.ends.get_or_insert_default();
        ends[if flow == Flow::In { end } else { 1 - end }].core = Some(core);
        let lane = &mut ends[end].lanes[role as usize];
        let change = if flow == Flow::In { events } else { -events };
        add(&mut lane.sent, if flow == Flow::In { events } else { 0 });
        add(&mut lane.skipped, skipped);
        if is_current {
            let held = lane.ahead.min(1);
            lane.ahead += change - skipped;
            self.balance.add(Flow::In, lane.ahead.min(1) - held - change);
        }
    }

    /// Says what a port's put or get carries.
    pub(super) fn note_role(&mut self, lane: u8, flow: Flow, event: &mut Event) {
        let Some((ends, (end, role))) = self.ends.as_mut().zip(locate(lane)) else { return };
        event.role = Some(role);
        if (flow, role) == (Flow::In, PortLane::Tell) {
            ends[end].newest_tell = event.payload.clone().map(|words| (event.time_ns, words));
        }
    }

    pub(super) fn miss_tells(&mut self, lane: u8) {
        if let Some((ends, (end, PortLane::Tell))) = self.ends.as_mut().zip(locate(lane)) {
            ends[end].newest_tell = None;
        }
    }

    /// The core that has opened a port, once it has used that.
    pub(super) fn peer(&self) -> Option<usize> {
        self.ends.as_ref()?[1].core
    }

    /// The core at a port's other end from `core`.
    pub(super) fn opposite(&self, core: usize) -> Option<usize> {
        let ends = self.ends.as_ref()?;
        ends[1 - ends.iter().position(|end| end.core == Some(core))?].core
    }
}

impl State {
    /// Every port.
    pub fn ports(&self) -> Vec<Port> {
        let channels = ChannelId::all().zip(&self.channels);
        let ports = channels.filter(|(_, channel)| channel.kind == Some(ChannelKind::Port));
        ports.map(|(id, channel)| self.port(id, channel)).collect()
    }

    fn port(&self, id: ChannelId, channel: &Channel) -> Port {
        let (known, is_exact) =
            (channel.ends.clone().unwrap_or_default(), channel.depth().is_some());
        let lane = |end: &End, role| end.lanes[role as usize];
        let mut ends = known.each_ref().map(|end| PortEnd {
            core: end.core,
            asks: Asks::default(),
            overwritten_asks: lane(end, PortLane::Ask).overwritten(is_exact),
            tells: lane(end, PortLane::Tell).sent,
            overwritten_tells: lane(end, PortLane::Tell).overwritten(is_exact),
            newest_tell: end.newest_tell.clone(),
        });
        for route in self.routes.iter().filter(|route| route.subject == Subject::Channel(id)) {
            // An ask does not say which end it is from, and one core may have both.
            let fit = |end: &End| {
                let is_callers = end.core == Some(route.caller);
                (is_callers, end.core.is_none(), lane(end, PortLane::Ask).sent != 0)
            };
            let end = &mut ends[usize::from(fit(&known[1]) >= fit(&known[0]))];
            end.core.get_or_insert(route.caller);
            end.asks.add(&route.asks());
        }
        Port { channel: id, ends }
    }
}
