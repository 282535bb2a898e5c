//! What the library keeps for each core, in memory that `IPCSCOPE_AGENT` defines.

use core::cell::Cell;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use ipcscope_agent::Tracer;

use crate::api::Image;
use crate::cache::Cached;
use crate::directory::Entry;

unsafe extern "C" {
    /// The linker names it if the macro is missing, or if the library is for another core.
    #[cfg_attr(thumb1, link_name = "IPCSCOPE_AGENT_for_thumb1")]
    #[cfg_attr(not(thumb1), link_name = "IPCSCOPE_AGENT_for_thumb2")]
    pub(crate) safe static IMAGE: Image;
}

/// The desk of each core that has started, by its id.
static STARTED: [AtomicPtr<Desk>; 16] = [const { AtomicPtr::new(core::ptr::null_mut()) }; _];

/// That of the image's only core, if it has a fixed number and so nothing to ask.
static ONLY: AtomicPtr<Desk> = AtomicPtr::new(core::ptr::null_mut());

/// All zeros is an empty one. Its entries follow it, and then its cache.
#[repr(C)]
pub(crate) struct Desk {
    cache: Cell<*const [Cached]>,
    /// Valid once its core has started.
    tracer: Cell<MaybeUninit<Tracer>>,
    /// How many of its entries have ever been taken.
    pub(crate) used: Cell<u16>,
    /// Another core has deleted one of them, which only this core can tell its agent.
    pub(crate) has_orphans: AtomicBool,
    /// How many stamps it has given to entries.
    pub(crate) stamp: Cell<u32>,
    /// The channel whose injection callback is running, and the exception that it runs in.
    pub(crate) injecting: Cell<(*const Entry, u32)>,
}

impl Desk {
    /// Those of all the image's cores, started or not.
    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        // SAFETY: the macro defines so many, and they start as zeros.
        (0..IMAGE.cores).map(|index| unsafe {
            &*IMAGE.desks.byte_add((index * IMAGE.desk_size) as usize).cast()
        })
    }

    #[inline(always)]
    pub(crate) fn entries(&self) -> &'static [Entry] {
        let first = IMAGE.desks.with_addr(core::ptr::from_ref(self).addr() + size_of::<Self>());
        // SAFETY: the macro leaves room for them.
        unsafe { core::slice::from_raw_parts(first.cast(), IMAGE.entries as usize) }
    }

    /// Only its own core may use this, once it has started.
    #[inline(always)]
    pub(crate) fn cache(&self) -> &'static [Cached] {
        // SAFETY: the macro leaves room for them.
        unsafe { &*self.cache.get() }
    }
}

/// The calling core.
#[derive(Clone, Copy)]
pub(crate) struct Core {
    pub(crate) tracer: Tracer,
    pub(crate) desk: &'static Desk,
}

impl Core {
    /// `None` until it has started.
    #[inline(always)]
    pub(crate) fn current() -> Option<Self> {
        // SAFETY: each holds null or a desk that `install` has filled, for the calling core.
        unsafe {
            let desk = ONLY.load(Ordering::Relaxed).as_ref().or_else(|| Self::ask().as_ref())?;
            Some(Self { tracer: desk.tracer.get().assume_init(), desk })
        }
    }

    #[inline(never)]
    fn ask() -> *mut Desk {
        let started = |tracer: Tracer| &STARTED[usize::from(tracer.core()) % STARTED.len()];
        Tracer::current().map_or(core::ptr::null_mut(), |it| started(it).load(Ordering::Relaxed))
    }

    /// Says that no other core can run this image.
    pub(crate) fn assume_alone() {
        ONLY.store(Self::ask(), Ordering::Relaxed);
    }

    /// Whether the part of the memory that core `id` would get is no other core's.
    pub(crate) fn has_room(id: u8) -> bool {
        let part = |id: u8| u32::from(id).checked_rem(IMAGE.cores);
        let mut rivals =
            (0..).zip(&STARTED).filter(|&(other, _)| other != id && part(other) == part(id));
        rivals.all(|(_, desk)| desk.load(Ordering::Relaxed).is_null())
    }

    /// Gives the calling core its desk. What it made before a reset of its own is forgotten.
    pub(crate) fn install(tracer: Tracer) {
        let id = usize::from(tracer.core());
        let index = id.checked_rem(IMAGE.cores as usize);
        let Some(desk) = index.and_then(|index| Desk::all().nth(index)) else { return };
        let cache = desk.entries().as_ptr_range().end.cast();
        desk.cache.set(core::ptr::slice_from_raw_parts(cache, IMAGE.cached as usize));
        desk.tracer.set(MaybeUninit::new(tracer));
        desk.entries().iter().for_each(Entry::clear);
        desk.cache().iter().for_each(Cached::clear);
        desk.injecting.set((core::ptr::null(), 0));
        STARTED[id % STARTED.len()].store(core::ptr::from_ref(desk).cast_mut(), Ordering::Relaxed);
    }
}
