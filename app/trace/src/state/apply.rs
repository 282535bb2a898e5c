//! Items to events: each changes the state, and most then go to the sink.

use std::hint::cold_path;
use std::mem::{self, ManuallyDrop};

use ipcscope_model::{Event, Kind, Payload};
use ipcscope_wire::vocabulary::{Op, Refusal};

use super::diagnosis::Deed;
use super::{Point, State, Subject};
use crate::merge::Alignment;
use crate::stream::{Rare, Slot, What};

impl State {
    #[inline(always)]
    pub(crate) fn apply(
        &mut self,
        core: usize,
        what: &mut What,
        alignment: &mut Alignment,
        sink: &mut impl FnMut(&Self, &Event),
    ) {
        match *what {
            What::Point { slot, a, b } => match self.points[core].get(usize::from(slot)) {
                Some(&Point { is_plain: true, leg: Some(leg), .. }) => {
                    // Nothing takes this event's address, so a sink that ignores it has none
                    // built. A drop on unwinding would undo that.
                    let event = Event::new(self.now_ns, core as u8, Kind::Unknown);
                    self.apply_leg(
                        (core, slot, leg),
                        (a, b),
                        alignment,
                        &mut ManuallyDrop::new(event),
                        #[inline(always)]
                        |state, happened, event| state.emit(core, happened, event, sink),
                    );
                }
                _ => {
                    // It may be common, but the registers are better spent on the legs.
                    cold_path();
                    self.apply_other(core, slot, (a, b), alignment, sink);
                }
            },
            What::Payload { len, slot, piece } => {
                if let Some(point) = self.points[core].get_mut(usize::from(slot)) {
                    point.capture = Some(Payload::short(piece, len));
                }
            }
            _ => {
                cold_path();
                self.apply_remark(core, mem::replace(what, What::Tick), sink);
            }
        }
    }

    /// An item that is neither a point's event nor its payload.
    #[inline(never)]
    fn apply_remark(&mut self, core: usize, what: What, sink: &mut impl FnMut(&Self, &Event)) {
        let points = &mut self.points[core];
        match what {
            What::MorePayload { len, slot, piece } => {
                if let Some(point) = points.get_mut(usize::from(slot)) {
                    point.extend_capture(piece, len);
                }
            }
            What::Injected(slot) => {
                if let Some(point) = points.get_mut(usize::from(slot)) {
                    (point.injected, point.is_plain) = (true, false);
                }
                self.note_meddling();
            }
            What::Checksum(slot, checksum) => {
                if let Some(point) = points.get_mut(usize::from(slot)) {
                    (point.checksum, point.is_plain) = (Some(checksum), false);
                }
            }
            What::Line(slot, note) => self.state_line(core, slot, note),
            What::Tick => self.set_started(core),
            What::Rare(rare) => self.give_rare(core, rare, sink),
            What::Point { .. } | What::Payload { .. } => {}
        }
    }

    #[inline(never)]
    fn apply_other(
        &mut self,
        core: usize,
        slot: Slot,
        fields: (u32, u32),
        alignment: &mut Alignment,
        sink: &mut impl FnMut(&Self, &Event),
    ) {
        let mut event = Event::new(self.now_ns, core as u8, Kind::Unknown);
        let happened = match self.points[core].get(usize::from(slot)) {
            Some(point) if point.is_plain => self.apply_activity(slot, fields, &mut event),
            _ => self.apply_uncommon(slot, fields, alignment, &mut event),
        };
        self.emit(core, happened, &mut event, sink);
    }

    #[cold]
    fn give_rare(&mut self, core: usize, rare: Box<Rare>, sink: &mut impl FnMut(&Self, &Event)) {
        if let Rare::Pause { most_us, is_repeat } = *rare
            && let Some(event) = self.begin_pause(core, most_us, is_repeat)
        {
            sink(self, &event);
        }
        self.doubt_lines(core, &rare);
        let mut event = Event::new(self.now_ns, core as u8, Kind::Unknown);
        if let Some(happened) = self.apply_rare(*rare, &mut event) {
            self.emit(core, happened, &mut event, sink);
        }
    }

