//! pico-sdk's `queue_t`. Under a queue's lock its indexes say what has happened, and either core
//! may number the message.

use core::cell::Cell;
use core::ffi::{c_char, c_void};
use core::ptr::{null, null_mut};
use core::sync::atomic::{AtomicPtr, Ordering};

use ipcscope_agent::{Hint, Id, Object, Property, Refusal, Site, Spec, Tracer, TypeAnchor, masked};

use super::label::Label;
use super::{CAPTURED, Shim, catch_up, note_refusal, note_wait, take_injections};

const CORES: usize = 2;
const QUEUES_PER_CORE: usize = 16;

/// The most bytes that are recorded of a typed element, as that is done under the lock.
const MOST_CAPTURED: u16 = 256;

type TryAdd = unsafe extern "C" fn(*mut c_void, *const u8) -> bool;

#[derive(Clone, Copy)]
struct Storage {
    data: *const u8,
    element_size: u16,
    capacity: u16,
    try_add: TryAdd,
}

/// The puts or the gets of a queue.
struct End {
    /// The slot of the next one.
    index: Cell<u16>,
    number: Cell<u32>,
    /// How many no point has counted.
    missed: Cell<u32>,
    hints: [Hint; CORES],
}

struct Queue {
    /// Null while the entry is free.
    address: AtomicPtr<c_void>,
    storage: Cell<Option<Storage>>,
    name: Cell<*const c_char>,
    anchor: Cell<*const ()>,
    id: Cell<Option<Id>>,
    is_bypassed: Cell<bool>,
    is_injecting: [Cell<bool>; CORES],
    ends: [End; 2],
}

// SAFETY: an entry is written under its queue's lock, or while only one core may use the queue.
unsafe impl Sync for Queue {}

/// Each core claims every other entry, which needs no lock.
static QUEUES: [Queue; CORES * QUEUES_PER_CORE] = [const { Queue::unused() }; _];

impl Queue {
    const fn unused() -> Self {
        Self {
            address: AtomicPtr::new(null_mut()),
            storage: Cell::new(None),
            name: Cell::new(null()),
            anchor: Cell::new(null()),
            id: Cell::new(None),
            is_bypassed: Cell::new(false),
            is_injecting: [const { Cell::new(false) }; _],
            ends: [const {
                End {
                    index: Cell::new(0),
                    number: Cell::new(0),
                    missed: Cell::new(0),
                    hints: [const { Hint::new() }; _],
                }
            }; _],
        }
    }

    fn is_at(&self, address: usize) -> bool {
        self.address.load(Ordering::Acquire).addr() == address
    }

    fn at(address: usize) -> Option<&'static Self> {
        QUEUES.iter().find(|queue| queue.is_at(address))
    }

    fn claim(address: *mut c_void, core: usize) -> Option<&'static Self> {
        masked(|| {
            let mut own = QUEUES.iter().skip(core % CORES).step_by(CORES);
            let queue = Self::at(address.addr()).or_else(|| own.find(|queue| queue.is_at(0)))?;
            queue.address.store(address, Ordering::Release);
            Some(queue)
        })
    }

    fn label(&self) -> Label {
        match self.name.get() {
            name if name.is_null() => Label::new(b"queue@").and_number::<16>(self.key()),
            // SAFETY: the header asks for a string that stays.
            name => unsafe { Label::of_c(name) },
        }
    }

    fn key(&self) -> u32 {
        self.address.load(Ordering::Relaxed).addr() as u32
    }

    /// Its channel, which is made once the queue is and the agent runs.
    #[inline(always)]
    fn channel(&self) -> Option<(Tracer, Id)> {
        let tracer = Tracer::current()?;
        Some((tracer, self.id.get().or_else(|| self.create(tracer))?))
    }

    #[cold]
    fn create(&self, tracer: Tracer) -> Option<Id> {
        let (Storage { element_size, capacity, .. }, label) = (self.storage.get()?, self.label());
        let channel =
            Object::channel(self.key(), label.name(), capacity.into(), element_size.into());
        let channel = channel.of_type(TypeAnchor::of_pointer_at(self.anchor.get()));
        self.id.set(Some(tracer.create_at(channel, Site::default())));
        take_injections(tracer, Shim::PicoQueue, inject);
        self.id.get()
    }

    fn end(&self) {
        if let Some((tracer, id)) = Tracer::current().zip(self.id.take()) {
            tracer.delete(id);
        }
        self.is_bypassed.set(false);
        for end in &self.ends {
            end.index.set(0);
            end.number.set(0);
            end.missed.set(0);
        }
    }

    /// Takes in where the puts or the gets now stand.
    fn follow(&self, is_put: bool, index: u16, core: usize) -> Option<()> {
        let (end, storage) = (&self.ends[usize::from(is_put)], self.storage.get()?);
        let slot = end.index.replace(index);
        let lap = if index < slot { u32::from(storage.capacity) + 1 } else { 0 };
        let moves = Some(u32::from(index) + lap - u32::from(slot)).filter(|&moves| moves != 0)?;
        let number = end.number.replace(end.number.get().wrapping_add(moves));
        end.missed.set(end.missed.get().wrapping_add(moves));
        let (tracer, id) = self.channel()?;
        let capture = if self.anchor.get().is_null() { CAPTURED } else { MOST_CAPTURED };
        let spec = if is_put { Spec::put(id).capture(capture) } else { Spec::get(id) };
        let point = tracer.point_near(&end.hints[core % CORES], spec.numbered());
        catch_up(point, end.missed.take() - u32::from(moves == 1));
        if moves > 1 {
            let is_news = !self.is_bypassed.replace(true);
            return is_news.then(|| tracer.describe(id, Property::Bypassed));
        }
        if is_put && self.is_injecting[core % CORES].get() {
            point.mark_injected();
        }
        let size = usize::from(storage.element_size);
        // SAFETY: the slot that was just written or read, which the lock still guards.
        point.capture(unsafe {
            core::slice::from_raw_parts(storage.data.add(usize::from(slot) * size), size)
        });
        point.record_numbered(number, 0, 0);
        Some(())
    }
}

