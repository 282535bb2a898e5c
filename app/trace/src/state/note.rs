//! Hands each of the host's notes to the part of the state that it is about.

use ipcscope_model::{Event, Kind, Note};

use super::State;

impl State {
    /// Takes in a note that is not timed, ahead of the tables and the events that need it.
    pub(crate) fn learn(&mut self, core: usize, note: Note) {
        match note {
            Note::Types(declared) => self.learn_types(core, declared),
            Note::Image(contents) => self.learn_image(core, contents),
            Note::Backtrace(backtrace) => self.learn_backtrace(core, backtrace),
            Note::Stack(usage) => self.learn_stack(core, usage),
            Note::UnreadLog {} => self.begin_unread(core),
            Note::Damage {} => self.begin_damage(core),
            Note::Absent(absence) => self.learn_absence(core, absence),
            Note::Untraced(id) => self.learn_untraced(id),
            Note::Outage(outage) => self.learn_outage(outage),
            Note::Frozen {} => self.begin_freeze(),
            Note::Finding(finding) => self.learn_finding(core, *finding),
            Note::Stop(_) => self.expect_boot(core),
            Note::Log(_) | Note::Pause(_) | Note::Stuck(_) | Note::Spoilt {} => {}
        }
    }

    /// Takes in a timed note. `None` if it is no event.
    pub(super) fn apply_note(&mut self, note: Note, event: &mut Event) -> Option<Kind> {
        match note {
            Note::Stop(stop) => {
                self.begin_halt(event.core.into(), Some(&stop.cause));
                self.apply_stop(stop, event)
            }
            Note::Stuck(stuck) => self.take_stuck(event.core.into(), stuck),
            Note::Types(_)
            | Note::Image(_)
            | Note::Backtrace(_)
            | Note::Stack(_)
            | Note::UnreadLog {}
            | Note::Damage {}
            | Note::Spoilt {}
            | Note::Absent(_)
            | Note::Untraced(_)
            | Note::Outage(_)
            | Note::Frozen {}
            | Note::Finding(_)
            | Note::Pause(_)
            | Note::Log(_) => None,
        }
    }
}
