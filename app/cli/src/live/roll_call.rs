//! Finds out why a core gives no events, and tells the user.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use ipcscope_model::{Absence, Note, Round};
use ipcscope_trace::Activity;

use super::service::{Bench, Service};
use crate::absence::{diagnose, other_programs};

/// The first and the longest time between two looks, by the host's clock.
const PERIODS: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(2));

/// How much of the target's time a core has to start before the user hears of it.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct RollCall {
    /// By index.
    cores: Vec<Entry>,
    /// The numbers of the chip's cores that run an image whose ELF was not given.
    untraced: BTreeSet<usize>,
    due: Duration,
    has_ended: bool,
    /// The sentences that the user has been told.
    told: BTreeSet<String>,
}

#[derive(Default)]
struct Entry {
    /// Its number on the chip, once its tables have been read.
    id: Option<usize>,
    /// Why it is missing, as the drain has it, and as it has been noted last.
    drained: Option<Absence>,
    noted: Option<Absence>,
    /// Whether the user has heard that it is missing.
    is_awaited: bool,
}

impl Entry {
    /// Keeps a note of the drain's only if it is sure. Of a core that has yet to join, a call
    /// tells more: it may just be off.
    fn admits(&mut self, note: &Note) -> bool {
        let Note::Absent(absence) = note else { return true };
        self.drained = Some(absence.clone());
        let is_sure =
            self.id.is_some() || !matches!(absence, Absence::Unreachable | Absence::NotStarted);
        if is_sure {
            self.noted = Some(absence.clone());
        }
        is_sure
    }
}

impl RollCall {
    fn call(&mut self, bench: &Bench<'_>, round: &mut Round) {
        for (core, entry) in self.cores.iter_mut().enumerate().filter(|(_, it)| it.id.is_none()) {
            let (code, drained) = (bench.firmware.later_image(core), entry.drained.clone());
            let absence = bench.probe.with(move |link| diagnose(link, core, code, drained));
            if entry.noted.replace(absence.clone()).as_ref() != Some(&absence) {
                round.cores[core].notes.push(Note::Absent(absence));
            }
        }
        let given = Vec::from_iter((0..).zip(&self.cores).map(|(core, it)| it.id.unwrap_or(core)));
        for id in bench.probe.with(move |link| other_programs(link, &given)) {
            if self.untraced.insert(id) {
                round.cores[0].notes.push(Note::Untraced(id as u8));
            }
        }
    }
}

impl Service for RollCall {
    fn annotate(&mut self, bench: &mut Bench<'_>, round: &mut Round) -> Result<()> {
        self.cores.resize_with(round.cores.len(), Entry::default);
        for (entry, drained) in self.cores.iter_mut().zip(&mut round.cores) {
            drained.notes.retain(|note| entry.admits(note));
            let Some(id) = drained.tables.as_ref().map(|it| usize::from(it.status.id)) else {
                continue;
            };
            if entry.id.replace(id).is_none() && id != 0 && id >= bench.probe.cores {
                let text = format!(
                    "The chip's description lacks core {id}, so it is read through core 0 and cannot be halted."
                );
                bench.notify(text, false);
            }
        }
        // Any round from then on may be the last.
        let is_due = !self.has_ended
            && !bench.is_away
            && (bench.stop.is_set() || round.host_time >= self.due.max(PERIODS.0));
        let present = self.cores.iter().filter(|it| it.id.is_some()).count();
        if is_due && (1..self.cores.len().max(bench.probe.cores)).contains(&present) {
            self.due = round.host_time + round.host_time.clamp(PERIODS.0, PERIODS.1);
            self.has_ended = bench.stop.is_set();
            self.call(bench, round);
        }
        Ok(())
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        if self.cores.iter().all(|it| it.noted.is_none()) && self.untraced.is_empty() {
            return Ok(());
        }
        let scene = bench.scene();
        let (state, mut news) = (scene.trace().state(), Vec::new());
        let is_overdue = scene.trace().watched() >= GRACE;
        for (entry, core) in self.cores.iter_mut().zip(&state.cores) {
            if core.activity() == Activity::NotStarted {
                entry.is_awaited |= is_overdue && entry.noted.is_some();
            } else if is_overdue {
                entry.noted = None;
                if std::mem::take(&mut entry.is_awaited) {
                    news.push(format!("Core {} has started, and is traced.", core.id));
                }
            }
        }
        // The time stands still while no core is traced.
        let have_started = state.cores.iter().all(|core| core.activity() != Activity::NotStarted);
        let missing = if is_overdue || have_started { state.missing_cores() } else { Vec::new() };
        news.extend(missing.into_iter().filter(|it| self.told.insert(it.clone())));
        drop(scene);
        news.into_iter().for_each(|text| bench.notify(text, false));
        Ok(())
    }
}
