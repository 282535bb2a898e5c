//! What the registry says of a channel besides its own entry.

use ipcscope_model::ChannelId;
use ipcscope_wire::tables::Object;
use ipcscope_wire::vocabulary::Property;
use serde::{Deserialize, Serialize};

use super::{CoreSet, State, Subject};

/// Has a channel's reader notified of several messages at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accumulator {
    /// How many.
    pub watermark: u32,
    /// How long fewer may wait, unless that is for ever.
    pub timeout_ns: Option<u64>,
}

/// Other channels are given by key.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Properties {
    carrier: Option<u32>,
    accumulator: Option<Accumulator>,
    requests: Option<u32>,
    /// The ids of the cores that have said that they are one of its two ends.
    pub ends: CoreSet,
    /// The id of the core that has noticed messages which its hooks did not see.
    pub bypassed: Option<u32>,
    /// The id of the core that has dropped a message, and the address that had no receiver.
    pub undelivered: Option<(u32, u32)>,
}

impl Properties {
    pub fn add(&mut self, entry: &Object) {
        let core = entry.instance >> 27 & 0xf;
        match Property::from_code(entry.kind) {
            Some(Property::Carrier) => self.carrier = Some(entry.capacity),
            Some(Property::Replies) => self.requests = Some(entry.capacity),
            Some(Property::Accumulator) => {
                let timeout_ns = Some(u64::from(entry.item_size) * 1000).filter(|&ns| ns != 0);
                self.accumulator = Some(Accumulator { watermark: entry.capacity, timeout_ns });
            }
            Some(Property::End) => self.ends.insert(core as usize),
            Some(Property::Bypassed) => self.bypassed = Some(core),
            Some(Property::Undelivered) => self.undelivered = Some((core, entry.capacity)),
            None => {}
        }
    }
}

impl State {
    /// Properties come with no event, and may name a channel that enters the state later.
    pub(super) fn apply_all_properties(&mut self) {
        for place in 0..self.live_channels().len() {
            let id = self.live_channels()[place];
            self.apply_properties(id);
        }
        for point in self.points.iter_mut().flatten() {
            point.is_plain = point.can_be_plain(&self.channels);
        }
    }

    pub(super) fn properties_of(&self, id: ChannelId) -> Option<Properties> {
        let channel = &self.channels[id.index()];
        self.registry.properties.get(&(channel.key, channel.instance)).copied()
    }

    pub(super) fn apply_properties(&mut self, id: ChannelId) {
        let Some(properties) = self.properties_of(id) else { return };
        let other = |key: Option<u32>| self.channel_with_key(key?).filter(|&other| other != id);
        let (carrier, requests) = (other(properties.carrier), other(properties.requests));
        let channel = &mut self.channels[id.index()];
        (channel.accumulator, channel.requests) = (properties.accumulator, requests);
        if let Some(carrier) = carrier {
            self.board(id, carrier);
            self.carry(Subject::Channel(id), false);
        }
        self.doubt_unhooked(id);
        self.note_mishaps(id, properties);
    }
}
