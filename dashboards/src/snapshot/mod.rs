//! A snapshot of a target that has no agent, in the views that need no events.
//!
//! A snapshot has no time, and does not say which core is at either end of a queue. So its panels
//! are their own, and leave out the ages, rates and owners that a trace's would have to make up.

mod buffers;
mod cores;
mod findings;
mod links;
mod queues;

use std::sync::Arc;

use ipcscope_inspect::{Inspection, Message, Queue};
use ipcscope_model::counted;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::keymap::Binding;
use crate::layout::{is_roomy, table_height};
use crate::panels::{self, Panel};
use crate::tile::{Tile, beside, panel, stack};
use crate::widgets::pane::Pane;
use crate::widgets::scroll::Scroll;
use crate::widgets::table::{Column, Table};
use crate::{Action, Dashboard, View, theme};

/// In the order of their tabs.
pub const VIEWS: [View; 5] =
    [View::Queues, View::Descriptors, View::Channels, View::Cores, View::Findings];

/// The bindings that are of use here, by their first actions, beside those that show its views.
const KEYS: [&str; 15] = [
    "quit",
    "help",
    "back",
    "detail",
    "full-screen",
    "next-view",
    "previous-view",
    "mouse",
    "up",
    "page-up",
    "first",
    "scroll-down",
    "filter-rows",
    "sort",
    "copy",
];

/// A snapshot, and what is selected in it.
pub struct Browser {
    pub inspection: Arc<Inspection>,
    /// By view.
    rows: [usize; View::ALL.len()],
    /// Among the selected queue's.
    message: usize,
}

impl Browser {
    pub fn new(inspection: Arc<Inspection>) -> Self {
        Self { inspection, rows: [0; _], message: 0 }
    }

    fn row(&self, view: View) -> usize {
        self.rows[view as usize]
    }

    fn queue(&self) -> Option<&Queue> {
        self.inspection.queues.get(self.row(View::Queues))
    }

    fn len(&self, view: View) -> usize {
        let Inspection { queues, endpoints, cores, findings, .. } = &*self.inspection;
        match view {
            View::Descriptors => queues.iter().map(|queue| queue.buffers.len()).sum(),
            View::Channels => endpoints.len(),
            View::Cores => cores.len(),
            View::Findings => findings.len(),
            _ => queues.len(),
        }
    }

    /// The message that is selected in `view`, and its queue.
    pub fn message(&self, view: View) -> Option<(&Queue, &Message)> {
        if view == View::Descriptors {
            let (queue, buffer) = *buffers::rows(&self.inspection).get(self.row(view))?;
            return Some((queue, buffer.message.as_ref()?));
        }
        let queue = self.queue().filter(|_| view == View::Queues)?;
        Some((queue, queue.messages.as_ref()?.get(self.message)?))
    }

    pub fn tiles(&self, view: View, is_expanded: bool, area: Rect) -> Tile {
        let pair = |left: Panel, right: Panel| match is_roomy(area) {
            true => beside([panel(Fill(1), left), panel(Length(75), right)]),
            false => stack([panel(Fill(3), left), panel(Fill(2), right)]),
        };
        let (list, detail): (Panel, _) = match view {
            View::Descriptors => (buffers::draw, Tile::Panel(queues::payload)),
            View::Channels => (links::endpoints, Tile::Panel(links::draw)),
            View::Cores if self.inspection.tricore.is_some() => return Tile::Panel(cores::tricore),
            View::Cores => (cores::draw, Tile::Panel(cores::registers)),
            View::Findings => (findings::draw, Tile::Panel(findings::selected)),
            _ => (queues::draw, pair(queues::waiting, queues::payload)),
        };
        match self.len(view) {
            0 if view == View::Channels => detail,
            0 => Tile::Panel(list),
            _ if is_expanded => detail,
            rows => {
                let most = area.height * if view == View::Descriptors { 4 } else { 3 } / 6;
                stack([panel(table_height(rows, most + 1), list), (Fill(1), detail)])
            }
        }
    }

    /// What stands for the target and the figures of a trace.
    pub fn title(&self) -> [Line<'static>; 2] {
        let Inspection { origin, findings, .. } = &*self.inspection;
        let target = Line::from(vec![
            Span::styled(" SNAPSHOT ", theme::LATENCY.bold().reversed()),
            Span::styled(format!(" {origin}"), theme::STRONG),
        ]);
        let count = format!(" ▲ {} ", counted(findings.len() as u64, "finding"));
        [target, self.alarm().map(|style| Line::styled(count, style)).unwrap_or_default()]
    }

    /// The style of its gravest finding.
    pub fn alarm(&self) -> Option<ratatui::style::Style> {
        let severities = self.inspection.findings.iter().map(|finding| finding.severity);
        severities.min().map(panels::findings::style)
    }
}

impl Dashboard {
    /// Whether `binding` works here.
    pub(crate) fn offers(&self, binding: &Binding) -> bool {
        self.browser.is_none()
            || match binding.keys[0].action {
                Action::Show(view) => VIEWS.contains(&view),
                _ => KEYS.contains(&binding.keys[0].name),
            }
    }

    /// Takes `action` if it means something else in a snapshot, and says whether it did.
    pub(crate) fn browse(&mut self, action: Action) -> bool {
        let (Some(browser), view) = (&mut self.browser, self.view) else { return false };
        let place = VIEWS.iter().position(|&it| it == view).unwrap_or(0);
        match action {
            Action::NextView => self.show(VIEWS[(place + 1) % VIEWS.len()]),
            Action::PreviousView => self.show(VIEWS[(place + VIEWS.len() - 1) % VIEWS.len()]),
            Action::Move(step) if view == View::Queues && self.is_expanded => {
                let len = browser.queue().map_or(0, |queue| queue.waiting().count());
                browser.message = step.from(browser.message, len);
            }
            Action::Move(step) => {
                browser.rows[view as usize] = step.from(browser.row(view), browser.len(view));
                browser.message = 0;
            }
            Action::Detail => {
                (browser.message, self.is_expanded) = (0, !self.is_expanded);
                self.frame.reset();
            }
            Action::Back | Action::Show(_) => {
                browser.message = 0;
                return false;
            }
            _ => return false,
        }
        self.selection.detail = Scroll::default();
        true
    }
}

/// Draws the list that has the selection in the present view.
fn list<'a, T>(
    dashboard: &'a Dashboard,
    pane: &mut Pane,
    columns: impl IntoIterator<Item = Column<'a, T>>,
    rows: &[T],
) {
    let row = dashboard.browser.as_ref().map(|browser| browser.row(dashboard.view));
    Table::new(columns).select(row).sortable(dashboard, dashboard.view.title()).draw(pane, rows);
}
