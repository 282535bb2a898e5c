//! What keys and the mouse do to the timeline.

use std::cell::Cell;

use ipcscope_history::overview::Window;
use ratatui::layout::{Position, Rect};

use super::question::Commission;
use super::rows::{self, Row};
use super::sheet::Sheet;
use super::stops::{change, edges, span_here};
use super::zoom;
use crate::keymap::{Binding, key, run};
use crate::widgets::pane::Pane;
use crate::{Action, At, Dashboard, Step, View};

pub const KEYS: &[Binding] = &[
    Binding::new(
        "Zoom in or out, around the cursor",
        &[key("zoom-in", "+ =", run!(zoom(true))), key("zoom-out", "-", run!(zoom(false)))],
    )
    .hint(|_| Some("zoom")),
    Binding::new(
        "Move the cursor by a column",
        &[
            key("cursor-left", "Left h", run!(move_by(-1))),
            key("cursor-right", "Right l", run!(move_by(1))),
        ],
    )
    .hint(|_| Some("move")),
    Binding::new(
        "Zoom to the anchor, or to the slice or message here",
        &[key("zoom-to-fit", "Z", run!(zoom_to_selection()))],
    )
    .hint(|now| Some(if now.anchor.is_some() { "fit range" } else { "fit slice" })),
    Binding::new("Show the whole trace", &[key("zoom-to-all", "A", run!(zoom_to_all()))])
        .hint(|now| now.timeline.column_ns.map(|_| "all")),
    Binding::new(
        "Previous or next change in the row; a channel's peak",
        &[
            key("previous-change", "K Ctrl-Left", run!(move_to_change(false))),
            key("next-change", "J Ctrl-Right", run!(move_to_change(true))),
        ],
    )
    .hint(|now| {
        Some(if matches!(now.timeline.row, Some(Row::Depth(_) | Row::Latency(_))) {
            "peak"
        } else {
            "change"
        })
    }),
    Binding::new(
        "Pan by half the width",
        &[
            key("pan-left", "PgUp Shift-Left", run!(pan(-1))),
            key("pan-right", "PgDn Shift-Right", run!(pan(1))),
        ],
    )
    .hint(|now| now.timeline.column_ns.map(|_| "pan")),
];

pub fn update(dashboard: &mut Dashboard, action: Action) -> bool {
    match action {
        Action::Move(Step::First) => dashboard.move_to(0),
        Action::Move(Step::Last) => dashboard.move_to(u64::MAX),
        Action::Move(step) => {
            let listed = dashboard.timeline.listed.borrow().clone();
            let selected = rows::selected(dashboard, &listed);
            let index = listed.iter().position(|&row| Some(row) == selected).unwrap_or(0);
            listed
                .get(step.from(index, listed.len()))
                .into_iter()
                .for_each(|&row| dashboard.select_row(row));
        }
        Action::Detail => dashboard.show(View::Events),
        _ => return false,
    }
    true
}

/// A drag moves the cursor, or on the ruler's figures, the window. The wheel zooms around the pointer.
pub fn take_mouse(pane: &Pane, plot: Rect, window: Window, rows: Vec<(Row, Rect)>) {
    let column = move |at: Position| u64::from(at.x.saturating_sub(plot.x));
    let point = move |dashboard: &mut Dashboard, at| {
        dashboard.timeline.shown.set(Some(window));
        dashboard.move_to_column(window.first + column(at));
        None
    };
    pane.on_drag(plot, point);
    for (row, area) in rows {
        pane.on_drag(area, move |dashboard, at| {
            dashboard.select_row(row);
            (at.x >= plot.x).then(|| point(dashboard, at))?
        });
    }
    let grip = Cell::new(None);
    pane.on_drag(Rect { height: 1, ..plot }, move |dashboard, at| {
        grip.set(grip.get().or(Some(window.first + column(at))));
        dashboard.slide(Window { first: grip.get()?.saturating_sub(column(at)), ..window });
        None
    });
    pane.on_wheel(plot, move |dashboard, at, notches| {
        // Several turns may come before the next frame.
        let shown = dashboard.timeline.shown.get()?;
        let number = shown.first + column(at);
        if notches < 0 && dashboard.cursor().time_ns / shown.column_ns != number {
            dashboard.move_to_column(number);
        }
        dashboard.zoom(notches < 0);
        None
    });
}

