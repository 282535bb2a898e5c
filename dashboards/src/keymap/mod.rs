//! The tables of keys. They also make the footer, the help and the table in the docs.

mod common;
mod rebind;
mod stroke;

use std::collections::BTreeMap;

use crossterm::event::KeyEvent;

pub use self::rebind::Keys;
pub(crate) use self::stroke::Stroke;
use crate::{Action, Dashboard, View};

/// The keys of every view. The footer drops hints from the end when it is short of room.
const SECTIONS: &[Section] = &[
    common::GENERAL,
    common::DEBUGGER,
    common::SCREEN,
    crate::travel::keys::KEYS,
    common::EVENTS,
    common::ROWS,
    crate::tables::KEYS,
];

/// Bindings that the help lists under one title.
#[derive(Clone, Copy)]
pub(crate) struct Section {
    pub title: &'static str,
    pub bindings: &'static [Binding],
}

/// Actions that share a line of the help and a hint in the footer.
pub(crate) struct Binding {
    pub help: &'static str,
    pub keys: &'static [Key],
    /// What the keys would do now, or `None` where they are of no use.
    pub meaning: fn(&Dashboard) -> Option<&'static str>,
    /// The views in whose help it comes first.
    pub views: &'static [View],
}

/// An action, with the name that rebinds it and its default keys.
pub(crate) struct Key {
    pub name: &'static str,
    strokes: &'static str,
    pub action: Action,
}

/// `strokes` has spaces between its keys.
pub(crate) const fn key(name: &'static str, strokes: &'static str, action: Action) -> Key {
    Key { name, strokes, action }
}

/// An action that calls a method of the dashboard, and has no effect beyond it.
macro_rules! run {
    ($method:ident($($argument:expr),*)) => {
        $crate::Action::Run(|dashboard| {
            dashboard.$method($($argument),*);
            None
        })
    };
}
pub(crate) use run;

impl Key {
    fn name(&self) -> String {
        self.name.to_ascii_lowercase()
    }

    fn defaults(&self) -> Vec<Stroke> {
        self.strokes.split(' ').map(|name| name.parse().expect("a default key")).collect()
    }
}

impl Binding {
    pub const fn new(help: &'static str, keys: &'static [Key]) -> Self {
        Self { help, keys, meaning: |_| None, views: &[] }
    }

    /// Gives it a place in the footer.
    pub const fn hint(self, meaning: fn(&Dashboard) -> Option<&'static str>) -> Self {
        Self { meaning, ..self }
    }

    /// Whether a newcomer needs it to get anywhere.
    pub fn is_basic(&self) -> bool {
        self.keys.iter().any(|key| matches!(key.action, Action::Quit | Action::NextView))
    }

    /// Says where a key of every view matters most.
    pub const fn of(self, views: &'static [View]) -> Self {
        Self { views, ..self }
    }
}

/// The sections of every view.
pub(crate) fn sections() -> impl Iterator<Item = Section> {
    SECTIONS.iter().copied().chain([Section { title: "Views", bindings: View::BINDINGS }])
}

/// Every section, and the view that has it to itself, if one does.
fn all_sections() -> impl Iterator<Item = (Option<View>, Section)> {
    let own =
        |view: View| (Some(view), Section { title: view.title(), bindings: view.page().keys });
    sections().map(|section| (None, section)).chain(View::ALL.map(own))
}

fn all_keys() -> impl Iterator<Item = (Option<View>, &'static Key)> {
    all_sections().flat_map(|(view, section)| keys_of(section.bindings).map(move |key| (view, key)))
}

fn keys_of(
    bindings: impl IntoIterator<Item = &'static Binding>,
) -> impl Iterator<Item = &'static Key> {
    bindings.into_iter().flat_map(|binding| binding.keys)
}

/// Which keys do what: the defaults, but for those that the user has rebound.
#[derive(Clone, Debug, Default)]
pub struct Keymap {
    rebound: BTreeMap<String, Vec<Stroke>>,
}

