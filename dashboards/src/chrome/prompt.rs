//! The prompt's text, what there is to say about it, and the list of its candidates.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use super::footer::{keys, remark};
use crate::prompt::{Prompt, Purpose, command};
use crate::widgets::pane::Pane;
use crate::widgets::table::window;
use crate::widgets::{entries, wrap};
use crate::{theme, words};

/// A longer text scrolls, to keep the cursor in sight.
const INPUT_LINES: usize = 4;
const MENU_LINES: usize = 8;

pub fn lines(prompt: &Prompt, width: u16) -> Vec<Line<'static>> {
    let caveat = prompt.caveat.iter().flat_map(|text| remark("▲", text, theme::WARNING, width));
    input(prompt, width).into_iter().chain(caveat).chain(guidance(prompt, width)).collect()
}

fn label(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Inject => " Inject ",
        Purpose::Search => " Search ",
        Purpose::Command => " Command ",
        Purpose::Type => " Type ",
        Purpose::Rows => " Names ",
    }
}

/// What has been typed, with its cursor and any mistake marked.
fn input(prompt: &Prompt, width: u16) -> Vec<Line<'static>> {
    let (label, cursor) = (label(prompt.purpose), prompt.cursor());
    let text = format!("{} ", prompt.input.value());
    let character = |(at, it): (usize, char)| (at, &text[at..at + it.len_utf8()]);
    let room = usize::from(width).saturating_sub(label.len() + 1);
    let (mut rows, mut used) = (vec![Vec::new()], 0);
    for (at, character) in text.char_indices().map(character) {
        let columns = Span::raw(character).width();
        if used + columns > room && used != 0 {
            rows.push(Vec::new());
            used = 0;
        }
        used += columns;
        rows.last_mut().into_iter().for_each(|row| row.push((at, character)));
    }
    // Something that is missing is marked where it should be.
    let span = prompt.problem.as_ref().and_then(|problem| problem.span.clone());
    let wrong = span.map_or(0..0, |span| span.start..span.end.max(span.start + 1));
    let styled = |&(at, character): &(usize, &str)| {
        let style = if wrong.contains(&at) { theme::MISTAKE } else { theme::PLAIN };
        Span::styled(character.to_owned(), if at == cursor { style.reversed() } else { style })
    };
    let with_cursor = rows.iter().position(|row| row.iter().any(|(at, _)| *at == cursor));
    // The first row always shows, as it says what all the others are for.
    let shown = window(rows.len() - 1, INPUT_LINES - 1, with_cursor.unwrap_or(0).saturating_sub(1));
    let line = |row: usize| {
        let margin = match row {
            0 => Span::styled(label, theme::INJECTED.reversed()),
            _ => Span::raw(" ".repeat(label.len())),
        };
        let is_cut = row == shown.start + 1 && row != 1 || row == shown.end && row + 1 < rows.len();
        let gap = Span::raw(if is_cut { "…" } else { " " });
        [margin, gap].into_iter().chain(rows[row].iter().map(styled)).collect()
    };
    [0].into_iter().chain(shown.start + 1..=shown.end).map(line).collect()
}

fn guidance(prompt: &Prompt, width: u16) -> Vec<Line<'static>> {
    let (verb, refusal, example) = match prompt.purpose {
        Purpose::Type => {
            return vec![keys(
                [("Enter", "send the line"), ("Esc", "stop typing")].into_iter(),
                width,
            )];
        }
        Purpose::Inject => ("send", "Not sent: ", ("NAME=times:3 VALUE", "")),
        Purpose::Search => ("search", "", ("get and len > 8", "")),
        Purpose::Rows => ("keep", "", ("* ?", "stand for any text, any letter")),
        Purpose::Command => ("run", "", ("", "")),
    };
    let usage = command::usage(prompt.input.value()).filter(|_| prompt.purpose == Purpose::Command);
    match (&prompt.problem, usage) {
        (Some(problem), _) if prompt.is_refused => {
            remark("✖", &format!("{refusal}{}", problem.message), theme::ERROR, width)
        }
        (Some(problem), _) => remark("▲", &problem.message, theme::WARNING, width),
        (None, Some(usage)) => wrap::hanging(" ", &usage, theme::MUTED, width),
        (None, None) => {
            let hints =
                [("Enter", verb), ("Esc", "cancel"), ("Tab", "complete"), ("↑↓", "history")];
            vec![keys(hints.into_iter().chain([example]), width)]
        }
    }
}

/// Lists the candidates over the bottom of `body`, near the text that they would replace.
pub fn menu(prompt: &Prompt, body: Rect, buffer: &mut Buffer) {
    let candidates = &prompt.menu.candidates;
    if candidates.is_empty() {
        return;
    }
    let shown = &candidates[window(candidates.len(), MENU_LINES, prompt.chosen.unwrap_or(0))];
    let widest = |widths: &mut dyn Iterator<Item = &String>| {
        widths.map(|text| Span::raw(text).width()).max().unwrap_or(0)
    };
    let labels = widest(&mut shown.iter().map(|it| &it.label));
    let abouts = widest(&mut shown.iter().map(|it| &it.about));
    let width = (labels + abouts + 6).max(20).min(body.width.into()) as u16;
    let height = body.height.min(shown.len() as u16 + 2);
    let typed = prompt.input.value().get(..prompt.menu.span.start).unwrap_or_default();
    let x = label(prompt.purpose).len() + Span::raw(typed).width() - 1;
    let x = x.min((body.width - width).into()) as u16;
    let pane = &mut Pane::new(Rect::new(body.x + x, body.bottom() - height, width, height), buffer);
    Clear.render(pane.area, pane.buffer);
    entries::draw(pane.title("Tab"), candidates.len(), prompt.chosen, |index| {
        let candidate = &candidates[index];
        let about = Span::styled(&candidate.about, theme::MUTED);
        vec![Line::from(vec![words::padded(&candidate.label, labels + 2).into(), about])]
    });
}
