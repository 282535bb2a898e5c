//! Finding the agent's trace points from code that every core shares.
#![allow(unsafe_code)]

use core::panic::Location;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ipcscope_agent::{
    Class, ENABLED, Hints, Id, Kept, Line, Name, Object, Phase, Point, Spec, Tracer, masked,
};

use crate::board::Core;
use crate::shared::name::digest;
use crate::{Board, MAX_CORES};

static HINTS: [Hints<64>; MAX_CORES] = [const { Hints::new() }; _];

/// The calling core's point for `spec`, if the core is traced.
#[inline(always)]
pub(crate) fn point<B: Board>(spec: impl FnOnce(Tracer) -> Spec) -> Option<Point> {
    let tracer = Tracer::current()?;
    Some(Core::current::<B>().of(&HINTS).point(tracer, &spec(tracer)))
}

#[inline(always)]
pub(crate) fn record<B: Board>(spec: impl FnOnce(Tracer) -> Spec, a: u16, b: u32) {
    point::<B>(spec).into_iter().for_each(|point| point.record(a.into(), b));
}

/// As [`record`], for an event of a point that several lines may share.
#[inline(always)]
pub(crate) fn record_at<B: Board>(line: Line, spec: impl FnOnce(Tracer) -> Spec, a: u16, b: u32) {
    if let Some(point) = point::<B>(spec) {
        masked(|| point.at(line).record(a.into(), b));
    }
}

#[inline(always)]
pub(crate) fn during<R>(point: Option<Point>, body: impl FnOnce() -> R) -> R {
    point.into_iter().for_each(|point| point.record(1, 0));
    let result = body();
    point.into_iter().for_each(|point| point.record(0, 0));
    result
}

/// Who wants a message sent.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Firmware(Line),
    Host,
}

impl Origin {
    /// The runtime, of its own accord.
    pub(crate) const RUNTIME: Self = Self::Firmware(Line::NONE);

    #[inline(always)]
    #[track_caller]
    pub(crate) fn caller() -> Self {
        Self::Firmware(Line::caller())
    }

    #[inline(always)]
    pub(crate) fn line(self) -> Line {
        match self {
            Self::Firmware(line) => line,
            Self::Host => Line::NONE,
        }
    }
}

/// Says whose the next event's message is. Interrupts must be masked until then.
#[inline(always)]
pub(crate) fn mark(point: Point, origin: Origin) {
    match origin {
        Origin::Firmware(line) => _ = point.at(line),
        Origin::Host => point.mark_injected(),
    }
}

/// Records a phase of the ask or call that `line` made, and captures its arguments or its result.
#[inline]
pub(crate) fn ask(point: Option<Point>, line: Line, phase: Phase, which: u8, payload: &[u8]) {
    let Some(point) = point else { return };
    masked(|| {
        point.at(line);
        if !payload.is_empty() {
            point.capture(payload);
        }
        point.ask(phase, which);
    });
}

/// Records a phase of the debugger's own ask or call, with its bytes whatever the capture setting.
pub(crate) fn injected_ask(point: Option<Point>, phase: Phase, which: u8, payload: &[u8]) {
    let Some(point) = point else { return };
    masked(|| {
        point.mark_injected();
        if !payload.is_empty() {
            point.capture_whole(payload);
        }
        point.ask(phase, which);
    });
}

/// One point for each core, for the events of every message, where a look-up would cost too much.
#[derive(Default)]
pub(crate) struct Points([Kept; MAX_CORES]);

impl Points {
    pub(crate) const fn new() -> Self {
        Self([const { Kept::new() }; _])
    }

    #[inline(always)]
    pub(crate) fn get(&self, core: Core, spec: impl FnOnce() -> Spec) -> Option<Point> {
        // SAFETY: each core uses only its own.
        unsafe { core.of(&self.0).point(spec) }
    }

    #[inline(always)]
    pub(crate) fn at(
        &self,
        core: Core,
        line: &Location<'_>,
        spec: impl FnOnce() -> Spec,
    ) -> Option<Point> {
        // SAFETY: as for `get`.
        unsafe { core.of(&self.0).point_at(line, spec) }
    }
}

/// The name of something in a `static`, which each core registers as it first traces it.
pub(crate) struct Label {
    pub(crate) name: &'static str,
    pub(crate) digest: u32,
    instances: [[AtomicU32; ENABLED as usize]; MAX_CORES],
}

impl Label {
    pub(crate) const fn new(name: &'static str) -> Self {
        let instances = [const { [const { AtomicU32::new(0) }; _] }; _];
        Self { name, digest: digest(name), instances }
    }

    #[inline(always)]
    pub(crate) fn id<B: Board>(
        &self,
        tracer: Tracer,
        class: Class,
        object: impl FnOnce(u32, Name<'static>) -> Object<'static>,
    ) -> Id {
        self.id_by::<B>(own_key(Core::current::<B>(), self.digest), tracer, class, object)
    }

    /// As [`Label::id`], for a thing that has the same `key` on every core.
    #[inline(always)]
    pub(crate) fn id_by<B: Board>(
        &self,
        key: u32,
        tracer: Tracer,
        class: Class,
        object: impl FnOnce(u32, Name<'static>) -> Object<'static>,
    ) -> Id {
        let core = Core::current::<B>();
        let Some(known) = core.of(&self.instances).first() else { return Id::unnamed(class, key) };
        let instance = masked(|| {
            if known.load(Relaxed) == 0 {
                known.store(tracer.create(object(key, Name::Static(self.name))).instance, Relaxed);
            }
            known.load(Relaxed)
        });
        Id { class, key, instance }
    }

    /// The point for running the handler of this name.
    pub(crate) fn handler<B: Board>(&self) -> Option<Point> {
        let object = |key, name| Object::named(Class::Handler, key, name);
        point::<B>(|tracer| Spec::run(self.id::<B>(tracer, Class::Handler, object)))
    }
}

/// `key`, made to differ from that of the same thing on another core.
pub(crate) fn own_key(core: Core, key: u32) -> u32 {
    key << 2 | u32::from(core.id())
}