impl Dashboard {
    fn select_row(&mut self, row: Row) {
        self.timeline.row = Some(row);
        row.core().into_iter().for_each(|core| self.selection.core = core.into());
        row.channel().into_iter().for_each(|id| self.selection.channel = id.index());
    }

    /// Looks at what is on the screen, and at its selected row.
    fn read_sheet<T>(&self, read: impl FnOnce(&Sheet, Row) -> Option<T>) -> Option<T> {
        let (answer, window) = (self.answered::<Commission>()?, self.timeline.shown.get()?);
        let row = rows::selected(self, &self.timeline.listed.borrow())?;
        read(&Sheet::new(self, &answer.picture, window), row)
    }

    fn zoom_to_all(&mut self) {
        self.zoom_to(zoom::extent(self));
    }

    fn zoom_to_selection(&mut self) {
        let cursor_ns = self.cursor().time_ns;
        let between = |ns: u64| ns.min(cursor_ns)..=ns.max(cursor_ns);
        match self
            .anchor
            .map(|anchor| between(anchor.time_ns))
            .or_else(|| self.read_sheet(span_here))
        {
            Some(span) => self.zoom_to(*span.start().min(&cursor_ns)..=*span.end().max(&cursor_ns)),
            None => self.zoom(true),
        }
    }

    fn move_to(&mut self, time_ns: u64) {
        let extent = zoom::extent(self);
        self.go_to(At::Time(time_ns.clamp(*extent.start(), *extent.end())));
    }

    /// To the column with this number from the start of the trace, and to the very moment of what
    /// the selected row has there, so that measures are exact.
    fn move_to_column(&mut self, number: u64) {
        let Some(shown) = self.timeline.shown.get() else { return };
        let times = Window { first: number, ..shown }.times_of(0);
        let edge = self
            .read_sheet(|sheet, row| edges(sheet, row).into_iter().find(|ns| times.contains(ns)));
        self.move_to(edge.unwrap_or(times.start + shown.column_ns / 2));
    }

    fn move_by(&mut self, columns: i64) {
        let Some(shown) = self.timeline.shown.get() else { return };
        self.move_to_column(
            (self.cursor().time_ns / shown.column_ns).saturating_add_signed(columns),
        );
        if shown.column_of(self.cursor().time_ns).is_none() && self.timeline.column_ns.is_some() {
            self.show_window(Window { first: shown.first.saturating_add_signed(columns), ..shown });
        }
    }

    /// The cursor comes along.
    fn pan(&mut self, halves: i64) {
        let Some(shown) = self.timeline.shown.get() else { return };
        let columns = halves * shown.columns as i64 / 2;
        self.move_to_column(
            (self.cursor().time_ns / shown.column_ns).saturating_add_signed(columns),
        );
        self.show_window(Window { first: shown.first.saturating_add_signed(columns), ..shown });
    }

    /// Shows `window`, whose edge pushes the cursor if it must.
    fn slide(&mut self, window: Window) {
        self.show_window(window);
        let Some(shown) = self.timeline.shown.get() else { return };
        let time_ns = self.cursor().time_ns.clamp(shown.since_ns(), shown.until_ns() - 1);
        if time_ns != self.cursor().time_ns {
            self.move_to(time_ns);
        }
    }

    /// With no change in sight, it pans that way.
    fn move_to_change(&mut self, is_later: bool) {
        match self.read_sheet(|sheet, row| {
            Some(sheet.window.first + change(sheet, row, is_later)? as u64)
        }) {
            Some(number) => self.move_to_column(number),
            None if self.timeline.column_ns.is_some() => self.pan(if is_later { 1 } else { -1 }),
            None => {}
        }
    }
}
