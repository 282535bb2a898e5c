//! Follows each message from its alloc to its free.
//!
//! A put and a get are paired by their number in a lane, which holds across a gap. The other steps
//! are joined by their descriptor, which is reused, so they are joined only with no gap between.

use std::hint::cold_path;

use ipcscope_model::{ChannelId, Event, Kind, Latency, MessageId, PoolId};
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::balance::Flow;
use super::chain::Buffer;
use super::delay::Arrival;
use super::diagnosis::{Act, Deed};
use super::pool::{Freed, Sight};
use super::stop::Held;
use super::{Custody, Descriptor, Point, Pool, State, Subject, Waiting};
use crate::merge::Alignment;
use crate::stream::Slot;

/// One of the four steps of a message's way, which make up nearly all of a busy trace.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Leg {
    Alloc(PoolId),
    Put(ChannelId),
    Get(ChannelId),
    Free(PoolId),
}

/// The number that the next new message will have.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct NextMessage(pub MessageId);

impl NextMessage {
    #[inline(always)]
    pub fn take(&mut self) -> MessageId {
        let message = self.0;
        self.0 = message.checked_add(1).unwrap_or_else(|| {
            cold_path();
            message
        });
        message
    }
}

impl Leg {
    pub fn of(op: Op, subject: Subject) -> Option<Self> {
        match (op, subject) {
            (Op::Alloc, Subject::Pool(pool)) => Some(Self::Alloc(pool)),
            (Op::Put, Subject::Channel(channel)) => Some(Self::Put(channel)),
            (Op::Get, Subject::Channel(channel)) => Some(Self::Get(channel)),
            (Op::Free, Subject::Pool(pool)) => Some(Self::Free(pool)),
            _ => None,
        }
    }
}

impl State {
    /// Applies the next event of a core's point, and `then` goes on with what happened. Each arm
    /// calls that for itself, so that it is compiled for a known kind of event.
    #[inline(always)]
    pub(super) fn apply_leg<T>(
        &mut self,
        (core, slot, leg): (usize, Slot, Leg),
        (a, b): (u32, u32),
        alignment: &mut Alignment,
        event: &mut Event,
        then: impl FnOnce(&mut Self, (Kind, Subject), &mut Event) -> T,
    ) -> T {
        let point = &mut self.points[core][usize::from(slot)];
        match leg {
            Leg::Alloc(pool) => {
                let ((_, index), instance) = (point.advance(a, event), point.instance);
                self.alloc((pool, index), Some(instance), event);
                then(self, (Kind::Alloc, Subject::Pool(pool)), event)
            }
            Leg::Put(channel) => {
                self.put((core, slot), channel, (a, b), alignment, event);
                then(self, (Kind::Put, Subject::Channel(channel)), event)
            }
            Leg::Get(channel) => {
                self.get((core, slot), channel, a, alignment, event);
                then(self, (Kind::Get, Subject::Channel(channel)), event)
            }
            Leg::Free(pool) => {
                let ((_, index), instance) = (point.advance(a, event), point.instance);
                self.free((pool, index), instance, event);
                then(self, (Kind::Free, Subject::Pool(pool)), event)
            }
        }
    }

    #[inline(always)]
    fn sight(&self) -> Sight {
        Sight { era: self.era, is_clear: self.open_gaps == 0 }
    }

    /// Whether what is known of a descriptor still holds, with no gap since it was last seen.
    #[inline(always)]
    pub fn is_followed(&self, pool: &Pool, descriptor: &Descriptor) -> bool {
        descriptor.era == self.era && self.sight().watches(pool)
    }

    /// A descriptor that is seen now.
    #[inline(always)]
    pub(super) fn see(&mut self, pool: PoolId, index: u16) -> &mut Descriptor {
        self.sight().see(&mut self.pools[pool.index()], index)
    }

    /// It is counted if the pool's `instance` is given.
    #[inline(always)]
    pub(crate) fn alloc(&mut self, (id, index): Buffer, instance: Option<u32>, event: &mut Event) {
        (event.descriptor, event.message) = (Some(index), Some(self.next_message.take()));
        let has_suspects = self.has_suspect_uses();
        let pool = &mut self.pools[id.index()];
        instance.into_iter().for_each(|instance| pool.count(instance, Flow::In, 1));
        let mut descriptor = pool.get_mut(index);
        if has_suspects || !matches!(descriptor.custody, Custody::Free) {
            self.acquit((id, index), event.core);
            descriptor = self.pools[id.index()].get_mut(index);
        }
        *descriptor = Descriptor {
            custody: Custody::Allocated(event.core),
            message: event.message,
            allocated_ns: Some(event.time_ns),
            source: event.source,
            era: self.era,
            ..Descriptor::default()
        };
    }

