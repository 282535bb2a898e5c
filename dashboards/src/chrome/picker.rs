//! The overlay that lists views and dashboards.

use crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::{Line, Span};

use super::tabs::key_of;
use crate::picker::{Picker, Place};
use crate::widgets::entries;
use crate::widgets::pane::Pane;
use crate::widgets::table::window;
use crate::{Dashboard, View, theme, words};

const WIDTH: u16 = 80;

fn group(place: Place) -> String {
    match place {
        Place::View(view) => format!("{:?}", view.group()),
        Place::Layout(_) => "Dashboard".into(),
    }
}

pub fn draw(dashboard: &Dashboard, picker: &Picker, screen: &mut Pane) {
    let count = dashboard.preferences.layouts.len()
        + if picker.has_views { View::ALL.len() - 1 } else { 0 };
    let height = Constraint::Length(count.min(screen.area.height.into()) as u16 + 2);
    let pane = &mut super::overlay(screen, screen.area.centered(Constraint::Length(WIDTH), height));
    let typed = match picker.input.value() {
        "" => Span::styled("type to narrow ", theme::MUTED),
        typed => Span::styled(ipcscope_model::printable(typed), theme::STRONG.not_dim()),
    };
    let title = if picker.has_views { " Go to › " } else { " Dashboard › " };
    let cursor = Span::styled(" ", theme::PLAIN.not_dim().reversed());
    let [first, second] =
        if picker.input.value().is_empty() { [cursor, typed] } else { [typed, cursor] };
    pane.heading(Line::from(vec![Span::styled(title, theme::TITLE.not_dim()), first, second]));
    pane.legend(Line::styled("↑↓ select  Enter go  Esc cancel", theme::MUTED));
    pane.on_wheel(pane.area, |dashboard, _, notches| {
        dashboard.press(if notches < 0 { KeyCode::Up } else { KeyCode::Down }.into())
    });
    let offered = dashboard.offered(picker);
    if offered.is_empty() {
        return pane.explain("Nothing is called that. Backspace takes a letter back.");
    }
    let names = offered.iter().map(|&place| Span::raw(dashboard.describe(place).0).width());
    let width = names.max().unwrap_or(0).clamp(11, 24) + 2;
    entries::draw(pane, offered.len(), Some(picker.row), |row| {
        let (name, about) = dashboard.describe(offered[row]);
        let key = match offered[row] {
            Place::View(view) => key_of(dashboard, view),
            Place::Layout(_) => String::new(),
        };
        let is_first = row == 0 || group(offered[row - 1]) != group(offered[row]);
        let group = if is_first { group(offered[row]) } else { String::new() };
        let lead = [
            Span::styled(words::padded(&group, 10), theme::MUTED),
            Span::styled(format!("{key:1} "), theme::TITLE),
        ];
        let style = if row == picker.row { theme::SELECTED } else { theme::STRONG };
        let padding = " ".repeat(width.saturating_sub(Span::raw(name).width()).max(1));
        let rest = [Span::styled(name, style), padding.into(), about.into()];
        vec![lead.into_iter().filter(|_| picker.has_views).chain(rest).collect()]
    });
    let shown = window(offered.len(), pane.inner().height.into(), picker.row);
    let rows: Vec<Rect> = pane.inner().rows().collect();
    for (&place, row) in offered[shown].iter().zip(rows) {
        pane.on_click(row, move |dashboard, _| {
            dashboard.visit(place);
            None
        });
    }
}
