//! The notice and the keys, or the prompt in their place.

use ratatui::text::{Line, Span};

use super::links::Links;
use super::prompt;
use crate::keymap::{self, Binding, Stroke};
use crate::prompt::Purpose;
use crate::widgets::wrap;
use crate::{Dashboard, Notice, theme};

/// A longer notice is cut short, so that it cannot take the screen.
const NOTICE_LINES: usize = 6;

pub fn lines(dashboard: &Dashboard, width: u16) -> Vec<Links> {
    let notice = dashboard.notice.iter().flat_map(|text| notice(text, width));
    if let Some(prompt) = &dashboard.prompt {
        // The console's line stays open, while any other's notice would be about the last one.
        let notice = notice.filter(|_| prompt.purpose == Purpose::Type);
        return notice.chain(prompt::lines(prompt, width)).map(Links::from).collect();
    }
    notice.map(Links::from).chain([hints(dashboard, width)]).collect()
}

/// The keys that are of use now. After the first section come those that matter most here.
fn hints(dashboard: &Dashboard, width: u16) -> Links {
    let mut sections: Vec<_> = keymap::sections().map(|section| section.bindings).collect();
    let first = [sections.remove(0), dashboard.view.page().keys];
    let mut others: Vec<_> = sections.into_iter().flatten().collect();
    others.sort_by_key(|binding| !binding.views.contains(&dashboard.view));
    let mut line = Links::default();
    for hint in
        first.into_iter().flatten().chain(others).filter_map(|binding| hint(dashboard, binding))
    {
        if line.width() + hint.width() > width.into() {
            break;
        }
        line.append(hint);
    }
    line
}

/// A click on a key presses it, and a click on the words presses the last.
fn hint(dashboard: &Dashboard, binding: &Binding) -> Option<Links> {
    let meaning = dashboard.offers(binding).then(|| (binding.meaning)(dashboard))??;
    let firsts = binding.keys.iter().filter_map(|key| dashboard.preferences.keymap.first(key));
    let strokes: Vec<_> = firsts.collect();
    let press = |stroke: Stroke| move |dashboard: &mut Dashboard| dashboard.press(stroke.into());
    let mut hint = Links::default();
    for (place, &stroke) in strokes.iter().enumerate() {
        let space = if place != 0 && stroke.is_arrow() { "" } else { " " };
        hint.link([Span::styled(format!("{space}{stroke}"), theme::TITLE)], press(stroke));
    }
    hint.link([Span::styled(format!(" {meaning} "), theme::MUTED)], press(*strokes.last()?));
    Some(hint)
}

/// As many whole hints as fit.
pub fn keys(
    hints: impl Iterator<Item = (&'static str, &'static str)>,
    width: u16,
) -> Line<'static> {
    let mut line = Line::default();
    for (key, meaning) in hints {
        let hint = Line::from(vec![
            Span::styled(format!(" {key} "), theme::TITLE),
            Span::styled(format!("{meaning} "), theme::MUTED),
        ]);
        if line.width() + hint.width() > width.into() {
            break;
        }
        line.extend(hint);
    }
    line
}

fn notice(notice: &Notice, width: u16) -> Vec<Line<'static>> {
    let (mark, style) = if notice.is_error { ("✖", theme::ERROR) } else { ("»", theme::STRONG) };
    remark(mark, &notice.text, style, width)
}

/// `text` after `mark`. What does not fit is left out of its middle, as its end says what to do.
pub fn remark(
    mark: &str,
    text: &str,
    style: ratatui::style::Style,
    width: u16,
) -> Vec<Line<'static>> {
    let mut lines = wrap::hanging(Span::styled(format!(" {mark} "), style), text, style, width);
    if lines.len() > NOTICE_LINES {
        lines.splice(NOTICE_LINES - 3..lines.len() - 2, [Line::raw("   …")]);
    }
    lines
}
