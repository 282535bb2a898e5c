//! How keys and actions change the dashboard. Nothing here does I/O.

mod debug;
mod findings;
mod moves;
mod rules;
mod search;
mod typing;

use crossterm::event::KeyEvent;

use crate::layout_file::OVERVIEW;
use crate::prompt::Purpose;
use crate::travel::Way;
use crate::widgets::scroll::Scroll;
use crate::{Action, Dashboard, Effect, Notice, Request, View, keymap};

impl Dashboard {
    /// Takes a key: as text while the prompt is open, and else by the keymap.
    pub fn press(&mut self, key: KeyEvent) -> Option<Effect> {
        match self.prompt {
            _ if keymap::is_interrupt(key) => Some(Effect::Quit),
            Some(_) => self.type_key(key),
            None if self.picker.is_some() => {
                self.pick_key(key);
                None
            }
            None => self.update(self.action(key)?),
        }
    }

    /// Carries out `action`.
    pub fn update(&mut self, action: Action) -> Option<Effect> {
        // What a key said lasts until the next. The scene's news may not have been read yet.
        if !matches!(action, Action::Back) && self.notice != self.scene_notice {
            self.notice = None;
        }
        let action = self.as_shown(action)?;
        match (self.help.take(), action) {
            (Some(help), Action::Move(step) | Action::Scroll(step)) => {
                self.help.insert(help).step(step);
            }
            (Some(_), Action::Help | Action::Back | Action::Detail) => {}
            (_, Action::Help) => self.help = Some(Scroll::default()),
            (_, Action::Quit) => return Some(Effect::Quit),
            (_, Action::Back) if self.looking().is_some() => self.stop_looking(),
            (_, Action::Back) if self.frame.is_zoomed => self.toggle_zoom(),
            (_, Action::NextPanel) if self.is_framed() => self.choose_along(1),
            (_, Action::PreviousPanel) if self.is_framed() => self.choose_along(-1),
            _ if self.browse(action) => {}
            _ if (self.view.page().update)(self, action) => {}
            (_, Action::Run(run)) => return run(self),
            (_, Action::Back) => self.go_back(),
            (_, Action::PickView) => self.open_picker(true),
            (_, Action::PickLayout) => self.open_picker(false),
            (_, Action::FullScreen) => self.toggle_zoom(),
            (_, Action::ToggleMouse) => self.toggle_mouse(),
            (_, Action::Show(view)) => self.show(view),
            (_, Action::NextView) => self.show_along(1),
            (_, Action::PreviousView) => self.show_along(-1),
            (_, Action::NextPanel) if self.view == View::Findings => self.step_clue(1),
            (_, Action::PreviousPanel) if self.view == View::Findings => self.step_clue(-1),
            (_, Action::Detail | Action::ShowBlamed) if self.view == View::Findings => {
                self.show_evidence()
            }
            (_, Action::NextPanel) => self.focus_along(1),
            (_, Action::PreviousPanel) => self.focus_along(-1),
            (_, Action::Move(step)) => return self.step(step),
            (_, Action::Scroll(step)) => self.selection.detail.step(step),
            (_, Action::Detail) if self.is_on_a_message() => self.show(View::Story),
            (_, Action::Detail) if self.view == View::Console => {
                // It would stay above the line, and seem to be about what is typed.
                self.notice = None;
                self.open(Purpose::Type, "");
            }
            (_, Action::Detail) => {
                self.frame.reset();
                (self.is_expanded, self.selection.waiting) = (!self.is_expanded, None);
            }
            (_, Action::ToggleSleep) => self.log.show_sleep(!self.log.shows_sleep),
            (_, Action::Inject) => self.begin_injecting(),
            (_, Action::Resend) => self.begin_resending(),
            (_, Action::Command(start)) => self.open(Purpose::Command, start),
            (_, Action::Search) => self.open(Purpose::Search, ""),
            (_, Action::OlderMatch) => self.seek(Way::Back),
            (_, Action::NewerMatch) => self.seek(Way::On),
            (_, Action::ToggleMatches) => self.toggle_matches(),
            (_, Action::ShowBlamed) => self.show_blamed(),
            (_, Action::Debug(control)) => return self.control(control),
        }
        None
    }

    pub(crate) fn show(&mut self, view: View) {
        if view == View::Overview {
            return self.open_layout(OVERVIEW);
        }
        if view == View::Story {
            self.begin_story();
        }
        if self.tab() != Some(view) {
            self.frame.reset();
        }
        (self.view, self.is_expanded, self.frame.is_in_layout) = (view, false, false);
        self.selection.detail = Scroll::default();
    }

    fn go_back(&mut self) {
        // A replay has no present to go back to, and its place is not to be lost by one key too many.
        let is_behind = self.latest.is_live() && !self.is_following();
        if self.is_expanded {
            self.frame.reset();
            self.is_expanded = false;
        } else if self.notice.is_some() {
            self.notice = None;
        } else if self.is_filtered() {
            self.end_filtering();
        } else if self.shown_search().is_some() && is_behind {
            self.follow();
        } else if self.shown_search().is_some() {
            self.log.search = None;
        } else if self.view == View::Console && self.selection.console.is_some() {
            self.selection.console = None;
        } else if is_behind {
            self.follow();
        } else {
            self.go_home();
        }
    }

    fn toggle_mouse(&mut self) {
        self.preferences.ignores_mouse ^= true;
        let text = format!("The mouse selects text now. {} takes it back.", self.key("mouse"));
        self.notice = self.preferences.ignores_mouse.then_some(Notice { text, is_error: false });
    }

    pub(crate) fn say(&mut self, text: String) {
        self.notice = Some(Notice { text, is_error: false });
    }

    pub(crate) fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_error: true });
    }

    /// Whether there is a target, which `what` needs. If there is none, it says so.
    fn require_target(&mut self, what: &str) -> bool {
        if !self.latest.is_live() {
            let cause = "needs a live target, and this is a replay";
            self.complain(format!("{what} {cause}. Use run or attach."));
        }
        self.latest.is_live()
    }

    /// Its result may read the same as the last one's, and must still be news.
    pub(crate) fn ask(&mut self, request: Request) -> Option<Effect> {
        (self.notice, self.scene_notice) = (None, None);
        Some(Effect::Request(request))
    }
}
