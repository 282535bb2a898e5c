//! How keys and actions change the dashboard. Nothing here does I/O.

use std::rc::Rc;

use crossterm::event::{KeyCode, KeyEvent};
use ipcscope_model::printable;
use ipcscope_trace::Console;

use crate::prompt::{Prompt, Purpose};
use crate::{Action, Dashboard, Effect, Notice, Request, Step, View, keymap, slot};

impl Dashboard {
    /// Takes a key: as text while the prompt is open, and else by the keymap.
    pub fn press(&mut self, key: KeyEvent) -> Option<Effect> {
        if keymap::is_interrupt(key) {
            return Some(Effect::Quit);
        }
        match (&mut self.prompt, key.code) {
            (None, _) => return self.update(keymap::action(key)?),
            (Some(Prompt { purpose: Purpose::Type, input, .. }), KeyCode::Enter) => {
                return Some(Effect::Request(Request::Type(input.value_and_reset())));
            }
            (Some(_), KeyCode::Enter) => return self.submit(),
            (Some(_), KeyCode::Esc) => self.prompt = None,
            (Some(prompt), _) => prompt.edit(key),
        }
        None
    }

    /// Carries out `action`.
    pub fn update(&mut self, action: Action) -> Option<Effect> {
        let showed_help = std::mem::take(&mut self.shows_help);
        match action {
            Action::Quit => return Some(Effect::Quit),
            Action::Help => self.shows_help = !showed_help,
            Action::Back | Action::Detail if showed_help => {}
            Action::Back => self.go_back(),
            Action::Show(view) => self.show(view),
            Action::NextView => self.show(self.view.along(1)),
            Action::PreviousView => self.show(self.view.along(-1)),
            Action::Move(step) => self.step(step),
            Action::Detail if self.view == View::Console => self.begin_typing(),
            Action::Detail => (self.is_expanded, self.selection.waiting) = (!self.is_expanded, 0),
            Action::Freeze if self.frozen.is_some() => self.frozen = None,
            Action::Freeze => self.frozen = Some(Rc::clone(&self.latest)),
            Action::ToggleSleep => self.log.shows_sleep = !self.log.shows_sleep,
            Action::Inject => self.open_prompt(),
            Action::SkipToEnd if self.latest.is_playing() => {
                self.frozen = None;
                return Some(Effect::Request(Request::SkipToEnd));
            }
            Action::SkipToEnd => {}
        }
        None
    }

    fn show(&mut self, view: View) {
        (self.view, self.is_expanded) = (view, false);
    }

    fn go_back(&mut self) {
        if self.is_expanded {
            self.is_expanded = false;
        } else if self.notice.is_some() {
            self.notice = None;
        } else if self.view == View::Events && self.log.is_held() {
            self.log.follow();
        } else if self.view == View::Console && self.selection.console.is_some() {
            self.selection.console = None;
        } else if self.frozen.is_some() {
            self.frozen = None;
        } else {
            self.view = View::Overview;
        }
    }

    fn step(&mut self, step: Step) {
        let moment = Rc::clone(self.moment());
        let state = &moment.state;
        let (row, len) = match self.view {
            View::Queues if self.is_expanded => {
                let waiting = self.channel().map_or(0, |(_, it)| state.waiting_in(it).len());
                (&mut self.selection.waiting, waiting)
            }
            View::Overview | View::Channels | View::Queues => {
                let order = state.channel_order();
                let row = order.iter().position(|id| id.index() == self.selection.channel);
                let next = order.get(step.from(row.unwrap_or(0), order.len()));
                self.selection.channel = next.map_or(0, |id| id.index());
                return;
            }
            View::Cores => (&mut self.selection.core, state.cores.len()),
            View::Descriptors => (&mut self.selection.descriptor, slot::listed(state).len()),
            View::Traps => (&mut self.selection.trap, state.traps.len()),
            View::Events => return self.log.step(step, &moment),
            View::Tasks | View::Calls | View::System => {
                let rows = self.view.lists().map(|list| list.len(state)).sum();
                (&mut self.selection.listed[self.view as usize], rows)
            }
            View::Console => return self.scroll_console(step, &state.console),
        };
        *row = step.from(*row, len);
    }

    /// Reaching the last line follows the newest again.
    fn scroll_console(&mut self, step: Step, console: &Console) {
        let (count, kept) = (console.count(), console.since(0).count());
        let first = count - kept as u64;
        let row = self.selection.console.map_or(kept, |line| line.saturating_sub(first) as usize);
        let line = first + step.from(row, kept) as u64;
        self.selection.console = Some(line).filter(|line| line + 1 < count);
    }

    fn begin_typing(&mut self) {
        if self.latest.is_live() {
            (self.prompt, self.selection.console) = (Some(Prompt::to_type()), None);
        } else {
            let text = "Typing needs a live target, and this is a replay. Use run or attach.";
            self.notice = Some(Notice { text: text.into(), is_error: true });
        }
    }

    fn open_prompt(&mut self) {
        if !self.latest.is_live() {
            let text = "Injection needs a live target, and this is a replay. Use run or attach.";
            self.notice = Some(Notice { text: text.into(), is_error: true });
            return;
        }
        let in_log = || self.log_rows().selected()?.1.channel;
        let id = (self.view == View::Events).then(in_log).flatten();
        let index = id.map_or(self.selection.channel, |id| id.index());
        let channel = self.latest.state.channels.get(index);
        self.prompt = Some(Prompt::to_inject(channel.map(|channel| channel.name.as_str())));
    }

    fn submit(&mut self) -> Option<Effect> {
        let message = self.prompt.as_mut()?.submit(&self.latest.state)?;
        let text = format!("Sending to {}…", printable(&message.channel));
        self.notice = Some(Notice { text, is_error: false });
        (self.prompt, self.scene_notice) = (None, None);
        Some(Effect::Request(Request::Inject(message)))
    }
}
