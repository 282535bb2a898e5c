//! Items to events: each changes the state, and most then go to the sink.

use ipcscope_model::{ContextId, Event, Kind, RunState};
use ipcscope_wire::tables;
use ipcscope_wire::vocabulary::{Class, Op, Refusal};

use super::balance::Flow;
use super::message::Transfer;
use super::{Finding, Point, Severity, State, Subject, Trap};
use crate::merge::Alignment;
use crate::stream::{Census, Rare, Slot, What};

impl State {
    #[inline(always)]
    pub(crate) fn apply(
        &mut self,
        core: usize,
        what: What,
        alignment: &mut Alignment,
        sink: &mut impl FnMut(&Self, &Event),
    ) {
        let mut event = Event::new(self.now_ns, core as u8, Kind::Unknown);
        let (kind, subject) = match what {
            What::Point { slot, a, b } => self.apply_point(slot, a, b, alignment, &mut event),
            What::Payload { slot, piece } => {
                return self.points[core]
                    .get_mut(usize::from(slot))
                    .map_or((), |point| point.capture(piece));
            }
            What::Injected(slot) => {
                return self.points[core]
                    .get_mut(usize::from(slot))
                    .map_or((), |point| point.injected = true);
            }
            What::Tick => return self.set_started(core),
            What::Rare(rare) => match self.apply_rare(*rare, &mut event) {
                Some(happened) => happened,
                None => return,
            },
        };
        match subject {
            Subject::Channel(channel) => event.channel = Some(channel),
            Subject::Pool(pool) => event.pool = Some(pool),
            Subject::Context(context) => event.context = Some(context),
            Subject::None => {}
        }
        event.kind = kind;
        let weight = if let Kind::Gap(lost) = kind { lost } else { 1 };
        self.cores[core].count(self.now_ns, kind, subject, weight);
        sink(self, &event);
    }

    #[inline(always)]
    fn apply_point(
        &mut self,
        slot: Slot,
        a: u32,
        b: u32,
        alignment: &mut Alignment,
        event: &mut Event,
    ) -> (Kind, Subject) {
        let core = usize::from(event.core);
        let Some(point) = self.points[core].get(usize::from(slot)) else {
            return (Kind::Unknown, Subject::None);
        };
        let (bound, instance) = (point.subject, point.instance);
        if point.doubtful && point.next.is_some() {
            // Had it lost any events, the agent would have restated it.
            self.trust(core, slot);
        }
        let subject = bound.unwrap_or_else(|| self.bind(core, slot, instance));
        let point = &mut self.points[core][usize::from(slot)];
        let (number, index) = point.unpack(a);
        (point.count, point.next) =
            (point.count.wrapping_add(1), number.map(|number| number.wrapping_add(1)));
        event.source = point.source;
        if point.payload.is_some() || point.injected {
            (event.payload, event.injected) =
                (point.payload.take(), std::mem::take(&mut point.injected));
        }
        let (lane, begins) = (point.binding.lane, a != 0);
        let kind = match (point.op, subject) {
            (Some(Op::Put), Subject::Channel(channel)) => {
                (event.pool, event.descriptor) = (point.pool, point.pool.map(|_| index));
                let item_size =
                    Some(self.channels[channel.index()].item_size).filter(|&size| size != 0);
                event.len = if point.binding.b_bits == 0 && b == 0 { item_size } else { Some(b) };
                let may_fail = point.retracts();
                self.put(Transfer { channel, instance, lane, number }, may_fail, alignment, event);
                Kind::Put
            }
            (Some(Op::Get), Subject::Channel(channel)) => {
                self.get(Transfer { channel, instance, lane, number }, alignment, event);
                Kind::Get
            }
            (Some(Op::Alloc), Subject::Pool(pool)) => {
                self.pools[pool.index()].count(instance, Flow::In, 1);
                self.alloc(pool, index, event);
                Kind::Alloc
            }
            (Some(Op::Free), Subject::Pool(pool)) => {
                self.pools[pool.index()].count(instance, Flow::Out, 1);
                self.free(pool, index, event);
                Kind::Free
            }
            (Some(Op::Refuse), _) => {
                self.count_refusals(subject, 1);
                Kind::Refuse(u8::try_from(a).ok().and_then(Refusal::from_code))
            }
            (Some(Op::Notify), _) => Kind::Notify,
            (Some(Op::Wait), _) => {
                self.cores[core].set_wait(subject, begins.then_some(self.now_ns as i64));
                if begins { Kind::Wait } else { Kind::Resume }
            }
            (Some(Op::Run), Subject::Context(context)) => {
                self.set_running(core, context, begins);
                if begins { Kind::Enter } else { Kind::Exit }
            }
            (Some(Op::Idle), _) => {
                self.set_idle(core, begins);
                if begins { Kind::Idle } else { Kind::Wake }
            }
            (Some(Op::Mark), _) => Kind::Mark(b),
            _ => Kind::Unknown,
        };
        (kind, subject)
    }

