//! What can be typed at a cursor.

use ipcscope_model::ChannelId;
use ipcscope_trace::{Severity, State};
use ipcscope_values::{Path, ScalarKind};

use crate::compile::words;
use crate::error::Span;
use crate::field::{FIELDS, Field};
use crate::finding::kind_names;
use crate::name::Named;
use crate::parse::{MAX_LEN, Wanted, wanted_after};
use crate::payload::call_types;
use crate::syntax::Operator;
use crate::token::{closers, is_bare, quote};

/// What can stand in place of the word before a cursor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completion {
    /// The bytes of the text to replace, which end at the cursor.
    pub span: Span,
    /// Each is safe to print.
    pub candidates: Vec<String>,
}

/// Completes `text` at byte `cursor`, with the names and types in `state`.
pub fn complete(text: &str, cursor: usize, state: &State) -> Completion {
    let before = &text[..text.floor_char_boundary(cursor)];
    let start = token_start(before);
    let (head, token) = before.split_at(start);
    let connectives = || vec!["and".to_owned(), "or".to_owned()];
    let mut typed = token;
    let mut candidates = match wanted_after(head).filter(|_| text.len() <= MAX_LEN) {
        None => Vec::new(),
        Some(Wanted::Condition) => match (Field::find(token), token.rsplit_once('.')) {
            (Some((Field::Payload, _)), Some((parent, name))) => {
                typed = name;
                let paths = paths(parent, text, state);
                paths.iter().flat_map(Path::members).map(str::to_owned).collect()
            }
            _ => FIELDS
                .map(|it| it.0)
                .into_iter()
                .chain(words())
                .chain(["not"])
                .map(Into::into)
                .collect(),
        },
        Some(Wanted::After(word)) => Field::find(&word).map_or_else(connectives, |(field, _)| {
            let operators = Operator::ALL.into_iter().filter(|&operator| field.takes(operator));
            let alone = if field == Field::Finding { connectives() } else { Vec::new() };
            alone.into_iter().chain(operators.map(|operator| operator.symbol().into())).collect()
        }),
        Some(Wanted::Value(word)) => values(&word, text, state),
        Some(Wanted::Connective) => connectives(),
    };
    let bare = |text: &str| text.trim_start_matches(|it| closers(it).is_some()).to_lowercase();
    let (prefix, mut seen) = (bare(typed), std::collections::HashSet::new());
    candidates.retain(|it| bare(it).starts_with(&prefix) && seen.insert(it.clone()));
    Completion { span: before.len() - typed.len()..before.len(), candidates }
}

/// Where the word or the open quote at the end of `text` begins.
fn token_start(text: &str) -> usize {
    let (mut open, mut characters) = (None::<(usize, &str)>, text.char_indices());
    while let Some((at, character)) = characters.next() {
        match open {
            None => open = closers(character).map(|closers| (at, closers)),
            Some(_) if character == '\\' => _ = characters.next(),
            Some((_, closers)) if closers.contains(character) => open = None,
            Some(_) => {}
        }
    }
    open.map_or(text.trim_end_matches(is_bare).len(), |(at, _)| at)
}

/// What `word`, which begins with `payload`, is on the channels that `text` names, or else on all.
fn paths(word: &str, text: &str, state: &State) -> Vec<Path> {
    let path = Field::find(word).map_or("", |(_, path)| path);
    let all = ChannelId::all().take(state.channels.len());
    let is_named = |id: &ChannelId| {
        let name = &state.channels[id.index()].name;
        text.contains(&quote(name)) || text.split(|it| !is_bare(it)).any(|word| word == name)
    };
    let names_any = all.clone().any(|id| is_named(&id));
    let channels = all.filter(|id| !names_any || is_named(id));
    let calls = call_types(state).filter(|_| !names_any);
    let types = channels.filter_map(|id| state.channel_type(id)).chain(calls);
    types.filter_map(|ty| Path::compile(ty, path).ok()).collect()
}

fn values(word: &str, text: &str, state: &State) -> Vec<String> {
    let mut values = match Field::find(word) {
        Some((Field::Named(named), _)) => {
            let names = named.names(state);
            let tail = |name: &str| match named {
                Named::Source => quote(name.rsplit('/').next().unwrap_or(name)),
                _ => quote(name),
            };
            names.iter().map(|name| tail(name)).collect()
        }
        Some((Field::Measure(measure), _)) => {
            return measure.words().iter().map(|&word| word.into()).collect();
        }
        Some((Field::Payload, _)) => {
            let names = |path: &Path| match path.kind() {
                Some(ScalarKind::Bool) => vec!["false".into(), "true".into()],
                _ => path.names().into_iter().map(str::to_owned).collect(),
            };
            return paths(word, text, state).iter().flat_map(names).collect();
        }
        Some((Field::Finding, _)) => kind_names().map(Into::into).collect(),
        Some((Field::Severity, _)) => return Severity::ALL.map(|it| it.name().into()).into(),
        Some((Field::Text, _)) | None => Vec::new(),
    };
    values.sort();
    values
}
