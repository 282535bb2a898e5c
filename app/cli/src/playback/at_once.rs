//! Reading a whole recording as fast as can be: one thread decodes while another analyses.

use std::sync::mpsc::{self, SyncSender};

use anyhow::{Context, Result};
use ipcscope_model::Event;
use ipcscope_trace::{Decoded, Decoder, State, Trace};

use super::Recording;
use crate::output::Progress;

/// Rounds cross between the threads in parcels: large enough that waking a thread for each costs
/// little, and small enough for the shared cache.
const PARCEL_BYTES: u64 = 64 << 10;
const PARCEL_ROUNDS: usize = 1024;
const PARCELS_AHEAD: usize = 4;

/// Some rounds, and how much of the file had been read by their end.
type Parcel = (Vec<Decoded>, u64);

impl Recording {
    /// Gives every event to `sink`, along with `output`, which is passed to `flush` now and then.
    pub fn analyse<T>(
        &mut self,
        output: &mut T,
        sink: impl Fn(&mut T, &State, &Event),
        mut flush: impl FnMut(&mut T) -> Result<()>,
    ) -> Result<Trace> {
        let mut trace = Trace::new(self.manifest());
        trace.configure(self.project.diagnosis.clone());
        let (progress, size) = (Progress::new(format!("Reading {}", self.name)), self.size);
        let unreadable = format!("cannot read {}", self.name);
        std::thread::scope(|scope| {
            let (send, parcels) = mpsc::sync_channel(PARCELS_AHEAD);
            let decoding = scope.spawn(|| self.decode(send));
            for (rounds, bytes_read) in parcels {
                progress.set(bytes_read, size);
                for round in rounds {
                    trace.push(round, |state, event| sink(output, state, event));
                    flush(output)?;
                }
                trace.check_size().with_context(|| unreadable.clone())?;
            }
            decoding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        trace.finish(|state, event| sink(output, state, event));
        Ok(trace)
    }

    /// Ends early, with no error, once its parcels are no longer wanted.
    fn decode(&mut self, parcels: SyncSender<Parcel>) -> Result<()> {
        let mut decoder = Decoder::new(self.manifest());
        loop {
            let (mut parcel, full) = (Vec::new(), self.reader.load() + PARCEL_BYTES);
            while self.reader.load() < full && parcel.len() < PARCEL_ROUNDS {
                let Some(round) = self.next_round()? else { break };
                parcel.push(decoder.decode(round));
            }
            if parcel.is_empty() || parcels.send((parcel, self.reader.bytes_read())).is_err() {
                return Ok(());
            }
        }
    }
}
