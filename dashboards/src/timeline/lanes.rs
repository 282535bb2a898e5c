//! The rows of what lasts on a core: its lane, and one for each task, interrupt and wait.

use std::ops::Range;

use ipcscope_history::overview::{Slice, Track};
use ipcscope_model::{ContextId, Nanos};
use ipcscope_trace::{Occupation, Subject, Usage};
use ratatui::style::Style;

use super::ink::Ink;
use super::sheet::Sheet;
use super::strip::{Cell, Label, SHORTEST, Strip, runs};
use crate::{theme, words};

/// A share that is drawn as all of a column.
const WHOLE: f64 = 0.98;

/// The loads that the top of a lane can stand for, short of all.
const TOPS: [f64; 5] = [0.01, 0.02, 0.05, 0.1, 0.2];

/// Sleep is named only if it fills this many columns, or its name would be all over a lane.
const LONG_SLEEP: usize = 20;

/// What a core's time went to.
pub fn lane(sheet: &Sheet, core: u8, height: u16) -> Strip {
    let loads = sheet.columns().filter_map(|column| load(sheet.times(core, column)));
    let most = loads.fold(0.0, |most, (load, _)| load.max(most));
    // A tall lane has room to state its scale, so a light load need not be a flat line.
    let top = (height > 1)
        .then(|| TOPS.into_iter().find(|&top| top >= most && most > 0.0).unwrap_or(1.0));
    let (cells, chiefs): (Vec<_>, Vec<_>) =
        sheet.columns().map(|column| lane_cell(sheet, core, column, top)).unzip();
    let label = |(columns, chief): (Range<usize>, Option<Occupation>)| {
        let chief = chief.filter(|&it| it != Occupation::Asleep || columns.len() >= LONG_SLEEP)?;
        let (track, on) = (Track::Does(core, chief), cells[columns.start]);
        let mut names = vec![name(sheet, chief)];
        if let Some(subject) = polled(sheet, core, &columns).filter(|_| chief == Occupation::Awake)
        {
            names.insert(0, format!("{}, {}", names[0], name(sheet, Occupation::Waits(subject))));
        }
        Some(label(sheet, track, columns, &names, on))
    };
    let labels =
        runs(&chiefs).filter(|(columns, _)| columns.len() >= SHORTEST).filter_map(label).collect();
    let times = sheet.columns().flat_map(|column| sheet.times(core, column));
    let figure = match load(times) {
        Some((load, is_partial)) => words::percent(load) + if is_partial { "*" } else { "" },
        None => "?".into(),
    };
    let scale = top.filter(|&top| top < 1.0).map(|top| format!("{:.0}% ┐", top * 100.0));
    Strip { cells, labels, figure, scale }
}

/// What a core waited for all through `columns`, if that is just one thing.
fn polled(sheet: &Sheet, core: u8, columns: &Range<usize>) -> Option<Subject> {
    let mut waits = sheet.picture.slices.iter().filter_map(|slice| match slice.track {
        Track::Awaits(on, subject) if on == core && covers(sheet, slice, columns) => Some(subject),
        _ => None,
    });
    waits.next().filter(|_| waits.next().is_none())
}

fn covers(sheet: &Sheet, slice: &Slice, columns: &Range<usize>) -> bool {
    let own = sheet.window.columns_of(slice.since_ns..slice.until_ns);
    own.start <= columns.start && own.end >= columns.end
}

/// The share of the known time that was busy, and whether some time is not known.
fn load(times: impl Iterator<Item = (Occupation, u64)>) -> Option<(f64, bool)> {
    let (mut busy, mut known, mut unknown) = (0.0, 0.0, 0.0);
    for (occupation, ns) in times {
        *(if is_unknown(occupation) { &mut unknown } else { &mut known }) += ns as f64;
        busy += if is_busy(occupation) { ns as f64 } else { 0.0 };
    }
    (known > unknown).then(|| (busy / known, unknown > known * (1.0 - WHOLE)))
}

fn is_busy(occupation: Occupation) -> bool {
    matches!(occupation, Occupation::Runs(_) | Occupation::Awake)
}

