//! Carrying out the commands of time travel.

use std::path::PathBuf;

use ipcscope_history::At;

use super::Goal;
use crate::prompt::travel::{Command, Place};
use crate::{Dashboard, Effect, Request};

impl Dashboard {
    pub(crate) fn carry_out(&mut self, command: Command) -> Option<Effect> {
        self.notice = None;
        match command {
            Command::GoTo(Place::End) => self.follow(),
            Command::GoTo(place) => match self.goal(&place) {
                Ok(goal) => self.go_to_named(goal),
                Err(why) => self.complain(why),
            },
            Command::Bookmark(name) => self.set_bookmark(name),
            Command::Unbookmark(name) => self.remove_bookmarks(name),
            Command::ListBookmarks => self.list_bookmarks(),
            Command::Save { path, range, force } => match self.saving(path, range, force) {
                Ok(request) => {
                    let effect = self.ask(request);
                    self.say("Saving…".into());
                    return effect;
                }
                Err(why) => self.complain(why),
            },
        }
        None
    }

    fn goal(&self, place: &Place) -> Result<Goal, String> {
        let ((first, last), cursor) = (self.extent(), self.cursor());
        Ok(match *place {
            Place::At(At::Event(number)) => Goal::Event(number),
            Place::At(At::Time(ns)) => Goal::Time(ns),
            Place::Later(ns) => Goal::Time(cursor.time_ns.saturating_add_signed(ns)),
            Place::Share(share) => {
                Goal::Time(first.time_ns + ((last.time_ns - first.time_ns) as f64 * share) as u64)
            }
            Place::Start => Goal::Exactly(first),
            Place::End => Goal::Exactly(last),
            Place::Anchor => Goal::Exactly(self.anchor.ok_or_else(|| {
                format!("There is no anchor. {} sets it at the cursor.", self.key("anchor"))
            })?),
            Place::Cursor => Goal::Exactly(cursor),
            Place::Bookmark(ref name) => Goal::Exactly(self.bookmark(name)?.position),
        })
    }

    fn saving(
        &self,
        path: PathBuf,
        range: Option<[Place; 2]>,
        force: bool,
    ) -> Result<Request, String> {
        if range.is_none() && self.anchor.is_none() {
            return Err(format!(
                "Set the anchor with {} at one end and move the cursor to the other, or give a range: \
                 `save FILE 1.5s..2s`, or `..` for all.",
                self.key("anchor")
            ));
        }
        let time = |place: &Place| match self.goal(place)? {
            Goal::Time(ns) | Goal::Exactly(super::Position { time_ns: ns, .. }) => Ok(ns),
            _ => Err("A range is of times, such as `1.5s..2s`, or of bookmarks.".to_owned()),
        };
        let [from, to] = range.unwrap_or([Place::Anchor, Place::Cursor]);
        // The end of a recording that is still being indexed is not known yet.
        let (from, to) = (time(&from)?, if let Place::End = to { u64::MAX } else { time(&to)? });
        Ok(Request::Save { from_ns: from.min(to), to_ns: from.max(to), path, force })
    }
}
