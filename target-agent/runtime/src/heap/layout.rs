//! Pools and descriptors in shared memory, and dividing that among them.
#![allow(unsafe_code)]

use core::sync::atomic::Ordering::Relaxed;

use ipcscope_agent::{Class, Id, Name as Label, Namespace, Object, Outcome, Tracer};

use crate::attempt::Attempt;
use crate::shared::claim::Claim;
use crate::shared::name::Name;
use crate::shared::sync::{AtomicU16, Published};
use crate::{Board, Error, MAX_CORES, MAX_POOLS, PlanError};

/// Every buffer starts on a multiple of this.
pub(crate) const ALIGN: usize = 8;

/// No descriptor.
pub(crate) const NONE: u16 = u16::MAX;

/// A pool for [`Runtime::init`](crate::Runtime::init).
#[derive(Clone, Copy, Debug)]
pub struct PoolConfig<'a> {
    pub(crate) name: &'a str,
    buffers: u16,
    size: u16,
}

impl<'a> PoolConfig<'a> {
    /// A pool of `buffers` buffers of `size` bytes. Each starts on a multiple of 8.
    pub const fn new(name: &'a str, buffers: u16, size: u16) -> Self {
        Self { name, buffers, size }
    }

    /// No two buffers share a cache line.
    fn stride<B: Board>(&self) -> usize {
        usize::from(self.size).next_multiple_of(alignment::<B>())
    }

    pub(crate) fn bytes<B: Board>(&self) -> usize {
        self.stride::<B>().saturating_mul(self.buffers.into())
    }
}

fn alignment<B: Board>() -> usize {
    ALIGN.max(B::CACHE_LINE)
}

/// What the cores know of one buffer.
#[repr(C)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct Descriptor {
    /// Held from alloc to free.
    pub(super) claim: Claim,
    /// Set by [`lay_out`], and constant from then on.
    place: Published<Place>,
    /// For the buffer's owner alone.
    pub(crate) contents: Published<Contents>,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Place {
    offset: u32,
    /// Among all descriptors.
    pub(crate) index: u16,
    /// Within its pool.
    pub(crate) number: u16,
    pub(crate) pool: u8,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Contents {
    pub(crate) len: u16,
    /// The next part of the message.
    pub(crate) next: u16,
    /// For a virtual channel: the channel while it is in their queue, then the next message.
    pub(crate) route: u16,
    /// For a virtual channel: the core that put it.
    pub(crate) writer: u8,
    /// A fault has changed it since its put was traced.
    pub(crate) is_corrupted: bool,
}

impl Descriptor {
    #[inline(always)]
    pub(crate) fn at<B: Board>(index: u16) -> &'static Self {
        &B::memory().descriptors[usize::from(index)]
    }

    #[inline(always)]
    pub(crate) fn place(&self) -> &Place {
        // SAFETY: it was set before the seal was released, and no core sets it again.
        unsafe { self.place.get() }
    }

    #[inline(always)]
    pub(super) fn bytes<B: Board>(&self, len: u16) -> *mut [u8] {
        let start = space::<B>().cast::<u8>().wrapping_add(self.place().offset as usize);
        core::ptr::slice_from_raw_parts_mut(start, len.into())
    }
}

#[inline(always)]
fn space<B: Board>() -> *mut [u8] {
    B::memory().buffers.unwrap_or(B::memory().arena)
}

/// A pool in shared memory.
#[repr(C)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct PoolEntry {
    /// Set by [`lay_out`], and constant from then on.
    shape: Published<Shape>,
    /// Where each core's next search starts: just past what it took last, which is likeliest free.
    pub(super) cursors: [AtomicU16; MAX_CORES],
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Shape {
    key: u32,
    instance: u32,
    pub(super) first_descriptor: u16,
    pub(crate) buffers: u16,
    pub(crate) size: u16,
    pub(crate) index: u8,
    name: Name,
}