fn is_unknown(occupation: Occupation) -> bool {
    matches!(occupation, Occupation::Lost | Occupation::Unknown)
}

/// The cell, and what to call it, if one thing has most of it.
fn lane_cell(
    sheet: &Sheet,
    core: u8,
    column: usize,
    top: Option<f64>,
) -> (Cell, Option<Occupation>) {
    let (times, all_ns) = (sheet.times(core, column), sheet.covered_ns(core, column) as f64);
    let part = |is_it: fn(Occupation) -> bool| {
        let times = times.clone().filter(move |(it, _)| is_it(*it));
        let share = times.clone().map(|(_, ns)| ns as f64 / all_ns).sum::<f64>();
        times.max_by_key(|(_, ns)| *ns).map(|(most, ns)| (most, ns as f64 / all_ns, share))
    };
    let whole = |(most, own, _): (Occupation, f64, f64)| {
        (cell(sheet, core, most), (own > 0.5).then_some(most))
    };
    match (part(is_unknown), part(is_busy), part(|_| true)) {
        (Some(unknown), ..) if unknown.2 >= 0.5 => whole(unknown),
        (_, Some(busy), _) if busy.2 >= WHOLE => whole(busy),
        (_, Some((most, _, share)), _) => {
            let style = cell(sheet, core, most).style;
            (
                top.map_or(Cell::share(share, style), |top| {
                    Cell::bar(Ink::Share, share / top, style)
                }),
                None,
            )
        }
        (.., Some(any)) => whole(any),
        _ => (Ink::Blank.into(), None),
    }
}

fn cell(sheet: &Sheet, core: u8, occupation: Occupation) -> Cell {
    match occupation {
        Occupation::Runs(id) if usage(sheet, id) == Usage::Interrupt => Ink::Interrupt.into(),
        Occupation::Runs(_) => Cell::new(Ink::Runs, theme::core(core.into())),
        Occupation::Awake => Cell::new(Ink::Runs, theme::core(core.into()).dim()),
        Occupation::Waits(_) => Ink::Waits.into(),
        Occupation::Asleep => Ink::Idle.into(),
        Occupation::Halted => Ink::Halted.into(),
        Occupation::Trapped => Ink::Trapped.into(),
        Occupation::Off => Cell::new(Ink::Blank, theme::MUTED),
        Occupation::Lost => Ink::Gap.into(),
        Occupation::Unknown => Ink::Unknown.into(),
    }
}

pub fn usage(sheet: &Sheet, id: ContextId) -> Usage {
    sheet.state.contexts.get(id.index()).map_or(Usage::Task, |context| context.class.into())
}

pub fn name(sheet: &Sheet, occupation: Occupation) -> String {
    match occupation {
        Occupation::Runs(id) => sheet.name(Subject::Context(id)),
        Occupation::Awake => "running",
        Occupation::Waits(Subject::None) => "waits",
        Occupation::Waits(subject) => return format!("waits on {}", sheet.name(subject)),
        Occupation::Asleep => "idle",
        Occupation::Halted => "halted",
        Occupation::Trapped => "trapped",
        Occupation::Off => "not running",
        Occupation::Lost => "gap",
        Occupation::Unknown => "unknown",
    }
    .into()
}

/// One task, handler or interrupt.
pub fn work(sheet: &Sheet, core: u8, id: ContextId) -> Strip {
    let runs = cell(sheet, core, Occupation::Runs(id));
    let own = Track::Does(core, Occupation::Runs(id));
    let own_ns: Vec<_> = sheet.figures(own).collect();
    let unknown_ns: Vec<_> = sheet.figures(Track::Does(core, Occupation::Unknown)).collect();
    let name = sheet.name(Subject::Context(id));
    let mut strip = lasting(sheet, core, Track::Inside(core, id), name, |column, inside| {
        match own_ns[column] as f64 / sheet.covered_ns(core, column).max(1) as f64 {
            WHOLE.. => runs,
            // A flight recorder says when it began and ended, but not whether it slept.
            0.0 if unknown_ns[column] != 0 => {
                if inside >= WHOLE { Ink::Unknown } else { Ink::Brief }.into()
            }
            own if inside >= WHOLE && own < 0.5 || own == 0.0 => Ink::Preempted.into(),
            own => Cell::share(own, runs.style),
        }
    });
    strip.figure = share(sheet, core, own);
    strip
}

