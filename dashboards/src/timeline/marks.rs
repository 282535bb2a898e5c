//! The rows of what happens at one moment: a core's messages and mishaps, and the findings.

use std::cmp::Reverse;

use ipcscope_history::overview::{Landmark, Sign, Track};
use ipcscope_trace::{Occupation, Subject};

use super::ink::Ink;
use super::message;
use super::sheet::Sheet;
use super::strip::{Cell, Label, Strip};
use crate::{theme, words};

/// With more than this in a column on average, and in many columns, messages are drawn as bars.
const CROWD: u64 = 4;

/// The puts and the gets in each column.
fn counts(sheet: &Sheet, core: u8) -> impl Iterator<Item = (u64, u64)> + Clone {
    sheet.figures(Track::Puts(core)).zip(sheet.figures(Track::Gets(core)))
}

pub fn messages(sheet: &Sheet, core: u8) -> Strip {
    let sums = counts(sheet, core).map(|(puts, gets)| puts.saturating_add(gets));
    let (total, most) =
        (sums.clone().fold(0, u64::saturating_add), sums.clone().max().unwrap_or(0));
    let used = sums.filter(|&sum| sum != 0).count();
    let is_crowd = total > CROWD * used as u64 && used > sheet.window.columns / 4;
    let cell = |counts| match counts {
        (0, 0) => Ink::Blank.into(),
        (puts, gets) if is_crowd => {
            // The headroom keeps it apart from the lane above.
            Cell::bar(
                Ink::Amount,
                0.75 * (puts as f64 + gets as f64) / most as f64,
                theme::TRAFFIC.dim(),
            )
        }
        (_, 0) => Ink::Put.into(),
        (0, _) => Ink::Get.into(),
        _ => Ink::PutAndGet.into(),
    };
    let mut cells: Vec<Cell> = counts(sheet, core).map(cell).collect();
    let mut is_partial = false;
    for (track, ink) in [
        (Track::Refusals(core), Ink::Refused),
        (Track::Does(core, Occupation::Lost), Ink::Gap),
        (Track::Gaps(core), Ink::Gap),
    ] {
        for (cell, _) in cells.iter_mut().zip(sheet.figures(track)).filter(|(_, it)| *it != 0) {
            (*cell, is_partial) = (ink.into(), is_partial || ink == Ink::Gap);
        }
    }
    for (column, landmark) in gravest_last(sheet) {
        if landmark.core == core && matches!(landmark.sign, Sign::Halt | Sign::Boot | Sign::Trap) {
            cells[column] = Ink::of(landmark.sign).into();
        }
    }
    let figure = words::total(total) + if is_partial { "*" } else { "" };
    Strip { labels: channel_names(sheet, core, &cells), cells, figure, scale: None }
}

/// Beside each mark that stands for one message, where that fits whole.
fn channel_names(sheet: &Sheet, core: u8, cells: &[Cell]) -> Vec<Label> {
    let is_alone: Vec<_> = counts(sheet, core).map(|it| matches!(it, (1, 0) | (0, 1))).collect();
    // The selected one has its line there.
    let flights = sheet.picture.flights.iter().filter(|&&it| Some(it) != sheet.message);
    let ends = flights.flat_map(|it| message::ends(it).map(|end| (it.channel, end)));
    let label = |(channel, (on, time_ns)): (_, (usize, u64))| {
        let column = sheet
            .window
            .column_of(time_ns)
            .filter(|&at| on == usize::from(core) && is_alone[at])?;
        let (mut columns, name) =
            (room_after(cells, column), sheet.name(Subject::Channel(channel)));
        let corner = sheet.message.and_then(|it| sheet.window.column_of(it.got?.1));
        columns.end = corner.filter(|at| columns.contains(at)).unwrap_or(columns.end) - 1;
        let on = Cell::new(Ink::Blank, cells[column].style.dim());
        Some(Label { columns, wordings: vec![name.into(), String::new()], on })
    };
    ends.filter_map(label).collect()
}

/// The blank columns that follow `column`.
fn room_after(cells: &[Cell], column: usize) -> std::ops::Range<usize> {
    let blank = cells[column + 1..].iter().take_while(|cell| cell.ink == Ink::Blank).count();
    column + 1..column + 1 + blank
}

fn gravest_last<'a>(sheet: &Sheet<'a>) -> Vec<(usize, &'a Landmark)> {
    let mut landmarks: Vec<_> = sheet.landmarks().collect();
    landmarks.sort_by_key(|(_, landmark)| Reverse(landmark.sign));
    landmarks
}

/// Each where it was first found, with its kind.
pub fn findings(sheet: &Sheet) -> Strip {
    let mut found = gravest_last(sheet);
    found.retain(|(_, landmark)| landmark.sign.is_finding());
    let mut by_column = vec![None; sheet.window.columns];
    found.iter().for_each(|&(column, landmark)| by_column[column] = Some(landmark));
    let ink = |it: &Option<&Landmark>| it.map_or(Ink::Blank, |it| Ink::of(it.sign));
    let cells: Vec<Cell> = by_column.iter().map(|it| ink(it).into()).collect();
    let label = |(column, landmark): (usize, &Option<&Landmark>)| {
        let (text, after) = (&landmark.as_ref()?.text, room_after(&cells, column));
        let before = column.saturating_sub(text.len() + 1)..column;
        // One at the right edge has its words on the left, unless another's may be there.
        let is_clear =
            cells[before.start.saturating_sub(20)..column].iter().all(|it| it.ink == Ink::Blank);
        let (columns, words) =
            match after.len() <= text.len() && before.len() > text.len() && is_clear {
                true => (before, format!("{text} ")),
                false => (after.start..after.end.saturating_sub(1), format!(" {text}")),
            };
        Some(Label { columns, wordings: vec![words], on: cells[column] })
    };
    let labels = by_column.iter().enumerate().filter_map(label).collect();
    Strip { cells, labels, figure: words::total(found.len() as u64), scale: None }
}
