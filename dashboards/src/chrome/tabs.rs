//! The tab bar. The present group has a tab for each view, and so do the others while they fit.

use ratatui::style::Style;
use ratatui::text::Span;

use super::header::{findings_style, violations};
use super::links::Links;
use crate::layout_file::OVERVIEW;
use crate::picker::Place;
use crate::{Action, Dashboard, View, snapshot, theme};

/// A group of tabs, in full and as one word.
struct Fold {
    is_present: bool,
    open: Links,
    shut: Links,
}

pub fn bar(dashboard: &Dashboard, width: u16) -> Links {
    if dashboard.browser.is_some() {
        return of_views(dashboard, &snapshot::VIEWS).open;
    }
    let groups = View::ALL.chunk_by(|a, b| a.group() == b.group());
    let mut folds: Vec<_> = groups.map(|views| of_views(dashboard, views)).collect();
    folds.push(of_layouts(dashboard));
    let mut are_open: Vec<_> = folds.iter().map(|fold| fold.is_present).collect();
    let needed = |are_open: &[bool]| -> usize {
        let width = |(fold, &is_open): (&Fold, _)| {
            if is_open { fold.open.width() + 4 } else { fold.shut.width() }
        };
        folds.iter().zip(are_open).map(width).sum()
    };
    for place in 0..folds.len() {
        let was_open = std::mem::replace(&mut are_open[place], true);
        are_open[place] = was_open || needed(&are_open) <= width.into();
    }
    let (mut bar, mut follows_open) = (Links::default(), false);
    let only_present = needed(&are_open[..folds.len() - 1]) > usize::from(width) + 2;
    for (fold, is_open) in folds.into_iter().zip(are_open) {
        let links = if is_open { fold.open } else { fold.shut };
        let has_rule = bar.width() != 0 && (is_open || follows_open);
        let fits = bar.width() + links.width() + 2 * usize::from(has_rule) <= width.into();
        if fold.is_present || fits && !only_present {
            bar.push(Span::styled(if has_rule { " │" } else { "" }, theme::MUTED));
            bar.append(links);
            follows_open = is_open;
        }
    }
    bar
}

/// The key that goes to `view`, if one does.
pub fn key_of(dashboard: &Dashboard, view: View) -> String {
    let key = dashboard.preferences.keymap.first(&View::BINDINGS[view as usize].keys[0]);
    key.map(|key| key.to_string()).unwrap_or_default()
}

fn of_views(dashboard: &Dashboard, views: &[View]) -> Fold {
    let mut open = Links::default();
    for &view in views {
        let style = (dashboard.tab() == Some(view)).then_some(theme::SELECTED);
        let style = style.or_else(|| alarm(dashboard, view));
        tab(&mut open, &key_of(dashboard, view), view.title(), style, Place::View(view));
    }
    // A group leads to its view that is in trouble, if one is.
    let troubled = views.iter().find_map(|&view| Some((view, alarm(dashboard, view)?)));
    let (first, style) = troubled.unwrap_or((views[0], theme::PLAIN));
    let mut shut = Links::default();
    let word =
        [Span::styled(format!(" {:?}", first.group()), style), Span::styled("▸", theme::MUTED)];
    shut.link(word, move |dashboard| dashboard.update(Action::Show(first)));
    Fold { is_present: dashboard.tab().is_some_and(|view| views.contains(&view)), open, shut }
}

/// Of many dashboards, only those near the present one have tabs.
fn of_layouts(dashboard: &Dashboard) -> Fold {
    const REACH: usize = 3;
    let key = || Span::styled(format!(" {}", dashboard.key("pick-layout")), theme::ACCENT);
    let pick = |dashboard: &mut Dashboard| dashboard.update(Action::PickLayout);
    let (mut open, mut shut) = (Links::default(), Links::default());
    shut.link([key(), " Dashboards".into(), Span::styled("▸", theme::MUTED)], pick);
    open.link([key()], pick);
    let present = dashboard.tab().is_none().then_some(dashboard.frame.layout);
    for (place, layout) in dashboard.preferences.layouts.iter().enumerate() {
        if place != OVERVIEW && place.abs_diff(present.unwrap_or(1)) <= REACH {
            let style = (present == Some(place)).then_some(theme::SELECTED);
            tab(&mut open, "", layout.name(), style, Place::Layout(place));
        }
    }
    Fold { is_present: present.is_some(), open, shut }
}

fn tab(bar: &mut Links, key: &str, name: &str, style: Option<Style>, place: Place) {
    let key = if key.is_empty() { String::new() } else { format!("{key} ") };
    let key = Span::styled(key, style.unwrap_or(theme::ACCENT));
    let name = Span::styled(name.to_owned(), style.unwrap_or(theme::PLAIN));
    bar.link([" ".into(), key, name], move |dashboard| {
        dashboard.visit(place);
        None
    });
}

/// How a view's tab stands out while it has trouble to show.
fn alarm(dashboard: &Dashboard, view: View) -> Option<Style> {
    let moment = dashboard.present();
    match view {
        View::Traps if !moment.state.traps.is_empty() => Some(theme::ERROR),
        View::Rules if violations(moment) != 0 => Some(theme::ERROR),
        View::Findings if let Some(browser) = &dashboard.browser => browser.alarm(),
        View::Findings => findings_style(&moment.state),
        View::Debug if !moment.sight.halted.is_empty() => Some(theme::WARNING),
        _ => None,
    }
}