impl Keymap {
    fn strokes(&self, key: &Key) -> Vec<Stroke> {
        self.rebound.get(&key.name()).cloned().unwrap_or_else(|| key.defaults())
    }

    /// The key that hints name, unless the action has none.
    pub(crate) fn first(&self, key: &Key) -> Option<Stroke> {
        self.strokes(key).first().copied()
    }

    /// All the keys of `binding`: each action's first, then each one's second.
    pub(crate) fn label(&self, binding: &Binding) -> Vec<String> {
        let ranked = binding.keys.iter().flat_map(|key| self.strokes(key).into_iter().enumerate());
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.iter().map(|(_, stroke)| stroke.to_string()).collect()
    }

    fn find(
        &self,
        bindings: impl IntoIterator<Item = &'static Binding>,
        stroke: Stroke,
    ) -> Option<Action> {
        keys_of(bindings).find(|key| self.strokes(key).contains(&stroke)).map(|key| key.action)
    }

    /// A table for each section, as the docs have them.
    pub fn markdown(&self) -> String {
        let quoted = |words: Vec<String>| {
            Vec::from_iter(words.iter().map(|word| format!("`{}`", word.replace('|', "\\|"))))
                .join(" ")
        };
        let row = |binding: &Binding| {
            let names = quoted(binding.keys.iter().map(Key::name).collect());
            format!("| {} | {} | {names} |\n", quoted(self.label(binding)), binding.help)
        };
        let table = |(view, section): (Option<View>, Section)| {
            let (place, title) = (if view.is_some() { "In " } else { "" }, section.title);
            let rows: String = section.bindings.iter().map(row).collect();
            format!("\n## {place}{title}\n\n| Key | Action | Name |\n|---|---|---|\n{rows}")
        };
        all_sections().filter(|(_, section)| !section.bindings.is_empty()).map(table).collect()
    }
}

impl Dashboard {
    /// What `event` means here. A view's own keys come first, but cannot trap the focus in it.
    pub(crate) fn action(&self, event: KeyEvent) -> Option<Action> {
        let (keymap, stroke) = (&self.preferences.keymap, Stroke::from(event));
        let common = sections().flat_map(|section| section.bindings).filter(|it| self.offers(it));
        match keymap.find(common, stroke) {
            common @ Some(Action::NextPanel | Action::PreviousPanel) if self.is_framed() => common,
            common => keymap.find(self.view.page().keys, stroke).or(common),
        }
    }

    /// How to tell the user to do the action called `name`.
    pub(crate) fn key(&self, name: &str) -> String {
        let key = all_keys().map(|(_, key)| key).find(|key| key.name.eq_ignore_ascii_case(name));
        debug_assert!(key.is_some(), "no action is called `{name}`");
        let stroke = key.and_then(|key| self.preferences.keymap.first(key));
        stroke.map_or_else(|| format!("`{name}` (unbound)"), |stroke| stroke.to_string())
    }

    /// The keys that move up and down, side by side.
    pub(crate) fn arrows(&self) -> String {
        self.key("up") + &self.key("down")
    }
}

/// Whether `event` is Ctrl-C, which quits from anywhere and cannot be rebound.
pub(crate) fn is_interrupt(event: KeyEvent) -> bool {
    Stroke::from(event) == Stroke::INTERRUPT
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_actions_that_work_together_share_a_name_or_a_key() {
        let keys: Vec<_> = all_keys().collect();
        for (place, (view, key)) in keys.iter().enumerate() {
            for (other_view, other) in &keys[..place] {
                let are_apart = view.is_some() && other_view.is_some() && view != other_view;
                assert!(are_apart || key.name() != other.name(), "{} is there twice", key.name);
                let shared = key.defaults().iter().any(|it| other.defaults().contains(it));
                assert!(!shared || view != other_view, "{} clashes with {}", key.name, other.name);
            }
        }
    }
}
