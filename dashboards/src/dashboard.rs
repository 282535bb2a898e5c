//! What the user is looking at.

use std::rc::Rc;

use ipcscope_model::Event;
use ipcscope_trace::State;

use crate::frame::Frame;
use crate::layout_file::OVERVIEW;
use crate::log::{LogCursor, LogRows, is_sleep};
use crate::moment::{Change, Moment};
use crate::mouse::Mouse;
use crate::picker::Picker;
use crate::prompt::{History, Prompt};
use crate::selection::Selection;
use crate::tables::Tables;
use crate::widgets::scroll::Scroll;
use crate::{Notice, Preferences, Scene, View};

/// The whole screen. A reference to it is a ratatui widget.
pub struct Dashboard {
    /// The header shows this even while the view is frozen, so that no loss or trap is hidden. So
    /// does the Debug view, whose orders act on the present.
    pub(crate) latest: Rc<Moment>,
    pub(crate) frozen: Option<Rc<Moment>>,
    /// Earlier moments, whose logs have the events that rules blame.
    pub(crate) witnesses: Vec<Rc<Moment>>,
    /// How the user wants it.
    pub preferences: Preferences,
    /// The view that has the keys. In a layout, it is the home of the focused panel.
    pub(crate) view: View,
    pub(crate) frame: Frame,
    pub(crate) mouse: Mouse,
    pub(crate) selection: Selection,
    pub(crate) tables: Tables,
    pub(crate) log: LogCursor,
    /// Whether the selected row's detail has the screen.
    pub(crate) is_expanded: bool,
    pub(crate) help: Option<Scroll>,
    pub(crate) picker: Option<Picker>,
    pub(crate) prompt: Option<Prompt>,
    pub(crate) history: History,
    pub(crate) notice: Option<Notice>,
    /// The scene's notice as last seen, so that one that was dismissed stays away.
    pub(crate) scene_notice: Option<Notice>,
}

impl Dashboard {
    /// The overview of `scene`, or the event that it is paused at.
    pub fn new(scene: &Scene) -> Self {
        Self::with(scene, Preferences::default())
    }

    /// The same, as the user prefers it.
    pub fn with(scene: &Scene, preferences: Preferences) -> Self {
        let first = preferences.first_layout.or((!scene.is_paused()).then_some(OVERVIEW));
        let mut log = LogCursor::default();
        log.shows_sleep = scene.is_paused() && scene.log().back().is_some_and(is_sleep);
        let mut dashboard = Self {
            latest: Rc::new(Moment::of(scene)),
            frozen: None,
            witnesses: Vec::new(),
            preferences,
            view: View::Events,
            frame: Frame::default(),
            mouse: Mouse::default(),
            selection: Selection::default(),
            tables: Tables::default(),
            log,
            is_expanded: false,
            help: None,
            picker: None,
            prompt: None,
            history: History::default(),
            notice: scene.notice.clone(),
            scene_notice: scene.notice.clone(),
        };
        first.into_iter().for_each(|first| dashboard.open_layout(first));
        dashboard
    }

    /// Catches up with `scene`.
    pub fn observe(&mut self, scene: &Scene) {
        let before = std::mem::replace(&mut self.latest, Rc::new(Moment::of(scene)));
        if self.scene_notice != scene.notice {
            self.scene_notice.clone_from(&scene.notice);
            self.notice.clone_from(&scene.notice);
        }
        self.attend_to_halts(&before.sight);
        self.attend_to_rules(&before);
    }

    pub(crate) fn change(&self, scene: &Scene) -> Change {
        if self.scene_notice == scene.notice { self.latest.change(scene) } else { Change::Events }
    }

    /// The moment that the panels show.
    pub(crate) fn moment(&self) -> &Rc<Moment> {
        self.frozen.as_ref().unwrap_or(&self.latest)
    }

    pub(crate) fn state(&self) -> &State {
        &self.moment().state
    }

    pub(crate) fn log_rows(&self) -> LogRows<'_> {
        self.log.rows(self.moment())
    }

    /// The log's selected event, with its moment and its place in the trace.
    pub(crate) fn logged(&self) -> Option<(&Moment, u64, &Event)> {
        self.log.selected(self.moment())
    }
}
