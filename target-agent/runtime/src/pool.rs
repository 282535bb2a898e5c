//! Pools of equal buffers, which any core may take and any core may free.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::panic::Location;
use core::sync::atomic::Ordering::Relaxed;

use ipcscope_agent::{Class, Hint, Id, Name as Label, Object, Refusal, Spec, Tracer};

use crate::claim::Claim;
use crate::name::Name;
use crate::shared::ALIGN;
use crate::sync::{AtomicU16, Published};
use crate::{Board, Buffer, Error, MAX_CORES, MAX_POOLS, PoolConfig};

/// What the cores know of one buffer.
#[repr(C)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct Descriptor {
    /// Held from alloc to free.
    pub(crate) claim: Claim,
    pub(crate) len: AtomicU16,
}

/// A pool in shared memory.
#[repr(C)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct PoolEntry {
    /// Set by [`lay_out`], and constant from then on.
    shape: Published<Shape>,
    /// Where each core's next search starts: just past what it took last, which is likeliest free.
    cursors: [AtomicU16; MAX_CORES],
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Shape {
    instance: u32,
    first_descriptor: u32,
    first_byte: u32,
    buffers: u16,
    size: u16,
    name: Name,
}

impl Shape {
    fn stride(&self) -> usize {
        usize::from(self.size).next_multiple_of(ALIGN)
    }
}

/// Divides the descriptors and the arena among `configs`, all free.
///
/// # Safety
/// Nothing else may be using the shared state.
#[track_caller]
pub(crate) unsafe fn lay_out<B: Board>(configs: &[PoolConfig<'_>]) -> Result<(), Error> {
    let memory = B::memory();
    if configs.len() > MAX_POOLS {
        return Err(Error::NoRoom);
    }
    let (mut descriptors, mut bytes) = (0, 0);
    for (index, entry) in memory.pools.iter().enumerate() {
        let mut shape = Shape::default();
        if let Some(&PoolConfig { name, buffers, size }) = configs.get(index) {
            if configs[..index].iter().any(|earlier| earlier.name == name) {
                return Err(Error::Duplicate);
            }
            let (first_descriptor, first_byte) = (descriptors as u32, bytes as u32);
            shape = Shape { first_descriptor, first_byte, buffers, size, ..shape };
            shape.name = Name::new(name)?;
            descriptors += usize::from(buffers);
            bytes = (shape.stride() * usize::from(buffers)).saturating_add(bytes);
            if descriptors > memory.descriptors.len() || bytes > memory.arena.len() {
                return Err(Error::NoRoom);
            }
            if let Some(tracer) = Tracer::current() {
                let name = Label::Copied(name);
                let object = Object::pool(entry.key(), name, buffers.into(), size.into());
                shape.instance = tracer.create(object).instance;
            }
        }
        entry.cursors.iter().for_each(|cursor| cursor.store(0, Relaxed));
        // SAFETY: the caller has sole access, and publishes it with the seal.
        unsafe { entry.shape.set(shape) };
    }
    memory.descriptors.iter().for_each(|descriptor| descriptor.claim.reset());
    // SAFETY: as above, and the bytes are inside the arena.
    unsafe { memory.arena.cast::<u8>().write_bytes(0, bytes) };
    Ok(())
}

impl PoolEntry {
    fn key(&self) -> u32 {
        core::ptr::from_ref(self) as u32
    }
}

/// A pool's place in the table. Only a [`Runtime`](crate::Runtime) leads to one, so it is laid out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct PoolIndex(u8);

impl PoolIndex {
    pub(crate) fn find<B: Board>(name: &str) -> Result<Self, Error> {
        let is_it = |pool: &Self| pool.buffers::<B>() != 0 && pool.shape::<B>().name.is(name);
        (0..MAX_POOLS as u8).map(Self).find(is_it).ok_or(Error::NotFound)
    }

    pub(crate) fn position(self) -> usize {
        usize::from(self.0) % MAX_POOLS
    }

    fn entry<B: Board>(self) -> &'static PoolEntry {
        &B::memory().pools[self.position()]
    }

    fn shape<B: Board>(self) -> &'static Shape {
        // SAFETY: it was set before the seal was released, and no core sets it again.
        unsafe { self.entry::<B>().shape.get() }
    }

    pub(crate) fn buffers<B: Board>(self) -> u16 {
        self.shape::<B>().buffers
    }

    pub(crate) fn size<B: Board>(self) -> u16 {
        self.shape::<B>().size
    }

    pub(crate) fn id<B: Board>(self) -> Id {
        let instance = self.shape::<B>().instance;
        Id { class: Class::Pool, key: self.entry::<B>().key(), instance }
    }

    pub(crate) fn descriptor<B: Board>(self, number: u16) -> &'static Descriptor {
        &B::memory().descriptors[self.shape::<B>().first_descriptor as usize + usize::from(number)]
    }

    pub(crate) fn bytes<B: Board>(self, number: u16) -> *mut u8 {
        let shape = self.shape::<B>();
        let offset = shape.first_byte as usize + usize::from(number) * shape.stride();
        B::memory().arena.cast::<u8>().wrapping_add(offset)
    }

    /// Tries each descriptor once.
    fn claim<B: Board>(self) -> Option<u16> {
        let (core, buffers) = (B::core(), self.buffers::<B>());
        let cursor = &self.entry::<B>().cursors[usize::from(core)];
        let start = cursor.load(Relaxed);
        let mut numbers = (start..buffers).chain(0..start);
        let number = numbers.find(|&number| self.descriptor::<B>(number).claim.try_take(core))?;
        cursor.store(number + 1, Relaxed);
        Some(number)
    }
}

/// A pool of buffers, from [`Runtime::pool`](crate::Runtime::pool).
pub struct Pool<B: Board> {
    index: PoolIndex,
    alloc_hint: Hint,
    board: PhantomData<fn() -> B>,
}

impl<B: Board> Pool<B> {
    pub(crate) fn new(index: PoolIndex) -> Self {
        Self { index, alloc_hint: Hint::new(), board: PhantomData }
    }

    /// The longest message that its buffers hold.
    pub fn buffer_size(&self) -> usize {
        self.index.size::<B>().into()
    }

    /// Takes a buffer for a message of `len` bytes. It holds whatever it held last.
    ///
    /// Fails with [`Error::TooLong`] or [`Error::Exhausted`]. It never waits for another core, so
    /// two that reach for the last buffer at the same moment may both be refused.
    #[track_caller]
    pub fn alloc(&self, len: usize) -> Result<Buffer<B>, Error> {
        let pool = self.index;
        if len > self.buffer_size() {
            self.refuse(Refusal::WrongSize);
            return Err(Error::TooLong);
        }
        let Some(number) = pool.claim::<B>() else {
            self.refuse(Refusal::Exhausted);
            return Err(Error::Exhausted);
        };
        if let Some(tracer) = Tracer::current() {
            let spec = Spec::alloc(pool.id::<B>(), pool.buffers::<B>()).at(Location::caller());
            tracer.point_near(&self.alloc_hint, spec).record(number.into(), 0);
        }
        pool.descriptor::<B>(number).len.store(len as u16, Relaxed);
        // SAFETY: this core has just won the descriptor's claim.
        Ok(unsafe { Buffer::adopt(pool, number) })
    }

    #[cold]
    fn refuse(&self, why: Refusal) {
        if let Some(tracer) = Tracer::current() {
            tracer.point(Spec::refuse(self.index.id::<B>())).refuse(why);
        }
    }
}
