//! What lasts: which events begin and end it, and what cuts it short.

use ipcscope_model::{ContextId, Event, Kind, SourceId, slot};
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

impl Perfetto {
    fn open(&mut self, core: u8) -> &mut Vec<Open> {
        slot(&mut self.slices, core.into())
    }

    /// Notes a slice whose beginning has been written.
    pub(super) fn begin(&mut self, core: u8, span: Span, name_iid: u64) {
        self.open(core).push(Open { span, name_iid });
    }

    #[inline]
    fn end_gaps(&mut self, state: &State) {
        for gap in self.gap_ends.take(state) {
            let core = gap.core as u8;
            self.end(core, Span::whole(Track::Gaps(core)), gap.until_ns, None);
        }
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
        self.end_gaps(state);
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
        if self.open(core).len() >= MAX_OPEN {
            self.cut(core, time_ns, "too many open slices");
        }
        self.end(core, span, time_ns, begins.then_some("its next beginning")) && !begins
    }

    /// Ends what a core has under way, though it was not seen to end. A halt outlasts all that.
    #[cold]
    fn cut(&mut self, core: u8, time_ns: u64, why: &str) {
        let is_work = |open: &&Open| open.span.track != Track::Halts(core);
        while let Some(&Open { span, .. }) = self.open(core).iter().rfind(is_work) {
            self.end(core, span, time_ns, Some(why));
        }
    }

    pub(super) fn cut_all(&mut self, state: &State) {
        const WHY: &str = "the end of the trace";
        let time_ns = state.now_ns;
        self.end_gaps(state);
        for core in 0..self.slices.len() as u8 {
            self.cut(core, time_ns, WHY);
            self.end(core, Span::whole(Track::Halts(core)), time_ns, Some(WHY));
        }
    }

    /// Ends `span` if it is open. An end closes the innermost slice of its track, so those that
    /// began inside it and outlast it are ended first, and begun again.
    fn end(&mut self, core: u8, span: Span, time_ns: u64, cut_by: Option<&str>) -> bool {
        let open = slot(&mut self.slices, core.into());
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
