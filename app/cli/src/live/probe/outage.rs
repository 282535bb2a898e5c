//! Rides out a link that fails, a probe that goes away and firmware that is replaced.

use std::sync::mpsc::{self, SyncSender, TryRecvError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use humantime::format_duration;
use ipcscope_drain::Error;
use ipcscope_model::Outage;

use super::{Owner, RETRY, Update, clock};
use crate::stop::Stop;

/// A link that works again within this many attempts and this time has only had a glitch.
const GLITCH: (u32, Duration) = (10, Duration::from_millis(100));

/// The least and the most time between two attempts in an outage. Listing USB devices is costly.
const PAUSES: (Duration, Duration) = (Duration::from_millis(10), Duration::from_millis(250));

/// How long a trace that should end waits for its last round.
const LAST_WAIT: Duration = Duration::from_secs(1);

/// A chip that answers this often and has never been drained has not gone away.
const FIRST_CONNECTIONS: u32 = 10;

pub(super) type Step = fn(&mut Owner, &SyncSender<Update>) -> Result<(), Error>;

impl Owner {
    /// Does `step` until it succeeds, or its failure has lasted too long.
    pub(super) fn persist(
        &mut self,
        step: Step,
        updates: &SyncSender<Update>,
        stop: &Stop,
    ) -> Result<()> {
        let (since, began) = (clock(self.began), Instant::now());
        let (mut attempts, mut connections, mut stopped) = (0, 0, None);
        while let Err(error) = step(self, updates) {
            self.drain.interrupt();
            attempts += 1;
            let is_foreign = matches!(error, Error::OtherFirmware | Error::WrongElf { .. });
            if !is_foreign && attempts < GLITCH.0 && began.elapsed() < GLITCH.1 {
                continue;
            }
            self.pass_on(updates);
            if is_foreign {
                // A chip that halts to be read must not stay so.
                _ = self.link.end_pauses();
            }
            self.serve((began.elapsed() / 8).clamp(PAUSES.0, PAUSES.1));
            let outage = if is_foreign { Outage::Firmware } else { Outage::Probe };
            let is_mended = is_foreign && self.is_reloaded(updates);
            match (!is_foreign).then(|| self.link.reconnect()) {
                Some(Ok(())) => connections += 1,
                Some(Err(gone)) if gone.is_for_good() => return Err(gone.into()),
                _ => {}
            }
            let is_wrong = !is_mended && matches!(error, Error::WrongElf { .. });
            if is_wrong || !self.has_drained && connections >= FIRST_CONNECTIONS {
                return Err(error.into());
            }
            self.drain.note_outage(outage, since);
            self.pass_on(updates);
            if !is_mended && began.elapsed() >= self.patience {
                return Err(given_up(error, outage, self.patience));
            }
            if stop.is_set() && stopped.get_or_insert_with(Instant::now).elapsed() > LAST_WAIT {
                return Err(anyhow!(error).context("it was stopped before the target was back"));
            }
        }
        self.has_drained = true;
        Ok(())
    }

    /// Has the session look for the new firmware's ELF, once it has had every round of the old.
    fn is_reloaded(&mut self, updates: &SyncSender<Update>) -> bool {
        let (send, answer) = mpsc::channel();
        self.offer(updates, Update::Replaced(send));
        loop {
            match answer.try_recv() {
                Err(TryRecvError::Empty) => self.serve(RETRY),
                answer => return answer == Ok(true),
            }
        }
    }
}

fn given_up(error: Error, outage: Outage, patience: Duration) -> anyhow::Error {
    let patience = format_duration(patience);
    match outage {
        Outage::Firmware => error.into(),
        Outage::Probe => anyhow!(error).context(format!(
            "the probe stayed away for {patience}; check its cable and the board's power, or pass a longer --reconnect"
        )),
    }
}
