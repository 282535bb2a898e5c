//! Saves a range of a trace as a recording that stands alone.
//!
//! One pass finds how far back the range's events `reach`. A second plays up to there, and then
//! copies rounds to an `excerpt`.

mod excerpt;
mod history;
mod reach;
mod reel;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ipcscope_model::{Manifest, Nanos, counted};
use ipcscope_trace::{Keepsakes, Opening, State};

use crate::output::{Destination, Staged};
pub use excerpt::Excerpt;
use excerpt::as_part;
pub use history::save_history;
use reach::Reach;
pub use reel::{FileReel, Reel};

const DROPPED: &str = "the history has dropped that range, or what led up to it";

/// What was saved. It is shown as a sentence.
pub struct Saved {
    path: PathBuf,
    range: RangeInclusive<u64>,
    /// `None` if the trace no longer had all of the range, or of what led up to it.
    events: Option<u64>,
    offset_ns: u64,
}

/// Saves `range`, in the trace's nanoseconds. `rewind` gives a reel at the oldest round there is,
/// and what is known from before that. The file appears whole or not at all.
pub fn save<R: Reel>(
    rewind: impl Fn() -> Result<(R, Keepsakes)>,
    range: RangeInclusive<u64>,
    to: &Destination,
) -> Result<Saved> {
    let (from, until) = (Nanos(*range.start()), Nanos(*range.end()));
    ensure!(!range.is_empty(), "the range would end at {until}, before {from}; swap its ends");
    to.check_replaceable()?;
    let (reel, keepsakes) = rewind()?;
    let Reach { mut starts, events, end_ns } = Reach::find(reel, keepsakes, &range)?;
    let range = *range.start()..=end_ns.min(*range.end());
    ensure!(
        !range.is_empty(),
        "the trace ends before {from}; give a time up to {end_ns}ns, which is {}",
        Nanos(end_ns)
    );
    let (mut reel, opening, is_short) =
        loop {
            let ((mut reel, keepsakes), start) = (rewind()?, starts.pop());
            if start.is_none() && reel.is_at_start() {
                break (reel, None, false);
            }
            let opening = open(&mut reel, keepsakes, start)?;
            if opening.is_some() || start.is_none() {
                break (
                    reel,
                    Some(opening.with_context(|| {
                        format!("{DROPPED}; keep more with --history or --record")
                    })?),
                    start.is_none(),
                );
            }
        };
    let earliest_ns = reel.trace().horizon_ns().unwrap_or(0);
    let range = earliest_ns.max(*range.start())..=*range.end();
    ensure!(
        !range.is_empty(),
        "{DROPPED}; save from {} on, or keep more with --history or --record",
        Nanos(earliest_ns)
    );
    // One that lacks only the trace's end is a part too, in which a count may fall short.
    let lacks_end = *range.end() < end_ns;
    let manifest = if lacks_end { as_part(reel.manifest(), 0) } else { reel.manifest().clone() };
    let offset_ns = opening.as_ref().map_or(0, |opening| opening.offset_ns);
    let staged = to.stage()?;
    copy(&mut reel, &manifest, opening, &range, &staged).with_context(|| to.failure())?;
    staged.complete()?;
    Ok(Saved { path: to.path().into(), range, events: (!is_short).then_some(events), offset_ns })
}

/// The opening at this time of the host's, or else the first that there is.
fn open(
    reel: &mut impl Reel,
    mut keepsakes: Keepsakes,
    start: Option<Duration>,
) -> Result<Option<Opening>> {
    while let Some(round) = reel.play(&mut |_, _| {})? {
        keepsakes.gather(&round);
        if start.is_none_or(|start| round.host_time >= start) {
            let opening = Opening::new(reel.decoder(), reel.trace(), &keepsakes);
            if opening.is_some() || start.is_some() {
                return Ok(opening);
            }
        }
    }
    Ok(None)
}

fn copy(
    reel: &mut impl Reel,
    manifest: &Manifest,
    opening: Option<Opening>,
    range: &RangeInclusive<u64>,
    staged: &Staged,
) -> Result<()> {
    let mut excerpt = Excerpt::new(staged.file()?, manifest, opening, *range.start())?;
    while !has_passed(reel.trace().state(), range) {
        let round = reel.play(&mut |_, _| {})?;
        round.iter().try_for_each(|round| excerpt.push(round))?;
        excerpt.note_findings(reel.trace().state());
        if round.is_none() {
            return excerpt.finish(reel.is_truncated());
        }
    }
    excerpt.finish(false)
}

/// Whether all of `range` has been given out, however another trace would align the clocks.
fn has_passed(state: &State, range: &RangeInclusive<u64>) -> bool {
    state.now_ns > range.end().saturating_add(state.skew_ns)
}

impl fmt::Display for Saved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [from, to] = [self.range.start(), self.range.end()].map(|ns| Nanos(*ns));
        let events = self.events.map(|events| format!(" ({})", counted(events, "event")));
        write!(f, "Saved {from} to {to}{} in {}", events.unwrap_or_default(), self.path.display())?;
        if self.offset_ns != 0 {
            write!(f, ", whose times count from {}", Nanos(self.offset_ns))?;
        }
        if self.events.is_none() {
            write!(f, "; the history had dropped some of what led up to it")?;
        }
        write!(f, ".")
    }
}
