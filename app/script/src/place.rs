//! Rhai says only where things start. This finds the stretches of text that they take.

use ipcscope_query::Span;
use rhai::Position;

/// A call as it is written.
pub struct Call {
    /// From its name to its closing parenthesis.
    pub span: Span,
    pub arguments: Vec<Span>,
}

/// The byte at `position`, or the end of the text if there is none.
pub fn offset(text: &str, position: Position) -> usize {
    let Some(line) = position.line() else { return text.trim_end().len() };
    let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
    let column = position.position().unwrap_or(1) - 1;
    let found = text[start..].char_indices().nth(column);
    found.map_or(text.trim_end().len(), |(at, _)| start + at)
}

/// The word, the string or else the character at `position`.
pub fn token(text: &str, position: Position) -> Span {
    // Rhai may point at the space before it.
    let at = offset(text, position);
    let rest = text[at..].trim_start_matches(' ');
    let start = text.len() - rest.len();
    let word = rest.find(|it| !is_in_word(it)).unwrap_or(rest.len());
    start..start + if word == 0 { piece(rest) } else { word }
}

/// The call whose name is at `position`. If none is there, it is the token, with no arguments.
pub fn call(text: &str, position: Position) -> Call {
    let name = token(text, position);
    let (mut at, mut depth, mut arguments) = (name.end, 0, Vec::new());
    let mut argument: Option<Span> = None;
    while at < text.len() {
        let span = at..at + piece(&text[at..]);
        at = span.end;
        match (&text[span.clone()], depth) {
            (it, _) if it.trim().is_empty() || it.starts_with("//") || it.starts_with("/*") => {}
            ("(", 0) => depth = 1,
            (_, 0) => break,
            (",", 1) => arguments.extend(argument.take()),
            (")", 1) => {
                arguments.extend(argument);
                return Call { span: name.start..at, arguments };
            }
            (it, _) => {
                depth += i32::from(matches!(it, "(" | "[" | "{"));
                depth -= i32::from(matches!(it, ")" | "]" | "}"));
                argument = Some(argument.map_or(span.start, |it| it.start)..span.end);
            }
        }
    }
    Call { span: name, arguments: Vec::new() }
}

/// Where `part` of the string `value` is written, if `literal` spells that string out.
pub fn within(text: &str, literal: &Span, value: &str, part: &Span) -> Option<Span> {
    let written = &text[literal.clone()];
    let mut at =
        written.find(['"', '`']).filter(|&at| written[..at].bytes().all(|it| it == b'#'))?;
    let has_escapes = written.starts_with('"');
    at += 1;
    let mut offsets = Vec::with_capacity(value.len() + 1);
    for character in value.chars() {
        offsets.extend(std::iter::repeat_n(literal.start + at, character.len_utf8()));
        at += match written.get(at..)? {
            rest if has_escapes && rest.starts_with('\\') => 2,
            rest if rest.starts_with(character) => character.len_utf8(),
            _ => return None,
        };
    }
    offsets.push(literal.start + at);
    let span = *offsets.get(part.start)?..*offsets.get(part.end)?;
    text.get(span.clone()).map(|_| span)
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_in_word(it)).filter(|word| !word.is_empty())
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The length of the string, the comment or else the character that `text` starts with.
fn piece(text: &str) -> usize {
    let through = |from: usize, end: &str| {
        text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
    };
    let hashes = text.len() - text.trim_start_matches('#').len();
    match text.chars().next() {
        _ if text.starts_with("//") => through(2, "\n"),
        _ if text.starts_with("/*") => through(2, "*/"),
        Some('#') if text[hashes..].starts_with('"') => {
            through(hashes + 1, &format!("\"{}", &text[..hashes]))
        }
        Some('`') => through(1, "`"),
        Some(quote @ ('"' | '\'')) => {
            let mut is_escaped = false;
            let end = text[1..].find(|it| {
                let is_end = it == '\n' || it == quote && !is_escaped;
                is_escaped = it == '\\' && !is_escaped;
                is_end
            });
            end.map_or(text.len(), |at| at + 2)
        }
        first => first.map_or(0, char::len_utf8),
    }
}
