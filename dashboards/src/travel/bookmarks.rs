//! Places to come back to, and the anchor to measure from.

use super::{Goal, Position};
use crate::{Dashboard, words};

#[derive(Clone)]
pub(crate) struct Bookmark {
    pub position: Position,
    /// Safe to print.
    pub name: String,
}

impl Bookmark {
    fn words(&self) -> String {
        format!("{} at {} s", self.name, words::instant(self.position.time_ns))
    }
}

impl Dashboard {
    pub(crate) fn toggle_anchor(&mut self) {
        self.anchor = Some(self.cursor()).filter(|&cursor| self.anchor != Some(cursor));
    }

    pub(super) fn toggle_bookmark(&mut self) {
        match self.bookmarks.iter().find(|it| it.position == self.cursor()) {
            Some(here) => self.remove_bookmarks(Some(here.name.clone())),
            None => self.set_bookmark(None),
        }
    }

    /// It replaces one of the same name, or at the same place.
    pub(super) fn set_bookmark(&mut self, name: Option<String>) {
        let is_free = |name: &String| self.bookmark(name).is_err();
        let name = name.or_else(|| (1..).map(|number| format!("b{number}")).find(is_free));
        let new = Bookmark { position: self.cursor(), name: name.unwrap_or_default() };
        self.say(format!(
            "Bookmark {}. {} goes to the next.",
            new.words(),
            self.key("next-bookmark")
        ));
        self.bookmarks.retain(|it| it.name != new.name && it.position != new.position);
        let place = self.bookmarks.partition_point(|it| it.position < new.position);
        self.bookmarks.insert(place, new);
    }

    /// `None` is all of them.
    pub(super) fn remove_bookmarks(&mut self, name: Option<String>) {
        if let Some(Err(why)) = name.as_ref().map(|name| self.bookmark(name)) {
            return self.complain(why);
        }
        self.bookmarks.retain(|it| name.as_ref().is_some_and(|name| it.name != *name));
        self.say(format!(
            "Removed {}.",
            name.map_or("every bookmark".into(), |it| format!("bookmark {it}"))
        ));
    }

    pub(super) fn bookmark(&self, name: &str) -> Result<&Bookmark, String> {
        let found = self.bookmarks.iter().find(|bookmark| bookmark.name == name);
        found.ok_or_else(|| format!("No bookmark is called `{name}`. `:bookmarks` lists them."))
    }

    /// After the last comes the first.
    pub(super) fn go_to_next_bookmark(&mut self) {
        let next = self.bookmarks.iter().find(|it| it.position > self.cursor());
        let Some(next) = next.or(self.bookmarks.first()).cloned() else {
            return self.list_bookmarks();
        };
        self.say(format!("Bookmark {}.", next.words()));
        self.go_to_named(Goal::Exactly(next.position));
    }

    pub(super) fn list_bookmarks(&mut self) {
        let all = Vec::from_iter(self.bookmarks.iter().map(Bookmark::words));
        self.say(match all.is_empty() {
            true => {
                format!("There are no bookmarks. {} sets one at the cursor.", self.key("bookmark"))
            }
            false => format!("Bookmarks: {}.", all.join(", ")),
        });
    }
}
