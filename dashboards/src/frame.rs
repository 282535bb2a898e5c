//! Which dashboard is open, which panel has the focus, and whether that has the whole screen.

use std::cell::Cell;
use std::ptr::fn_addr_eq;

use ratatui::layout::{Rect, Size};

use crate::layout_file::{OVERVIEW, Placed};
use crate::panels::Panel;
use crate::scope::{EVERYTHING, Scope};
use crate::tile::{Leaf, Tile};
use crate::{Dashboard, Layout, Step, View, part};

/// A body in which a view has all its panels.
const VAST: Rect = Rect::new(0, 0, 200, 56);

#[derive(Default)]
pub(crate) struct Frame {
    /// While one is open, the dashboard's view is the home of the panel that has the focus. So
    /// that panel takes keys just as it does at home.
    pub is_in_layout: bool,
    /// The layout that is open, or that was last.
    pub layout: usize,
    /// Which of its panels has the focus.
    placed: usize,
    /// The panel of a view that the user has picked out.
    chosen: Option<Panel>,
    pub is_zoomed: bool,
    /// The terminal and the room for panels, when they were last drawn.
    pub drawn: Cell<Option<(Size, Rect)>>,
}

impl Frame {
    /// Goes back to all the panels, as when they are about to be others.
    pub fn reset(&mut self) {
        (self.chosen, self.is_zoomed) = (None, false);
    }
}

impl Dashboard {
    /// The open layout, unless a row's detail has the screen.
    pub(crate) fn layout(&self) -> Option<&Layout> {
        let is_shown = self.frame.is_in_layout && !self.is_expanded;
        is_shown.then(|| &self.preferences.layouts[self.frame.layout])
    }

    /// The open layout's panel that has the focus.
    pub(crate) fn placed(&self) -> Option<&Placed> {
        let layout = &self.preferences.layouts[self.frame.layout];
        self.frame.is_in_layout.then(|| &layout.panels[self.frame.placed])
    }

    /// What the panel that has the arrows is narrowed to.
    pub(crate) fn scope(&self) -> &Scope {
        self.layout().and(self.placed()).map_or(&EVERYTHING, |placed| &placed.scope)
    }

    /// The view whose tab is lit. A layout other than the overview has none.
    pub(crate) fn tab(&self) -> Option<View> {
        match self.frame.is_in_layout {
            true => (self.frame.layout == OVERVIEW).then_some(View::Overview),
            false => Some(self.view),
        }
    }

    /// Whether the keys that move among panels are the frame's, whatever the view does with them.
    pub(crate) fn is_framed(&self) -> bool {
        self.frame.is_zoomed || self.layout().is_some()
    }

    pub(crate) fn open_layout(&mut self, place: usize) {
        self.frame.reset();
        (self.frame.is_in_layout, self.frame.layout, self.is_expanded) = (true, place, false);
        self.choose(Leaf::Placed(self.preferences.layouts[place].focus));
    }

    /// Goes to the tab `places` to the right. The dashboards' tabs lead back to the overview.
    pub(crate) fn show_along(&mut self, places: isize) {
        let count = self.preferences.layouts.len() as isize;
        match self.tab() {
            Some(view) => self.show(view.along(places)),
            None => self.open_layout((self.frame.layout as isize + places).rem_euclid(count) as _),
        }
    }

    /// Goes from a view to the last dashboard, and from there to the first.
    pub(crate) fn go_home(&mut self) {
        if self.browser.is_some() {
            return self.show(View::Queues);
        }
        let first = self.preferences.first_layout.unwrap_or(OVERVIEW);
        self.open_layout(if self.frame.is_in_layout { first } else { self.frame.layout });
    }

    /// What fills `body`.
    pub(crate) fn tiles(&self, body: Rect) -> Tile {
        match self.frame.is_zoomed.then(|| self.focused_leaf()).flatten() {
            Some(leaf) => leaf.into(),
            None => self.all_tiles(body),
        }
    }