impl PoolEntry {
    #[inline(always)]
    pub(crate) fn at<B: Board>(index: u8) -> &'static Self {
        &B::memory().pools[usize::from(index) % MAX_POOLS]
    }

    /// As [`PoolEntry::find`], for a name that the firmware gave.
    #[track_caller]
    pub(crate) fn named<B: Board>(name: &str) -> Result<&'static Self, Error> {
        let found = Self::find::<B>(name);
        if found.is_err() {
            Attempt::new(Namespace::Pools, name).note(Outcome::Missing, 0);
        }
        found
    }

    pub(crate) fn find<B: Board>(name: &str) -> Result<&'static Self, Error> {
        let is_it = |pool: &&Self| pool.shape().buffers != 0 && pool.shape().name.is(name);
        B::memory().pools.iter().find(is_it).ok_or(Error::NotFound)
    }

    #[inline(always)]
    pub(crate) fn shape(&self) -> &Shape {
        // SAFETY: only a `Runtime` leads here, so it was set before the seal was released.
        unsafe { self.shape.get() }
    }
}

impl Shape {
    pub(crate) fn id(&self) -> Id {
        Id { class: Class::Pool, key: self.key, instance: self.instance }
    }
}

/// Divides the descriptors and the bytes among `configs`, all free.
///
/// # Safety
/// Nothing else may be using the shared state.
#[track_caller]
pub(crate) unsafe fn lay_out<'a, B: Board>(
    configs: &[PoolConfig<'a>],
) -> Result<(), PlanError<'a>> {
    let (memory, space) = (B::memory(), space::<B>());
    assert!(B::CACHE_LINE == 0 || memory.buffers.is_some(), "cached buffers need `with_buffers`");
    if let Some(extra) = configs.get(MAX_POOLS) {
        return Err(PlanError::beyond(extra.name, "MAX_POOLS"));
    }
    let (mut first, mut offset) = (0, space.addr().wrapping_neg() % alignment::<B>());
    for (index, entry) in memory.pools.iter().enumerate() {
        let mut shape = Shape::default();
        if let Some(config @ &PoolConfig { name, buffers, size }) = configs.get(index) {
            let refusal = |error| PlanError::new(name, error);
            if configs[..index].iter().any(|earlier| earlier.name == name) {
                return Err(refusal(Error::Duplicate));
            }
            let descriptors = memory.descriptors.get(first..first + usize::from(buffers));
            let descriptors = descriptors.ok_or(PlanError::beyond(name, "Shared's BUFFERS"))?;
            if config.bytes::<B>() > space.len().saturating_sub(offset) {
                let limit = memory.buffers.map_or("Shared's BYTES", |_| "`with_buffers`");
                return Err(PlanError::beyond(name, limit));
            }
            let key = core::ptr::from_ref(entry) as u32;
            shape = Shape { key, first_descriptor: first as u16, buffers, size, ..shape };
            (shape.index, shape.name) = (index as u8, Name::new(name).map_err(refusal)?);
            for (number, descriptor) in (0..).zip(descriptors) {
                let (index, pool) = (shape.first_descriptor + number, shape.index);
                descriptor.claim.reset();
                // SAFETY: the caller has sole access, and publishes it with the seal.
                unsafe {
                    descriptor.place.set(Place { offset: offset as u32, index, number, pool })
                };
                offset += config.stride::<B>();
            }
            first += descriptors.len();
            if let Some(tracer) = Tracer::current() {
                let object = Object::pool(key, Label::Copied(name), buffers.into(), size.into());
                shape.instance = tracer.create(object).instance;
            }
        }
        entry.cursors.iter().for_each(|cursor| cursor.store(shape.first_descriptor, Relaxed));
        // SAFETY: as above.
        unsafe { entry.shape.set(shape) };
    }
    let used = core::ptr::slice_from_raw_parts_mut(space.cast::<u8>(), offset.min(space.len()));
    // SAFETY: as above, and the bytes are inside the space.
    unsafe { used.cast::<u8>().write_bytes(0, used.len()) };
    B::clean(used);
    Ok(())
}
