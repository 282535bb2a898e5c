//! Opening the prompt, and carrying out what is written there.

use crossterm::event::{KeyCode, KeyEvent};
use ipcscope_model::printable;
use ipcscope_trace::Subject;

use crate::list::List;
use crate::panels::event;
use crate::prompt::{Meaning, Prompt, Purpose, inject};
use crate::{Dashboard, Effect, Request, View};

impl Dashboard {
    /// Takes pasted text, if the prompt is open. Only at the console does a line's end send it.
    pub fn paste(&mut self, text: &str) -> Vec<Effect> {
        let (text, mut effects) = (text.replace("\r\n", "\n"), Vec::new());
        for (index, line) in text.split(['\r', '\n']).enumerate() {
            let Some(prompt) = &self.prompt else { break };
            let mut line = line.replace(char::is_control, " ");
            if index != 0 && prompt.purpose == Purpose::Type {
                effects.extend(self.submit());
            } else if index != 0 && !line.is_empty() {
                line = format!(" {}", line.trim_start());
            }
            self.prompt.iter_mut().for_each(|prompt| prompt.insert(&line, &self.latest));
        }
        if self.prompt.as_ref().is_some_and(|prompt| prompt.purpose == Purpose::Rows) {
            self.filter_rows();
        }
        effects
    }

    pub(super) fn type_key(&mut self, key: KeyEvent) -> Option<Effect> {
        let (prompt, moment) = (self.prompt.as_mut()?, &self.latest);
        let is_filtering = prompt.purpose == Purpose::Rows;
        match key.code {
            KeyCode::Enter => return self.submit(),
            KeyCode::Esc => self.prompt = None,
            KeyCode::Tab => prompt.complete(1, moment),
            KeyCode::BackTab => prompt.complete(-1, moment),
            KeyCode::Up => prompt.recall(1, &self.history, moment),
            KeyCode::Down => prompt.recall(-1, &self.history, moment),
            _ => prompt.edit(key, moment),
        }
        if is_filtering {
            self.filter_rows();
        }
        None
    }

    pub(super) fn open(&mut self, purpose: Purpose, start: &str) {
        let may_open = match purpose {
            Purpose::Inject => self.require_target("Injection"),
            Purpose::Command if start.is_empty() || start == "goto " => true,
            Purpose::Command => self.require_target("The debugger"),
            Purpose::Type => self.require_target("Typing"),
            Purpose::Search | Purpose::Rows => true,
        };
        if may_open {
            self.selection.console.take_if(|_| purpose == Purpose::Type);
            let bookmarks = self.bookmarks.iter().map(|it| it.name.clone()).collect();
            self.prompt =
                Some(Prompt::new(purpose, start, &self.latest).among(bookmarks, &self.latest));
        }
    }

    pub(super) fn begin_injecting(&mut self) {
        let state = &self.latest.state;
        let in_log = self.event().filter(|_| self.view == View::Events);
        let in_log = in_log.as_ref().map(|it| event::subject(state, it).to_owned());
        let listed = self.focus().filter(|(list, _)| matches!(list, List::Calls | List::Ports));
        let listed = listed.and_then(|(list, row)| Some(list.topic(self.state(), row)?.name));
        let selected = self.channel().map(|(id, _)| state.name(Subject::Channel(id)).to_owned());
        let in_log = in_log.filter(|name| state.recipient_names().any(|known| known == name));
        let name = in_log.or(listed).or(selected);
        let start = name.map(|name| inject::opening(state, &name)).unwrap_or_default();
        self.open(Purpose::Inject, &start);
    }

    pub(super) fn begin_resending(&mut self) {
        if !self.require_target("Resending") {
            return;
        }
        let none = || {
            format!("Select a message first: in Events, or after {} in Queues.", self.key("detail"))
        };
        match self.event().ok_or_else(none).and_then(|it| inject::again(&self.latest.state, &it)) {
            Ok((text, caveat)) => {
                let prompt = Prompt::new(Purpose::Inject, &text, &self.latest);
                self.prompt.insert(prompt).caveat = caveat;
            }
            Err(why) => self.complain(why),
        }
    }

    fn submit(&mut self) -> Option<Effect> {
        let meaning = self.prompt.as_mut()?.submit(&self.latest)?;
        let prompt = self.prompt.take()?;
        self.history.add(prompt.purpose, prompt.input.value());
        match meaning {
            Meaning::Done => None,
            Meaning::Search(filter) => {
                self.search(filter);
                None
            }
            Meaning::Travel(command) => self.carry_out(command),
            Meaning::Request(request @ Request::Type(_)) => {
                self.open(Purpose::Type, "");
                Some(Effect::Request(request))
            }
            Meaning::Request(Request::Debug(order)) => self.order(order),
            Meaning::Request(Request::Inject(message)) => {
                let advice = if message.times == Some(1) { "" } else { " `:stop` ends it." };
                let text = format!("Sending to {}…{advice}", printable(&message.channel));
                let effect = self.ask(Request::Inject(message));
                self.say(text);
                effect
            }
            Meaning::Request(request) => self.ask(request),
        }
    }
}
