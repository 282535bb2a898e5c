//! The overlay that lists every key, those of the present view first.

use ratatui::layout::{Constraint, Rect};
use ratatui::text::{Line, Span};

use crate::keymap::{self, Binding};
use crate::widgets::pane::{Pane, write};
use crate::widgets::scroll::Scroll;
use crate::{Dashboard, theme, words};

const KEYS_WIDTH: usize = 15;
/// Of one column, with the space after it.
const WIDTH: u16 = 76;

const MOUSE: [(&str, &str); 3] = [
    ("Click", "A tab, a hint, a panel, a row or a column's heading"),
    ("Double click", "Show the row's detail"),
    ("Wheel", "Scroll the panel under the pointer"),
];

/// The marks that say what the trace does not know.
const MARKS: [(&str, &str); 3] = [
    ("*", "Partial: some of its events are missing"),
    ("±", "How far off a latency between two clocks may be"),
    ("? unknown", "Not known since a gap, not seen yet, or not captured"),
];

pub fn draw(dashboard: &Dashboard, scroll: &Scroll, screen: &mut Pane) {
    let sections = sections(dashboard);
    let lines = sections.join(&Line::default());
    // Two columns, if that shows it all at once.
    let height = |sections: &[Vec<Line>]| sections.iter().map(|it| it.len() + 1).sum::<usize>();
    let taller = |at: usize| height(&sections[..at]).max(height(&sections[at..])) + 1;
    let split = (1..sections.len()).min_by_key(|&at| taller(at)).unwrap_or(0);
    let Rect { width, height, .. } = screen.area;
    let is_split = width >= 2 * WIDTH + 2 && taller(split) <= height.into();
    let (columns, rows) = if is_split { (2, taller(split)) } else { (1, lines.len() + 2) };
    let size = (Constraint::Length(columns * WIDTH + 2), Constraint::Length(rows as u16));
    let pane = &mut super::overlay(screen, screen.area.centered(size.0, size.1));
    pane.title("Help");
    if !is_split {
        return scroll.draw(pane, lines, 0, &dashboard.arrows());
    }
    for (x, sections) in [(0, &sections[..split]), (WIDTH, &sections[split..])] {
        let column = Rect { x: pane.inner().x + x, width: WIDTH - 2, ..pane.inner() };
        for (row, line) in column.rows().zip(sections.join(&Line::default())) {
            write(pane.buffer, row, &line);
        }
    }
}

/// Each with its title.
fn sections(dashboard: &Dashboard) -> Vec<Vec<Line<'static>>> {
    let view = dashboard.view;
    let binding = |binding: &Binding| {
        let keys = dashboard.preferences.keymap.label(binding).join(" ");
        entry((if keys.is_empty() { "(unbound)" } else { &keys }, binding.help))
    };
    let is_here = |binding: &&Binding| binding.views.contains(&view);
    let common = keymap::sections().flat_map(|section| section.bindings);
    let common = common.filter(|it| is_here(it) && dashboard.offers(it));
    let here = view.page().keys.iter().chain(common).map(binding).collect();
    let place =
        dashboard.placed().map_or(view.title().into(), |it| format!("the {} panel", it.named.name));
    let mut sections = vec![(format!("In {place}"), here)];
    // How to get about matters most to someone who opens the help.
    let mut common: Vec<_> = keymap::sections().collect();
    common.sort_by_key(|section| !section.bindings.iter().any(Binding::is_basic));
    sections.extend(common.iter().map(|section| {
        let others = section.bindings.iter().filter(|it| !is_here(it) && dashboard.offers(it));
        (section.title.into(), others.map(binding).collect())
    }));
    sections.push(("Mouse".into(), MOUSE.map(entry).into()));
    sections.extend(dashboard.browser.is_none().then(|| ("Marks".into(), MARKS.map(entry).into())));
    let titled = |(title, lines): (String, Vec<_>)| {
        (!lines.is_empty())
            .then(|| [vec![Line::styled(title, theme::STRONG.underlined())], lines].concat())
    };
    sections.into_iter().filter_map(titled).collect()
}

fn entry((keys, help): (&str, &'static str)) -> Line<'static> {
    let width = KEYS_WIDTH.max(Span::raw(keys).width() + 1);
    Line::from(vec![Span::styled(words::padded(keys, width), theme::TITLE), Span::raw(help)])
}
