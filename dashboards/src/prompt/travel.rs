//! The commands of time travel, as they are written at the prompt.

use std::path::PathBuf;

use ipcscope_history::At;
use ipcscope_model::printable;
use ipcscope_query::parse_time;

use super::{Candidate, Menu};

/// Each one's word, arguments and purpose.
pub const VERBS: [(&str, &str, &str); 5] = [
    ("goto", "812|1.5ms|+20us|50%|BOOKMARK", "Move the cursor"),
    ("bookmark", "[NAME]", "Mark the cursor's place"),
    ("bookmarks", "", "List them"),
    ("unbookmark", "NAME|all", "Remove one"),
    ("save", "FILE [FROM..TO] [--force]", "Record from the anchor to the cursor"),
];

const PLACES: [(&str, Place, &str); 4] = [
    ("start", Place::Start, "the oldest event"),
    ("end", Place::End, "the newest"),
    ("anchor", Place::Anchor, "the second cursor"),
    ("cursor", Place::Cursor, "where it is"),
];

pub(crate) enum Command {
    GoTo(Place),
    Bookmark(Option<String>),
    /// `None` is all of them.
    Unbookmark(Option<String>),
    ListBookmarks,
    Save {
        path: PathBuf,
        range: Option<[Place; 2]>,
        force: bool,
    },
}

#[derive(Clone)]
pub(crate) enum Place {
    At(At),
    /// This many nanoseconds after the cursor.
    Later(i64),
    /// This share of the way through the trace.
    Share(f64),
    Start,
    End,
    Anchor,
    Cursor,
    Bookmark(String),
}

/// An event's number, whose digits may be grouped as the interface shows them, or a time.
pub fn parse_at(text: &str) -> Result<At, String> {
    let hint = "give an event's number, from 1, or a time with its unit, such as 812 or 1.5ms";
    match text.replace([',', '_'], "").trim().parse() {
        Ok(0) => Err(format!("there is no event 0; {hint}")),
        Ok(number) => Ok(At::Event(number)),
        Err(_) => {
            parse_time(text).map(At::Time).map_err(|_| format!("`{text}` is no moment; {hint}"))
        }
    }
}

/// `None` if `text` is some other command.
pub fn read(text: &str) -> Option<Result<Command, String>> {
    let (word, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let rest = rest.trim();
    Some(match word {
        "goto" => place(rest).map(Command::GoTo),
        "bookmark" if rest.is_empty() => Ok(Command::Bookmark(None)),
        "bookmark" => match place(rest) {
            Ok(Place::Bookmark(name)) if name != "all" && !name.contains("..") => {
                Ok(Command::Bookmark(Some(name)))
            }
            _ => Err(format!(
                "`{rest}` cannot name a bookmark; choose a word that begins with a letter and means no other place"
            )),
        },
        "bookmarks" => Ok(Command::ListBookmarks),
        "unbookmark" if rest.is_empty() => Err("give a bookmark's name, or `all`".into()),
        "unbookmark" => Ok(Command::Unbookmark((rest != "all").then(|| printable(rest)))),
        "save" => save(rest),
        _ => return None,
    })
}

fn place(text: &str) -> Result<Place, String> {
    if let Some((_, place, _)) = PLACES.iter().find(|(word, ..)| *word == text) {
        return Ok(place.clone());
    }
    if let Some(time) = text.strip_prefix(['+', '-']) {
        let ns = parse_time(time.trim()).ok().and_then(|ns| i64::try_from(ns).ok());
        let ns = ns.ok_or(format!("`{text}` is no span of time; give its unit, as in +20us"))?;
        return Ok(Place::Later(if text.starts_with('-') { -ns } else { ns }));
    }
    if let Some(percent) = text.strip_suffix('%') {
        let percent = percent.trim().parse().ok().filter(|it| (0.0..=100.0).contains(it));
        let share = percent.map(|percent: f64| Place::Share(percent / 100.0));
        return share.ok_or(format!("`{text}` is no share; give one from 0% to 100%"));
    }
    match text.chars().next() {
        None => Err("give an event's number, a time or a bookmark, such as 812 or 1.5ms".into()),
        Some(first) if first.is_alphabetic() => Ok(Place::Bookmark(printable(text))),
        Some(_) => parse_at(text).map(Place::At),
    }
}

fn save(text: &str) -> Result<Command, String> {
    let mut words = Vec::from_iter(text.split(' '));
    let force = words.extract_if(.., |word| *word == "--force").count() != 0;
    let is_range = |word: &mut &str| word.contains("..") && !word.contains(['/', '\\']);
    let ends = words.pop_if(is_range).and_then(|range| range.split_once(".."));
    let end = |text: &str, open| if text.is_empty() { Ok(open) } else { place(text) };
    let range = match ends {
        Some((from, to)) => Some([end(from, Place::Start)?, end(to, Place::End)?]),
        None => None,
    };
    Ok(Command::Save { path: file(words.join(" ").trim())?, range, force })
}

/// A name with spaces is in quotes, so that a mistyped range cannot become a part of one.
fn file(text: &str) -> Result<PathBuf, String> {
    let quoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    if let (None, Some((_, rest))) = (quoted, text.split_once(' ')) {
        return Err(format!(
            "`{rest}` is no range; write one with no spaces, as in 1.5s..2s, or put the file's name in quotes"
        ));
    }
    match quoted.unwrap_or(text) {
        "" => Err("name the file, as in `save bug.mcap`".into()),
        // No shell has read it.
        name => Ok(match name.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => name.into(),
        }),
    }
}

/// What can follow `word`, whose argument begins at `start`, if it is one of these commands.
pub fn complete(word: &str, before: &str, start: usize, bookmarks: &[String]) -> Option<Menu> {
    let bookmarks = bookmarks.iter().map(|name| Candidate::new(name, "bookmark"));
    let places = PLACES.into_iter().take(3).map(|(word, _, about)| Candidate::new(word, about));
    match word {
        "goto" => Some(Menu::of(before, start, bookmarks.chain(places))),
        "unbookmark" => Some(Menu::of(before, start, bookmarks.chain([Candidate::new("all", "")]))),
        _ => None,
    }
}
