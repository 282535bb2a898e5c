//! Virtual channels, whose figures add up in the queue that carries them.

use ipcscope_model::{ChannelId, Latency};
use serde::{Deserialize, Serialize};

use super::balance::{Balance, Flow};
use super::tally::add;
use super::{Channel, State, Subject, Waiting};

/// A channel's part in carrying.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Carried {
    /// Whether other channels travel through it.
    is_carrier: bool,
    /// What it has added to its own carrier's totals.
    sent: u64,
    received: u64,
    refused: u64,
    /// What it has added to the balance of this instance of its carrier.
    balance: Balance,
    instance: u32,
}

impl State {
    /// Every channel in the order that they were first seen, but with each virtual one after its
    /// queue.
    pub fn channel_order(&self) -> Vec<ChannelId> {
        let mut order: Vec<_> = ChannelId::all().take(self.channels.len()).collect();
        order.sort_by_key(|&id| {
            let carrier = self.channels[id.index()].carrier;
            (carrier.unwrap_or(id), carrier.is_some())
        });
        order
    }

    /// As [`Channel::waiting`], with the messages of the channels that it carries.
    pub fn waiting_in<'a>(&'a self, channel: &'a Channel) -> Vec<&'a Waiting> {
        let mut waiting = channel.waiting();
        if channel.carried.is_carrier {
            let is_it = |id: ChannelId| std::ptr::eq(&self.channels[id.index()], channel);
            let riders = self.channels.iter().filter(|rider| rider.carrier.is_some_and(is_it));
            waiting.extend(riders.flat_map(Channel::waiting));
            waiting.sort_by_key(|message| (message.since_ns, message.message));
        }
        waiting
    }

    /// Puts a channel under `carrier`. Carriers do not nest.
    pub(super) fn board(&mut self, id: ChannelId, carrier: ChannelId) {
        let Ok([rider, queue]) = self.channels.get_disjoint_mut([id.index(), carrier.index()])
        else {
            return;
        };
        if !rider.carried.is_carrier && queue.carrier.is_none() {
            (rider.carrier, queue.carried.is_carrier) = (Some(carrier), true);
        }
    }

    /// Brings a channel's carrier up to date with it. Only `recent` puts count towards the rate.
    pub(super) fn carry(&mut self, subject: Subject, recent: bool) {
        let Subject::Channel(id) = subject else { return };
        let Some(carrier) = self.channels[id.index()].carrier else { return };
        let Ok([rider, queue]) = self.channels.get_disjoint_mut([id.index(), carrier.index()])
        else {
            return;
        };
        let rise = |carried: &mut u64, total: u64| {
            total.wrapping_sub(std::mem::replace(carried, total)) as i64
        };
        let carried = &mut rider.carried;
        queue.total(Flow::In, rise(&mut carried.sent, rider.sent), recent, self.now_ns);
        queue.total(Flow::Out, rise(&mut carried.received, rider.received), recent, self.now_ns);
        add(&mut queue.refused, rise(&mut carried.refused, rider.refused));
        let before = std::mem::replace(&mut carried.balance, rider.balance.clone());
        if queue.is_current(std::mem::replace(&mut carried.instance, queue.instance)) {
            queue.balance.follow(&before, &rider.balance);
        } else if !queue.deleted {
            queue.balance.follow(&Balance::default(), &rider.balance);
        }
        queue.partial |= rider.partial;
        queue.writers.extend(rider.writers);
        queue.readers.extend(rider.readers);
        for (lane, _) in (0..=u8::MAX).zip(&rider.lanes).filter(|(_, lane)| lane.has_writer) {
            queue.lane(lane).has_writer = true;
        }
    }

    pub(super) fn gauge_carrier(&mut self, id: ChannelId, may_fail: bool) {
        if let Some(carrier) = self.channels[id.index()].carrier {
            self.channels[carrier.index()].gauge(may_fail);
        }
    }

    pub(super) fn time_carrier(&mut self, id: ChannelId, latency: Option<Latency>) {
        if let Some((carrier, latency)) = self.channels[id.index()].carrier.zip(latency) {
            self.channels[carrier.index()].latencies.record(latency);
        }
    }
}
