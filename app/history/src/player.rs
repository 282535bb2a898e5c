//! Plays a trace on from a checkpoint.

use std::any::Any;
use std::io;
use std::sync::Arc;

use ipcscope_model::{Event, Round};
use ipcscope_recording::{Batch, Reader};
use ipcscope_trace::{Decoder, Keepsakes, State, Trace};

use crate::checkpoint::Packed;
use crate::index::{Rounds, Shared};
use crate::source::Blob;
use crate::{Error, Mark, Passenger, Source, Stretch};

/// A trace of its own, which a history's rounds are played into.
pub struct Player {
    shared: Arc<Shared>,
    pub(crate) decoder: Decoder,
    trace: Trace,
    pub(crate) passenger: Option<Arc<dyn Passenger>>,
    keepsakes: Packed,
    feed: Feed,
    /// How many rounds the trace has had.
    rounds: u64,
    next: Option<Round>,
    /// Whether the feed has ended, and whether the trace has been told so.
    is_drained: bool,
    is_finished: bool,
}

/// What came of a [`Player::step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// It played a round.
    Played,
    /// A live trace has no further round yet.
    Waiting,
    /// The trace has ended, and its last events have been given out.
    Ended,
}

enum Feed {
    Recording(Box<Reader<Source>>),
    /// A copy of one stretch's rounds, and how many came before those.
    Live(Option<(u64, Batch)>),
}

impl Player {
    /// At the start of `stretch`, or of an earlier one if its checkpoint is missing or damaged.
    pub(crate) fn new(shared: &Arc<Shared>, mut stretch: Stretch) -> Result<Self, Error> {
        let (decoder, mut trace, keepsakes) = loop {
            if stretch.start.rounds == 0 {
                let manifest = &shared.manifest;
                break (Decoder::new(manifest), Trace::new(manifest), Packed::default());
            }
            if let Some(Ok(restored)) = stretch.state.as_ref().map(|piece| piece.load()) {
                break restored;
            }
            let index = shared.index();
            let earlier = index.stretches.iter().rfind(|it| it.start.rounds < stretch.start.rounds);
            stretch = earlier.ok_or(Error::Dropped)?.clone();
        };
        trace.configure(shared.config.clone());
        let feed = match stretch.rounds {
            Rounds::Recorded(bookmark) => Feed::Recording(shared.read_from(bookmark)?.into()),
            Rounds::Arriving => Feed::Live(None),
            // At once, as the oldest may be dropped at any moment.
            Rounds::Spilled(blob) => {
                Feed::Live(Some((stretch.start.rounds, open(shared, unspill(&blob)?)?)))
            }
        };
        Ok(Self {
            shared: shared.clone(),
            decoder,
            trace,
            passenger: stretch.passenger,
            keepsakes,
            feed,
            rounds: stretch.start.rounds,
            next: None,
            is_drained: false,
            is_finished: false,
        })
    }

    /// The trace so far.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// What decodes its rounds.
    pub fn decoder(&self) -> &Decoder {
        &self.decoder
    }

    /// Whether [`Player::peek`] has found that no round will follow.
    pub fn is_drained(&self) -> bool {
        self.is_drained
    }

    /// Once it is drained, whether the trace's end is missing.
    pub fn is_truncated(&self) -> bool {
        self.shared.limit.is_none() && self.reader().is_some_and(Reader::is_truncated)
    }

    /// The state after the latest round.
    pub fn state(&self) -> &State {
        self.trace.state()
    }

    /// How far it has got.
    pub fn mark(&self) -> Mark {
        Mark::new(self.state(), self.rounds)
    }

    /// A copy of the passenger as it was where this player began. The caller feeds it from there.
    pub fn passenger<P: Passenger + Clone>(&self) -> Option<P> {
        (self.passenger.as_deref()? as &dyn Any).downcast_ref().cloned()
    }

    /// Those of the rounds before this player began. The caller gathers the rest.
    pub fn keepsakes(&self) -> Keepsakes {
        self.keepsakes.unpack(self.shared.manifest.cores())
    }

    pub(crate) fn reader(&self) -> Option<&Reader<Source>> {
        if let Feed::Recording(reader) = &self.feed { Some(reader) } else { None }
    }

    /// The round that [`Player::step`] plays next, if there is one yet.
    pub fn peek(&mut self) -> Result<Option<&Round>, Error> {
        self.is_drained |= self.shared.limit.is_some_and(|limit| self.trace.watched() >= limit);
        if self.next.is_none() && !self.is_drained {
            (self.next, self.is_drained) = match &mut self.feed {
                Feed::Recording(reader) => {
                    let round = reader.next_round()?;
                    let is_drained = round.is_none();
                    (round, is_drained)
                }
                Feed::Live(copy) => next_live(&self.shared, copy, self.rounds)?,
            };
        }
        Ok(self.next.as_ref())
    }

    /// Plays one round, or else the trace's end, and gives `sink` each event with the state after it.
    pub fn step(&mut self, mut sink: impl FnMut(&State, &Event)) -> Result<Step, Error> {
        // The trace's code is then compiled once, here, and not again for each caller's sink.
        self.play(&mut sink)
    }

    fn play(&mut self, sink: &mut dyn FnMut(&State, &Event)) -> Result<Step, Error> {
        self.peek()?;
        if let Some(round) = self.next.take() {
            self.rounds += 1;
            self.trace.push(self.decoder.decode(round), sink);
            return Ok(Step::Played);
        }
        if !self.is_drained {
            return Ok(Step::Waiting);
        }
        if !std::mem::replace(&mut self.is_finished, true) {
            self.trace.finish(&mut self.decoder, sink);
        }
        Ok(Step::Ended)
    }
}

/// The round that follows the first `played` of a live trace, and whether none ever will.
fn next_live(
    shared: &Shared,
    copy: &mut Option<(u64, Batch)>,
    played: u64,
) -> Result<(Option<Round>, bool), Error> {
    if copy.as_ref().is_none_or(|(_, batch)| batch.is_finished()) {
        let index = shared.index();
        let place = index.stretches.partition_point(|stretch| stretch.end.rounds <= played);
        let Some(stretch) = index.stretches.get(place) else {
            return Ok((None, index.status.is_complete));
        };
        let start = stretch.start.rounds;
        let mut take = |bytes: &[u8]| {
            match copy {
                Some((since, batch)) if *since == start => batch.grow(bytes),
                _ if played != start => return Err(Error::Dropped),
                _ => *copy = Some((start, open(shared, bytes.to_vec())?)),
            }
            Ok(())
        };
        if let Rounds::Spilled(blob) = stretch.rounds.clone() {
            drop(index);
            take(&unspill(&blob)?)?;
        } else {
            take(&index.batch)?;
        }
    }
    let round = copy.as_mut().and_then(|(_, batch)| batch.next_round(true));
    Ok((Some(round.ok_or_else(malformed)?), false))
}

fn unspill(blob: &Blob) -> io::Result<Vec<u8>> {
    zstd::decode_all(&blob.read()?[..])
}

fn open(shared: &Shared, batch: Vec<u8>) -> io::Result<Batch> {
    Ok(Batch::open(batch, shared.manifest.cores()).ok_or_else(malformed)?.0)
}

fn malformed() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the spill is damaged")
}
