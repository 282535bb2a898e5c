//! Reading a whole recording as fast as can be: one thread decodes while another analyses.

use std::sync::mpsc;
use std::{iter, thread};

use anyhow::{Context, Result};
use ipcscope_model::Event;
use ipcscope_trace::{Decoded, Decoder, State, Trace};

use super::Recording;
use crate::output::Progress;

/// Rounds cross between the threads in parcels: large enough that waking a thread for each costs
/// little, and small enough for the shared cache.
const PARCEL_BYTES: u64 = 64 << 10;
const PARCEL_ROUNDS: usize = 1024;
/// Enough to analyse while the next chunk is unpacked, or the other thread is slow to wake.
const PARCELS_AHEAD: usize = 16;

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
        let mut decoder = Decoder::new(self.manifest());
        let parcels = iter::from_fn(|| self.next_parcel(&mut decoder).transpose());
        for_each_ahead(parcels, |parcel| {
            let (rounds, bytes_read) = parcel?;
            progress.set(bytes_read, size);
            for round in rounds {
                trace.push(
                    round,
                    #[inline(always)]
                    |state, event| sink(output, state, event),
                );
                flush(output)?;
            }
            trace.check_size().with_context(|| unreadable.clone())
        })?;
        trace.finish(&mut decoder, |state, event| sink(output, state, event));
        Ok(trace)
    }

    fn next_parcel(&mut self, decoder: &mut Decoder) -> Result<Option<Parcel>> {
        let (mut rounds, full) = (Vec::new(), self.reader.load() + PARCEL_BYTES);
        while self.reader.load() < full && rounds.len() < PARCEL_ROUNDS {
            let Some(round) = self.next_round()? else { break };
            rounds.push(decoder.decode(round));
        }
        Ok((!rounds.is_empty()).then(|| (rounds, self.reader.bytes_read())))
    }
}

/// Makes `items` on another CPU, if there is one, until they end or `take` fails.
fn for_each_ahead<T: Send>(
    mut items: impl Iterator<Item = T> + Send,
    take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    if thread::available_parallelism().is_ok_and(|cpus| cpus.get() == 1) {
        return items.try_for_each(take);
    }
    thread::scope(|scope| {
        let (send, made) = mpsc::sync_channel(PARCELS_AHEAD);
        scope.spawn(move || items.try_for_each(|item| send.send(item).ok()));
        made.into_iter().try_for_each(take)
    })
}
