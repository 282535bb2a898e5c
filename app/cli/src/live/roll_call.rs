//! Finds out why a core gives no events, and tells the user.

use std::collections::{BTreeMap, BTreeSet};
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
    /// By index: the numbers of the cores whose tables have been read.
    present: BTreeMap<usize, usize>,
    /// What the drain says of the others, and what has been noted last.
    drained: BTreeMap<usize, Absence>,
    noted: BTreeMap<usize, Absence>,
    untraced: BTreeSet<usize>,
    due: Duration,
    has_ended: bool,
    /// The sentences that the user has been told, and the cores that were missing by then.
    told: BTreeSet<String>,
    awaited: BTreeSet<usize>,
}

impl RollCall {
    fn call(&mut self, bench: &Bench<'_>, round: &mut Round) {
        for core in 0..round.cores.len() {
            if self.present.contains_key(&core) {
                continue;
            }
            let drained = self.drained.get(&core).cloned();
            let code = bench.firmware.later_image(core);
            let absence = bench.probe.with(move |link| diagnose(link, core, code, drained));
            if self.noted.insert(core, absence.clone()).as_ref() != Some(&absence) {
                round.cores[core].notes.push(Note::Absent(absence));
            }
        }
        let id = |core| self.present.get(&core).copied().unwrap_or(core);
        let given = Vec::from_iter((0..round.cores.len()).map(id));
        for id in bench.probe.with(move |link| other_programs(link, &given)) {
            if self.untraced.insert(id) {
                round.cores[0].notes.push(Note::Untraced(id as u8));
            }
        }
    }
}

impl Service for RollCall {
    fn annotate(&mut self, bench: &mut Bench<'_>, round: &mut Round) -> Result<()> {
        for (core, drained) in round.cores.iter_mut().enumerate() {
            drained.notes.retain(|note| {
                let Note::Absent(absence) = note else { return true };
                self.drained.insert(core, absence.clone());
                // Of a core that has yet to join, a call tells more: it may just be off.
                let is_sure = self.present.contains_key(&core) || *absence == Absence::ReadsZero;
                self.noted.extend(is_sure.then(|| (core, absence.clone())));
                is_sure
            });
            let Some(id) = drained.tables.as_ref().map(|it| usize::from(it.status.id)) else {
                continue;
            };
            if self.present.insert(core, id).is_none() && id != 0 && id >= bench.probe.cores {
                let text = format!(
                    "The chip's description lacks core {id}, so it is read through core 0 and cannot be halted."
                );
                bench.notify(text, false);
            }
        }
        // Any round from then on may be the last.
        let is_due =
            !self.has_ended && (bench.stop.is_set() || round.host_time >= self.due.max(PERIODS.0));
        let is_complete = self.present.len() >= round.cores.len().max(bench.probe.cores);
        if is_due && !is_complete && !self.present.is_empty() {
            self.due = round.host_time + round.host_time.clamp(PERIODS.0, PERIODS.1);
            self.has_ended = bench.stop.is_set();
            self.call(bench, round);
        }
        Ok(())
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        if self.noted.is_empty() && self.untraced.is_empty() {
            return Ok(());
        }
        let scene = bench.scene();
        let (state, mut news) = (scene.trace().state(), Vec::new());
        let is_missing = |core: &usize| state.cores[*core].activity() == Activity::NotStarted;
        for core in self.awaited.extract_if(.., |core| !is_missing(core)) {
            news.push(format!("Core {} has started, and is traced.", state.cores[core].id));
            self.noted.remove(&core);
        }
        if scene.trace().watched() >= GRACE {
            news.extend(
                state.missing_cores().into_iter().filter(|it| self.told.insert(it.clone())),
            );
            self.noted.retain(|core, _| is_missing(core));
            self.awaited.extend(self.noted.keys());
        }
        drop(scene);
        news.into_iter().for_each(|text| bench.notify(text, false));
        Ok(())
    }
}
