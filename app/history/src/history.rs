//! The questions that can be asked of a trace's past.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use ipcscope_model::{Event, Manifest};
use ipcscope_recording::{ReadError, Reader};
use ipcscope_trace::State;

use crate::index::{Index, Shared};
use crate::survey::Survey;
use crate::{At, Cancel, Error, Extent, Options, Player, Source, Step, Stretch};

/// How soon a caller that waits for the survey notices its progress, or a cancellation.
const NAP: Duration = Duration::from_millis(1);

/// A handle on all of a trace that is kept. The calls that take a [`Cancel`] may take long.
#[derive(Clone)]
pub struct History {
    pub(crate) shared: Arc<Shared>,
    /// The survey ends when the last of these is dropped.
    interest: Arc<()>,
}

/// The trace just after one event.
#[derive(Clone, Debug)]
pub struct Moment {
    /// The event's number, from 1.
    pub number: u64,
    /// The event.
    pub event: Event,
    /// The state after it.
    pub state: State,
}

impl History {
    pub(crate) fn new(shared: Shared) -> Self {
        Self { shared: shared.into(), interest: Arc::default() }
    }

    /// Reads a recording's manifest, and leaves the rest to another thread.
    pub fn open(source: Source, options: Options) -> Result<Self, ReadError> {
        let (reader, spacing) = (Reader::new(source.clone())?, options.spacing);
        let manifest = reader.manifest().clone();
        let history = Self::new(Shared::new(manifest, options, Some((source, reader))));
        let survey =
            Survey::new(history.shared.clone(), Arc::downgrade(&history.interest), spacing);
        thread::Builder::new().name("survey".into()).spawn(|| survey.run())?;
        Ok(history)
    }

    /// What was traced.
    pub fn manifest(&self) -> &Manifest {
        &self.shared.manifest
    }

    /// How much of it can be reached now.
    pub fn extent(&self) -> Extent {
        self.shared.index().extent()
    }

    /// Oldest first. The last may still grow.
    pub fn stretches(&self) -> Vec<Stretch> {
        let index = self.shared.index();
        index.stretches.range(index.hidden()..).cloned().collect()
    }

    /// The same, with any that lies before the extent and only leads up to it.
    pub fn kept(&self) -> Vec<Stretch> {
        self.shared.index().stretches.iter().cloned().collect()
    }

    /// A recording's state at its end, or until then at the newest checkpoint. It has every name and
    /// finding so far. A live trace has a newer state of its own, so this one stays empty.
    pub fn latest(&self) -> Arc<State> {
        self.shared.index().latest.clone()
    }

    /// Waits until a recording has been indexed and checked for damage.
    pub fn wait(&self, cancel: &Cancel) -> Result<Extent, Error> {
        self.wait_until(cancel, |_| false)?;
        Ok(self.extent())
    }

    /// The share of the way to `at` that has been indexed and checked for damage, or `None` once
    /// all of it has. No later [revision](Extent::revision) then changes what leads there.
    pub fn approach(&self, at: At) -> Option<f64> {
        let index = self.shared.index();
        let reached = index.checked.unwrap_or(index.newest().end);
        // It may lie beyond the end.
        let of_file = match index.checked {
            Some(mark) => Some(mark.rounds as f64 / index.newest().end.rounds as f64),
            None => index.status.progress,
        };
        let share = at.share(reached).max(of_file.unwrap_or(0.0));
        (index.is_surveying && at.is_after(reached)).then_some(share)
    }

    fn wait_until(&self, cancel: &Cancel, is_ready: impl Fn(&Index) -> bool) -> Result<(), Error> {
        let must_wait = |index: &Index| index.is_surveying && !is_ready(index);
        while must_wait(&self.shared.index()) {
            cancel.check()?;
            thread::sleep(NAP);
        }
        Ok(())
    }

    /// A player at the last checkpoint that is at least `lead_in` events before `at`, or else at the
    /// oldest. It waits until a recording is indexed that far.
    pub fn player(&self, at: At, lead_in: u64, cancel: &Cancel) -> Result<Player, Error> {
        let just_before = match at {
            At::Event(number) => At::Event(number.saturating_sub(lead_in).saturating_sub(1)),
            At::Time(_) => at,
        };
        self.wait_until(cancel, |index| {
            index.status.is_complete || !just_before.is_after(index.newest().end)
        })?;
        let index = self.shared.index();
        let earliest = match at {
            At::Event(number) => number,
            At::Time(_) => index.stretches[index.before(at)].start.events + 1,
        };
        let place = index.before(at).min(index.before(At::Event(earliest.saturating_sub(lead_in))));
        let stretch = index.stretches[place].clone();
        drop(index);
        Player::new(&self.shared, stretch)
    }

    /// A player at the start of one of its [stretches](Self::kept), or else of an earlier one.
    pub fn player_of(&self, stretch: &Stretch) -> Result<Player, Error> {
        Player::new(&self.shared, stretch.clone())
    }

    /// `None` if the trace has no such event, or not yet.
    pub fn seek(&self, at: At, cancel: &Cancel) -> Result<Option<Moment>, Error> {
        let (player, mut found) = (self.player(at, 0, cancel)?, None);
        if player.mark().rounds != 0 && !at.is_after(player.mark()) {
            return Err(Error::Dropped);
        }
        play(player, at, cancel, &mut |state, event| {
            let (number, event) = (state.events(), event.clone());
            found = Some(Moment { number, event, state: state.clone() });
            ControlFlow::Break(())
        })?;
        Ok(found)
    }

    /// Gives `sink` each event that is kept from `lead_in` events before `from` on, with the state
    /// after it, until it breaks or there are no more. An event's number is [`State::events`].
    pub fn scan(
        &self,
        from: At,
        lead_in: u64,
        cancel: &Cancel,
        mut sink: impl FnMut(&State, &Event) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let from = match from {
            At::Event(number) => At::Event(number.saturating_sub(lead_in)),
            At::Time(_) if lead_in == 0 => from,
            At::Time(_) => At::Event(self.number(from, cancel)?.saturating_sub(lead_in)),
        };
        play(self.player(from, 0, cancel)?, from, cancel, &mut sink).map(drop)
    }

    /// That of the event `at`, or one more than the last.
    fn number(&self, at: At, cancel: &Cancel) -> Result<u64, Error> {
        let mut number = None;
        let player = play(self.player(at, 0, cancel)?, at, cancel, &mut |state, _| {
            number = Some(state.events());
            ControlFlow::Break(())
        })?;
        Ok(number.unwrap_or(player.mark().events + 1))
    }
}

/// Gives `sink` the events `from` that one on, until it breaks or there are no more.
fn play(
    mut player: Player,
    from: At,
    cancel: &Cancel,
    sink: &mut dyn FnMut(&State, &Event) -> ControlFlow<()>,
) -> Result<Player, Error> {
    let (mut number, mut is_done) = (player.mark().events, false);
    while !is_done {
        cancel.check()?;
        let step = player.step(|state, event| {
            // Counted here, as the state would add up its cores' counts each time.
            number += 1;
            let is_wanted = match from {
                At::Event(first) => number >= first,
                At::Time(ns) => state.now_ns >= ns,
            };
            is_done = is_done || is_wanted && sink(state, event).is_break();
        })?;
        is_done |= step != Step::Played;
    }
    Ok(player)
}