pub fn atomic(sheet: &Sheet, core: u8) -> Strip {
    const STYLE: Style = theme::PLAIN;
    lasting(sheet, core, Track::Atomic(core), "atomic", |_, share| match share {
        WHOLE.. => Cell::new(Ink::Runs, STYLE),
        _ => Cell::share(share, STYLE),
    })
}

pub fn wait(sheet: &Sheet, core: u8, subject: Subject) -> Strip {
    let style = theme::core(core.into());
    lasting(sheet, core, Track::Awaits(core, subject), "", |_, share| match share {
        WHOLE.. => Cell::new(Ink::Waits, style),
        _ => Cell::new(Ink::WaitsPartly, style),
    })
}

/// The row of `track`. `cell` is given each column that has some of it, and the share that it has.
fn lasting(
    sheet: &Sheet,
    core: u8,
    track: Track,
    name: &str,
    cell: impl Fn(usize, f64) -> Cell,
) -> Strip {
    let lost = sheet.figures(Track::Does(core, Occupation::Lost));
    let cell =
        |(column, (ns, lost_ns)): (usize, (u64, u64))| match (ns, sheet.covered_ns(core, column)) {
            (_, all_ns) if lost_ns > all_ns / 2 => Cell::new(Ink::Gap, theme::MUTED),
            (0, _) => Ink::Blank.into(),
            (_, all_ns) => cell(column, ns as f64 / all_ns.max(1) as f64),
        };
    let cells: Vec<_> = sheet.figures(track).zip(lost).enumerate().map(cell).collect();
    let is_whole = |cell: &Cell| matches!(cell.ink, Ink::Runs | Ink::Interrupt | Ink::Waits);
    let wholes: Vec<_> = cells.iter().map(is_whole).collect();
    let labelled =
        runs(&wholes).filter(|(columns, is_whole)| *is_whole && columns.len() >= SHORTEST);
    let label = |(columns, _): (Range<usize>, _)| {
        label(sheet, track, columns.clone(), &[name.into()], cells[columns.start])
    };
    let labels = labelled.map(label).collect();
    Strip { labels, cells, figure: share(sheet, core, track), scale: None }
}

fn share(sheet: &Sheet, core: u8, track: Track) -> String {
    match sheet.share(core, track) {
        0.0 => String::new(),
        ..0.0005 => "<0.1%".into(),
        share => words::percent(share),
    }
}

/// For `columns` that `track` fills: one of its `names`, and its length if they are all one slice.
fn label(sheet: &Sheet, track: Track, columns: Range<usize>, names: &[String], on: Cell) -> Label {
    let slice =
        sheet.picture.slices.iter().find(|it| it.track == track && covers(sheet, it, &columns));
    let timed = |name| Some(format!("{name} {}", length(slice?)).trim_start().to_owned());
    let bare = names.last().filter(|name| !name.is_empty()).cloned();
    let wordings = names.iter().filter_map(timed).chain(bare);
    if on.ink.is_solid() {
        // The edge parts it from the slice before.
        return Label { columns, wordings: wordings.map(|it| format!("▏{it}")).collect(), on };
    }
    // A line keeps both its ends, and goes without words rather than have them cut.
    let columns = columns.start + 1..columns.end - 1;
    let padded = wordings.map(|it| format!(" {it} ")).chain([String::new()]);
    Label { columns, wordings: padded.collect(), on }
}

pub fn length(slice: &Slice) -> String {
    // No event ends a gap, so none is ever seen whole.
    let is_whole = slice.is_whole || matches!(slice.track, Track::Does(_, Occupation::Lost));
    format!("{}{}", if is_whole { "" } else { "≥" }, Nanos(slice.until_ns - slice.since_ns))
}
