//! What the user is looking at.

use std::rc::Rc;

use ipcscope_model::ChannelId;
use ipcscope_trace::{Channel, State};

use crate::log::{LogCursor, LogRows};
use crate::moment::{Change, Moment};
use crate::prompt::Prompt;
use crate::slot::{self, Slot};
use crate::{Notice, Scene, View};

/// The whole screen. A reference to it is a ratatui widget.
pub struct Dashboard {
    /// Whether to set no colour at all, as `NO_COLOR` asks.
    pub is_monochrome: bool,
    /// The header shows this even while the view is frozen, so that no loss or trap is hidden.
    pub(crate) latest: Rc<Moment>,
    pub(crate) frozen: Option<Rc<Moment>>,
    pub(crate) view: View,
    pub(crate) selection: Selection,
    pub(crate) log: LogCursor,
    /// Whether the selected row's detail has the screen.
    pub(crate) is_expanded: bool,
    pub(crate) shows_help: bool,
    pub(crate) prompt: Option<Prompt>,
    pub(crate) notice: Option<Notice>,
    /// The scene's notice as last seen, so that one that was dismissed stays away.
    pub(crate) scene_notice: Option<Notice>,
}

/// The selected row of each list. Every view that lists channels shares the one channel.
#[derive(Default)]
pub(crate) struct Selection {
    pub core: usize,
    pub channel: usize,
    /// Among the channel's waiting messages, while they have the screen.
    pub waiting: usize,
    pub descriptor: usize,
    pub trap: usize,
    /// By view, counting through all its lists.
    pub listed: [usize; View::ALL.len()],
    /// The number of the console's last line in sight, unless it follows the newest.
    pub console: Option<u64>,
}

impl Dashboard {
    /// The overview of `scene`.
    pub fn new(scene: &Scene) -> Self {
        Self {
            is_monochrome: false,
            latest: Rc::new(Moment::of(scene)),
            frozen: None,
            view: View::Overview,
            selection: Selection::default(),
            log: LogCursor::default(),
            is_expanded: false,
            shows_help: false,
            prompt: None,
            notice: scene.notice.clone(),
            scene_notice: scene.notice.clone(),
        }
    }

    /// Catches up with `scene`.
    pub fn observe(&mut self, scene: &Scene) {
        self.latest = Rc::new(Moment::of(scene));
        if self.scene_notice != scene.notice {
            self.scene_notice.clone_from(&scene.notice);
            self.notice.clone_from(&scene.notice);
        }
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

    pub(crate) fn channel(&self) -> Option<(ChannelId, &Channel)> {
        let index = self.selection.channel;
        self.state().channels.get(index).map(|channel| (ChannelId(index as u32), channel))
    }

    /// The selected descriptor, or the last if its pool has gone.
    pub(crate) fn slot(&self) -> Option<Slot> {
        slot::listed(self.state()).into_iter().take(self.selection.descriptor + 1).next_back()
    }
}
