//! What tracing keeps for one channel.

use core::panic::Location;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};
use core::task::Waker;

use ipcscope_agent::{Class, Hint, Id, Line, Point, Refusal, Spec, Tracer, masked, site};

use crate::door::Door;
use crate::turn::Turn;
use crate::{Shape, parcel};

const NO_DOOR: u8 = u8::MAX;
/// For injected messages that cannot go through the queue itself.
const SIDE_LANE: u8 = 1;

/// One side of a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Where messages go in.
    Sending,
    /// Where they come out.
    Receiving,
}

/// Numbers a channel's messages, so that the nth put and the nth get are one message whichever
/// cores they come from.
///
/// Each [`End`] must be used by one context at a time: under the queue's lock, or by its one owner.
/// The two ends need no lock between them.
pub struct Ledger {
    name: &'static str,
    made_at: &'static Location<'static>,
    shape: &'static Shape,
    registering: Turn<2>,
    /// 0 until it is registered. Its release publishes `key` and `door`.
    instance: AtomicU32,
    key: AtomicU32,
    door: AtomicU8,
    /// The puts before that, which have no numbers, and how many of those messages have been taken.
    early_puts: Count,
    early_gets: Count,
    puts: Count,
    gets: Count,
    side_gets: Count,
    is_awaited: AtomicBool,
    put_hint: Hint,
    get_hint: Hint,
    notify_hint: Hint,
}

/// It has one writer at a time.
struct Count(AtomicU32);

impl Count {
    const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    #[inline]
    fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    #[inline]
    fn set(&self, value: u32) {
        self.0.store(value, Relaxed);
    }

    /// Its value before this adds one.
    #[inline]
    fn next(&self) -> u32 {
        let number = self.get();
        self.set(number.wrapping_add(1));
        number
    }
}

impl Ledger {
    /// For a channel that the caller's line makes.
    #[track_caller]
    pub const fn new(name: &'static str, shape: &'static Shape) -> Self {
        Self {
            name,
            made_at: Location::caller(),
            shape,
            registering: Turn::new(),
            instance: AtomicU32::new(0),
            key: AtomicU32::new(0),
            door: AtomicU8::new(NO_DOOR),
            early_puts: Count::new(),
            early_gets: Count::new(),
            puts: Count::new(),
            gets: Count::new(),
            side_gets: Count::new(),
            is_awaited: AtomicBool::new(false),
            put_hint: Hint::new(),
            get_hint: Hint::new(),
            notify_hint: Hint::new(),
        }
    }

    /// What the debugger shows the channel as.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Begins any use of the channel. The first on a core that is traced registers it.
    #[inline]
    pub fn enter(&self, end: End) {
        if self.instance.load(Relaxed) == 0 {
            self.register(end);
        }
    }

    #[cold]
    #[inline(never)]
    fn register(&self, end: End) {
        let Some(tracer) = Tracer::current() else { return };
        let create = || {
            let index = Door::claim(tracer.core().into()).unwrap_or(NO_DOOR);
            let door = Door::at(index);
            let key = door.map_or(core::ptr::from_ref(self).addr() as u32, Door::key);
            tracer.offer_injections(parcel::accept);
            let id = tracer.create_at(self.shape.object(key, self.name), site(self.made_at));
            door.into_iter().for_each(|door| door.open(id.instance, self.shape));
            self.key.store(key, Relaxed);
            self.door.store(index, Relaxed);
            self.instance.store(id.instance, Release);
        };
        // Masked, so that the other end's interrupt cannot find it half done.
        masked(|| self.registering.try_as(end as usize, || self.id().is_none().then(create)));
    }

    #[inline]
    pub(crate) fn id(&self) -> Option<Id> {
        let instance = self.instance.load(Acquire);
        (instance != 0).then(|| Id { class: Class::Channel, key: self.key.load(Relaxed), instance })
    }

