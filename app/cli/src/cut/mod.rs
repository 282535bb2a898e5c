//! Saves a range of a trace as a recording that stands alone.
//!
//! One pass over the range finds how far back its events `reach`. A second copies the rounds from a
//! `start` before that to an `excerpt`. Both begin at checkpoints, so neither plays what lies far off.

mod excerpt;
mod reach;
mod reel;
mod saves;
mod start;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ipcscope_history::History;
use ipcscope_model::{Nanos, counted};
use ipcscope_trace::State;

use crate::output::Destination;
pub use excerpt::Excerpt;
use excerpt::as_part;
use reach::Reach;
pub use saves::Saves;
use start::Start;

pub const INTERRUPTED: &str = "it was interrupted, so nothing is saved";
const DROPPED: &str = "the history has dropped that range, or what led up to it";

/// What was saved. It is shown as a sentence.
pub struct Saved {
    path: PathBuf,
    range: RangeInclusive<u64>,
    /// `None` if the trace no longer had all of the range, or of what led up to it.
    events: Option<u64>,
    offset_ns: u64,
}

/// Saves `range`, in the trace's nanoseconds. The file appears whole or not at all.
///
/// `watch` is told the share that is done, and ends the work if it fails.
pub fn save(
    history: &History,
    range: RangeInclusive<u64>,
    to: &Destination,
    watch: impl Fn(f64) -> Result<()>,
) -> Result<Saved> {
    let (from_ns, to_ns) = range.clone().into_inner();
    let (from, until) = (Nanos(from_ns), Nanos(to_ns));
    ensure!(!range.is_empty(), "the range would end at {until}, before {from}; swap its ends");
    to.check_replaceable()?;
    let Reach { oldest_ns, events, end_ns } =
        Reach::find(history, &range, |state| watch(share(history, &range, state) / 2.0))?;
    // An interruption may be what has ended the trace.
    watch(0.5)?;
    ensure!(
        from_ns <= end_ns,
        "the trace ends before {from}; give a time up to {end_ns}ns, which is {}",
        Nanos(end_ns)
    );
    let Start { mut reel, opening, is_late } = Start::find(history, oldest_ns, || watch(0.5))?;
    let earliest_ns = reel.horizon_ns().unwrap_or(0);
    let range = earliest_ns.max(from_ns)..=end_ns.min(to_ns);
    ensure!(
        !range.is_empty(),
        "{DROPPED}; save from {} on, or keep more with --history or --record",
        Nanos(earliest_ns)
    );
    // One that lacks only the trace's end is a part too, in which a count may fall short.
    let whole = history.manifest();
    let manifest = if to_ns < end_ns { as_part(whole, 0) } else { whole.clone() };
    let offset_ns = opening.as_ref().map_or(0, |opening| opening.offset_ns);

    let (staged, failure) = (to.stage()?, || to.failure());
    let mut excerpt =
        Excerpt::new(staged.file()?, &manifest, opening, *range.start()).with_context(failure)?;
    excerpt.writer.sync_only_at_end();
    let mut has_ended = false;
    while !has_ended && !reel.has_passed(*range.end()) {
        watch(0.5 + share(history, &range, reel.state()) / 2.0)?;
        let round = reel.play(|_, _| {})?;
        round.iter().try_for_each(|round| excerpt.push(round)).with_context(failure)?;
        excerpt.note_findings(reel.state());
        has_ended = round.is_none();
    }
    excerpt.finish(has_ended && reel.player.is_truncated()).with_context(failure)?;
    staged.complete()?;
    Ok(Saved { path: to.path().into(), range, events: (!is_late).then_some(events), offset_ns })
}

/// About how much of `range` lies before `state`.
fn share(history: &History, range: &RangeInclusive<u64>, state: &State) -> f64 {
    let extent = history.extent();
    let from_ns = extent.start.now_ns.max(*range.start());
    let end_ns = (extent.end.now_ns as f64 / extent.progress.unwrap_or(1.0)) as u64;
    let length = end_ns.min(*range.end()).saturating_sub(from_ns).max(1);
    state.now_ns.saturating_sub(from_ns).min(length) as f64 / length as f64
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
