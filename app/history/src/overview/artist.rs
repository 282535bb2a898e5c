//! Chooses, stretch by stretch, between a summary and the events.

use std::sync::Arc;

use super::painter::Painter;
use super::{Picture, Summary, Window};
use crate::{Cancel, Error, History, Mark, Player, Step, Stretch};

/// So few events are read at any zoom, for the slices and messages that summaries lack.
const FEW_EVENTS: u64 = 200_000;

/// A crowd of channels is summarised coarsely. Up to this many events are read instead.
const SOME_EVENTS: u64 = 2_000_000;

/// Makes pictures. It goes on from where it stopped, so following a trace costs only what is new.
#[derive(Default)]
pub struct Artist(Option<Work>);

/// The part of a picture that will not change.
struct Work {
    painter: Painter,
    /// How far it has got.
    done: Mark,
    /// Where the painter's events come from, while it reads them.
    player: Option<Player>,
    revision: u64,
}

impl Artist {
    /// All that `history` has in `window` by now.
    pub fn paint(
        &mut self,
        history: &History,
        window: Window,
        cancel: &Cancel,
    ) -> Result<Picture, Error> {
        let (extent, mut stretches) = (history.extent(), history.stretches());
        let newest = stretches.last().map(|stretch| stretch.start);
        stretches
            .retain(|it| it.end.now_ns >= window.since_ns() && it.start.now_ns < window.until_ns());
        let events: u64 = stretches.iter().map(|it| it.end.events - it.start.events).sum();
        let Some(first) = stretches.first() else { return Ok(Painter::new(window).picture()) };
        // It is taken, so that an error leaves nothing half done.
        let earlier = self.0.take().filter(|work| work.revision == extent.revision);
        let mut work = earlier.and_then(|work| work.resume(window, first.start)).unwrap_or(Work {
            painter: Painter::new(window),
            done: first.start,
            player: None,
            revision: extent.revision,
        });
        let suffices = |summary: &Arc<Summary>| {
            summary.cores.bin_ns <= window.column_ns
                && (summary.channels.bin_ns <= window.column_ns || events > SOME_EVENTS)
        };

        let mut growing = None;
        for stretch in &stretches {
            let is_newest = Some(stretch.start) == newest;
            if !is_newest && stretch.end.rounds <= work.done.rounds {
                continue;
            }
            cancel.check()?;
            let is_begun = work.done.rounds > stretch.start.rounds;
            let summary = (!is_begun && events > FEW_EVENTS).then(|| stretch.summary());
            match summary.transpose()?.filter(suffices) {
                Some(summary) if is_newest => growing = Some(summary),
                Some(summary) => work.add(&summary, stretch.end),
                // The last events of all come after the last round.
                None => work.read(history, stretch, is_newest && extent.is_complete, cancel)?,
            }
        }
        let mut painter = work.painter.clone();
        work.player.iter().for_each(|player| painter.stop(player.state()));
        growing.iter().for_each(|summary| painter.add(summary));
        self.0 = Some(work);
        Ok(painter.picture())
    }
}

impl Work {
    /// Itself, if it is of use for `window`, whose first stretch begins at `start`.
    fn resume(mut self, window: Window, start: Mark) -> Option<Self> {
        if self.painter.window != window {
            let player = self.player.as_ref().filter(|_| self.done.now_ns < window.since_ns())?;
            self.painter = Painter::new(window);
            self.painter.start(player.state());
        }
        (start.rounds <= self.done.rounds).then_some(self)
    }

    fn add(&mut self, summary: &Summary, end: Mark) {
        if let Some(player) = self.player.take() {
            self.painter.stop(player.state());
        }
        self.painter.add(summary);
        self.done = end;
    }

    /// Plays what is left of `stretch` in the window.
    fn read(
        &mut self,
        history: &History,
        stretch: &Stretch,
        is_last: bool,
        cancel: &Cancel,
    ) -> Result<(), Error> {
        let painter = &mut self.painter;
        let player = match &mut self.player {
            Some(player) => player,
            none => {
                // If its checkpoint is damaged, the player starts at an earlier one.
                let player = none.insert(Player::new(&history.shared, stretch.clone())?);
                while player.mark().rounds < stretch.start.rounds
                    && player.step(|_, _| {})? == Step::Played
                {
                    cancel.check()?;
                }
                painter.start(player.state());
                player
            }
        };
        while (is_last || player.mark().rounds < stretch.end.rounds)
            && player.state().now_ns < painter.window.until_ns()
            && player.step(|state, event| painter.observe(state, event))? == Step::Played
        {
            cancel.check()?;
        }
        self.done = player.mark();
        Ok(())
    }
}
