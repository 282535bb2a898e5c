//! Takes in a fault, a panic or a lock-up, with all that is known of it.

mod words;

use bytemuck::Zeroable;
use ipcscope_model::stack::{Backtrace, Cause, Explanation, FaultRegisters, Stuck};
use ipcscope_model::{ChannelId, Event, Kind, MessageId, Place, SourceId};
use ipcscope_wire::tables::{self, CortexMFault};
use ipcscope_wire::vocabulary::TrapKind;
use serde::{Deserialize, Serialize};

use super::{Custody, State, Subject};
use words::Account;

/// An older trap is kept only while a finding or its core refers to it.
const NEWEST_KEPT: u32 = 100;

/// A fault, a panic or a lock-up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trap {
    /// How many came before it. Its event has this.
    pub number: u32,
    /// When it happened.
    pub time_ns: u64,
    /// The index of the core.
    pub core: usize,
    /// What happened, such as `bus fault at address 0x70000000`. Safe to print.
    pub cause: String,
    /// The whole story, as its finding has it. Safe to print.
    pub sentence: String,
    /// The function and line: the firmware's own, if a backtrace leads there.
    pub source: Option<SourceId>,
    /// The registers that show it, by name.
    #[serde(with = "crate::stored")]
    pub registers: Vec<(&'static str, u32)>,
    /// The calls that led to it. Safe to print.
    pub backtrace: Option<Backtrace>,
    /// The messages that the core had got and still held, oldest first, as far as the trace shows.
    pub held: Vec<(MessageId, ChannelId)>,
}

impl State {
    /// The trap that an event or a core's activity has the number of, unless it is long past.
    pub fn trap(&self, number: u32) -> Option<&Trap> {
        Some(&self.traps[self.traps.binary_search_by_key(&number, |it| it.number).ok()?])
    }

    /// The trap that the core at this index is in.
    pub(super) fn trap_of(&self, core: usize) -> Option<&Trap> {
        self.trap(self.cores[core].trap?)
    }

    /// How many traps there have been.
    pub fn trap_count(&self) -> u32 {
        self.traps.last().map_or(0, |it| it.number.saturating_add(1))
    }

    /// `place` is that of the trap's site, and `unread` counts earlier ones that it replaced.
    pub(super) fn take_trap(
        &mut self,
        raw: &tables::Trap,
        place: Option<Place>,
        is_of_this_boot: bool,
        unread: u32,
        event: &mut Event,
    ) -> Kind {
        let core = usize::from(event.core);
        let note = self.stacks.take_explanation(core, raw.into());
        let (account, place, registers) = describe(raw, place, note.as_ref());
        event.source = place.map(|place| self.intern(&place));
        // One from an earlier boot, whose events are gone, says nothing of the core now.
        let held = if is_of_this_boot { self.held_by(event.core) } else { Vec::new() };
        let place = event.source.map(|source| &self.sources[source.index()]);
        let work = self.overflowed_task(core, raw, &account).or_else(|| self.work(core, &held));
        let work = work.filter(|_| is_of_this_boot);
        let sentence = account.sentence(&self.core_label(core), place, work, unread);
        let trap = Trap {
            number: self.trap_count(),
            time_ns: self.now_ns,
            core,
            cause: account.cause,
            sentence,
            source: event.source,
            registers,
            backtrace: note.map(|note| note.backtrace).filter(|it| !it.rows.is_empty()),
            held,
        };
        self.raise_trap(&trap, account.fault);
        let number = self.add_trap(trap);
        self.cores[core].account(self.now_ns);
        self.cores[core].trap = Some(number).filter(|_| is_of_this_boot);
        Kind::Trap(number)
    }

    pub(super) fn take_lock_up(&mut self, core: usize) -> Kind {
        let status = self.stacks.lock_ups.remove(&core).unwrap_or_default();
        let (trap, fault) = self.probed_trap(core, status, Account::of_lock_up);
        self.raise_trap(&trap, fault);
        Kind::Trap(self.add_trap(trap))
    }

    /// `None` if the core's trap is known already.
    pub(super) fn take_stuck(&mut self, core: usize, stuck: Stuck) -> Option<Kind> {
        if self.is_dead(core) {
            return None;
        }
        let words = self.last_error(core);
        let said = words.as_ref().map(|clue| &*clue.text);
        let is_panic = stuck.exception == Stuck::PANIC;
        let (trap, _) = self.probed_trap(core, stuck.status, |status| match is_panic {
            true => Account::of_unreported_panic(said),
            false => Account::of_stuck(status, stuck.exception, said),
        });
        self.raise_unreported_trap(&trap, is_panic, words);
        self.cores[core].account(self.now_ns);
        self.cores[core].trap = Some(self.add_trap(trap));
        self.cores[core].trap.map(Kind::Trap)
    }