/// The lock masks interrupts, so the tick never finds it held by its own core.
fn inject(channel: Id, bytes: &[u8]) -> Option<Result<(), Refusal>> {
    let queue = Queue::at(channel.key as usize).filter(|it| it.id.get() == Some(channel))?;
    let Storage { element_size, try_add, .. } = queue.storage.get()?;
    if bytes.len() != usize::from(element_size) {
        return Some(Err(Refusal::WrongSize));
    }
    let is_injecting = &queue.is_injecting[usize::from(Tracer::current()?.core()) % CORES];
    masked(|| {
        is_injecting.set(true);
        // SAFETY: the queue exists, and these are the bytes of one element.
        let is_added = unsafe { try_add(queue.address.load(Ordering::Relaxed), bytes.as_ptr()) };
        is_injecting.set(false);
        Some(if is_added { Ok(()) } else { Err(Refusal::Full) })
    })
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_pico_queue_made(
    address: *mut c_void,
    core: usize,
    data: *const u8,
    element_size: u16,
    capacity: u16,
    try_add: TryAdd,
) {
    let Some(queue) = Queue::claim(address, core) else {
        return Tracer::current().into_iter().for_each(Tracer::note_objects_full);
    };
    queue.end();
    let storage = Storage { data, element_size, capacity, try_add };
    queue.storage.set(Some(storage).filter(|_| !data.is_null()));
    // One with no name waits for its first message, since the next line may name it.
    if !queue.name.get().is_null() {
        queue.channel();
    }
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_pico_queue_label(
    address: *mut c_void,
    core: usize,
    name: *const c_char,
    anchor: *const (),
) {
    let Some(queue) = Queue::claim(address, core) else { return };
    queue.name.set(name);
    queue.anchor.set(anchor);
    let was_made = queue.id.get().is_some();
    if let Some((tracer, id)) = queue.channel().filter(|_| was_made) {
        tracer.rename(id, queue.label().name());
        tracer.retype(id, TypeAnchor::of_pointer_at(anchor));
    }
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_pico_queue_freed(address: usize) {
    let Some(queue) = Queue::at(address) else { return };
    queue.end();
    queue.storage.set(None);
    queue.name.set(null());
    queue.anchor.set(null());
    queue.address.store(null_mut(), Ordering::Release);
}

/// The lock is about to be given back, after an add, a remove or a peek.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_pico_queue_moved(address: usize, core: usize, write: u16, read: u16) {
    if let Some(queue) = Queue::at(address) {
        queue.follow(true, write, core);
        queue.follow(false, read, core);
    }
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_pico_queue_full(address: usize) {
    note_refusal(Queue::at(address).and_then(|queue| queue.id.get()), Refusal::Full);
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_pico_queue_waiting(address: usize, is_waiting: bool) {
    note_wait(Queue::at(address).and_then(|queue| queue.id.get()), is_waiting);
}
