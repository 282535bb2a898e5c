//! Reads a recording from its start for each loop, a few matches ahead of the script.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use ipcscope_model::Event;
use ipcscope_query::Error;
use ipcscope_trace::State;

use super::{Item, Match, Sifter};
use crate::run::Stop;
use crate::watchdog::{Watchdog, runaway};

/// Matches cross to the script in parcels, so that waking it costs little.
const PARCEL_MATCHES: usize = 256;
const PARCELS_AHEAD: usize = 4;
/// A loop that ends at its first match should not wait for a parcel to fill.
const PARCEL_AGE: Duration = Duration::from_millis(20);

const MAX_PASSES: usize = 256;
/// After this many passes with one filter, another is no progress.
const MAX_REPEATS: usize = 8;

/// A recording that can be read any number of times.
pub trait Recording: Send + Sync {
    /// Shows `tap` each event, for as long as it [wants more](Tap::wants_more). It gives the last
    /// state and whether the file's end is missing, or an error in words.
    fn play(&self, tap: &mut Tap) -> Result<(State, bool), String>;
}

/// Takes a recording's events for one loop.
pub struct Tap {
    sifter: Option<Sifter>,
    parcel: Vec<Match>,
    sent: Instant,
    parcels: SyncSender<Parcel>,
    /// Shared with the loop, while that lasts.
    reader: Arc<()>,
}

enum Parcel {
    Matches(Vec<Match>),
    End(Box<(Option<Sifter>, State, bool)>),
    Broken(String),
}

impl Tap {
    /// `state` is the one just after `event`.
    #[inline]
    pub fn see(&mut self, state: &State, event: &Event) {
        let found = self.sifter.as_mut().and_then(|sifter| sifter.sift(state, event));
        self.see_findings(state);
        if let Some(found) = found {
            self.pack(found);
        }
    }

    #[inline]
    fn see_findings(&mut self, state: &State) {
        while let Some(found) = self.sifter.as_mut().and_then(|sifter| sifter.sift_finding(state)) {
            self.pack(found);
        }
    }

    #[inline]
    fn pack(&mut self, found: Match) {
        self.parcel.push(found);
        if self.parcel.len() == PARCEL_MATCHES {
            self.send();
        }
    }

    /// To be asked after each round.
    pub fn wants_more(&mut self) -> bool {
        if !self.parcel.is_empty() && self.sent.elapsed() > PARCEL_AGE {
            self.send();
        }
        Arc::strong_count(&self.reader) > 1
    }

    fn send(&mut self) {
        _ = self.parcels.send(Parcel::Matches(std::mem::take(&mut self.parcel)));
        self.sent = Instant::now();
    }
}

pub struct Recorded {
    recording: Arc<dyn Recording>,
    /// By filter.
    passes: RefCell<HashMap<String, usize>>,
    last_state: OnceCell<Rc<State>>,
    is_truncated: Cell<bool>,
}

/// One reading of the recording.
pub struct Pass {
    parcels: Receiver<Parcel>,
    matches: std::vec::IntoIter<Match>,
    is_progress: bool,
    _reader: Arc<()>,
}

impl Recorded {
    pub fn new(recording: Arc<dyn Recording>) -> Self {
        let (passes, last_state, is_truncated) = Default::default();
        Self { recording, passes, last_state, is_truncated }
    }

    pub fn pass(&self, mut sifter: Sifter) -> Result<Pass, Stop> {
        let mut passes = self.passes.borrow_mut();
        if passes.values().sum::<usize>() == MAX_PASSES {
            let help = "each `events` and `count` reads all of it, so keep them out of other loops";
            return Err(runaway(&format!("read the recording {MAX_PASSES} times"), help));
        }
        let repeats = passes.entry(sifter.to_string()).or_default();
        *repeats += 1;
        sifter.begin_at_start();
        Ok(self.start(Some(sifter), *repeats <= MAX_REPEATS))
    }

    fn start(&self, sifter: Option<Sifter>, is_progress: bool) -> Pass {
        let ((send, parcels), reader) = (mpsc::sync_channel(PARCELS_AHEAD), Arc::new(()));
        let (parcel, sent, recording) = (Vec::new(), Instant::now(), self.recording.clone());
        let mut tap = Tap { sifter, parcel, sent, parcels: send, reader: reader.clone() };
        std::thread::spawn(move || {
            let played = recording.play(&mut tap);
            played.iter().for_each(|(state, _)| tap.see_findings(state));
            tap.send();
            _ = tap.parcels.send(match played {
                Ok((state, is_truncated)) => Parcel::End((tap.sifter, state, is_truncated).into()),
                Err(why) => Parcel::Broken(why),
            });
        });
        Pass { parcels, matches: Vec::new().into_iter(), is_progress, _reader: reader }
    }

    pub fn next(&self, pass: &mut Pass, watchdog: &Watchdog) -> Result<Item, Stop> {
        loop {
            if let Some(found) = pass.matches.next() {
                if pass.is_progress {
                    watchdog.note_progress();
                }
                return Ok(Item::Match(found));
            }
            match watchdog.wait(&pass.parcels, pass.is_progress)?.expect("a pass says how it ends")
            {
                Parcel::Matches(matches) => pass.matches = matches.into_iter(),
                Parcel::End(end) => {
                    let (sifter, state, is_truncated) = *end;
                    let end = sifter.map(|mut sifter| sifter.end(&state, is_truncated));
                    self.last_state.get_or_init(|| state.into());
                    self.is_truncated.set(is_truncated);
                    return Ok(Item::End(end.unwrap_or_default()));
                }
                Parcel::Broken(why) => {
                    let (cause, help) = why.split_once("; ").unwrap_or((&why, "record it again"));
                    return Err(Stop::Mistake(Error::new(&(0..0), cause, help)));
                }
            }
        }
    }

    pub fn last_state(&self, watchdog: &Watchdog) -> Result<Rc<State>, Stop> {
        loop {
            match self.last_state.get() {
                Some(state) => return Ok(state.clone()),
                None => _ = self.next(&mut self.start(None, true), watchdog)?,
            }
        }
    }

    /// Once it has been read to its end.
    pub fn is_truncated(&self) -> bool {
        self.is_truncated.get()
    }
}