    /// A trap of which only the fault status registers tell.
    fn probed_trap(
        &self,
        core: usize,
        [cfsr, hfsr, mmfar, bfar]: [u32; 4],
        account: impl FnOnce(&CortexMFault) -> Account,
    ) -> (Trap, Option<Cause>) {
        let account = account(&CortexMFault { cfsr, hfsr, mmfar, bfar, ..Zeroable::zeroed() });
        let held = self.held_by(core as u8);
        let sentence = account.sentence(&self.core_label(core), None, self.work(core, &held), 0);
        let trap = Trap {
            number: self.trap_count(),
            time_ns: self.now_ns,
            core,
            cause: account.cause,
            sentence,
            source: None,
            registers: account.fault.map_or(Vec::new(), |_| vec![("cfsr", cfsr), ("hfsr", hfsr)]),
            backtrace: None,
            held,
        };
        (trap, account.fault)
    }

    fn add_trap(&mut self, trap: Trap) -> u32 {
        let number = self.traps.push_mut(trap).number;
        let told = self.findings.iter().filter_map(|it| Some(it.trap(self)?.number));
        let needed = Vec::from_iter(told.chain(self.cores.iter().filter_map(|it| it.trap)));
        self.traps.retain(|it| number - it.number < NEWEST_KEPT || needed.contains(&it.number));
        number
    }

    /// The buffers that a core had before it booted stay on its account, but it handles them no more.
    pub(super) fn abandon_messages(&mut self, core: u8) {
        for descriptor in self.pools.iter_mut().flat_map(|pool| &mut pool.descriptors) {
            if matches!(descriptor.custody, Custody::Received(by, _) if by == core) {
                descriptor.custody = Custody::Allocated(core);
            }
        }
    }

    fn held_by(&self, core: u8) -> Vec<(MessageId, ChannelId)> {
        let pools = self.pools.iter().filter(|pool| !pool.deleted);
        let followed = pools.flat_map(|pool| {
            pool.descriptors.iter().filter(|descriptor| self.is_followed(pool, descriptor))
        });
        let held = followed.filter_map(|descriptor| match descriptor.custody {
            Custody::Received(by, channel) if by == core => Some((descriptor.message?, channel)),
            _ => None,
        });
        let mut held: Vec<_> = held.collect();
        held.sort_by_key(|(message, _)| *message);
        held.dedup();
        held
    }

    /// Each task of an RTOS has a process stack of its own, and no backtrace is left to say whose.
    fn overflowed_task(&self, core: usize, raw: &tables::Trap, what: &Account) -> Option<String> {
        let FaultRegisters::CortexM(fault) = FaultRegisters::of(raw)? else { return None };
        let is_a_tasks = what.fault == Some(Cause::StackLimit) && fault.is_on_process_stack();
        let task = self.cores[core].schedule.task().filter(|_| is_a_tasks)?;
        Some(format!("in task {}", self.name(Subject::Context(task))))
    }

    /// What the core was doing with messages, if the trace shows that.
    fn work(&self, core: usize, held: &[(MessageId, ChannelId)]) -> Option<String> {
        let name = |channel| self.name(Subject::Channel(channel));
        let core = &self.cores[core];
        Some(match (held, core.last_event) {
            ([(message, channel)], _) => {
                let is_aside = core.schedule.interrupt().is_some()
                    && !matches!(core.last_event, Some((_, Kind::Get, _)));
                let verb = if is_aside { "holding" } else { "handling" };
                format!("while {verb} message {message} from `{}`", name(*channel))
            }
            ([.., (message, channel)], _) => format!(
                "while holding {} messages, of which the newest is {message} from `{}`",
                held.len(),
                name(*channel)
            ),
            // A message with no descriptor is never freed, so nothing shows for how long it is held.
            ([], Some((_, Kind::Get, Subject::Channel(channel)))) => {
                format!("after getting a message from `{}`", name(channel))
            }
            ([], _) => return None,
        })
    }
}

/// A trap's words, the place to blame, and its registers.
fn describe(
    raw: &tables::Trap,
    place: Option<Place>,
    note: Option<&Explanation>,
) -> (Account, Option<Place>, Vec<(&'static str, u32)>) {
    let backtrace = note.map(|note| &note.backtrace);
    if raw.kind == TrapKind::Panic as u16 {
        return (Account::of_panic(raw), blame_panic(place, backtrace), Vec::new());
    }
    let Some(core) = FaultRegisters::of(raw) else {
        return (
            Account::of_cause(format!("trap of unknown kind {}", raw.kind)),
            place,
            Vec::new(),
        );
    };
    let fault = core.fault(note.and_then(|note| note.instruction));
    let target = fault.address.filter(|_| fault.is_jump());
    let own = backtrace.and_then(|it| it.own_frame(target)).map(|frame| frame.place());
    let place = own.or(place.filter(|_| !core.is_frame_lost() && !fault.is_jump()));
    (Account::of_fault(&core, &fault, note), place, core.named())
}

/// A panic states its line, which is surer than an optimised call's, but may be a library's.
fn blame_panic(stated: Option<Place>, backtrace: Option<&Backtrace>) -> Option<Place> {
    let Some((stated, backtrace)) = stated.clone().zip(backtrace) else { return stated };
    let mut in_file = backtrace
        .frames()
        .filter(|frame| frame.file.ends_with(&stated.file) || stated.file.ends_with(&frame.file));
    let frame = if in_file.clone().any(|frame| frame.is_library) {
        backtrace.own_frame(None)
    } else {
        in_file.find(|frame| frame.line == stated.line)
    };
    Some(frame.map_or(stated, |frame| frame.place()))
}

#[cfg(test)]
mod tests;
