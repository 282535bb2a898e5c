//! Injected messages, from the tick that accepts them until their channel takes them.
#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::ops::Range;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32};

use ipcscope_agent::faults::{self, Fault};
use ipcscope_agent::{Id, Refusal, Spec, Tracer, masked};
use ipcscope_wire::layout::MAX_CORES;

use crate::Shape;
use crate::door::Door;
use crate::send::struck_byte;
use crate::turn::Turn;

const BYTES: usize = 256;

static PARCELS: [Parcel; 16] = [const { Parcel::new() }; _];
static SHELF: Shelf = Shelf(UnsafeCell::new([0; BYTES]));
/// Among the cores' ticks.
static LEAVING: Turn<MAX_CORES> = Turn::new();

struct Shelf(UnsafeCell<[u8; BYTES]>);

// SAFETY: the bytes of a waiting parcel are its channel's, from the release of its `instance` until
// the channel clears that. All others belong to the tick that has `LEAVING`.
unsafe impl Sync for Shelf {}

impl Shelf {
    fn part(&self, place: Range<usize>) -> *mut [u8] {
        let start = self.0.get().cast::<u8>().wrapping_add(place.start);
        core::ptr::slice_from_raw_parts_mut(start, place.len())
    }
}

struct Parcel {
    /// Its channel's, or 0 once it has been taken.
    instance: AtomicU32,
    door: AtomicU8,
    /// Its place among its door's.
    serial: AtomicU8,
    start: AtomicU16,
    end: AtomicU16,
}

impl Parcel {
    const fn new() -> Self {
        Self {
            instance: AtomicU32::new(0),
            door: AtomicU8::new(0),
            serial: AtomicU8::new(0),
            start: AtomicU16::new(0),
            end: AtomicU16::new(0),
        }
    }

    /// Not if its channel has been dropped.
    fn is_waiting(&self) -> bool {
        let instance = self.instance.load(Acquire);
        Door::at(self.door.load(Relaxed)).is_some_and(|door| door.is_open_to(instance))
    }

    fn place(&self) -> Range<usize> {
        self.start.load(Relaxed).into()..self.end.load(Relaxed).into()
    }
}

fn all_for(instance: u32) -> impl Iterator<Item = &'static Parcel> {
    PARCELS.iter().filter(move |parcel| parcel.instance.load(Acquire) == instance)
}

/// Shows `take` the parcels of an open door in order, until it declines one. One context at a time
/// calls this for a door.
#[cold]
#[inline(never)]
pub(crate) fn collect(door: &Door, instance: u32, take: &mut dyn FnMut(&[u8]) -> bool) {
    while door.has_parcels() {
        let serial = door.taken.load(Relaxed);
        // There is none if it was left for the door's previous channel.
        if let Some(parcel) = all_for(instance).find(|it| it.serial.load(Relaxed) == serial) {
            // SAFETY: the parcel is waiting, so no tick writes these bytes.
            if !take(unsafe { &*SHELF.part(parcel.place()) }) {
                return;
            }
            parcel.instance.store(0, Release);
        }
        door.taken.store(serial.wrapping_add(1), Relaxed);
    }
}

/// The agent's tick calls this with each of the host's messages.
pub(crate) fn accept(channel: Id, message: &[u8]) -> Option<Result<(), Refusal>> {
    let (tracer, index) = (Tracer::current()?, Door::find(channel)?);
    let door = Door::at(index)?;
    let delivery = Delivery { channel, index, door, shape: door.shape()?, message };
    let result = LEAVING.try_as(tracer.core().into(), || delivery.carry_out());
    if result == Some(Err(Refusal::Full)) {
        let point = tracer.point(Spec::refuse(channel));
        masked(|| {
            point.mark_injected();
            point.refuse(Refusal::Full);
        });
    }
    Some(result.unwrap_or(Err(Refusal::Busy)))
}

/// Its methods run with `LEAVING`.
struct Delivery<'a> {
    channel: Id,
    index: u8,
    door: &'a Door,
    shape: &'a Shape,
    message: &'a [u8],
}

impl Delivery<'_> {
    fn carry_out(&self) -> Result<(), Refusal> {
        self.shape.admit(self.message.len())?;
        let space = self.find_space()?;
        match faults::at_put(self.channel) {
            Some(Fault::Drop) => return Ok(()),
            Some(Fault::Duplicate) => {
                self.leave(space, None);
                self.find_space().into_iter().for_each(|space| self.leave(space, None));
            }
            fault => self.leave(space, fault),
        }
        self.door.knock();
        Ok(())
    }

    fn find_space(&self) -> Result<(&'static Parcel, Range<usize>), Refusal> {
        let len = self.message.len();
        let ahead = all_for(self.channel.instance).map(|parcel| parcel.place().len());
        let needed: usize = ahead.chain([len]).map(|len| self.shape.room_for(len)).sum();
        if needed > self.door.room.load(Relaxed) {
            return Err(Refusal::Full);
        }
        let used = || PARCELS.iter().filter(|parcel| parcel.is_waiting()).map(Parcel::place);
        let is_free = |place: &Range<usize>| {
            place.end <= BYTES && used().all(|it| it.end <= place.start || place.end <= it.start)
        };
        let starts = [0].into_iter().chain(used().map(|place| place.end));
        let place = starts.map(|start| start..start + len).find(is_free);
        PARCELS.iter().find(|parcel| !parcel.is_waiting()).zip(place).ok_or(Refusal::Exhausted)
    }

    fn leave(&self, (parcel, place): (&Parcel, Range<usize>), fault: Option<Fault>) {
        // SAFETY: inside the shelf, and part of no waiting parcel.
        let bytes = unsafe { &mut *SHELF.part(place.clone()) };
        let struck = struck_byte(fault, bytes.len());
        for (offset, (to, from)) in bytes.iter_mut().zip(self.message).enumerate() {
            *to = from ^ struck.filter(|&(at, _)| at == offset).map_or(0, |(_, mask)| mask);
        }
        let serial = self.door.left.load(Relaxed);
        parcel.door.store(self.index, Relaxed);
        parcel.serial.store(serial, Relaxed);
        parcel.start.store(place.start as u16, Relaxed);
        parcel.end.store(place.end as u16, Relaxed);
        parcel.instance.store(self.channel.instance, Release);
        self.door.left.store(serial.wrapping_add(1), Release);
    }
}
