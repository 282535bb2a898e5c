//! Perfetto's own format: track events, as protocol buffers.

mod counters;
mod flows;
mod protos;
mod sequence;
mod slices;
mod tracks;

use ipcscope_model::{Event, Kind};
use ipcscope_trace::{Finding, State, Subject};

use crate::fields::{Key, Visitor, core_id, visit};
use crate::{Format, Pending};
use counters::Counters;
use flows::Flows;
use protos::{TYPE_INSTANT, TYPE_SLICE_BEGIN, TrackEvent};
use sequence::{Sequence, Table};
use slices::{Slices, Span};
use tracks::{Track, Tracks};

/// A trace for Perfetto. Each event is an instant, or one end of a slice.
#[derive(Default)]
pub struct Perfetto {
    sequence: Sequence,
    tracks: Tracks,
    /// By core.
    slices: Vec<Slices>,
    flows: Flows,
    counters: Counters,
    /// Kept for its memory.
    label: String,
}

impl Format for Perfetto {
    fn write(&mut self, state: &State, event: &Event) {
        let edge = Span::of(state, event);
        if !self.end_slices(state, event, edge) {
            self.draw(state, event, edge);
        }
        self.count(state, event, true);
    }

    fn pass_over(&mut self, state: &State, event: &Event) {
        // A gap that was left out would pass for a quiet stretch.
        if let Kind::Gap(_) = event.kind {
            return self.write(state, event);
        }
        self.end_slices(state, event, Span::of(state, event));
        self.flows.end(event);
        self.count(state, event, false);
    }

    /// Readers sort by time, so the findings can come last.
    fn finish(&mut self, state: &State, findings: &[&Finding]) {
        self.cut_all(state.now_ns);
        findings.iter().for_each(|finding| self.draw_finding(state, finding));
    }

    fn pending(&mut self) -> impl Iterator<Item = &mut Pending> {
        [&mut self.sequence.out].into_iter()
    }
}

impl Perfetto {
    /// Writes the beginning of a slice, or an instant. An end whose beginning is missing is one too.
    fn draw(&mut self, state: &State, event: &Event, edge: Option<(Span, bool)>) {
        let track = match (edge, event.kind) {
            (Some((span, _)), _) => span.track,
            (_, Kind::Trap(_)) => Track::Traps(event.core),
            _ if core_id(state, event).is_none() => Track::Logs,
            _ => Track::Core(event.core),
        };
        let begun = edge.and_then(|(span, begins)| begins.then_some(span));
        let name = own_name(state, event);
        let name_iid = if name.is_some() { 0 } else { self.label(state, event) };
        let drawn = TrackEvent {
            r#type: if begun.is_some() { TYPE_SLICE_BEGIN } else { TYPE_INSTANT },
            track_uuid: self.tracks.open(track, state, &mut self.sequence),
            category_iid: self.sequence.intern(Table::Categories, event.kind.name()),
            name,
            name_iid,
            flow_id: self.flows.begin(event).unwrap_or(0),
            terminating_flow_id: self.flows.end(event).unwrap_or(0),
            counter_value: None,
        };
        visit(state, event, &mut self.sequence);
        self.sequence.event(event.time_ns, drawn);
        if let Some(span) = begun {
            self.begin(event.core, span, name_iid);
        }
    }

    /// Interns a name such as `put audio`. A task's slice has just the task's.
    fn label(&mut self, state: &State, event: &Event) -> u64 {
        let name = match (event.kind, subject(event)) {
            (Kind::Idle, _) => "sleep",
            (Kind::Enter, subject) => state.name(subject),
            (kind, Subject::None) => kind.name(),
            (kind, subject) => {
                self.label.clear();
                self.label.extend([kind.name(), " ", state.name(subject)]);
                &self.label
            }
        };
        self.sequence.intern(Table::Names, name)
    }

    fn draw_finding(&mut self, state: &State, finding: &Finding) {
        let sequence = &mut self.sequence;
        sequence.note("severity", finding.severity.name());
        sequence.text(Key::Text, &finding.message);
        sequence.note("core", &state.core_label(finding.core));
        if let Some(id) = finding.channel {
            sequence.text(Key::Channel, &state.channels[id.index()].name);
        }
        if let Some(id) = finding.source {
            sequence.source(id, &state.sources[id.index()]);
        }
        let drawn = TrackEvent {
            r#type: TYPE_INSTANT,
            track_uuid: self.tracks.open(Track::Findings, state, sequence),
            category_iid: sequence.intern(Table::Categories, "finding"),
            name_iid: sequence.intern(Table::Names, finding.kind),
            ..TrackEvent::default()
        };
        sequence.event(finding.time_ns, drawn);
    }
}

/// A name that is likely to be this event's alone, and so is not interned.
fn own_name(state: &State, event: &Event) -> Option<String> {
    match event.kind {
        Kind::Gap(lost) => Some(format!("gap: {lost} lost")),
        Kind::Trap(index) => Some(format!("trap: {}", state.traps[index as usize].cause)),
        Kind::Log(_) => state.console.latest_log().map(|log| format!("log: {}", log.text)),
        _ => None,
    }
}

/// What `event` is mainly about.
#[inline]
fn subject(event: &Event) -> Subject {
    match (event.channel, event.pool, event.context) {
        (Some(id), ..) if event.kind != Kind::Free => Subject::Channel(id),
        (_, Some(id), _) => Subject::Pool(id),
        (.., Some(id)) => Subject::Context(id),
        _ => Subject::None,
    }
}
