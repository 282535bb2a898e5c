//! Items to events: each changes the state, and most then go to the sink.

use std::hint::cold_path;
use std::mem::ManuallyDrop;

use ipcscope_model::{Event, Kind};
use ipcscope_wire::vocabulary::{Op, Refusal};

use super::balance::Flow;
use super::diagnosis::Deed;
use super::message::Transfer;
use super::{State, Subject};
use crate::merge::Alignment;
use crate::stream::{Rare, Slot, What};

impl State {
    #[inline(always)]
    pub(crate) fn apply(
        &mut self,
        core: usize,
        what: What,
        alignment: &mut Alignment,
        sink: &mut impl FnMut(&Self, &Event),
    ) {
        // Each arm has its own event, so that a sink which ignores it has none built. A drop on
        // unwinding would undo that, by needing its address.
        //
        // The cold paths leave the registers and the inlining to plain points and payloads.
        let new_event =
            |state: &Self| ManuallyDrop::new(Event::new(state.now_ns, core as u8, Kind::Unknown));
        match what {
            What::Point { slot, a, b } if self.is_plain(core, slot) => {
                let mut event = new_event(self);
                let happened = self.apply_point(core, slot, a, b, alignment, &mut event);
                self.emit(core, happened, &mut event, sink);
            }
            What::Point { slot, a, b } => {
                cold_path();
                let mut event = new_event(self);
                let happened = self.apply_uncommon(slot, a, b, alignment, &mut event);
                self.emit(core, happened, &mut event, sink);
            }
            What::Payload(piece) => {
                if let Some(point) = self.points[core].get_mut(usize::from(piece.slot)) {
                    point.capture(piece);
                }
            }
            What::Injected(slot) => {
                cold_path();
                self.note_meddling();
                if let Some(point) = self.points[core].get_mut(usize::from(slot)) {
                    point.injected = true;
                }
            }
            What::Checksum(slot, checksum) => {
                cold_path();
                if let Some(point) = self.points[core].get_mut(usize::from(slot)) {
                    (point.checksum, point.is_plain) = (Some(checksum), false);
                }
            }
            What::Line(slot, note) => {
                cold_path();
                self.state_line(core, slot, note);
            }
            What::Tick => self.set_started(core),
            What::Rare(rare) => {
                cold_path();
                if let Rare::Pause { most_us, is_repeat } = *rare
                    && let Some(event) = self.begin_pause(core, most_us, is_repeat)
                {
                    sink(self, &event);
                }
                self.doubt_lines(core, &rare);
                let mut event = new_event(self);
                if let Some(happened) = self.apply_rare(*rare, &mut event) {
                    self.emit(core, happened, &mut event, sink);
                }
            }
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
        event.kind = kind;
        let weight = if let Kind::Gap(lost) = kind { lost } else { 1 };
        self.cores[core].count(self.now_ns, kind, subject, weight);
        sink(self, event);
        // Moving the event to drop it would copy it.
        event.payload = None;
    }

    #[inline(always)]
    fn is_plain(&self, core: usize, slot: Slot) -> bool {
        self.points[core].get(usize::from(slot)).is_some_and(|point| point.is_plain)
    }

    /// All that a plain point's event needs, and the first step for any other. The point is bound.
    #[inline(always)]
    pub(super) fn apply_point(
        &mut self,
        core: usize,
        slot: Slot,
        a: u32,
        b: u32,
        alignment: &mut Alignment,
        event: &mut Event,
    ) -> (Kind, Subject) {
        let mut point = &mut self.points[core][usize::from(slot)];
        if point.doubtful && point.next.is_some() {
            // Had it lost any events, the agent would have restated it.
            self.trust(core, slot);
            point = &mut self.points[core][usize::from(slot)];
        }
        let (subject, instance) = (point.subject.unwrap_or(Subject::None), point.instance);
        let (number, index) = point.unpack(a);
        (point.count, point.next) =
            (point.count.wrapping_add(1), number.map(|number| number.wrapping_add(1)));
        event.source = point.source;
        if point.payload.is_some() || point.injected {
            (event.payload, event.injected) =
                (point.payload.take(), std::mem::take(&mut point.injected));
            event.source = point.source.filter(|_| !event.injected);
        }
        let (lane, begins) = (point.binding.lane, a != 0);
        let kind = match point.op {
            Some(Op::Put) if let Subject::Channel(channel) = subject => {
                (event.pool, event.descriptor) = (point.pool, point.pool.map(|_| index));
                let item_size =
                    Some(self.channels[channel.index()].item_size).filter(|&size| size != 0);
                event.len = if point.binding.b_bits == 0 && b == 0 { item_size } else { Some(b) };
                let may_fail = point.retracts();
                self.put(Transfer { channel, instance, lane, number }, may_fail, alignment, event);
                Kind::Put
            }
            Some(Op::Get) if let Subject::Channel(channel) = subject => {
                self.get(Transfer { channel, instance, lane, number }, alignment, event);
                Kind::Get
            }
            Some(Op::Alloc) if let Subject::Pool(pool) = subject => {
                self.pools[pool.index()].count(instance, Flow::In, 1);
                self.alloc(pool, index, event);
                Kind::Alloc
            }
            Some(Op::Free) if let Subject::Pool(pool) = subject => {
                self.pools[pool.index()].count(instance, Flow::Out, 1);
                self.free(pool, index, event);
                Kind::Free
            }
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
