//! A counted reference to a channel: making one, finding one, and clearing up after the last.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::ops::Range;

use ipcscope_agent::{
    ChannelKind, Id, Line, Name as Label, Object, Refusal, Resource, Spec, Tracer, TypeAnchor,
};

use super::carrier;
use super::directory::{Entry, Settings, Vacancy};
use crate::attempt::Attempt;
use crate::board::Core;
use crate::heap::NONE;
use crate::resource::Grant;
use crate::shared::lane::Lane;
use crate::{Board, Buffer, Error, MAX_CORES, trace};

/// A user of an entry in the directory, which is not reused while this lives.
pub(crate) struct User<B: Board> {
    pub(crate) entry: &'static Entry,
    pub(crate) index: u16,
    board: PhantomData<fn() -> B>,
}

impl<B: Board> User<B> {
    /// Fills a vacant entry, which writers cannot find until it is opened.
    #[track_caller]
    pub(crate) fn reserve(settings: Settings) -> Result<Self, Error> {
        Attempt::channel(settings.name.as_str()).ended(Self::fill(settings))
    }

    fn fill(mut settings: Settings) -> Result<Self, Error> {
        assert!(B::core() < B::memory().cores, "Shared's CORES leaves this core out");
        let name = settings.name;
        let is_namesake = |other: &Self| other.settings().name == name;
        if Self::all().any(|other| is_namesake(&other)) {
            return Err(Error::Duplicate);
        }
        if let Some(line) = Grant::find::<B>(Resource::Interrupt, name.as_str()) {
            settings.line = line.first() as u8 + 1;
        }

        // Two users that left an entry together may both have missed their turn to do this.
        Self::indices().for_each(Self::tidy);
        let (mut places, too_few) = Self::places(&settings);
        let (index, vacancy) =
            places.find_map(|index| Some((index, Self::clear(index)?))).ok_or(too_few)?;
        vacancy.fill(settings, Core::current::<B>());
        let user = Self::at(index);

        let error = if Self::all().any(|other| other.index != index && is_namesake(&other)) {
            Error::Duplicate
        } else if user.takes_spare_accumulator() && !Self::accumulators_suffice() {
            Error::TooFewAccumulators
        } else {
            return Ok(user);
        };
        user.entry.close();
        Err(error)
    }

    /// The entries that may hold such a channel, and the error if none is vacant. The plan's queues
    /// come first.
    fn places(settings: &Settings) -> (Range<u16>, Error) {
        let (memory, planned) = (B::memory(), Grant::count::<B>(Resource::Queue) as u16);
        let own = Grant::find::<B>(Resource::Queue, settings.name.as_str());
        match (settings.kind, own.map(|grant| grant.first() as u16)) {
            (ChannelKind::Virtual, _) => (memory.virtuals(), Error::TooFewVirtuals),
            (ChannelKind::Port, _) => (memory.ports(), Error::TooFewPorts),
            (_, Some(own)) => (own..own + 1, Error::NoRoom),
            (_, None) => (planned..memory.queues().end, Error::NoRoom),
        }
    }

    fn takes_spare_accumulator(&self) -> bool {
        let Settings { accumulates, name, .. } = self.settings();
        *accumulates && Grant::find::<B>(Resource::Accumulator, name.as_str()).is_none()
    }

    fn accumulators_suffice() -> bool {
        let spare = Self::all().filter(Self::takes_spare_accumulator).count();
        spare + Grant::count::<B>(Resource::Accumulator) <= B::ACCUMULATORS.into()
    }

    /// Enters it in the debugger's registry, and lets others find it. For its creator only.
    #[track_caller]
    pub(crate) fn open(&self, capacity: u16, item_size: u32, anchor: TypeAnchor) {
        let mut instance = 0;
        if let Some(tracer) = Tracer::current() {
            let Settings { name, kind, .. } = self.settings();
            let name = Label::Copied(name.as_str());
            let object = Object::channel(self.id().key, name, capacity.into(), item_size);
            instance = tracer.create(object.of_kind(*kind).of_type(anchor)).instance;
        }
        self.entry.open(instance);
    }

    /// The open channel that is `wanted`.
    pub(crate) fn find(wanted: impl Fn(&Self) -> bool) -> Result<Self, Error> {
        Self::all().find(|user| user.entry.is_open() && wanted(user)).ok_or(Error::NotFound)
    }

    /// A user of the queue that carries it, if it is virtual. A teardown may have closed that.
    pub(super) fn queue(&self) -> Result<Option<Self>, Error> {
        match self.settings().carrier {
            NONE => Ok(None),
            queue => Self::enter(queue).map(Some).ok_or(Error::NotFound),
        }
    }

