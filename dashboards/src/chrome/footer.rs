//! The notice and the keys, or the prompt in their place.

use ratatui::text::{Line, Span};

use crate::prompt::{Prompt, Purpose};
use crate::{BINDINGS, Dashboard, Notice, theme};

/// A longer notice is cut short, so that it cannot take the screen.
const NOTICE_LINES: usize = 3;

pub fn lines(dashboard: &Dashboard, width: u16) -> Vec<Line<'static>> {
    let width = usize::from(width);
    let notice = dashboard.notice.iter().flat_map(|text| notice(text, width));
    if let Some(prompt) = &dashboard.prompt {
        // The console's line stays open, while the notice of an injection would be the last one's.
        let notice = notice.filter(|_| prompt.purpose == Purpose::Type);
        return notice.chain([input(prompt, width), guidance(prompt, width)]).collect();
    }
    let hints = BINDINGS.iter().filter_map(|binding| binding.hint.as_ref());
    let useful = hints.filter_map(|hint| Some((hint.key, (hint.meaning)(dashboard)?)));
    notice.chain([keys(useful, width)]).collect()
}

/// As many whole hints as fit.
fn keys(hints: impl Iterator<Item = (&'static str, &'static str)>, width: usize) -> Line<'static> {
    let mut line = Line::default();
    for (key, meaning) in hints {
        let hint = Line::from(vec![
            Span::styled(format!(" {key} "), theme::TITLE),
            Span::styled(format!("{meaning} "), theme::MUTED),
        ]);
        if line.width() + hint.width() > width {
            break;
        }
        line.extend(hint);
    }
    line
}

/// The notice, broken between words: its end often says what to do next.
fn notice(notice: &Notice, width: usize) -> Vec<Line<'static>> {
    let (mark, style) =
        if notice.is_error { (" ✖", theme::ERROR) } else { (" »", theme::STRONG) };
    let mut lines = vec![Line::styled(mark, style)];
    for word in notice.text.split(' ').map(|word| Span::raw(format!(" {word}"))) {
        let last = lines.len() - 1;
        if lines[last].width() + word.width() > width && lines.len() < NOTICE_LINES {
            lines.push(Line::from(vec!["  ".into(), word]).style(style));
        } else {
            lines[last].push_span(word);
        }
    }
    lines
}

/// What has been typed, scrolled so that the cursor is in sight.
fn input(prompt: &Prompt, width: usize) -> Line<'static> {
    let label = match prompt.purpose {
        Purpose::Inject => " Inject ",
        Purpose::Type => " Type ",
    };
    let mut characters: Vec<_> =
        prompt.input.value().chars().chain([' ']).map(|c| Span::raw(c.to_string())).collect();
    let cursor = prompt.input.cursor();
    characters[cursor].style = theme::PLAIN.reversed();
    // One column is the space after the label, and one is for an ellipsis.
    let mut room = width.saturating_sub(label.len() + 2);
    let fits =
        |character: &&Span| room.checked_sub(character.width()).map(|left| room = left).is_some();
    let shown = characters[..=cursor].iter().rev().take_while(fits).count();
    let label = [Span::styled(label, theme::INJECTED.reversed()), Span::raw(" ")];
    label.into_iter().chain(characters.drain(cursor + 1 - shown..)).collect()
}

fn guidance(prompt: &Prompt, width: usize) -> Line<'static> {
    if prompt.purpose == Purpose::Type {
        return keys([("Enter", "send the line"), ("Esc", "stop typing")].into_iter(), width);
    }
    let Some(error) = &prompt.error else {
        let forms = [("CHANNEL=hex:c0ffee", "or"), ("CHANNEL=text:hello", "")];
        return keys([("Enter", "send"), ("Esc", "cancel")].into_iter().chain(forms), width);
    };
    Line::styled(format!(" ✖ Not sent: {error}"), theme::ERROR)
}
