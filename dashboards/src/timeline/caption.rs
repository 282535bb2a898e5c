//! In words: what is under the cursor, and how far it is from the anchor.

use std::cmp::Reverse;

use ipcscope_history::overview::{Flight, Sign, Slice, Track};
use ipcscope_model::Nanos;
use ipcscope_trace::{Occupation, Subject};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::ink::Ink;
use super::rows::Row;
use super::sheet::Sheet;
use super::{lanes, queues, ruler};
use crate::widgets::pane::write;
use crate::{round, theme, words};

pub fn draw(sheet: &Sheet, row: Option<Row>, buffer: &mut Buffer, area: Rect) {
    let time = ruler::seconds(sheet.cursor_ns(), sheet.window.column_ns.min(1000));
    let mut first = Line::from(Span::styled(format!("▼ {time}  "), theme::STRONG));
    first.extend(row.map(|row| under(sheet, row)).unwrap_or_default());
    let second = [measure(sheet), landmark(sheet), sheet.message.map(|it| flight(sheet, &it))];
    let second =
        second.into_iter().flatten().flat_map(|part| ["   ".into()].into_iter().chain(part));
    let second: Line = second.skip(1).collect();
    // One line has to do for both, and a measure is what the user has asked for.
    let lines = match area.height {
        1 if sheet.dashboard.anchor.is_some() => [second, first],
        _ => [first, second],
    };
    area.rows().zip(lines).for_each(|(place, line)| write(buffer, place, &line));
}

fn measure(sheet: &Sheet) -> Option<Vec<Span<'static>>> {
    let (anchor, cursor) = (sheet.dashboard.anchor?, sheet.dashboard.cursor());
    let ns = anchor.time_ns.abs_diff(cursor.time_ns);
    let events = words::counted(anchor.event.abs_diff(cursor.event), "event");
    let way = if cursor.time_ns < anchor.time_ns { "before" } else { "after" };
    let text = format!("▽ {} and {events} {way} the anchor", round::time(ns));
    Some(vec![Span::styled(text, theme::WARNING)])
}

/// The gravest in the cursor's column.
fn landmark(sheet: &Sheet) -> Option<Vec<Span<'static>>> {
    let here =
        sheet.landmarks().filter(|(column, it)| *column == sheet.cursor() && it.sign != Sign::Gap);
    let (_, landmark) = here.min_by_key(|(_, it)| it.sign)?;
    let core = usize::from(landmark.core);
    let core = (core < sheet.state.cores.len()).then(|| sheet.state.core_label(core))?;
    let mut findings = sheet.state.findings.iter();
    let finding =
        findings.find(|it| it.time_ns == landmark.time_ns && it.kind.name() == landmark.text);
    let text = match (landmark.sign, finding) {
        (Sign::Trap, _) => format!("{core} trapped: {}", landmark.text),
        (Sign::Halt, _) => format!("{core} was halted"),
        (Sign::Boot, _) => format!("{core} booted"),
        (_, Some(finding)) => format!("{}: {}", landmark.text, finding.message),
        (_, None) => landmark.text.clone(),
    };
    let (glyph, _, style) = Ink::of(landmark.sign).look();
    Some(vec![Span::styled(format!("{glyph} "), style), ipcscope_model::printable(&text).into()])
}

fn flight(sheet: &Sheet, flight: &Flight) -> Vec<Span<'static>> {
    let (channel, core) =
        (sheet.name(Subject::Channel(flight.channel)), |it| words::core(sheet.state, it));
    let mut spans = vec![
        Span::styled(format!("━ {}", words::message(Some(flight.message))), theme::INJECTED),
        format!(" on {channel}, from ").into(),
        core(flight.put.0),
    ];
    spans.extend(match flight.got {
        Some((reader, got_ns)) => {
            vec![
                " to ".into(),
                core(reader),
                format!(" in {}", Nanos(got_ns - flight.put.1)).into(),
            ]
        }
        None => {
            let until_ns = sheet.picture.window.until_ns().min(sheet.dashboard.extent().1.time_ns);
            vec![format!(", waits for ≥{}", Nanos(until_ns.saturating_sub(flight.put.1))).into()]
        }
    });
    spans
}

