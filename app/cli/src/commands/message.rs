//! `ipcscope report --message`.

use anyhow::{Result, bail};
use ipcscope_export::Story;
use ipcscope_model::{Event, Kind, MessageId, Nanos};
use ipcscope_trace::{Explanation, Journey, Lineage, State, Subject};

use crate::output::emit;
use crate::playback::Recording;

/// A blind spot may be noticed late, so the explanation waits for this many more events.
const HINDSIGHT: u32 = 1000;

/// Takes `12` or `#12`, as reports and screens write it.
pub fn parse(text: &str) -> Result<MessageId, &'static str> {
    let number = text.strip_prefix('#').unwrap_or(text).parse();
    number.map_err(|_| "give a message's number, from 1, as a report or an export shows it")
}

struct Search {
    message: MessageId,
    lineage: Lineage,
    /// With the events that have come since.
    journey: Option<(Journey, u32)>,
    explanation: Option<Explanation>,
    last_message: Option<MessageId>,
}

impl Search {
    fn observe(&mut self, state: &State, event: &Event) {
        self.lineage.observe(state, event);
        self.last_message = self.last_message.max(event.message);
        match &mut self.journey {
            Some(_) if self.explanation.is_some() => {}
            Some((journey, HINDSIGHT)) => self.explanation = Some(state.explain(journey)),
            Some((_, since)) => *since += 1,
            None if (event.kind, event.message) == (Kind::Get, Some(self.message)) => {
                self.journey = state.journey(event).map(|journey| (journey, 0));
            }
            None => {}
        }
    }
}

pub fn print(mut recording: Recording, message: MessageId, json: bool) -> Result<()> {
    let lineage = Lineage::of(message);
    let mut search =
        Search { message, lineage, journey: None, explanation: None, last_message: None };
    let trace = recording.analyse(&mut search, Search::observe, |_| Ok(()))?;
    let (state, Search { lineage, journey, explanation, last_message, .. }) =
        (trace.state(), search);
    let Some(explanation) = explanation.or_else(|| Some(state.explain(&journey?.0))) else {
        match (lineage.hop(), last_message) {
            (Some(hop), _) => bail!(
                "message {message} was put on `{}` at {}, but the recording has no get of it; \
                 `ipcscope report` says whether events were lost",
                state.name(Subject::Channel(hop.channel)),
                Nanos(hop.put.1)
            ),
            (None, Some(last)) if message <= last => bail!(
                "message {message} has no put in the recording, and so no latency; \
                 take a number from a get in `ipcscope export`"
            ),
            (None, Some(last)) => {
                bail!("the recording has no message {message}; give a number from 1 to {last}")
            }
            (None, None) => bail!("the recording has no messages; leave out --message"),
        }
    };
    let story = Story::new(state, &explanation, &lineage);
    emit(if json { serde_json::to_string_pretty(&story)? + "\n" } else { story.to_string() })
}
