//! Tells a restart of one core from one of the whole board, and both from those that were asked for.
//!
//! A core's boot does not say which it is. The others do: they run on, or they fall silent and boot.

use ipcscope_model::Nanos;
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::bench::Bench;
use super::{Clue, FindingKind, Severity, Topic, Wording};
use crate::state::{CoreSet, State, Trap};
use crate::stored::Phrase;

/// A peer that is heard this long after a restart has outlived it, however the clocks were aligned.
const OUTLIVES_NS: u64 = 100_000_000;

/// A core that runs is heard many times in this.
const PATIENCE_NS: u64 = 1_000_000_000;

/// A watchdog that a halt has starved may strike this long after the resume.
const AFTER_HALT_NS: u64 = 250_000_000;

/// A boot is timed by the host, which may be this late.
const BOOT_DOUBT_NS: u64 = 50_000_000;

/// The text of a boot's clue. A saved range has only this to tell one by.
const BOOTED: &str = "booted again";

/// No person restarts a board this often within [`PATIENCE_NS`].
const RAPID: u64 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Restarts {
    /// By core.
    runs: Vec<Run>,
    undecided: Option<Restart>,
    /// When a debugger was last seen to hold a core.
    pub held_ns: Option<u64>,
    /// For how long the board had run when it last restarted unasked.
    uptime_ns: Option<u64>,
    has_any: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Run {
    /// The user's resets whose boots have yet to show.
    asked: u32,
    /// The board's restart has been told of, and this core has yet to boot after it.
    is_awaited: bool,
    /// Or it may have, until this time.
    awaited_until_ns: u64,
    /// As it booted: its count of teardowns, and the state's era unless a gap was open.
    finishes: u64,
    era: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Restart {
    time_ns: u64,
    core: usize,
    /// How often the core has restarted while this was undecided.
    times: u64,
    /// The run that it ended.
    run: Run,
    /// The cores that were running, and have not booted since.
    peers: CoreSet,
    /// For how long the first core had run.
    uptime_ns: Option<u64>,
    follows_trap: bool,
    /// Why the firmware may not be to blame.
    #[serde(with = "crate::stored")]
    excuse: Option<Phrase>,
    /// What to say in either case. The state forgets what they need as the core boots.
    alone: (Topic, Wording),
    together: Wording,
}

impl Clue {
    pub(super) fn is_boot(&self) -> bool {
        self.text == BOOTED
    }
}

impl State {
    fn run_of(&mut self, core: usize) -> &mut Run {
        let runs = &mut self.diagnosis.restarts.runs;
        runs.resize(self.cores.len(), Run::default());
        &mut runs[core]
    }

    /// Whether a trace that began now would see only some of a restart, and so mistake it.
    pub(crate) fn is_restarting(&self) -> bool {
        let Restarts { runs, undecided, .. } = &self.diagnosis.restarts;
        let is_due = |(core, run): (usize, &Run)| {
            run.is_awaited && self.now_ns < self.alive_ns(core) + 5 * PATIENCE_NS
                || self.now_ns < run.awaited_until_ns
        };
        undecided.is_some() || runs.iter().enumerate().any(is_due)
    }

    /// Whether any core has booted a second time, asked or not.
    pub(super) fn has_restarted(&self) -> bool {
        self.diagnosis.restarts.has_any
    }

    /// The user has reset the core. This comes ahead of its boot.
    pub(in crate::state) fn expect_boot(&mut self, core: usize) {
        let run = self.run_of(core);
        run.asked = run.asked.saturating_add(1);
    }

    /// Comes while the state still holds the run that the boot ends.
    pub(in crate::state) fn note_boot(&mut self, core: usize) {
        self.decide_restart();
        self.note_last_puts(core);
        self.diagnosis.restarts.has_any |= self.cores[core].started;
        let (finishes, era) = (self.cores[core].start.finishes, self.era);
        let (era, run) = ((self.open_gaps == 0).then_some(era), *self.run_of(core));
        let asked = run.asked.saturating_sub(1);
        *self.run_of(core) = Run { asked, finishes, era, ..Run::default() };
        if !self.cores[core].started || run.asked != 0 || run.is_awaited || finishes > run.finishes
        {
            return;
        }
        let is_first_unseen = self.runs_unseen(0);
        match &mut self.diagnosis.restarts.undecided {
            Some(restart) if restart.core == core => restart.times += 1,
            Some(restart) => {
                restart.peers.remove(core);
                let (other, times) = (restart.core, restart.times);
                // A boot within a gap may be of a later restart, whose others are yet to come.
                if core == 0 && self.cores[0].open_gaps != 0 {
                    self.run_of(other).awaited_until_ns = self.now_ns + PATIENCE_NS;
                }
                // Or it may be of the first of several, and be shown late.
                if times > 1 {
                    self.run_of(core).awaited_until_ns = self.now_ns + OUTLIVES_NS;
                }
            }
            // Only the first core can show whether this was the board.
            None if self.now_ns < run.awaited_until_ns || is_first_unseen => {}
            None => self.diagnosis.restarts.undecided = Some(self.restart(core, run)),
        }
        self.decide_restart();
    }

    fn restart(&self, core: usize, run: Run) -> Restart {
        let mut peers = CoreSet::default();
        for (index, peer) in self.cores.iter().enumerate() {
            if index != core && peer.started && !peer.start.has_exited {
                peers.insert(index);
            }
        }
        let held_ns = self.diagnosis.restarts.held_ns;
        let is_held = self.is_debugger_holding()
            || held_ns.is_some_and(|it| it + AFTER_HALT_NS > self.alive_ns(core));
        Restart {
            time_ns: self.now_ns,
            core,
            times: 1,
            run,
            peers,
            uptime_ns: self.cores[0]
                .start
                .booted_ns
                .map(|it| self.now_ns.saturating_sub_signed(it)),
            follows_trap: (0..self.cores.len()).any(|it| self.is_dead(it)),
            excuse: is_held
                .then_some("a debugger had halted a core, which may have starved a watchdog"),
            alone: self.peer_reset(core, peers),
            together: self.unexpected_reset(core),
        }
    }

    /// What led up to a restart of `core`: its waits, its last event and its trap.
    pub(super) fn last_moments(&self, core: usize) -> impl Iterator<Item = Clue> {
        let waits = self.waits(core).map(move |wait| {
            let text = format!("began to wait for `{}`", self.name(wait.subject));
            Clue { source: wait.source, ..Clue::of_core(wait.since_ns, core, text) }
        });
        let trap = self.trap_of(core).map(Trap::clue);
        waits.chain(self.last_clue(core)).chain(trap)
    }

    /// `clues` in order of time, and then the boot of `core`.
    pub(super) fn until_boot(&self, core: usize, clues: impl Iterator<Item = Clue>) -> Vec<Clue> {
        let mut clues = Vec::from_iter(clues);
        clues.sort_by_key(|clue| clue.time_ns);
        clues.push(self.boot_clue(core));
        clues
    }

    /// That `core` boots now.
    pub(super) fn boot_clue(&self, core: usize) -> Clue {
        Clue::of_core(self.now_ns as i64, core, BOOTED.into())
    }

    pub(super) fn review_restarts(&mut self) {
        if self.is_debugger_holding() {
            self.diagnosis.restarts.held_ns = Some(self.now_ns);
        }
        self.decide_restart();
    }

    fn decide_restart(&mut self) {
        let Some(Restart { time_ns, peers, .. }) = self.diagnosis.restarts.undecided else {
            return;
        };
        let has_outlived = |peer| self.alive_ns(peer) > time_ns + OUTLIVES_NS + self.skew_ns;
        let is_alone = peers.iter().any(has_outlived);
        // A boot within a gap shows only at the gap's end, and that of a core that is gone has none.
        let patience_ns = if self.open_gaps == 0 { PATIENCE_NS } else { 5 * PATIENCE_NS };
        let is_overdue = self.now_ns > time_ns + patience_ns + self.skew_ns;
        let is_sure = is_alone || peers.is_empty() || is_overdue;
        let Some(restart) = self.diagnosis.restarts.undecided.take_if(|_| is_sure) else { return };
        // A board's other cores may stay off after a reset, but its first does not.
        if is_alone || peers.contains(0) {
            // If the host cannot read that one, nothing says which of the two this was.
            if (is_alone || self.absence(0).is_none()) && !self.may_be_relaunch(&restart) {
                self.tell_restart(restart.alone, restart.times, restart.excuse);
            }
            return;
        }
        peers.iter().for_each(|peer| self.run_of(peer).is_awaited = true);
        let Restart { mut together, times, excuse, uptime_ns, follows_trap, .. } = restart;
        let before = self.attached_ns.checked_sub(time_ns).filter(|_| !self.from_reset);
        if let Some(ns) = before {
            together.message += &format!(", {} before the attach", Nanos(ns));
        }
        let excuse = excuse.or(before.map(|_| "a person or a debugger may have asked for that"));
        if excuse.is_none() && !follows_trap {
            self.doubt_reset(&mut together, uptime_ns, times);
        }
        // Whichever core is seen to boot first, it is the same board.
        self.tell_restart((FindingKind::UnexpectedReset.on(0), together), times, excuse);
    }

    /// The chip's reset cause is not read, and a button leaves the same trace as a watchdog. But
    /// only firmware keeps time.
    fn doubt_reset(&mut self, wording: &mut Wording, uptime_ns: Option<u64>, times: u64) {
        let before_ns = std::mem::replace(&mut self.diagnosis.restarts.uptime_ns, uptime_ns);
        let parts = if self.diagnosis.bench == Bench::Chip { 50 } else { 4 };
        let is_alike = |&(old, new): &(u64, u64)| old.abs_diff(new) <= old / parts + BOOT_DOUBT_NS;
        if let Some((_, ns)) = before_ns.zip(uptime_ns).filter(is_alike) {
            wording.message += &format!("; it does so after running for about {}", Nanos(ns));
        } else if times < RAPID {
            wording.message += "; the trace cannot tell a watchdog from the reset button";
            wording.severity = Some(Severity::Warning);
        }
    }

    /// Whether the core was torn down first, or a gap may hide that it was.
    fn may_be_relaunch(&self, &Restart { core, run, .. }: &Restart) -> bool {
        let is_unbroken = run.era == Some(self.era);
        self.cores[core].start.finishes > run.finishes
            || !is_unbroken && self.milestones(Op::Finish, core).next().is_some()
    }

    fn tell_restart(
        &mut self,
        (topic, mut wording): (Topic, Wording),
        times: u64,
        excuse: Option<&str>,
    ) {
        if let Some(excuse) = excuse {
            wording.message += &format!("; {excuse}");
            wording.severity = Some(Severity::Note);
        }
        // A note must not absorb a later error.
        let topic = topic.case((wording.severity == Some(Severity::Note)).into());
        (0..times).for_each(|_| self.raise(topic, |_| wording.clone()));
        let known = self.diagnosis.places.get(&topic).map(|&place| self.findings[place].severity);
        if known == Some(Severity::Warning) && wording.severity.is_none() {
            self.declare(topic, wording);
        }
    }
}