    fn all_tiles(&self, body: Rect) -> Tile {
        match self.layout() {
            _ if let Some(browser) = &self.browser => {
                browser.tiles(self.view, self.is_expanded, body)
            }
            Some(layout) => layout.tiles(self, self.sizes().0, body, self.frame.placed),
            None => (self.view.page().tiles)(self, body),
        }
    }

    pub(crate) fn sizes(&self) -> (Size, Rect) {
        self.frame.drawn.get().unwrap_or((Size::new(80, 24), Rect::new(0, 3, 80, 20)))
    }

    /// The panels that can have the focus. At full screen, that includes those with no room.
    pub(crate) fn leaves(&self) -> Vec<Leaf> {
        let body = self.sizes().1;
        let mut all = self.all_tiles(body).leaves(body);
        match self.layout() {
            _ if !self.frame.is_zoomed => {}
            Some(layout) => all = (0..layout.panels.len()).map(Leaf::Placed).collect(),
            None => all = [self.all_tiles(VAST).leaves(VAST), all].concat(),
        }
        let mut leaves = Vec::new();
        for leaf in all.into_iter().map(|leaf| self.behind(leaf)) {
            leaves.extend((!leaves.contains(&leaf)).then_some(leaf));
        }
        leaves
    }

    /// The panel that is drawn where several take turns.
    fn behind(&self, leaf: Leaf) -> Leaf {
        if leaf == Leaf::Drawn(part::in_turn) {
            Leaf::Drawn(part::shown(self).panel())
        } else {
            leaf
        }
    }

    /// The panel to mark as having the focus. A view marks none until one is chosen.
    pub(crate) fn marked_leaf(&self) -> Option<Leaf> {
        let placed = self.layout().map(|_| Leaf::Placed(self.frame.placed));
        placed.or(self.frame.chosen.map(Leaf::Drawn))
    }

    pub(crate) fn focused_leaf(&self) -> Option<Leaf> {
        let selected = || self.part().map(|it| it.panel()).or(self.focus().map(|it| it.0.panel()));
        let first = || self.leaves().first().copied();
        self.marked_leaf().or_else(|| selected().map(Leaf::Drawn)).or_else(first)
    }

    /// Gives the focus to the panel `places` after the one that has it.
    pub(crate) fn choose_along(&mut self, places: isize) {
        let (leaves, focused) = (self.leaves(), self.focused_leaf());
        let place = leaves.iter().position(|&leaf| Some(leaf) == focused).unwrap_or(0) as isize;
        if let Some(place) = (place + places).checked_rem_euclid(leaves.len() as isize) {
            self.choose(leaves[place as usize]);
        }
    }

    /// Gives `leaf` the focus, and the arrows too if it has rows to select.
    pub(crate) fn choose(&mut self, leaf: Leaf) {
        let panel = match self.behind(leaf) {
            Leaf::Drawn(panel) => *self.frame.chosen.insert(panel),
            Leaf::Placed(place) => {
                let named = self.preferences.layouts[self.frame.layout].panels[place].named;
                (self.frame.placed, self.view) = (place, named.home);
                self.select_in_scope();
                named.draw
            }
        };
        if let Some(&part) = self.view.parts().iter().find(|it| fn_addr_eq(it.panel(), panel)) {
            self.selection.parts[self.view as usize] = Some(part);
        }
        if let Some(list) = self.view.lists().find(|it| fn_addr_eq(it.panel(), panel))
            && self.row_in(list).is_none()
            && list.len(self.state()) != 0
        {
            self.step_lists(Step::To(self.rows_before(list)));
        }
    }

    /// Lets the selection say which panel has the focus, unless a detail of it has the screen.
    pub(crate) fn unchoose(&mut self) {
        let is_list = |panel| self.view.lists().any(|list| fn_addr_eq(list.panel(), panel));
        if !self.frame.is_zoomed || self.frame.chosen.is_some_and(is_list) {
            self.frame.chosen = None;
        }
    }

    pub(crate) fn toggle_zoom(&mut self) {
        self.frame.is_zoomed = !self.frame.is_zoomed;
    }
}
