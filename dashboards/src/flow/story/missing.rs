//! Says which steps a story lacks, and why.

use ipcscope_model::{Kind, Nanos};
use ipcscope_trace::Subject;
use ratatui::style::Style;

use super::tale::{Before, Ending, Tale};
use crate::flow::fate::Fate;
use crate::moment::Moment;
use crate::panels::event;
use crate::{theme, words};

/// A sentence for its beginning, unless that is among its steps.
pub fn beginning(tale: &Tale) -> Option<String> {
    let Some((_, first)) = tale.steps.first() else {
        return Some("None of its events is in the part of the trace that is kept.".into());
    };
    Some(match (first.kind, tale.before) {
        (Kind::Alloc | Kind::Copy(..), _) => return None,
        (Kind::Put, _) if first.descriptor.is_none() => return None,
        (Kind::Put, Some(Before::Received(earlier))) => {
            format!("No alloc: its buffer was passed on from #{earlier}.")
        }
        (Kind::Put, Some(Before::Freed(time_ns))) => {
            format!(
                "No alloc was seen since its buffer was freed, at {} s.",
                words::instant(time_ns)
            )
        }
        (Kind::Put, None) => {
            "No alloc was seen: it was before the trace, in a gap or muted.".into()
        }
        _ => "Its first steps are before the part of the trace that is kept.".into(),
    })
}

/// The same for its end. `tale` must have been read as far as it takes to know that.
pub fn end(latest: &Moment, tale: &Tale) -> Option<(String, Style)> {
    let state = &latest.state;
    let (last, _) = tale.steps.last()?;
    let later = Nanos(tale.read_to.time_ns - last.time_ns);
    let (never, until) = match latest.is_growing() {
        true => ("Not yet", format!("after {later}")),
        false => ("Never", format!("when the trace ends, {later} later")),
    };
    let text = match tale.ending {
        Ending::Whole => return None,
        Ending::PassedOn(next) => {
            return Some((format!("No free: its buffer was passed on as #{next}."), theme::PLAIN));
        }
        Ending::Held(core) => {
            let (pool, index) = tale.buffer()?;
            let (core, buffer) = (state.core_label(core), event::descriptor(state, pool, index));
            match tale.step(Kind::Put) {
                _ if state.is_muted(Subject::Pool(pool)) => {
                    "No free was seen: its pool is muted.".into()
                }
                Some(_) => format!("{never} freed: {core} still has {buffer} {until}."),
                None => format!("{never} put or freed: {core} still has {buffer} {until}."),
            }
        }
        Ending::InGap(core, time_ns) => format!(
            "Its later steps are unknown: {} lost events at {} s.",
            state.core_label(core),
            words::instant(time_ns)
        ),
        Ending::Reused => "Its buffer was used again, but a gap or a mute hides its free.".into(),
        Ending::Unreceived(Fate::Waiting) => format!("{never} received: it still waits {until}."),
        Ending::Unreceived(Fate::Overwritten) => {
            "Never received: a newer message replaced it.".into()
        }
        Ending::Unreceived(Fate::Dropped) => "Never received: its channel was deleted.".into(),
        Ending::Unreceived(Fate::Hidden) => {
            "No get was seen: it may be in a gap, or its channel was muted.".into()
        }
        Ending::Unreceived(_) => "No get was seen, and it is not known to wait.".into(),
    };
    Some((text, theme::WARNING))
}
