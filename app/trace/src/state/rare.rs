//! The items that are not a point's events: boots, gaps, traps, the registry and the counters.

use ipcscope_model::{Event, Kind};
use ipcscope_wire::vocabulary::Class;

use super::{Point, State, Subject};
use crate::stream::{Census, Rare, Slot};

impl State {
    /// `None` if the item is no event.
    #[inline(never)]
    pub(super) fn apply_rare(&mut self, rare: Rare, event: &mut Event) -> Option<(Kind, Subject)> {
        let core = usize::from(event.core);
        Some(match rare {
            Rare::Retract(slot) => (Kind::Retract, self.apply_retract(core, slot, event)),
            Rare::Create(identity) if identity.class == Class::Attempt => {
                self.note_failure(core, identity.instance);
                return None;
            }
            Rare::Create(identity) => {
                let subject = self.create(identity);
                if identity.class == Class::Grant {
                    self.check_grants();
                }
                (Kind::Create, subject)
            }
            Rare::Delete(identity) => (Kind::Delete, self.delete(identity)),
            Rare::Fault(fault, identity) => (Kind::Fault(fault.into()), self.count_fault(identity)),
            Rare::Tuned(key, tuning) => {
                self.settings[core].tune(key, tuning);
                return None;
            }
            Rare::Forgot => {
                self.settings[core].forget();
                return None;
            }
            Rare::Unknown => (Kind::Unknown, Subject::None),
            Rare::Boot => {
                self.note_boot(core);
                self.end_leftovers(core);
                self.abandon_messages(event.core);
                self.set_started(core);
                self.end_run(core);
                self.order_boot(core);
                self.settings[core].forget();
                (self.cores[core].trap, self.cores[core].is_watched) = (None, self.from_reset);
                self.cores[core].start.boot(self.now_ns);
                (Kind::Boot, Subject::None)
            }
            Rare::GapStart { lost, forgotten } => {
                (self.era, self.open_gaps) = (self.era.wrapping_add(1), self.open_gaps + 1);
                self.unread.insert(core);
                self.begin_gap(core, lost, forgotten);
                self.doubt_all(core, forgotten);
                self.forget_activity(core);
                self.doubt_schedule(core);
                self.forget_asks(core);
                self.cores[core].lost += u64::from(lost);
                (Some(Kind::Gap(lost)).filter(|_| lost != 0)?, Subject::None)
            }
            Rare::GapEnd => {
                (self.era, self.open_gaps) =
                    (self.era.wrapping_add(1), self.open_gaps.saturating_sub(1));
                self.end_gap(core);
                self.set_started(core);
                // It may have booted inside the gap.
                self.cores[core].is_watched = false;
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
            Rare::Details(details) => {
                details.into_iter().for_each(|detail| self.apply_detail(core, detail));
                return None;
            }
            Rare::Trap { trap, place, is_of_this_boot, unread } => {
                (self.take_trap(&trap, place, is_of_this_boot, unread, event), Subject::None)
            }
            Rare::Note(note) => (self.apply_note(note, event)?, Subject::None),
            // The caller has made its event.
            Rare::Pause { .. } => return None,
            Rare::PauseUnfelt => {
                self.postpone_pause(core);
                return None;
            }
            Rare::PauseEnd { cost_ns, ago_ns } => {
                self.end_pause(core, cost_ns, ago_ns);
                return None;
            }
            Rare::Thaw => {
                self.end_freeze(core);
                return None;
            }
            Rare::Run(run) => {
                let kind = self.apply_run(core, run)?;
                if kind == Kind::Halt {
                    self.begin_halt(core, None);
                }
                (kind, Subject::None)
            }
        })
    }

    fn apply_retract(&mut self, core: usize, slot: Slot, event: &mut Event) -> Subject {
        let Some(subject @ Subject::Channel(channel)) = self.known_subject(core, slot) else {
            return Subject::None;
        };
        let point = &mut self.points[core][usize::from(slot)];
        (point.count, point.next) =
            (point.count.wrapping_sub(1), point.next.map(|next| next.wrapping_sub(1)));
        self.count_uncommon(core, slot, -1, 0);
        self.retract((core, slot), channel, event);
        self.carry(subject, true);
        subject
    }

    /// Brings in what was made or deleted, and the waits that began, without the stream showing it.
    fn apply_reading(&mut self, core: usize, census: Census) {
        self.hasten_review();
        self.check_clock(core);
        self.end_spots_at_reading(core);
        self.end_outages_at_reading(core, census.read_at);
        for &identity in &census.live {
            self.subject(identity);
        }
        if census.is_complete {
            self.drop_unlisted_names(core, &census.live);
        }
        for identity in census.gone {
            self.delete(identity);
        }
        if census.is_complete {
            self.unread.remove(core);
        }
        self.apply_all_properties();
        self.check_grants();
        for (slot, instance) in (0..).zip(census.instances) {
            self.bind_if_known(core, slot, instance);
        }
        for (slot, age_ns) in census.waits {
            self.restate_wait(core, slot, age_ns);
        }
    }

    /// What a core was in the middle of does not outlast a gap or a reset.
    fn forget_activity(&mut self, core: usize) {
        self.cores[core].account(self.now_ns);
        self.cores[core].forget();
        self.points[core].iter_mut().for_each(Point::forget_notes);
    }

    /// A reset or a teardown ends all that a core had under way.
    pub(super) fn end_run(&mut self, core: usize) {
        self.forget_activity(core);
        self.cores[core].schedule.unsure.clear();
        self.end_asks(core);
        self.distrust_rings();
        self.end_requests(core);
    }
}
