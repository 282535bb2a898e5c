//! Moving the cursor by events, messages and findings.

use ipcscope_history::At;
use ipcscope_model::{ChannelId, Event};

use super::{Hunt, Position, Quarry, Way};
use crate::scope::{EVERYTHING, Scope};
use crate::{Dashboard, View, words};

impl Dashboard {
    /// The events that are at hand on one side of the one numbered `from`, nearest first.
    pub(crate) fn known_from(&self, from: u64, way: Way) -> impl Iterator<Item = (u64, &Event)> {
        (1..).map_while(move |distance| {
            let number = if way == Way::On { from + distance } else { from.checked_sub(distance)? };
            Some((number, self.known(number)?))
        })
    }

    /// Goes `count` of `quarry` away from the event `from`, or as many as are at hand.
    pub(crate) fn step_from(&mut self, from: u64, way: Way, count: usize, quarry: Quarry) {
        let near = self
            .known_from(from, way)
            .filter(|(_, event)| quarry.is(&self.latest.state, event))
            .take(count);
        if let Some((event, time_ns)) = near.last().map(|(number, it)| (number, it.time_ns)) {
            return self.go_to_position(Position { event, time_ns });
        }
        let (first, last) = self.extent();
        let seen = self.known_from(from, way).last().map_or(from, |(number, _)| number);
        let among = match way {
            Way::Back => first.event.max(1)..=seen.saturating_sub(1),
            Way::On => seen + 1..=last.event,
        };
        let hunt = Hunt { quarry, among, way };
        if hunt.among.is_empty() {
            return self.find_none(&hunt);
        }
        if self.is_playing() {
            self.hold(super::Motion::Paused);
        }
        self.travel.hunting.ask_afresh(hunt);
    }

    /// Any event that `scope` has, and that is not hidden as sleep.
    pub(crate) fn any_of(&self, scope: &Scope) -> Quarry {
        Quarry::Event { with_sleep: self.log.shows_sleep, scope: Box::new(scope.clone()) }
    }

    pub(super) fn step_by_event(&mut self, way: Way) {
        self.step_from(self.cursor().event, way, 1, self.any_of(&EVERYTHING));
    }

    pub(super) fn step_by_message(&mut self, way: Way) {
        let lists_channels = matches!(
            self.view,
            View::Overview | View::Channels | View::Queues | View::Latency | View::Topology
        );
        // It may be made only after the cursor.
        let selected = ChannelId::at(self.selection.channel);
        let is_selected = lists_channels && selected.index() < self.latest.state.channels.len();
        let channels = if is_selected { self.latest.channels_in(selected) } else { Vec::new() };
        self.step_from(self.cursor().event, way, 1, Quarry::Message(channels));
    }

    pub(super) fn collect_hunt(&mut self) -> bool {
        let Some((hunt, outcome)) = self.travel.hunting.collect() else { return false };
        match outcome {
            Ok(Some(position)) => self.go_to_position(position),
            Ok(None) => self.find_none(&hunt),
            Err(error) => self.fail_to_travel(&error),
        }
        true
    }

    fn find_none(&mut self, Hunt { quarry, way, .. }: &Hunt) {
        match (quarry, way) {
            (_, Way::Back) if self.latest.start.events != 0 => self.tell_of_dropped_start(),
            (Quarry::Event { .. }, Way::Back) => {}
            (Quarry::Event { .. }, Way::On) => self.follow(),
            (Quarry::Message(channels), _) => {
                let name = |id: &ChannelId| &self.latest.state.channels[id.index()].name;
                let on = channels.first().map(|id| format!(" on `{}`", name(id)));
                self.tell_of_none(&format!("message{}", on.unwrap_or_default()), *way);
            }
        }
    }

    fn tell_of_none(&mut self, what: &str, way: Way) {
        let side = if way == Way::On { "after" } else { "before" };
        let so_far = if way == Way::On && self.latest.is_growing() { " so far" } else { "" };
        let text = format!("There is no {what} {side} the cursor{so_far}.");
        self.say(text);
    }

    /// Goes to when the nearest finding was made, and selects it.
    pub(super) fn step_by_finding(&mut self, way: Way) {
        let now_ns = self.cursor().time_ns + u64::from(self.is_following());
        let findings = self.latest.state.findings.iter().enumerate();
        let found = match way {
            Way::Back => findings.filter(|it| it.1.time_ns < now_ns).min_by_key(|it| !it.1.time_ns),
            Way::On => findings.filter(|it| it.1.time_ns > now_ns).min_by_key(|it| it.1.time_ns),
        };
        let Some((place, finding)) = found else { return self.tell_of_none("finding", way) };
        let (time_ns, kind) = (finding.time_ns, finding.kind.name());
        let text = format!("{kind} at {} s: {}", words::instant(time_ns), finding.message);
        if self.view != View::Findings {
            self.say(text);
        }
        (self.selection.finding, self.selection.clue) = (Some(place), None);
        self.go_to(At::Time(time_ns));
    }

    /// How far a long look through the history has got, if the cursor waits for one.
    pub(crate) fn looking(&self) -> Option<f64> {
        let search = self.log.search.as_ref().filter(|search| search.pursuit.is_some());
        let hunting = &self.travel.hunting;
        search
            .map(|it| it.progress(self.extent()))
            .or(hunting.is_pending().then(|| hunting.progress()))
    }

    /// Gives that up.
    pub(crate) fn stop_looking(&mut self) {
        self.travel.hunting.forget();
        self.log.search.take_if(|search| search.pursuit.is_some());
    }
}
