//! `core-never-started`: a core was released but never reached main.

use ipcscope_model::{Absence, Kind, Nanos};
use ipcscope_wire::vocabulary::Op;

use super::{Clue, FindingKind, Severity, Wording};
use crate::state::{Blindness, Channel, Core, State};

/// A heartbeat this long after a boot shows that the core got as far as its timer.
const TICKS_NS: u64 = 1_000_000;

impl State {
    pub(super) fn review_starts(&mut self) {
        for core in 0..self.cores.len() {
            let Some((by, launched_ns)) = self.overdue_launch(core) else { continue };
            let Some((progress, fix)) = self.progress(core, by) else {
                self.excuse_late_start(core, launched_ns);
                continue;
            };
            if self.has_untraced_peer() {
                continue;
            }
            let source = self.milestones(Op::Launch, core).find_map(|point| point.source);
            let released = format!("released core {}", self.cores[core].id);
            let launch = Clue { source, ..Clue::of_core(launched_ns, by, released) };
            let message = format!(
                "core {} was released by {} and has not reached main in {}: {progress}",
                self.cores[core].id,
                self.core_label(by),
                Nanos(self.limits().start.as_nanos() as u64),
            );
            let last = self.last_clue(core).filter(|clue| clue.time_ns >= launched_ns);
            let evidence = [launch].into_iter().chain(last).collect();
            let wording = Wording { fix: fix.into(), evidence, ..message.into() };
            self.declare(FindingKind::CoreNeverStarted.on(core).at(source), wording);
        }
    }

    /// A core that does start after all was only slow.
    fn excuse_late_start(&mut self, core: usize, launched_ns: i64) {
        if !self.has_found(FindingKind::CoreNeverStarted) {
            return;
        }
        let start = &self.cores[core].start;
        let started_ns = start.main_ns.or(start.booted_ns);
        let Some(took_ns) = started_ns.map(|it| it - launched_ns).filter(|&it| it > 0) else {
            return;
        };
        let label = self.core_label(core);
        for place in 0..self.findings.len() {
            let finding = &mut self.findings[place];
            let is_of_launch = finding.evidence.first().is_some_and(|it| it.time_ns == launched_ns);
            if (finding.kind, finding.core) == (FindingKind::CoreNeverStarted, core) && is_of_launch
            {
                finding.message =
                    format!("{label} took {} from its release to start", Nanos(took_ns as u64));
                finding.fix = "if that is as it should be, raise the limit `start`".into();
                self.regrade(place, Severity::Note);
            }
        }
    }

    /// Who released the core and when, if that was long ago and no debugger has got in the way.
    fn overdue_launch(&self, core: usize) -> Option<(usize, i64)> {
        let start = &self.cores[core].start;
        // After a teardown the core may have been given any program, with an agent or without.
        let (by, launched_ns) = start.launched.filter(|_| start.finishes == 0)?;
        let is_of_this_run = self.cores[by].start.booted_ns.is_none_or(|it| it <= launched_ns);
        let held_ns = self.diagnosis.restarts.held_ns.map_or(i64::MIN, |it| it as i64);
        let waited_ns = (self.now_ns as i64).saturating_sub(launched_ns.max(held_ns));
        let is_overdue = i128::from(waited_ns) > self.limits().start.as_nanos() as i128;
        (is_of_this_run && is_overdue).then_some((by, launched_ns))
    }

    /// How far the core has come and what to try, if it is sure to be short of main.
    fn progress(&self, core: usize, by: usize) -> Option<(&'static str, &'static str)> {
        const NO_AGENT: &str = "its agent has not started";
        const CHECK_BOOT: &str = "check its boot address and vector table, and whatever its start-up waits for; \
                                  halting it shows where it is";
        let Core { started, start, last_event, .. } = &self.cores[core];
        let mut spots = self.blind_spots.open().filter(|spot| spot.core == core);
        if spots.any(|spot| spot.cause != Blindness::Unwatched) {
            return None;
        }
        let alive_ns = self.alive_ns(core);
        match (self.absence(core), last_event) {
            (Some(Absence::NotStarted | Absence::Undescribed), _) => Some((NO_AGENT, CHECK_BOOT)),
            (Some(Absence::Off), _) => Some((
                "it is still powered off or held in reset",
                "turn on its power and its clock, and lift its reset, before releasing it",
            )),
            _ if !started => None,
            // All that it has shown is from before the board restarted.
            _ if self.cores[by].start.booted_ns > Some((alive_ns + self.skew_ns) as i64) => {
                Some((NO_AGENT, CHECK_BOOT))
            }
            // Firmware that records no main at all cannot miss it.
            (_, Some((booted_ns, Kind::Boot, _)))
                if alive_ns <= booted_ns + TICKS_NS
                    && start.main_ns.is_none()
                    && self.cores[by].start.main_ns.is_some() =>
            {
                Some((
                    "it started its agent and then fell silent",
                    "check what its start-up does after starting the agent; halting it shows where it is",
                ))
            }
            _ => None,
        }
    }

    /// Whether messages show that a core runs without an agent.
    fn has_untraced_peer(&self) -> bool {
        let is_sign = |it: &Channel| it.creator.is_none() || it.received > it.sent;
        self.channels.iter().any(is_sign)
    }
}