    /// `None` if the item is no event.
    #[inline(never)]
    fn apply_rare(&mut self, rare: Rare, event: &mut Event) -> Option<(Kind, Subject)> {
        let core = usize::from(event.core);
        Some(match rare {
            Rare::Retract(slot) => (Kind::Retract, self.apply_retract(core, slot, event)),
            Rare::Create(identity) => (Kind::Create, self.create(identity)),
            Rare::Delete(identity) => (Kind::Delete, self.delete(identity)),
            Rare::Unknown => (Kind::Unknown, Subject::None),
            Rare::Boot => {
                self.set_started(core);
                self.forget_activity(core);
                self.cores[core].trap = None;
                (Kind::Boot, Subject::None)
            }
            Rare::GapStart { lost, forgotten } => {
                (self.era, self.open_gaps) = (self.era.wrapping_add(1), self.open_gaps + 1);
                self.doubt_all(core, forgotten);
                self.forget_activity(core);
                self.cores[core].lost += u64::from(lost);
                (Some(Kind::Gap(lost)).filter(|_| lost != 0)?, Subject::None)
            }
            Rare::GapEnd => {
                (self.era, self.open_gaps) =
                    (self.era.wrapping_add(1), self.open_gaps.saturating_sub(1));
                self.set_started(core);
                return None;
            }
            Rare::Tally(statement) => {
                self.restate(core, statement);
                return None;
            }
            Rare::Reading(census) => {
                self.apply_reading(core, census);
                return None;
            }
            Rare::Trap { trap, place, is_of_this_boot } => {
                event.source = place.map(|place| self.intern(&place));
                (self.apply_trap(&trap, is_of_this_boot, event), Subject::None)
            }
            Rare::Run(run) => (self.apply_run(core, run)?, Subject::None),
        })
    }

    fn apply_retract(&mut self, core: usize, slot: Slot, event: &mut Event) -> Subject {
        let Some(subject @ Subject::Channel(channel)) = self.known_subject(core, slot) else {
            return Subject::None;
        };
        let point = &mut self.points[core][usize::from(slot)];
        (point.count, point.next) =
            (point.count.wrapping_sub(1), point.next.map(|next| next.wrapping_sub(1)));
        let transfer = Transfer {
            channel,
            instance: point.instance,
            lane: point.binding.lane,
            number: point.next,
        };
        self.retract(transfer, event);
        subject
    }

    /// Brings in what was made or deleted, and the waits that began, without the stream showing it.
    fn apply_reading(&mut self, core: usize, census: Census) {
        for identity in census.live {
            self.subject(identity);
        }
        for identity in census.gone {
            self.delete(identity);
        }
        for (slot, instance) in (0..).zip(census.instances) {
            self.bind_if_known(core, slot, instance);
        }
        for (slot, age_ns) in census.waits {
            if let Some(subject) = self.known_subject(core, slot) {
                let since_ns = age_ns.map(|age| (self.now_ns as i64).saturating_sub(age));
                if since_ns.is_some() != self.cores[core].waits.iter().any(|wait| wait.0 == subject)
                {
                    self.cores[core].set_wait(subject, since_ns);
                }
            }
        }
    }

    fn apply_trap(&mut self, raw: &tables::Trap, is_of_this_boot: bool, event: &Event) -> Kind {
        let (core, index) = (usize::from(event.core), self.traps.len() as u32);
        let trap = Trap::new(self.now_ns, core, raw, event.source);
        let place = event.source.map(|source| &self.sources[source.index()]);
        let function =
            place.and_then(|place| place.function.as_ref()).map(|name| format!(" in {name}"));
        let line = place.map(|place| format!(" at {place}"));
        let message = format!(
            "{} stopped{}{}: {}",
            self.core_label(core),
            function.unwrap_or_default(),
            line.unwrap_or_default(),
            trap.cause
        );
        let (time_ns, source) = (self.now_ns, event.source);
        self.findings.push(Finding {
            kind: "trap",
            severity: Severity::Error,
            message,
            time_ns,
            core,
            channel: None,
            source,
        });
        self.traps.push(trap);
        self.cores[core].account(self.now_ns);
        // One from an earlier boot, whose events are gone, says nothing of the core now.
        self.cores[core].trap = Some(index).filter(|_| is_of_this_boot);
        Kind::Trap(index)
    }

    /// What a core was in the middle of does not outlast a gap or a reset.
    fn forget_activity(&mut self, core: usize) {
        self.cores[core].account(self.now_ns);
        self.cores[core].forget();
        self.points[core].iter_mut().for_each(Point::forget_notes);
    }

    fn apply_run(&mut self, core: usize, run: RunState) -> Option<Kind> {
        self.cores[core].account(self.now_ns);
        match (std::mem::replace(&mut self.cores[core].run, run), run) {
            (_, RunState::Halted) => Some(Kind::Halt),
            (RunState::Halted, _) => Some(Kind::Continue),
            _ => None,
        }
    }

    #[inline]
    fn set_started(&mut self, core: usize) {
        if !self.cores[core].started {
            self.cores[core].account(self.now_ns);
            self.cores[core].started = true;
        }
    }

    #[inline]
    pub(crate) fn set_idle(&mut self, core: usize, idle: bool) {
        let core = &mut self.cores[core];
        core.account(self.now_ns);
        (core.idle, core.traces_idle) = (idle, true);
    }

    #[inline]
    pub(crate) fn set_running(&mut self, core: usize, context: ContextId, running: bool) {
        let core = &mut self.cores[core];
        if self.contexts[context.index()].class == Class::Interrupt {
            core.account(self.now_ns);
            core.set_interrupt(context, running);
        } else if running || core.task == Some(context) {
            core.task = running.then_some(context);
        }
    }
}