    #[inline]
    fn door(&self) -> Option<&'static Door> {
        let instance = self.instance.load(Acquire);
        Door::at(self.door.load(Relaxed)).filter(|door| door.is_open_to(instance))
    }

    /// Records a put, before the reader can see the message. An injected one has no `line`.
    #[inline]
    pub(crate) fn record_put(&self, line: Option<Line>, len: usize, show: impl FnOnce(Point)) {
        let Some(id) = self.id() else {
            self.early_puts.next();
            return;
        };
        // A core that is not traced still uses up a number.
        let number = self.puts.next();
        let Some(tracer) = Tracer::current() else { return };
        let spec = Spec::put(id).numbered();
        let spec = self.shape.longest().map_or(spec, |longest| spec.lengths(longest));
        let point = tracer.point_near(&self.put_hint, spec);
        match line {
            Some(line) => _ = point.at(line),
            None => point.mark_injected(),
        }
        show(point);
        point.record_numbered(number, 0, len as u32);
        if self.is_awaited.load(Relaxed) {
            self.is_awaited.store(false, Relaxed);
            tracer.point_near(&self.notify_hint, Spec::notify(id)).notify();
        }
    }

    /// Records that the oldest message is taken, before its room is given back.
    #[inline]
    pub fn get<T>(&self, line: Line, message: Option<&T>) {
        if self.early_gets.get() != self.early_puts.get() {
            self.early_gets.next();
        } else {
            let number = self.gets.next();
            record_get(self.get_point(Spec::numbered), number, line, message);
        }
    }

    /// Records that the newest message is taken. Any others were overwritten.
    pub fn get_newest<T>(&self, line: Line, message: &T) {
        if let Some(number) = self.take_newest() {
            record_get(self.get_point(Spec::newest), number, line, Some(message));
        }
    }

    /// Records that the newest message is thrown away unread.
    pub fn discard_newest(&self) {
        if let Some((number, point)) = self.take_newest().zip(self.get_point(Spec::newest)) {
            point.pass_over(number.wrapping_add(1));
        }
    }

    /// Its number, unless it was put before the channel was registered.
    fn take_newest(&self) -> Option<u32> {
        let (puts, early_puts) = (self.puts.get(), self.early_puts.get());
        // With no early message left, a count of 0 is one that has wrapped.
        let is_early = puts == 0 && self.early_gets.get() != early_puts;
        self.early_gets.set(early_puts);
        (!is_early).then(|| puts.wrapping_sub(1))
    }

    #[inline]
    fn get_point(&self, traits: impl FnOnce(Spec) -> Spec) -> Option<Point> {
        Some(Tracer::current()?.point_near(&self.get_hint, traits(Spec::get(self.id()?))))
    }

    /// Records the put of an injected message that the receiving end holds beside the queue. It
    /// holds one at a time.
    pub fn put_aside<T>(&self, message: &T) {
        if let Some(point) = self.side_point(Spec::put) {
            point.mark_injected();
            point.capture_value(message);
            point.record_numbered(self.side_gets.get(), 0, 0);
        }
    }

    /// Records that message's get.
    pub fn get_aside<T>(&self, line: Line, message: &T) {
        record_get(self.side_point(Spec::get), self.side_gets.next(), line, Some(message));
    }

    fn side_point(&self, spec: fn(Id) -> Spec) -> Option<Point> {
        Some(Tracer::current()?.point(spec(self.id()?).lane(SIDE_LANE).numbered()))
    }

    /// Records that a message found no room.
    #[inline(never)]
    pub fn refuse(&self, line: Line) {
        if let Some((tracer, id)) = Tracer::current().zip(self.id()) {
            let point = tracer.point(Spec::refuse(id));
            // The tick refuses through the same point.
            masked(|| point.at(line).refuse(Refusal::Full));
        }
    }

    /// Says that the next put wakes a receiver, and has an injected message wake it too.
    pub(crate) fn listen(&self, waker: &Waker) {
        self.is_awaited.store(true, Relaxed);
        self.door().into_iter().for_each(|door| door.listen(waker));
    }

    /// Tells the tick how many more messages fit, or bytes in a pipe.
    #[inline]
    pub fn set_room(&self, room: usize) {
        self.door().into_iter().for_each(|door| door.room.store(room, Relaxed));
    }

    /// Shows `take` the injected messages that wait, in order, until it declines one. One context
    /// at a time may call this, whichever end it has.
    #[inline]
    pub fn collect(&self, mut take: impl FnMut(&[u8]) -> bool) {
        if let Some(door) = self.door().filter(|door| door.has_parcels()) {
            parcel::collect(door, self.instance.load(Relaxed), &mut take);
        }
    }
}

#[inline]
fn record_get<T>(point: Option<Point>, number: u32, line: Line, message: Option<&T>) {
    if let Some(point) = point.map(|point| point.at(line)) {
        message.into_iter().for_each(|message| point.capture_value(message));
        point.record_numbered(number, 0, 0);
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        // Before another channel can be given its key.
        if let Some((tracer, id)) = Tracer::current().zip(self.id()) {
            tracer.delete(id);
        }
        self.door().into_iter().for_each(Door::shut);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_message_has_a_number_when_the_count_wraps_but_not_if_it_came_early() {
        let ledger = Ledger::new("signal", const { &Shape::signal::<u8>() });
        ledger.early_puts.set(2);
        assert_eq!(ledger.take_newest(), None);

        ledger.puts.set(u32::MAX - 1);
        for number in [u32::MAX - 1, u32::MAX, 0] {
            assert_eq!(ledger.puts.next(), number);
            assert_eq!(ledger.take_newest(), Some(number));
        }
    }
}