    #[inline(always)]
    fn free(&mut self, (id, index): Buffer, instance: u32, event: &mut Event) {
        event.descriptor = Some(index);
        let (deed, sight) = (Deed::of(event), self.sight());
        let pool = &mut self.pools[id.index()];
        pool.count(instance, Flow::Out, 1);
        let mut descriptor = sight.see(pool, index);
        let Descriptor { custody, message, source: taken_at, .. } = *descriptor;
        let (holder, channel) = match custody {
            Custody::Received(core, channel) => (Some(core), Some(channel)),
            Custody::Allocated(core) => (Some(core), None),
            _ => {
                cold_path();
                let queue = if let Custody::Queued(it) = custody { Some(it) } else { None };
                match (queue, message) {
                    (Some(queue), Some(message)) => self.note_freed_in_flight(queue, message, deed),
                    (Some(_), None) => {}
                    (None, _) => self.suspect_use((id, index), Act::Free, deed),
                }
                descriptor = self.pools[id.index()].get_mut(index);
                (None, queue)
            }
        };
        let is_own = holder == Some(event.core);
        // Otherwise another core took it within the same tick, and that was given out first.
        if is_own || descriptor.allocated_ns != Some(event.time_ns) {
            (event.message, event.channel) = (message, channel);
            // By a separate clock, another core's free may be of the buffer's previous use.
            let is_last = is_own || holder.is_some() && self.skew_ns == 0;
            let freed = is_last.then_some(Freed { deed, taken_at });
            *descriptor = Descriptor {
                custody: Custody::Free,
                era: sight.era,
                freed,
                ..Descriptor::default()
            };
        }
    }

    #[inline(always)]
    fn put(
        &mut self,
        (core, slot): (usize, Slot),
        id: ChannelId,
        (a, b): (u32, u32),
        alignment: &Alignment,
        event: &mut Event,
    ) {
        let sight = self.sight();
        let point = &mut self.points[core][usize::from(slot)];
        let (number, index) = point.advance(a, event);
        let channel = &mut self.channels[id.index()];
        let is_current = channel.count(point.instance, Flow::In, 1, true, event.time_ns);
        channel.gauge(point.retracts());
        let mut seen = point.pool.map(|pool| sight.see(&mut self.pools[pool.index()], index));
        // A buffer that is passed on holds a new message.
        let allocated = seen.as_ref().filter(|it| matches!(it.custody, Custody::Allocated(_)));
        let message =
            allocated.and_then(|it| it.message).unwrap_or_else(|| self.next_message.take());
        let mut is_odd = false;
        if let Some(seen) = &mut seen {
            (seen.custody, seen.message) = (Custody::Queued(id), Some(message));
            is_odd = seen.is_chained | seen.freed.is_some();
        }
        let descriptor = point.pool.map(|pool| (pool, index));
        let len = if point.binding.b_bits != 0 || b != 0 {
            Some(b)
        } else {
            Some(channel.item_size).filter(|&size| size != 0)
        };
        (event.pool, event.descriptor) = descriptor.unzip();
        (event.message, event.len) = (Some(message), len);
        if let Some(number) = number.filter(|_| is_current) {
            let Event { time_ns: since_ns, core: writer, injected, .. } = *event;
            channel.enqueue(
                point.binding.lane,
                number,
                #[inline(always)]
                || {
                    let (payload, offset_ns) = (point.capture.clone(), alignment.offsets[core]);
                    Waiting {
                        message,
                        since_ns,
                        writer,
                        len,
                        descriptor,
                        payload,
                        injected,
                        offset_ns,
                    }
                },
            );
        } else {
            cold_path();
        }
        event.payload = point.capture.take();
        if let Some(buffer) = descriptor.filter(|_| is_odd) {
            self.put_odd(buffer, id, Deed::of(event));
        }
    }

    /// Follows the put of a buffer that leads a chain, or that had been freed.
    #[cold]
    fn put_odd(&mut self, buffer: Buffer, id: ChannelId, deed: Deed) {
        match self.pools[buffer.0.index()].get(buffer.1).is_chained {
            true => self.lead(buffer),
            false => self.suspect_use(buffer, Act::Put(id), deed),
        }
    }

