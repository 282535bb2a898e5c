//! The selected row of each list, and what that stands for.

use std::rc::Rc;

use ipcscope_model::control::Halted;
use ipcscope_model::image::Contents;
use ipcscope_model::{ChannelId, Event, Kind, MessageId, PoolId};
use ipcscope_query::Standing;
use ipcscope_trace::{Channel, Clue, Finding, Waiting};
use ratatui::text::Line;

use crate::list::Spot;
use crate::moment::Moment;
use crate::part::Part;
use crate::slot::{self, Slot};
use crate::widgets::pane::Pane;
use crate::widgets::scroll::Scroll;
use crate::{Dashboard, Step, View, clue, payload};

/// Every view that lists channels shares the one channel.
#[derive(Default)]
pub(crate) struct Selection {
    pub core: usize,
    pub channel: usize,
    /// Among the channel's waiting messages, while they have the screen. `None` is the oldest.
    pub waiting: Option<MessageId>,
    /// `None` is the first row.
    pub descriptor: Option<(PoolId, u16)>,
    pub trap: usize,
    pub rule: usize,
    /// By its place in the state's list, since rows move as causes are found. `None` is the first row.
    pub finding: Option<usize>,
    /// Among its evidence. `None` is the last.
    pub clue: Option<usize>,
    /// By view, among all its lists. `None` is the first row.
    pub listed: [Option<Spot>; View::ALL.len()],
    /// By view, the part that has the arrow keys, once the user has chosen one.
    pub parts: [Option<Part>; View::ALL.len()],
    /// By part.
    pub rows: [usize; Part::COUNT],
    /// The moment at which the user scrolled the console, and its last line in sight.
    pub console: Option<(Rc<Moment>, usize)>,
    /// Through the selected row's value, backtrace or source.
    pub detail: Scroll,
    pub registers: Scroll,
    /// Where the user has scrolled the memory window to, which the debugger has yet to follow.
    pub address: Option<u32>,
}

impl Dashboard {
    /// Draws the selected row's detail, from the line `home` until it is scrolled.
    pub(crate) fn draw_detail(&self, pane: &mut Pane, lines: Vec<Line>, home: usize) {
        let keys = format!("{} {}", self.key("scroll-down"), self.key("scroll-up"));
        self.selection.detail.draw(pane, lines, home, &keys);
    }

    pub(crate) fn channel(&self) -> Option<(ChannelId, &Channel)> {
        let index = self.selection.channel;
        self.state().channels.get(index).map(|channel| (ChannelId::at(index), channel))
    }

    /// The selected one among `slots`, or the first if its pool has gone.
    pub(crate) fn slot_row(&self, slots: &[Slot]) -> usize {
        let is_selected = |slot: &Slot| Some((slot.pool, slot.index)) == self.selection.descriptor;
        slots.iter().position(is_selected).unwrap_or(0)
    }

    pub(crate) fn slot(&self) -> Option<Slot> {
        let slots = slot::listed(self.state());
        slots.get(self.slot_row(&slots)).copied()
    }

    pub(crate) fn step_slot(&mut self, step: Step) {
        let slots = slot::listed(self.state());
        let next = slots.get(step.from(self.slot_row(&slots), slots.len()));
        self.selection.descriptor = next.map(|slot| (slot.pool, slot.index));
    }

    /// The selected one among the `waiting` messages, or the oldest if it has been taken.
    pub(crate) fn waiting_row(&self, waiting: &[&Waiting]) -> usize {
        let selected = self.selection.waiting.filter(|_| self.is_expanded);
        waiting.iter().position(|it| Some(it.message) == selected).unwrap_or(0)
    }

    pub(crate) fn step_waiting(&mut self, step: Step) {
        let Some((_, channel)) = self.channel() else { return };
        let waiting = self.state().waiting_in(channel);
        let next = waiting.get(step.from(self.waiting_row(&waiting), waiting.len()));
        self.selection.waiting = next.map(|it| it.message);
    }

    /// The part that has the arrow keys, in a view that has parts.
    pub(crate) fn part(&self) -> Option<Part> {
        let first = if self.view == View::Debug { 1 } else { 0 };
        self.selection.parts[self.view as usize].or(self.view.parts().get(first).copied())
    }

    /// The selected row of `part`, or the last if rows have gone.
    pub(crate) fn row(&self, part: Part) -> usize {
        self.selection.rows[part as usize].min(part.len(self).saturating_sub(1))
    }

    /// The same, if `part` has the arrow keys.
    pub(crate) fn focused_row(&self, part: Part) -> Option<usize> {
        (self.part() == Some(part)).then(|| self.row(part))
    }

    /// The Debug view's core, if it is halted.
    pub(crate) fn halted(&self) -> Option<&Halted> {
        let core = self.row(Part::Cores);
        self.latest.sight.halted.iter().find(|halted| halted.core == core)
    }

    pub(crate) fn standing(&self) -> Option<&Standing> {
        self.moment().standings.get(self.selection.rule)
    }

    /// The selected one among the rows of `order`.
    pub(crate) fn finding_row(&self, order: &[(usize, usize)]) -> usize {
        order.iter().position(|&(place, _)| Some(place) == self.selection.finding).unwrap_or(0)
    }

    pub(crate) fn finding(&self) -> Option<&Finding> {
        let (findings, first) =
            (&self.latest.state.findings, || self.latest.state.findings_by_cause());
        let chosen = self.selection.finding.and_then(|place| findings.get(place));
        chosen.or_else(|| Some(&findings[first().first()?.0]))
    }

    /// The selected part of its evidence, and which that is.
    pub(crate) fn clue(&self) -> Option<(usize, Clue)> {
        let clues = clue::clues(self.finding()?).into_iter().enumerate();
        clues.take(self.selection.clue.map_or(usize::MAX, |row| row + 1)).next_back()
    }

    pub(crate) fn image(&self) -> Option<&Contents> {
        self.state().images.iter().take(self.selection.rows[Part::Images as usize] + 1).last()
    }

    /// The selected event, or one that has the message which the selected row stands for.
    pub(crate) fn event(&self) -> Option<Event> {
        let (state, kept) = (self.state(), &self.moment().kept);
        match self.view {
            View::Events => {
                // An alloc or a free has none of its message's bytes.
                let (moment, _, event) = self.logged()?;
                let is_bare =
                    matches!(event.kind, Kind::Alloc | Kind::Free) && event.message.is_some();
                let mut others = moment.kept.log.iter().chain(&moment.ahead).filter(|_| is_bare);
                let put = others.rfind(|it| it.kind == Kind::Put && it.message == event.message);
                Some(put.unwrap_or(event).clone())
            }
            View::Queues => {
                let (id, channel) = self.channel()?;
                let waiting = state.waiting_in(channel);
                Some(payload::put_of(state, id, waiting.get(self.waiting_row(&waiting))?))
            }
            View::Descriptors => kept.message_in(self.slot()?).cloned(),
            View::Overview | View::Channels => {
                kept.of_channel(self.channel()?.0).rfind(|it| payload::is_sending(it)).cloned()
            }
            View::Calls => {
                let (list, row) = self.focus()?;
                let concerns = list.topic(state, row)?.concerns;
                kept.log.iter().rfind(|it| payload::is_sending(it) && concerns(it)).cloned()
            }
            _ => None,
        }
    }
}
