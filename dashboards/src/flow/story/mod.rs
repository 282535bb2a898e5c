//! The Story view: every step of one message, where its time went, and what it is related to.

mod lineage;
mod missing;
mod steps;
mod tale;
mod telling;

use std::rc::Rc;
use std::sync::Arc;

use ipcscope_model::{Kind, MessageId};
use ipcscope_trace::Relation;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Rect;

pub use self::lineage::draw as lineage;
pub use self::steps::draw as steps;
use self::telling::{Telling, Told};
use crate::flow::READING;
use crate::keymap::{Binding, key};
use crate::layout::is_roomy;
use crate::panels::{contents, events, why};
use crate::tile::{Tile, beside, panel, stack};
use crate::travel::{Goal, Position};
use crate::view::Page;
use crate::widgets::pane::Pane;
use crate::{Action, Dashboard, Effect, View};

pub const PAGE: Page = Page::new(tiles).keys(KEYS).update(update);

const KEYS: &[Binding] = &[Binding::new(
    "Go to the story of the message's cause, or first effect",
    &[
        key("cause", "Left h", Action::Run(|it| follow(it, Relation::Cause))),
        key("effect", "Right l", Action::Run(|it| follow(it, Relation::Effect(1)))),
    ],
)
.hint(|now| now.told().filter(|told| told.tale.hops.len() > 1).map(|_| "cause, effect"))];

const NO_MESSAGE: &str = "No message is selected. Select one in Sequence, Events, Queues, \
    Descriptors, Latency or Timeline, and come back here.";

#[derive(Default)]
pub(super) struct Place {
    /// The message that the user came with, and each that they have followed from it. Once they
    /// move the cursor, the story is of the message there.
    trail: Vec<MessageId>,
    cursor: Option<Position>,
    origin: Option<View>,
    /// Among the steps, and on through the related messages.
    row: usize,
}

impl Dashboard {
    /// Takes the selected message along, from the view that is about to give way to the story.
    pub(crate) fn begin_story(&mut self) {
        let (trail, cursor) = (Vec::from_iter(self.story_message()), Some(self.cursor()));
        // For evidence that names no message, the story is of the latest at its event.
        if let (View::Findings, Some((_, clue))) = (self.view, self.clue())
            && trail.is_empty()
            && clue.time_ns >= 0
        {
            self.go_to_named(Goal::Clue(clue));
        }
        let origin = Some(self.view).filter(|&view| view != View::Story).or(self.flow.story.origin);
        self.flow.story = Place { trail, cursor, origin, row: 0 };
    }

    /// Whether the log's selected event has a story for its detail.
    pub(crate) fn is_on_a_message(&self) -> bool {
        let has_message = || self.logged().is_some_and(|(.., event)| event.message.is_some());
        self.view == View::Events && !self.is_expanded && has_message()
    }

    fn story_message(&self) -> Option<MessageId> {
        let place = &self.flow.story;
        let has_moved = !self.is_playing() && place.cursor != Some(self.cursor());
        let selected = match self.view {
            View::Story => place.trail.last().copied().filter(|_| !has_moved),
            View::Sequence => return self.message_in_sequence(),
            View::Latency => self.message_in_latency(),
            View::Descriptors => return self.slot()?.known.message,
            View::Timeline => self.timeline.message.get(),
            View::Findings => return self.clue()?.1.message,
            View::Queues => return self.event()?.message,
            _ => self.event().and_then(|event| event.message),
        };
        selected.or_else(|| self.moment().kept.log.iter().rev().find_map(|event| event.message))
    }

    /// The story that is on the screen.
    fn told(&self) -> Option<Arc<Told>> {
        let is_it = |told: &Arc<Told>| Some(told.tale.message) == self.story_message();
        let thorough = self.answered::<Telling<true>>().and_then(|it| (*it).clone()).filter(is_it);
        thorough.or_else(|| self.answered::<Telling<false>>().and_then(|it| (*it).clone()))
    }
}

/// The story to draw, and how far a search for its end has come. It says so if there is none.
fn consult(
    dashboard: &Dashboard,
    pane: &mut Pane,
    title: &str,
) -> Option<(Arc<Told>, Option<f64>)> {
    let Some(message) = dashboard.story_message() else {
        let is_beside_a_list = dashboard.view == View::Sequence;
        pane.title(title).explain(if is_beside_a_list {
            "No message is selected."
        } else {
            NO_MESSAGE
        });
        return None;
    };
    // One that stopped short of the trace's end has no need to be told again as that grows.
    let last = |earlier: Option<Rc<Option<Arc<Told>>>>| {
        let earlier = earlier.and_then(|it| (*it).clone()).filter(|it| it.tale.message == message);
        let settled = earlier.filter(|told| told.tale.read_to.event < told.last);
        settled.map_or(dashboard.extent().1.event, |told| told.last)
    };
    let question = Telling::<false> { message, last: last(dashboard.answered::<Telling<false>>()) };
    let Some(quick) = dashboard.consult(question).answer.and_then(|it| (*it).clone()) else {
        pane.title(title).explain(READING);
        return None;
    };
    if quick.tale.message != message
        || !quick.tale.is_open()
        || quick.tale.read_to.event >= quick.last
    {
        return Some((quick, None));
    }
    let question = Telling::<true> { message, last: last(dashboard.answered::<Telling<true>>()) };
    let reply = dashboard.consult(question);
    let thorough =
        reply.answer.and_then(|it| (*it).clone()).filter(|it| it.tale.message == message);
    Some(thorough.map_or((quick, Some(reply.progress)), |thorough| (thorough, None)))
}