    /// Takes back a point's latest put.
    pub(crate) fn retract(
        &mut self,
        (core, slot): (usize, Slot),
        id: ChannelId,
        event: &mut Event,
    ) {
        let Point { instance, next: number, binding, .. } = self.points[core][usize::from(slot)];
        let channel = &mut self.channels[id.index()];
        let is_current = channel.count(instance, Flow::In, -1, true, event.time_ns);
        let Some(number) = number.filter(|_| is_current) else { return };
        // With separate clocks, the puts that used the number again may have been given out first.
        let writers = self.points.iter().flatten().filter(|point| {
            (point.op, point.binding.key, point.instance, point.binding.lane)
                == (Some(Op::Put), channel.key, instance, binding.lane)
        });
        let ahead = writers.filter_map(|point| Some(point.next?.wrapping_sub(number) as i32));
        let next = number.wrapping_add_signed(ahead.fold(0, i32::max));
        let lane = channel.lane(binding.lane);
        lane.next = next;
        if let Some(message) = lane.withdraw(number, event.core.into()) {
            self.hand_over(message, Custody::Allocated(event.core), event);
        }
    }

    #[inline(always)]
    fn get(
        &mut self,
        (core, slot): (usize, Slot),
        id: ChannelId,
        a: u32,
        alignment: &mut Alignment,
        event: &mut Event,
    ) {
        let point = &mut self.points[core][usize::from(slot)];
        let (number, _) = point.advance(a, event);
        event.payload = point.capture.take();
        let mut channel = &mut self.channels[id.index()];
        let is_current = channel.count(point.instance, Flow::Out, 1, true, event.time_ns);
        let number = number.filter(|_| is_current);
        let Some(message) = number.and_then(|number| channel.lane(point.binding.lane).take(number))
        else {
            cold_path();
            channel.partial = true;
            return;
        };
        channel.pace.gets.push(event.time_ns);
        channel.pace.put = (message.since_ns, message.writer);
        let (since_ns, writer, reader) = (message.since_ns, message.writer.into(), core);
        let may_be_held = |core: usize| since_ns < self.cores[core].held_until_ns;
        let mut held = Held::No;
        if since_ns < self.any_held_until_ns && (may_be_held(writer) || may_be_held(reader)) {
            cold_path();
            held = self.how_held(since_ns, writer, reader, id);
            channel = &mut self.channels[id.index()];
        }
        if let Held::Briefly(latency) = held {
            event.latency = Some(latency);
        } else if held == Held::No {
            let ns = event.time_ns - since_ns;
            let writer = (writer, message.offset_ns);
            let uncertainty_ns = match alignment.tolerance_ns {
                0 => 0,
                _ => {
                    cold_path();
                    alignment.uncertainty_ns(writer, reader, ns, event.time_ns)
                }
            };
            let latency = Latency { ns, uncertainty_ns };
            event.latency = Some(latency);
            channel.latencies.record(latency);
            if ns >= channel.slowest.bar_ns {
                let Waiting { message, descriptor, .. } = message;
                let latency = Some(latency);
                self.rank(Arrival { message, channel: id, reader, descriptor, latency });
            }
        }
        self.hand_over(message, Custody::Received(event.core, id), event);
    }

    /// Takes a message out of its channel, and says in `event` what it was.
    #[inline(always)]
    fn hand_over(&mut self, waiting: Waiting, custody: Custody, event: &mut Event) {
        let message = Some(waiting.message);
        (event.message, event.len) = (message, waiting.len);
        event.injected |= waiting.injected;
        // The reader's own capture, if it made one, is what it really saw.
        if event.payload.is_none() {
            event.payload = waiting.payload;
        }
        if let Some((pool, index)) = waiting.descriptor {
            (event.pool, event.descriptor) = (Some(pool), Some(index));
            let mut descriptor = self.pools[pool.index()].get_mut(index);
            if descriptor.message != message {
                cold_path();
                if let Custody::Received(_, channel) = custody {
                    self.check_arrival(channel, waiting.message, (pool, index), Deed::of(event));
                }
                descriptor = self.pools[pool.index()].get_mut(index);
                *descriptor = Descriptor { message, ..Descriptor::default() };
            }
            // A gap may have hidden a change to its chain, though not to its message.
            let era = std::mem::replace(&mut descriptor.era, self.era);
            descriptor.custody = custody;
            if descriptor.is_chained {
                cold_path();
                descriptor.is_chained = era == self.era;
                if descriptor.is_chained {
                    self.lead((pool, index));
                }
            }
        }
    }
}
