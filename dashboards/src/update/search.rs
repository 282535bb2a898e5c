//! Searching the history.

use std::ops::RangeInclusive;

use ipcscope_history::History;
use ipcscope_query::Filter;

use crate::inquiry::Job;
use crate::search::{Lead, Search};
use crate::sift::Sift;
use crate::travel::Way;
use crate::{Dashboard, View, words};

/// The views that show the event at the cursor. From any other, a search goes to the first.
const SEARCHABLE: &[View] = &[View::Events, View::Sequence, View::Timeline];

impl Dashboard {
    /// The search, if this view goes to its matches.
    pub(crate) fn shown_search(&self) -> Option<&Search> {
        self.log.search.as_ref().filter(|_| SEARCHABLE.contains(&self.view))
    }

    /// Goes to the last match up to the cursor, or else the first after it. `None` ends the search.
    pub(super) fn search(&mut self, filter: Option<Filter>) {
        let earlier = self.log.search.take();
        // The cursor was put there by the last search, and would hide all that has happened since.
        if earlier.as_ref().is_some_and(|it| it.has(self.cursor().event)) && self.latest.is_live() {
            self.follow();
        }
        let Some(filter) = filter else { return };
        let mut search = Search::new(filter, earlier.is_some_and(|it| it.shows_only_matches));
        let cursor = self.cursor().event;
        search.pursuit =
            Some([(1..=cursor, Way::Back), (cursor + 1..=self.last_to_search(), Way::On)]);
        self.log.search = Some(search);
        self.show_search();
    }

    /// Goes to the nearest match that way, round the ends.
    pub(super) fn seek(&mut self, way: Way) {
        if !self.show_search() {
            return;
        }
        let (cursor, last) = (self.cursor().event, self.last_to_search());
        let before = cursor.saturating_sub(u64::from(!self.is_following()));
        let pursuit = match way {
            Way::Back => [(1..=before, way), (before + 1..=last, way)],
            Way::On => [(cursor + 1..=last, way), (1..=cursor, way)],
        };
        self.log.search.iter_mut().for_each(|search| search.pursuit = Some(pursuit.clone()));
        // One that is known already must not wait, or a held key would lose steps.
        self.latest.history.clone().inspect(|history| _ = self.pursue(&self.stretches(history)));
    }

    /// A live trace would never let a search end.
    fn last_to_search(&self) -> u64 {
        if self.latest.is_indexing() { u64::MAX } else { self.latest.kept.count }
    }

    /// The numbers of the events in each, up to the latest moment.
    fn stretches(&self, history: &History) -> Vec<RangeInclusive<u64>> {
        let (all, last) = (history.stretches().into_iter(), self.latest.kept.count);
        let numbers = all.map(|it| it.start.events + 1..=it.end.events.min(last));
        numbers.filter(|numbers| !numbers.is_empty()).collect()
    }

    /// Ends the pursuit, or gives the stretch that it needs sifted.
    fn pursue(&mut self, stretches: &[RangeInclusive<u64>]) -> Option<RangeInclusive<u64>> {
        let search = self.log.search.as_mut()?;
        match search.pursue(search.pursuit.as_ref()?, stretches) {
            Lead::Needs(stretch) => return Some(stretch),
            Lead::Match(number) => self.go_to_row(number),
            Lead::None if self.latest.is_indexing() => {}
            Lead::None => {
                search.pursuit = None;
                self.tell_of_no_match();
            }
        }
        None
    }

    /// Sifts what the cursor waits for, and then the rest, to count the matches.
    pub(crate) fn search_job(&mut self, history: &History) -> Option<Job> {
        self.log.search.as_ref().filter(|search| !search.is_sifting())?;
        let stretches = self.stretches(history);
        let (needed, cursor) = (self.pursue(&stretches), self.cursor().event);
        let (with_sleep, search) = (self.log.shows_sleep, self.log.search.as_mut()?);
        let oldest = stretches.first().map_or(0, |stretch| *stretch.start());
        search.sifted.retain(|&first, _| first >= oldest);
        let left = stretches.into_iter().filter(|stretch| !search.covers(stretch, u64::MAX));
        let numbers = needed.or(left.min_by_key(|stretch| stretch.start().abs_diff(cursor)))?;
        search.sifting.ask(Sift { filter: search.filter.borrow().clone(), with_sleep, numbers });
        search.sifting.job(history)
    }

    pub(crate) fn collect_search(&mut self) -> bool {
        let Some(search) = &mut self.log.search else { return false };
        match search.sifting.collect() {
            None => return false,
            Some((sift, Ok(sifted))) => _ = search.sifted.insert(*sift.numbers.start(), sifted),
            // The next round of jobs leaves out what has gone.
            Some((_, Err(ipcscope_history::Error::Dropped))) => {}
            Some((_, Err(error))) => {
                self.log.search = None;
                self.complain(words::sentence(error));
            }
        }
        true
    }

    /// What a list says in place of rows, while it shows only the matches and has none.
    pub(crate) fn no_match(&self, noun: &str) -> String {
        let [others, search] = ["only-matches", "search"].map(|name| self.key(name));
        format!("No {noun} matches. Press {others} to see the others, or {search} to search anew.")
    }

    fn tell_of_no_match(&mut self) {
        let which =
            if self.latest.start.events == 0 { "event" } else { "event that is still kept" };
        let mut text = match self.log.search.as_ref().map_or(0, Search::undecided) {
            0 => format!("No {which} matches."),
            count => format!(
                "No {which} is known to match. The trace lacks what would decide {}, such as a \
                payload that was not captured.",
                words::grouped(count)
            ),
        };
        if self.latest.is_live() {
            text += " New ones that do will be marked.";
        }
        if !self.log.shows_sleep {
            text += &format!(
                " Idle and wake are searched only while {} shows them.",
                self.key("sleep")
            );
        }
        self.say(text);
    }

    pub(super) fn toggle_matches(&mut self) {
        if self.show_search() && self.view == View::Timeline {
            self.show(View::Events);
        }
        if let Some(search) = &mut self.log.search {
            search.shows_only_matches = !search.shows_only_matches;
        }
    }

    /// Goes to a view of events if there is a search, and says whether there is.
    fn show_search(&mut self) -> bool {
        if self.log.search.is_none() {
            let key = self.key("search");
            self.complain(format!("Nothing is searched for yet. Press {key} and write a filter."));
            return false;
        }
        if !SEARCHABLE.contains(&self.view) {
            self.show(SEARCHABLE[0]);
        }
        self.notice = None;
        true
    }
}