/// Where its time went.
pub fn time(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((told, _)) = consult(dashboard, pane, "Latency") else { return };
    match &told.tale.explanation {
        Some(explanation) => why::draw(&dashboard.latest.state, pane, explanation),
        None => pane.title("Latency").explain("It has none, as no get of it was seen."),
    }
}

/// What it says: as its reader saw it, if the get is selected.
pub fn payload(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((told, _)) = consult(dashboard, pane, "Payload") else { return };
    let selected = told.tale.steps.get(dashboard.flow.story.row).map(|(_, event)| event);
    let candidates = [selected, told.tale.step(Kind::Put), told.tale.step(Kind::Get)];
    let event = candidates.into_iter().flatten().find(|event| event.payload.is_some());
    contents::of(dashboard, pane, "Payload", event.or(told.tale.step(Kind::Put)));
}

/// What all cores did from its first step on.
fn meanwhile(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((told, _)) = consult(dashboard, pane, "Meanwhile") else { return };
    let first = told.tale.meanwhile.iter().take(pane.inner().height.saturating_sub(1).into());
    events::tail(dashboard, pane.title("All events from its first step on"), first, "");
}

fn tiles(dashboard: &Dashboard, area: Rect) -> Tile {
    let Some(told) = dashboard.story_message().and(dashboard.told()) else {
        return Tile::Panel(steps);
    };
    let height = steps::height(dashboard, &told.tale, area).min(area.height / 2);
    let (tale, steps) = (&told.tale, panel(Length(height), steps));
    let own = || beside([panel(Fill(3), time), panel(Fill(2), payload)]);
    if tale.step(Kind::Put).is_none() {
        return stack([steps, panel(Fill(1), meanwhile)]);
    }
    if is_roomy(area) {
        let below = beside([panel(Fill(3), meanwhile), panel(Fill(2), lineage)]);
        return stack([steps, (Length(area.height / 4), own()), (Fill(1), below)]);
    }
    let related =
        if tale.hops.len() > 1 { (tale.hops.len() as u16 + 3).min(area.height / 3) } else { 0 };
    let lineage = panel(Length(related), lineage);
    if area.height >= height + related + 14 {
        return stack([steps, (Length(7), own()), panel(Fill(1), meanwhile), lineage]);
    }
    stack([steps, (Fill(1), own()), lineage])
}

fn follow(dashboard: &mut Dashboard, relation: Relation) -> Option<Effect> {
    let told = dashboard.told()?;
    let mut hops = told.tale.hops.iter().filter(|it| it.0 == relation);
    let (_, hop) = if relation == Relation::Cause { hops.next_back() } else { hops.next() }?;
    go_on_to(dashboard, told.tale.message, hop.message);
    None
}

fn go_on_to(dashboard: &mut Dashboard, present: MessageId, next: MessageId) {
    let (cursor, place) = (dashboard.cursor(), &mut dashboard.flow.story);
    if place.trail.last() != Some(&present) {
        place.trail = vec![present];
    }
    place.trail.extend((next != present).then_some(next));
    (place.cursor, place.row) = (Some(cursor), 0);
}

fn update(dashboard: &mut Dashboard, action: Action) -> bool {
    let (told, place) = (dashboard.told(), &mut dashboard.flow.story);
    match (action, told.as_ref().map(|told| &told.tale)) {
        (Action::Back, _) if place.trail.len() > 1 => {
            place.trail.pop();
            place.row = 0;
        }
        (Action::Back, _) => {
            let Some(origin) = place.origin.take() else { return false };
            dashboard.show(origin);
        }
        (Action::Move(step), Some(tale)) => {
            place.row = step.from(place.row, tale.steps.len() + lineage::rows(tale).len());
        }
        (Action::Detail, Some(tale)) => match place.row.checked_sub(tale.steps.len()) {
            None => {
                let at = tale.steps[place.row].0;
                dashboard.go_to_position(at);
                dashboard.show(View::Events);
            }
            Some(row) => {
                if let Some((_, hop)) = lineage::rows(tale).get(row) {
                    go_on_to(dashboard, tale.message, hop.message);
                }
            }
        },
        (Action::Show(view @ (View::Timeline | View::Sequence)), Some(tale)) => {
            let (Some((first, _)), Some((last, _))) = (tale.steps.first(), tale.steps.last())
            else {
                return false;
            };
            let selected = tale.steps.get(place.row).map_or(*first, |(at, _)| *at);
            let mut puts = tale.steps.iter().filter(|(_, event)| event.kind == Kind::Put);
            if view == View::Sequence {
                dashboard.go_to_position(puts.next().map_or(selected, |(at, _)| *at));
                return false;
            }
            dashboard.go_to_position(selected);
            let until = if tale.is_open() { tale.read_to } else { *last };
            dashboard.show_on_timeline(first.time_ns..=until.time_ns);
        }
        (Action::Move(_) | Action::Detail, None) => {}
        _ => return false,
    }
    true
}
