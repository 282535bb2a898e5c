//! The Sequence view: a lifeline for each core, and an arrow for each message.
//!
//! A `passage` of the history around the cursor is made into `row`s by `pairing`. Those `fold`
//! where they repeat, and the `diagram` draws the ones in sight.

mod caption;
mod diagram;
mod fold;
mod pairing;
mod passage;
mod row;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use ipcscope_model::MessageId;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Rect;

pub use self::diagram::draw;
use self::fold::{Content, Item, Run};
use self::passage::{Passage, Reading};
use self::row::What;
use super::story;
use crate::At;
use crate::keymap::{Binding, key};
use crate::layout::is_roomy;
use crate::tile::{Tile, beside, panel, stack};
use crate::view::Page;
use crate::{Action, Dashboard, Effect, Step, View};

pub const PAGE: Page = Page::new(tiles).keys(KEYS).update(update);

const KEYS: &[Binding] = &[Binding::new(
    "Unfold the selected repeats, or fold them again",
    &[key("unfold", "Right l", Action::Run(unfold)), key("fold", "Left h", Action::Run(fold))],
)
.hint(|now| now.selected_run().map(|_| "unfold, fold"))];

/// The row of a get is looked for among this many before it.
const LONGEST_WAIT: usize = 4096;

#[derive(Default)]
pub(super) struct Place {
    /// The first and last events of each run that the user has unfolded. One that has since grown,
    /// or is seen from another passage, still overlaps those.
    unfolded: Vec<(u64, u64)>,
}

fn overlap(a: (u64, u64), b: (u64, u64)) -> bool {
    a.0 <= b.1 && b.0 <= a.1
}

impl Dashboard {
    /// That of the cursor, or if that is on another step of a message, that message's.
    fn sequence_row(&self, passage: &Passage) -> usize {
        let (cursor, row) = (self.cursor(), passage.row_at(self.cursor()));
        let is_exact = passage.rows.get(row).is_none_or(|row| row.at == cursor);
        let logged = self.logged().filter(|it| it.1 == cursor.event);
        let message =
            logged.and_then(|it| it.2.message).filter(|_| !is_exact && !self.is_playing());
        let find =
            |id| (0..=row).rev().take(LONGEST_WAIT).find(|&it| passage.rows[it].id() == Some(id));
        message.and_then(find).unwrap_or(row)
    }

    fn is_unfolded(&self, passage: &Passage, run: Run) -> bool {
        self.flow.sequence.unfolded.iter().any(|&span| overlap(span, passage.span(run)))
    }

    fn sequence_items(&self, passage: &Passage, row: usize, reach: usize) -> Vec<Item> {
        fold::items(&passage.keys, &passage.runs, |run| self.is_unfolded(passage, run), row, reach)
    }

    fn selected_row(&self) -> Option<(Rc<Passage>, usize)> {
        let passage = self.answered::<Reading>().filter(|passage| !passage.rows.is_empty())?;
        let row = self.sequence_row(&passage);
        Some((passage, row))
    }

    /// The span of the repeats that the selected row is among.
    fn selected_run(&self) -> Option<(u64, u64)> {
        let (passage, row) = self.selected_row()?;
        passage.run_of(row).filter(|run| run.count > 1).map(|run| passage.span(run))
    }

    pub(super) fn message_in_sequence(&self) -> Option<MessageId> {
        self.selected_row().and_then(|(passage, row)| passage.rows[row].id())
    }
}

fn tiles(_: &Dashboard, area: Rect) -> Tile {
    if !is_roomy(area) {
        return Tile::Panel(draw);
    }
    let below = beside([panel(Fill(3), story::steps), panel(Fill(2), story::payload)]);
    stack([panel(Fill(1), draw), (Length((area.height / 5).max(8)), below)])
}

fn unfold(dashboard: &mut Dashboard) -> Option<Effect> {
    fold(dashboard);
    let span = dashboard.selected_run();
    dashboard.flow.sequence.unfolded.extend(span);
    None
}

fn fold(dashboard: &mut Dashboard) -> Option<Effect> {
    let selected = dashboard.selected_run()?;
    dashboard.flow.sequence.unfolded.retain(|&span| !overlap(span, selected));
    None
}

fn update(dashboard: &mut Dashboard, action: Action) -> bool {
    match (action, dashboard.selected_row()) {
        (Action::Move(Step::First), _) => dashboard.go_to_position(dashboard.extent().0),
        (Action::Move(Step::Last), _) => dashboard.follow(),
        (Action::Move(step), Some((passage, row))) => {
            step_by(dashboard, &passage, row, step.rows().unwrap_or(0));
        }
        (Action::Detail, Some((passage, row))) => match passage.rows[row].what {
            What::Finding(place) => {
                (dashboard.selection.finding, dashboard.selection.clue) = (Some(place), None);
                dashboard.show(View::Findings);
            }
            _ if passage.rows[row].id().is_some() => dashboard.show(View::Story),
            _ => {
                dashboard.go_to_position(passage.rows[row].at);
                dashboard.show(View::Events);
            }
        },
        (Action::Move(_) | Action::Detail, None) => {}
        _ => return false,
    }
    true
}

/// Moves by the rows that are shown, and at an end of the passage, on into the next.
fn step_by(dashboard: &mut Dashboard, passage: &Passage, row: usize, lines: isize) {
    let items = dashboard.sequence_items(passage, row, lines.unsigned_abs());
    let shown = items.into_iter().filter_map(|item| match item.content {
        Content::Row(row) => Some(row),
        Content::Tally(..) => None,
    });
    let (next, end, beyond) = match lines {
        ..0 => {
            let above = shown.rev().filter(|&it| it < row);
            (above.take(lines.unsigned_abs()).last(), 0, passage.before)
        }
        _ => {
            let below = shown.filter(|&it| it > row);
            (below.take(lines.unsigned_abs()).last(), passage.rows.len() - 1, passage.after)
        }
    };
    match (next, beyond) {
        (Some(next), _) => dashboard.go_to_position(passage.rows[next].at),
        (None, Some(event)) => dashboard.go_to(At::Event(event)),
        (None, None) if row == end && lines > 0 => dashboard.follow(),
        (None, None) => dashboard.go_to_position(passage.rows[end].at),
    }
}