/// The slice of `row` that the cursor is in.
pub fn slice<'a>(sheet: &Sheet<'a>, row: Row) -> Option<&'a Slice> {
    let track = |(occupation, _)| Track::Does(row.core().unwrap_or(0), occupation);
    let tracks: Vec<_> = match row {
        Row::Lane(core) => sheet.times(core, sheet.cursor()).map(track).collect(),
        _ => row.track().into_iter().collect(),
    };
    let slices = tracks.into_iter().filter_map(|track| sheet.slice(track, sheet.cursor_ns()));
    slices.max_by_key(|slice| slice.since_ns)
}

fn under(sheet: &Sheet, row: Row) -> Vec<Span<'static>> {
    let column = sheet.cursor();
    let in_column = format!("in this {}", round::time(sheet.window.column_ns));
    let lasts = |slice: &Slice| {
        let since = ruler::seconds(slice.since_ns, sheet.window.column_ns.min(1000));
        format!("for {} from {since}", lanes::length(slice))
    };
    let text = match (row, slice(sheet, row)) {
        (Row::Findings, _) => return Vec::new(),
        (Row::Depth(subject), _) => level(sheet, subject),
        (Row::Latency(id), _) => level(sheet, Subject::Channel(id)),
        (Row::Messages(core), _) => {
            let counts = [
                (Track::Puts(core), "put"),
                (Track::Gets(core), "get"),
                (Track::Refusals(core), "refusal"),
                (Track::Gaps(core), "gap"),
                (Track::Events(core), "event"),
            ];
            let counts = counts.map(|(track, noun)| (sheet.figure(track, column), noun));
            let some = counts.into_iter().filter(|&(count, noun)| count != 0 || noun == "event");
            let some: Vec<_> = some.map(|(count, noun)| words::counted(count, noun)).collect();
            format!("{in_column}: {}", some.join(", "))
        }
        (Row::Lane(core), Some(slice @ Slice { track: Track::Does(_, occupation), .. })) => {
            format!("{} {}", nested(sheet, core, *occupation), lasts(slice))
        }
        (Row::Lane(core), _) => {
            let all_ns = sheet.covered_ns(core, column) as f64;
            let mut times: Vec<_> = sheet.times(core, column).collect();
            times.sort_by_key(|(_, ns)| Reverse(*ns));
            let part = |(it, ns)| {
                format!("{} {}", words::percent(ns as f64 / all_ns), lanes::name(sheet, it))
            };
            format!("{in_column}: {}", Vec::from_iter(times.into_iter().map(part)).join(", "))
        }
        (_, Some(slice)) => format!("{} {}", row.name(sheet).content.trim(), lasts(slice)),
        (_, None) => {
            let ns = row.track().map_or(0, |track| sheet.figure(track, column));
            format!("{} for {} {in_column}", row.name(sheet).content.trim(), Nanos(ns))
        }
    };
    let owner = match row {
        Row::Latency(id) => Row::Depth(Subject::Channel(id)),
        _ => row.core().map_or(row, Row::Lane),
    };
    vec![owner.name(sheet), format!("  {text}").into()]
}

/// What runs, and what that interrupted: `battery in filter`.
fn nested(sheet: &Sheet, core: u8, occupation: Occupation) -> String {
    let outer = sheet.picture.slices.iter().filter_map(|slice| match slice.track {
        Track::Inside(on, id) if on == core && occupation != Occupation::Runs(id) => {
            (slice.since_ns..slice.until_ns)
                .contains(&sheet.cursor_ns())
                .then_some(Occupation::Runs(id))
        }
        _ => None,
    });
    Vec::from_iter([occupation].into_iter().chain(outer).map(|it| lanes::name(sheet, it)))
        .join(" in ")
}

fn level(sheet: &Sheet, subject: Subject) -> String {
    let channel = Row::Depth(subject).channel();
    let how = if channel.is_some() { "waiting" } else { "in use" };
    let depth = match queues::depths(sheet, subject).nth(sheet.cursor()).flatten().flatten() {
        Some(0) => format!("none {how}"),
        Some(depth) => format!("up to {} {how}", words::grouped(depth)),
        None => format!("an unknown number {how}"),
    };
    let slowest = match channel.map_or(0, |id| sheet.figure(Track::Latency(id), sheet.cursor())) {
        0 => String::new(),
        ns => format!(", slowest got after {}", Nanos(ns)),
    };
    let time_ns = sheet.picture.channel_bin_ns.max(sheet.window.column_ns);
    format!("in this {}: {depth}{slowest}", round::time(time_ns))
}
