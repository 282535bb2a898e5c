//! Where a message's time went, what caused it and what it led to.

use ipcscope_model::{Event, Kind, MessageId, Nanos};
use ipcscope_trace::{Explanation, Lineage, Relation, State};
use ratatui::text::{Line, Span};

use crate::moment::Moment;
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::{Dashboard, theme, words};

const GAUGE_WIDTH: usize = 8;

/// That of the selected event.
pub fn of_event(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((moment, _, event)) = dashboard.logged() else { return };
    let Some(message) = event.message else { return };
    let explanation = match moment.kept.journey(message) {
        Some(journey) => Some(moment.state.explain(journey).into()),
        None => event.channel.and_then(|channel| {
            moment.state.slowest(channel).find(|it| it.journey.message == message)
        }),
    };
    let mut lines = match &explanation {
        Some(explanation) => {
            pane.title(format!("Why #{message} took {}", Nanos(explanation.journey.total_ns())));
            parts(&moment.state, explanation)
        }
        None => {
            pane.title(format!("Latency of #{message}"));
            let is_its_get = |it: &Event| (it.kind, it.message) == (Kind::Get, Some(message));
            let text = match moment.ahead.iter().find(|it| is_its_get(it)) {
                Some(get) => {
                    format!("Its get is ahead of the cursor, at {} s.", words::instant(get.time_ns))
                }
                None => "No get of it is near the cursor.".into(),
            };
            vec![Line::styled(text, theme::MUTED)]
        }
    };
    let room = usize::from(pane.inner().height).saturating_sub(lines.len());
    lines.extend(lineage(moment, message, room));
    show(pane, lines, message);
}

/// That of the selected channel's slowest message.
pub fn of_channel(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let Some(slowest) = dashboard.channel().and_then(|(id, _)| state.slowest(id).next()) else {
        return pane.title("Slowest message").explain("No message has a latency yet.");
    };
    let (message, took) = (slowest.journey.message, Nanos(slowest.journey.total_ns()));
    let at = words::instant(slowest.journey.got_ns);
    pane.title(format!("Slowest: #{message} took {took}, at {at} s"));
    show(pane, parts(state, &slowest), message);
}

fn show(pane: &mut Pane, lines: Vec<Line>, message: MessageId) {
    if let Some(more @ 1..) = lines.len().checked_sub(pane.inner().height.into()) {
        let text = format!("{more} more: ipcscope report FILE --message {message}");
        pane.legend(Line::styled(text, theme::MUTED));
    }
    pane.lines(lines);
}

fn parts(state: &State, explanation: &Explanation) -> Vec<Line<'static>> {
    let journey = &explanation.journey;
    let parts = explanation.parts.iter().map(|part| {
        let style = if part.reason.is_unexplained() { theme::MUTED } else { theme::PLAIN };
        let share = part.ns as f64 / journey.total_ns() as f64;
        let mut line = Line::raw(format!("{:>7} ", Nanos(part.ns)));
        line.extend(chart::gauge(share, GAUGE_WIDTH, theme::LATENCY));
        line.push_span(Span::styled(format!(" {}", part.reason.words(state, journey)), style));
        line
    });
    parts.chain(explanation.remarks().map(|remark| Line::styled(remark, theme::MUTED))).collect()
}

/// Where they need more rows than `room`, the remoter causes give way.
fn lineage(
    moment: &Moment,
    message: MessageId,
    room: usize,
) -> impl Iterator<Item = Line<'static>> {
    let mut lineage = Lineage::of(message);
    moment.kept.log.iter().for_each(|event| lineage.observe(&moment.state, event));
    let lines = lineage.lines(&moment.state);
    let causes = lineage.hops().iter().filter(|(relation, _)| *relation == Relation::Cause).count();
    let left_out = lines.len().saturating_sub(room).min(causes.saturating_sub(1));
    lines.into_iter().skip(left_out).map(|(label, line)| {
        Line::from(vec![Span::styled(format!("{label:>7} "), theme::MUTED), line.into()])
    })
}