    fn indices() -> Range<u16> {
        0..B::memory().directory.len() as u16
    }

    /// Each entry that is not closed.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::indices().filter_map(Self::enter)
    }

    fn at(index: u16) -> Self {
        Self { entry: entry::<B>(index), index, board: PhantomData }
    }

    fn enter(index: u16) -> Option<Self> {
        let entry = entry::<B>(index);
        if entry.is_closed() {
            return None;
        }
        entry.enter(Core::current::<B>());
        Some(Self::at(index)).filter(|_| !entry.is_closed())
    }

    /// If the entry is vacant, frees any message that was put just as its channel was deleted.
    fn clear(index: u16) -> Option<Vacancy<'static>> {
        let entry = entry::<B>(index);
        let vacancy = entry.vacancy::<B>(Core::current::<B>())?;
        if B::memory().queues().contains(&index) {
            // SAFETY: the vacancy gives sole access.
            unsafe { discard_messages::<B>(index) };
        }
        // A virtual channel's are still in its queue, until their core next sorts that.
        (entry.len::<B>() == 0).then_some(vacancy)
    }

    /// Clears an entry only if it has messages, since a create that wants it meanwhile is refused.
    fn tidy(index: u16) {
        if entry::<B>(index).is_closed() && entry::<B>(index).len::<B>() != 0 {
            Self::clear(index);
        }
    }

    /// Turns writers away, and takes it out of the debugger's registry. For its creator only.
    pub(crate) fn close(&self) {
        self.entry.close();
        if let Some(tracer) = Tracer::current() {
            tracer.delete(self.id());
        }
    }

    /// Deletes the channels that `core` left open, and takes back the room that its readers and
    /// writers held.
    ///
    /// # Safety
    /// What it ran must never run on, and no user may ever have moved between it and another core.
    pub(crate) unsafe fn clear_up_after(core: u8) {
        for user in Self::all().filter(|user| user.settings().reader == core) {
            user.close();
            // SAFETY: this core takes the place of the reader's.
            unsafe { discard_messages::<B>(user.index) };
        }
        for index in Self::indices() {
            // SAFETY: the caller's promise.
            unsafe { entry::<B>(index).write_off(core) };
            Self::tidy(index);
        }
    }

    #[inline(always)]
    pub(crate) fn settings(&self) -> &Settings {
        // SAFETY: this user filled the entry, or saw it not closed after entering.
        unsafe { self.entry.settings() }
    }

    pub(crate) fn id(&self) -> Id {
        self.entry.id()
    }

    /// The lane that `core` writes, if this is a queue.
    #[inline(always)]
    pub(super) fn lane(&self, core: u8) -> Lane<B> {
        Lane::new(self.index, core, &self.entry.lanes[usize::from(core) % MAX_CORES])
    }

    #[cold]
    pub(crate) fn refuse(&self, line: Line, why: Refusal) {
        trace::record_at::<B>(line, |_| Spec::refuse(self.id()), why as u16, 0);
    }
}

impl<B: Board> Drop for User<B> {
    fn drop(&mut self) {
        self.entry.leave(Core::current::<B>());
        Self::tidy(self.index);
    }
}

#[inline(always)]
pub(super) fn entry<B: Board>(index: u16) -> &'static Entry {
    &B::memory().directory[usize::from(index)]
}

/// The lane that `core` writes in the queue at `index`.
pub(super) fn lane<B: Board>(index: u16, core: u8) -> Lane<B> {
    Lane::new(index, core, &entry::<B>(index).lanes[usize::from(core)])
}

/// Frees the messages of the closed entry at `index`.
///
/// # Safety
/// The caller must be its reader, or hold its vacancy if it is a queue.
pub(super) unsafe fn discard_messages<B: Board>(index: u16) {
    let entry = entry::<B>(index);
    if entry.len::<B>() == 0 {
        return;
    }
    // SAFETY: an entry with messages has been filled. Their writers gave them up as they released
    // the lanes' counts, and the caller is the only consumer.
    unsafe {
        match *entry.settings() {
            Settings { carries: true, .. } => carrier::sort::<B>(index),
            Settings { carrier: NONE, .. } => {
                for core in 0..B::memory().cores {
                    while let Some(message) = lane::<B>(index, core).pop(|_| {}) {
                        drop(Buffer::<B>::from_index(message));
                    }
                }
            }
            Settings { carrier: queue, .. } => {
                carrier::sort::<B>(queue);
                while carrier::pop::<B>(entry, |_, _| {}).is_some() {}
            }
        }
    }
}