    #[inline(always)]
    fn emit(
        &mut self,
        core: usize,
        (kind, subject): (Kind, Subject),
        event: &mut Event,
        sink: &mut impl FnMut(&Self, &Event),
    ) {
        match subject {
            Subject::Channel(channel) => event.channel = Some(channel),
            Subject::Pool(pool) => event.pool = Some(pool),
            Subject::Context(context) => event.context = Some(context),
            Subject::None => {}
        }
        let weight = if let Kind::Gap(lost) = kind { lost } else { 1 };
        self.cores[core].count(self.now_ns, kind, subject, weight);
        // With no call between, an inlined sink has the kind as a constant.
        event.kind = kind;
        sink(self, event);
        // Moving the event to drop it would copy it.
        event.payload = None;
    }

    /// The first step for an event of any bound point.
    pub(super) fn apply_point(
        &mut self,
        slot: Slot,
        fields: (u32, u32),
        alignment: &mut Alignment,
        event: &mut Event,
    ) -> (Kind, Subject) {
        let core = usize::from(event.core);
        if let Point { doubtful: true, next: Some(_), .. } = self.points[core][usize::from(slot)] {
            // Had it lost any events, the agent would have restated it.
            self.trust(core, slot);
        }
        let point = &mut self.points[core][usize::from(slot)];
        event.injected = mem::take(&mut point.injected);
        point.is_plain = point.can_be_plain(&self.channels);
        match point.leg {
            Some(leg) => self.apply_leg((core, slot, leg), fields, alignment, event, |_, it, _| it),
            None => self.apply_activity(slot, fields, event),
        }
    }

    /// An event that is no leg of a message's way.
    #[inline(always)]
    fn apply_activity(
        &mut self,
        slot: Slot,
        (a, b): (u32, u32),
        event: &mut Event,
    ) -> (Kind, Subject) {
        let (core, begins) = (usize::from(event.core), a != 0);
        let point = &mut self.points[core][usize::from(slot)];
        point.advance(a, event);
        event.payload = point.capture.take();
        let Point { op, subject, instance, .. } = *point;
        let subject = subject.unwrap_or(Subject::None);
        let kind = match op {
            Some(Op::Refuse) => {
                self.count_refusals(subject, 1);
                if let (Subject::Channel(id), true) = (subject, a == Refusal::Full as u32) {
                    self.note_overflow(id, core, event.source);
                }
                if let Subject::Pool(pool) = subject {
                    self.note_refused_alloc(pool, Deed::of(event));
                }
                let why = u8::try_from(a).ok().and_then(Refusal::from_code);
                self.note_refusal(why, subject, instance, event);
                Kind::Refuse(why)
            }
            Some(Op::Notify) => {
                if let Subject::Channel(channel) = subject {
                    self.note_signal(core, channel);
                    let channel = &mut self.channels[channel.index()];
                    channel.notified += 1;
                    channel.notified_at = Some((self.now_ns as i64, core));
                }
                Kind::Notify
            }
            Some(Op::Wait) => {
                if !begins {
                    self.note_resume(core, slot);
                }
                self.cores[core].set_wait(slot, subject, begins.then_some(self.now_ns as i64));
                if begins { Kind::Wait } else { Kind::Resume }
            }
            Some(Op::Run) if let Subject::Context(_) = subject => {
                self.run(core, slot, begins);
                if begins { Kind::Enter } else { Kind::Exit }
            }
            Some(Op::Idle) => {
                self.set_idle(core, begins);
                if begins { Kind::Idle } else { Kind::Wake }
            }
            Some(Op::Mark) => Kind::Mark(b),
            _ => {
                cold_path();
                Kind::Unknown
            }
        };
        (kind, subject)
    }

    #[inline]
    pub(super) fn set_started(&mut self, core: usize) {
        self.cores[core].heard_ns = self.now_ns;
        if !self.cores[core].started {
            self.cores[core].account(self.now_ns);
            self.cores[core].started = true;
        }
    }

    #[inline]
    pub(crate) fn set_idle(&mut self, core: usize, idle: bool) {
        let core = &mut self.cores[core];
        core.account(self.now_ns);
        core.idle = Some(idle);
    }
}
