//! What lasts: which events begin and end it, and what cuts it short.

use ipcscope_model::{ContextId, Event, Kind, SourceId};
use ipcscope_trace::State;
use ipcscope_wire::vocabulary::Class;

use super::protos::{TYPE_SLICE_BEGIN, TYPE_SLICE_END, TrackEvent};
use super::tracks::Track;
use super::{Perfetto, subject};

/// A core with more open slices than this has missed their ends.
const MAX_OPEN: usize = 1024;

/// What the two ends of a slice have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub track: Track,
    context: Option<ContextId>,
    /// Atomic sections differ only in their lines.
    section: Option<SourceId>,
}

impl Span {
    fn whole(track: Track) -> Self {
        Self { track, context: None, section: None }
    }

    /// The slice that `event` is one end of, and whether it is the beginning.
    #[inline]
    pub fn of(state: &State, event: &Event) -> Option<(Self, bool)> {
        let Event { core, context, kind, .. } = *event;
        let span = match kind {
            Kind::Enter | Kind::Exit => match state.contexts[context?.index()].class {
                Class::Section => {
                    Self { track: Track::Atomic(core), context, section: event.source }
                }
                _ => Self { track: Track::Core(core), context, section: None },
            },
            Kind::Idle | Kind::Wake => Self::whole(Track::Sleep(core)),
            Kind::Wait | Kind::Resume => Self::whole(Track::Wait(core, subject(event))),
            Kind::Halt | Kind::Continue => Self::whole(Track::Halts(core)),
            Kind::Gap(_) => Self::whole(Track::Gaps(core)),
            _ => return None,
        };
        Some((span, !matches!(kind, Kind::Exit | Kind::Wake | Kind::Resume | Kind::Continue)))
    }
}

/// A slice that has begun in the export.
#[derive(Clone, Copy)]
pub struct Open {
    span: Span,
    name_iid: u64,
}

/// What is open on one core, oldest first.
#[derive(Default)]
pub struct Slices {
    open: Vec<Open>,
    is_in_gap: bool,
}

impl Perfetto {
    fn slices(&mut self, core: u8) -> &mut Slices {
        if self.slices.len() <= core.into() {
            self.slices.resize_with(usize::from(core) + 1, Slices::default);
        }
        &mut self.slices[usize::from(core)]
    }

    /// Notes a slice whose beginning has been written.
    pub(super) fn begin(&mut self, core: u8, span: Span, name_iid: u64) {
        let slices = self.slices(core);
        slices.is_in_gap |= span.track == Track::Gaps(core);
        slices.open.push(Open { span, name_iid });
    }

    /// Ends the slices that `event` ends, and says whether it is itself the end of one.
    #[inline]
    pub(super) fn end_slices(
        &mut self,
        state: &State,
        event: &Event,
        edge: Option<(Span, bool)>,
    ) -> bool {
        let Event { time_ns, core, kind, .. } = *event;
        // These come from the host, and do not show that the core is heard again.
        let is_hosts = || matches!(kind, Kind::Log(_) | Kind::Halt | Kind::Continue);
        if self.slices(core).is_in_gap && !is_hosts() {
            self.slices(core).is_in_gap = false;
            self.end(core, Span::whole(Track::Gaps(core)), time_ns, None);
        }
        match kind {
            Kind::Gap(_) => self.cut(core, time_ns, "a gap"),
            Kind::Boot => self.cut(core, time_ns, "a reset"),
            Kind::Finish(id, _) => (0..)
                .zip(&state.cores)
                .filter(|(_, core)| core.id == id)
                .for_each(|(core, _)| self.cut(core, time_ns, "a teardown")),
            _ => {}
        }
        let Some((span, begins)) = edge else { return false };
        if self.slices(core).open.len() >= MAX_OPEN {
            self.cut(core, time_ns, "too many open slices");
        }
        self.end(core, span, time_ns, begins.then_some("its next beginning")) && !begins
    }

    /// Ends what a core has under way, though it was not seen to end. A halt outlasts all that.
    #[cold]
    fn cut(&mut self, core: u8, time_ns: u64, why: &str) {
        let is_work = |open: &&Open| open.span.track != Track::Halts(core);
        while let Some(&Open { span, .. }) = self.slices(core).open.iter().rfind(is_work) {
            self.end(core, span, time_ns, Some(why));
        }
    }

    pub(super) fn cut_all(&mut self, time_ns: u64) {
        const WHY: &str = "the end of the trace";
        for core in 0..self.slices.len() as u8 {
            self.cut(core, time_ns, WHY);
            self.end(core, Span::whole(Track::Halts(core)), time_ns, Some(WHY));
        }
    }

    /// Ends `span` if it is open. An end closes the innermost slice of its track, so those that
    /// began inside it and outlast it are ended first, and begun again.
    fn end(&mut self, core: u8, span: Span, time_ns: u64, cut_by: Option<&str>) -> bool {
        let open = &mut self.slices[usize::from(core)].open;
        let Some(place) = open.iter().rposition(|open| open.span == span) else { return false };
        open.remove(place);
        let inner = open[place..].iter().filter(|open| open.span.track == span.track);
        let track_uuid = span.track.uuid();
        let edge =
            |r#type, name_iid| TrackEvent { r#type, track_uuid, name_iid, ..Default::default() };
        for why in inner.clone().map(|_| Some("the end of the slice around it")).chain([cut_by]) {
            why.into_iter().for_each(|why| self.sequence.note("cut_by", why));
            self.sequence.event(time_ns, edge(TYPE_SLICE_END, 0));
        }
        inner.for_each(|open| self.sequence.event(time_ns, edge(TYPE_SLICE_BEGIN, open.name_iid)));
        true
    }
}
