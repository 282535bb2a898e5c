//! Where a saved range opens.

use anyhow::{Result, ensure};
use ipcscope_history::{History, Stretch};
use ipcscope_trace::Opening;

use super::DROPPED;
use super::reel::Reel;

/// Nothing opens before this, as it would lack the depths of channels that are just being made.
const START_UP_NS: u64 = 100_000_000;

pub struct Start {
    /// Just before the first round to copy.
    pub reel: Reel,
    /// `None` at the trace's own start.
    pub opening: Option<Opening>,
    /// Whether the history no longer goes back as far as it should.
    pub is_late: bool,
}

impl Start {
    /// The last that there is before the events of `oldest_ns`, or else the first.
    pub fn find(history: &History, oldest_ns: u64, check: impl Fn() -> Result<()>) -> Result<Self> {
        for stretch in history.kept().iter().rev().filter(|it| it.start.now_ns < oldest_ns) {
            check()?;
            if let Some(start) = Self::last_in(history, stretch, oldest_ns)? {
                return Ok(start);
            }
        }
        let mut reel = Reel::new(history, &history.kept()[0])?;
        if reel.rounds() == 0 {
            return Ok(Self { reel, opening: None, is_late: false });
        }
        loop {
            check()?;
            if let opening @ Some(_) = reel.opening() {
                return Ok(Self { reel, opening, is_late: true });
            }
            let round = reel.play(|_, _| {})?;
            ensure!(round.is_some(), "{DROPPED}; keep more with --history or --record");
        }
    }

    /// An opening is costly, so the stretch is first played for the places where one may be made.
    fn last_in(history: &History, stretch: &Stretch, oldest_ns: u64) -> Result<Option<Self>> {
        let (mut reel, mut places) = (Reel::new(history, stretch)?, Vec::new());
        loop {
            match reel.horizon_ns() {
                Some(horizon_ns) if horizon_ns >= oldest_ns => break,
                Some(horizon_ns @ START_UP_NS..) if reel.may_open() => {
                    places.pop_if(|(before_ns, _)| *before_ns == horizon_ns);
                    places.push((horizon_ns, reel.rounds()));
                }
                _ => {}
            }
            if reel.rounds() >= stretch.end.rounds || reel.play(|_, _| {})?.is_none() {
                break;
            }
        }
        for (_, rounds) in places.into_iter().rev() {
            let mut reel = Reel::new(history, stretch)?;
            while reel.rounds() < rounds && reel.play(|_, _| {})?.is_some() {}
            if let opening @ Some(_) = reel.opening() {
                return Ok(Some(Self { reel, opening, is_late: false }));
            }
        }
        Ok(None)
    }
}
