//! Finds a message in the history, by its number alone.

use std::ops::ControlFlow;
use std::sync::Arc;

use ipcscope_history::{Error, History};
use ipcscope_model::MessageId;

use super::tale::{Tale, Teller};
use crate::At;
use crate::inquiry::{Errand, Question};

/// Its causes are looked for among this many messages before it.
const LEAD_IN: u64 = 2000;
/// A quick telling ends when this many events have passed without a step.
const PATIENCE: u64 = 200_000;

/// A message that is never freed takes the rest of the history to prove so. So a quick telling
/// comes first, and a thorough one only if that leaves the end open.
#[derive(Clone, Copy, PartialEq)]
pub struct Telling<const IS_THOROUGH: bool> {
    pub message: MessageId,
    /// The last event that may be read.
    pub last: u64,
}

pub struct Told {
    pub tale: Tale,
    /// As it was asked.
    pub last: u64,
}

impl<const IS_THOROUGH: bool> Question for Telling<IS_THOROUGH> {
    /// `None` if the history has no events.
    type Answer = Option<Arc<Told>>;

    fn answer(&self, history: &History, errand: &Errand) -> Result<Option<Arc<Told>>, Error> {
        let earliest = self.message.get().saturating_sub(LEAD_IN);
        let first = stretch_before(history, errand, earliest)?;
        let (mut teller, mut tale) = (Some(Teller::new(self.message)), None);
        history.scan(At::Event(first), 0, errand.cancel(), |state, event| {
            let (number, messages) = (state.events(), state.messages());
            if let Some(teller) = teller.as_mut().filter(|_| messages >= earliest) {
                teller.observe(state, event);
            }
            if number.is_multiple_of(PATIENCE) {
                errand.report(
                    (number - first) as f64 / self.last.saturating_sub(first).max(1) as f64,
                );
            }
            let is_over = |teller: &mut Teller| match teller.quiet_for() {
                Some(quiet) => teller.is_done() || !IS_THOROUGH && quiet > PATIENCE,
                None => messages > self.message.get() + LEAD_IN,
            };
            tale =
                teller.take_if(|it| number >= self.last || is_over(it)).map(|it| it.finish(state));
            if tale.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(tale.map(|tale| Told { tale, last: self.last }.into()))
    }

    fn outdates(&self, running: &Self) -> bool {
        IS_THOROUGH && self.message != running.message
    }
}

/// The first event of the last stretch that begins with at most `messages` begun. Messages are
/// numbered as they begin, so a binary search finds it.
fn stretch_before(history: &History, errand: &Errand, messages: u64) -> Result<u64, Error> {
    let starts = Vec::from_iter(history.stretches().iter().map(|it| it.start.events + 1));
    let (mut low, mut high) = (0, starts.len());
    while high - low > 1 {
        let middle = low.midpoint(high);
        let player = history.player(At::Event(starts[middle]), 0, errand.cancel())?;
        *(if player.state().messages() <= messages { &mut low } else { &mut high }) = middle;
    }
    Ok(starts.get(low).copied().unwrap_or(1))
}
