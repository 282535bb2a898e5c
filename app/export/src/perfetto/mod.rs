//! Perfetto's own format: track events, as protocol buffers.

mod counters;
mod flows;
mod heads;
mod protos;
mod sequence;
mod slices;
mod tracks;

use ipcscope_model::{Event, Kind};
use ipcscope_trace::{Finding, State, Subject};

use crate::fields::{Key, Visitor, core_id, visit};
use crate::gaps::GapEnds;
use crate::{Format, Pending};
use counters::Counters;
use flows::Flows;
use heads::{Heads, own_name};
use protos::{TYPE_INSTANT, TYPE_SLICE_BEGIN, TrackEvent};
use sequence::{Sequence, Table};
use slices::{Open, Span};
use tracks::{Track, Tracks};

/// A trace for Perfetto. Each event is an instant, or one end of a slice.
#[derive(Default)]
pub struct Perfetto {
    sequence: Sequence,
    tracks: Tracks,
    /// What is open on each core, oldest first.
    slices: Vec<Vec<Open>>,
    gap_ends: GapEnds,
    flows: Flows,
    counters: Counters,
    heads: Heads,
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
        self.cut_all(state);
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
        let r#type = if begun.is_some() { TYPE_SLICE_BEGIN } else { TYPE_INSTANT };
        let name_iid = self.head(state, event, track, r#type);
        visit(state, event, &mut self.sequence);
        let rest = TrackEvent {
            name: own_name(state, event),
            flow_id: self.flows.begin(event).unwrap_or(0),
            terminating_flow_id: self.flows.end(event).unwrap_or(0),
            ..TrackEvent::default()
        };
        self.sequence.event(event.time_ns, rest);
        if let Some(span) = begun {
            self.begin(event.core, span, name_iid);
        }
    }

    fn draw_finding(&mut self, state: &State, finding: &Finding) {
        let sequence = &mut self.sequence;
        sequence.note("severity", finding.severity.name());
        sequence.text(Key::Text, &finding.message);
        sequence.note("core", &state.core_label(finding.core));
        if !finding.fix.is_empty() {
            sequence.note("fix", &finding.fix);
        }
        if finding.count > 1 {
            sequence.note("count", &finding.count.to_string());
        }
        if let Some(cause) = finding.cause {
            sequence.note("cause", state.findings[cause].kind.name());
        }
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
            name_iid: sequence.intern(Table::Names, finding.kind.name()),
            ..TrackEvent::default()
        };
        sequence.event(finding.time_ns, drawn);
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
