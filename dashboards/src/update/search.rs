//! Searching the event log.

use std::rc::Rc;

use ipcscope_query::Filter;

use crate::log::Search;
use crate::{Dashboard, Notice, View, words};

const NO_SEARCH: &str = "Nothing is searched for yet. Press / and write a filter.";

impl Dashboard {
    /// `None` ends the search.
    pub(super) fn search(&mut self, filter: Option<Filter>) {
        let earlier = self.log.search.take();
        // The hold was the last search's, and would hide all that has happened since.
        if earlier.is_some() {
            self.log.follow();
        }
        let shows_only_matches = earlier.is_some_and(|search| search.shows_only_matches);
        if let Some(filter) = filter {
            self.log.search = Some(Search { filter: filter.into(), shows_only_matches });
            self.seek(true);
        }
    }

    pub(super) fn seek(&mut self, is_older: bool) {
        if !self.show_search() || self.log.seek(is_older, &Rc::clone(self.moment())) {
            return;
        }
        let mut text = match self.log_rows().undecided {
            0 => "None of the events that are kept matches.".to_owned(),
            count => format!(
                "None of the events that are kept is known to match. The trace lacks what would \
                decide {}, such as a payload that was not captured.",
                words::grouped(count)
            ),
        };
        if self.latest.is_live() || self.latest.is_playing() {
            text += " New ones that do will be marked.";
        }
        if !self.log.shows_sleep {
            text += " Idle and wake are searched only while s shows them.";
        }
        self.notice = Some(Notice { text, is_error: false });
    }

    pub(super) fn toggle_matches(&mut self) {
        self.show_search();
        if let Some(search) = &mut self.log.search {
            search.shows_only_matches = !search.shows_only_matches;
        }
    }

    /// Goes to the log if there is a search, and says whether there is.
    fn show_search(&mut self) -> bool {
        if self.log.search.is_none() {
            self.complain(NO_SEARCH);
            return false;
        }
        let is_expanded = self.is_expanded && self.view == View::Events;
        self.show(View::Events);
        (self.is_expanded, self.notice) = (is_expanded, None);
        true
    }
}
