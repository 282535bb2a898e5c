//! What the dashboards show. One thread feeds it rounds while another draws it.

use std::collections::VecDeque;
use std::sync::Arc;

use ipcscope_model::{Event, Kind, Manifest, Message, Round};
use ipcscope_trace::{State, Trace};

/// How many of the newest events the log keeps.
const LOG_LEN: usize = 20_000;
/// How many events are kept from before a trap, and for how many of the newest traps.
const LEAD_UP_LEN: usize = 500;
const LEAD_UPS: usize = 16;

/// A trap's index, and the events up to it. Other cores may soon push those out of the log.
pub(crate) type LeadUp = (usize, Arc<[Event]>);

/// A trace, its newest events, and how it is going.
pub struct Scene {
    /// What is traced.
    pub manifest: Manifest,
    /// Where the rounds come from.
    pub mode: Mode,
    /// The latest thing to tell the user, such as the result of an injection.
    pub notice: Option<Notice>,
    trace: Trace,
    log: VecDeque<Event>,
    lead_ups: VecDeque<LeadUp>,
}

/// Where a scene's rounds come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Mode {
    /// A running target, and the name of the file that it is being recorded to.
    Live(Option<String>),
    /// A recording, by name, and the share of it that has been played, from 0 to 1.
    Replay(String, f64),
}

/// A line for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    /// Safe to print.
    pub text: String,
    /// Whether something failed.
    pub is_error: bool,
}

/// What the user asks of whoever feeds the scene.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Inject this. The result comes back as a [`Notice`].
    Inject(Message),
    /// Play the rest of the recording at once.
    SkipToEnd,
}

impl Scene {
    /// A scene in which nothing has happened yet.
    pub fn new(manifest: Manifest, mode: Mode) -> Self {
        let (log, lead_ups) = Default::default();
        Self { trace: Trace::new(&manifest), manifest, mode, notice: None, log, lead_ups }
    }

    /// The trace so far.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Its newest events, oldest first. The last is number `state().events()`, counting from 1.
    pub fn log(&self) -> &VecDeque<Event> {
        &self.log
    }

    pub(crate) fn lead_ups(&self) -> &VecDeque<LeadUp> {
        &self.lead_ups
    }

    /// Takes in a round.
    pub fn push(&mut self, round: Round) {
        self.trace.push(round, keep_in(&mut self.log, &mut self.lead_ups));
    }

    /// Ends the trace.
    pub fn finish(&mut self) {
        self.trace.finish(keep_in(&mut self.log, &mut self.lead_ups));
    }
}

fn keep_in(
    log: &mut VecDeque<Event>,
    lead_ups: &mut VecDeque<LeadUp>,
) -> impl FnMut(&State, &Event) {
    |_, event| {
        keep_newest(log, LOG_LEN, event.clone());
        if let Kind::Trap(trap) = event.kind {
            let events = log.range(log.len().saturating_sub(LEAD_UP_LEN)..).cloned().collect();
            keep_newest(lead_ups, LEAD_UPS, (trap as usize, events));
        }
    }
}

fn keep_newest<T>(queue: &mut VecDeque<T>, most: usize, item: T) {
    if queue.len() == most {
        queue.pop_front();
    }
    queue.push_back(item);
}
