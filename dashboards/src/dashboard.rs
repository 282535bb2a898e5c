//! What the user is looking at.

use std::rc::Rc;

use ipcscope_history::Extent;
use ipcscope_model::Event;
use ipcscope_trace::State;

use crate::flow::Flow;
use crate::frame::Frame;
use crate::inquiry::Cases;
use crate::layout_file::OVERVIEW;
use crate::log::Log;
use crate::moment::{self, Change, Moment};
use crate::mouse::Mouse;
use crate::picker::Picker;
use crate::prompt::{History, Prompt};
use crate::selection::Selection;
use crate::snapshot::Browser;
use crate::tables::Tables;
use crate::timeline::Timeline;
use crate::travel::{Bookmark, Position, Travel};
use crate::widgets::scroll::Scroll;
use crate::{Notice, Opening, Preferences, Scene, View};

/// The whole screen. A reference to it is a ratatui widget.
pub struct Dashboard {
    /// The present of a live trace, or as far as a recording is indexed. It has every name and
    /// finding, and orders act on it.
    pub(crate) latest: Rc<Moment>,
    /// The snapshot that is shown in its place.
    pub(crate) browser: Option<Browser>,
    pub(crate) travel: Travel,
    /// The second cursor.
    pub(crate) anchor: Option<Position>,
    /// In order of time.
    pub(crate) bookmarks: Vec<Bookmark>,
    pub(crate) cases: Cases,
    /// The history's, as last seen.
    extent: Extent,
    /// How the user wants it to look and behave.
    pub preferences: Preferences,
    /// The view that has the keys. In a layout, it is the home of the focused panel.
    pub(crate) view: View,
    pub(crate) frame: Frame,
    pub(crate) mouse: Mouse,
    pub(crate) selection: Selection,
    pub(crate) timeline: Timeline,
    pub(crate) flow: Flow,
    pub(crate) tables: Tables,
    pub(crate) log: Log,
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
        let is_paused = matches!(scene.opening, Opening::Paused(_));
        let first = preferences.first_layout.or((!is_paused).then_some(OVERVIEW));
        let mut dashboard = Self {
            latest: Rc::new(Moment::of(scene)),
            browser: scene.inspection.clone().map(Browser::new),
            travel: Travel::default(),
            anchor: None,
            bookmarks: Vec::new(),
            cases: Cases::default(),
            extent: Extent::default(),
            preferences,
            view: View::Events,
            frame: Frame::default(),
            mouse: Mouse::default(),
            selection: Selection::default(),
            timeline: Timeline::default(),
            flow: Flow::default(),
            tables: Tables::default(),
            log: Log::default(),
            is_expanded: false,
            help: None,
            picker: None,
            prompt: None,
            history: History::default(),
            notice: scene.notice.clone(),
            scene_notice: scene.notice.clone(),
        };
        dashboard.open_at(scene.opening);
        match dashboard.browser {
            Some(_) => dashboard.go_home(),
            None => first.into_iter().for_each(|first| dashboard.open_layout(first)),
        }
        dashboard
    }

    /// Catches up with `scene`.
    pub fn observe(&mut self, scene: &Scene) {
        let before = std::mem::replace(&mut self.latest, Rc::new(Moment::of(scene)));
        if self.scene_notice != scene.notice {
            self.scene_notice.clone_from(&scene.notice);
            self.notice.clone_from(&scene.notice);
        }
        self.attend_to_history(moment::extent(scene));
        self.attend_to_halts(&before.sight);
        self.attend_to_rules(&before);
    }

    fn attend_to_history(&mut self, extent: Extent) {
        let before = std::mem::replace(&mut self.extent, extent);
        if self.extent.revision != before.revision {
            self.forget_history();
        }
        if let Some(trouble) = self.extent.trouble.clone().filter(|_| before.trouble.is_none()) {
            self.complain(trouble);
        }
    }

    pub(crate) fn change(&self, scene: &Scene) -> Change {
        if self.scene_notice == scene.notice { self.latest.change(scene) } else { Change::Events }
    }

    pub(crate) fn state(&self) -> &State {
        &self.moment().state
    }

    /// The event at the cursor, or the last before it that the log shows, with the moment that is
    /// shown and its place in the trace.
    pub(crate) fn logged(&self) -> Option<(&Moment, u64, &Event)> {
        let moment = self.moment();
        self.log_row(moment.kept.count).map(|row| (&**moment, row.number, row.event))
    }
}
