//! Tells the user, and the other services, when the target goes out of sight and comes back.

use std::time::Duration;

use anyhow::Result;
use humantime::format_duration;
use ipcscope_model::{Nanos, Note, Outage, Round};

use super::service::{Bench, Service};

pub struct Outages {
    /// How long one may last.
    patience: Duration,
    /// The host's time when the present one began.
    since: Option<Duration>,
    has_new_elf: bool,
}

impl Outages {
    pub fn new(patience: Duration) -> Self {
        Self { patience, since: None, has_new_elf: false }
    }
}

impl Service for Outages {
    fn reload(&mut self, _: &mut Bench<'_>) -> Result<()> {
        self.has_new_elf = true;
        Ok(())
    }

    fn annotate(&mut self, bench: &mut Bench<'_>, round: &mut Round) -> Result<()> {
        for note in round.cores.iter().take(1).flat_map(|first| &first.notes) {
            let &Note::Outage(outage) = note else { continue };
            let now = Nanos(bench.scene().trace().state().now_ns);
            let since = self.since.take().unwrap_or(round.host_time);
            let patience = format_duration(self.patience);
            let text = match outage {
                Some(Outage::Probe) => format!(
                    "The probe is away since {now}. The trace goes on if it is back within {patience}."
                ),
                Some(Outage::Firmware) => format!(
                    "The target runs other firmware since {now}. The trace goes on if the ELF matches it within {patience}."
                ),
                None if std::mem::take(&mut self.has_new_elf) => {
                    "The ELF has been read again and matches, so the trace goes on.".into()
                }
                None => {
                    let lasted = Nanos(round.host_time.saturating_sub(since).as_nanos() as u64);
                    format!("The target is back after {lasted}, and the trace goes on.")
                }
            };
            // A trace that is ending will not go on, and says why itself.
            if !bench.stop.is_set() {
                bench.notify(text, outage.is_some());
            }
            (bench.is_away, self.since) = (outage.is_some(), outage.map(|_| since));
        }
        Ok(())
    }
}
