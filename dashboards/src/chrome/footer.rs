//! The notice and the keys, or the prompt in their place.

use ratatui::text::{Line, Span};

use super::prompt;
use crate::prompt::Purpose;
use crate::widgets::wrap;
use crate::{BINDINGS, Dashboard, Notice, theme};

/// A longer notice is cut short, so that it cannot take the screen.
const NOTICE_LINES: usize = 6;

pub fn lines(dashboard: &Dashboard, width: u16) -> Vec<Line<'static>> {
    let notice = dashboard.notice.iter().flat_map(|text| notice(text, width));
    if let Some(prompt) = &dashboard.prompt {
        // The console's line stays open, while any other's notice would be about the last one.
        let notice = notice.filter(|_| prompt.purpose == Purpose::Type);
        return notice.chain(prompt::lines(prompt, width)).collect();
    }
    let hints = BINDINGS.iter().filter_map(|binding| binding.hint.as_ref());
    let useful = hints.filter_map(|hint| Some((hint.key, (hint.meaning)(dashboard)?)));
    notice.chain([keys(useful, width)]).collect()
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
