//! The line on which the user writes a message to inject.

use crossterm::event::{Event, KeyEvent};
use ipcscope_model::Message;
use ipcscope_trace::State;
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

pub(crate) struct Prompt {
    pub input: Input,
    /// Why what was last submitted cannot be sent.
    pub error: Option<String>,
}

impl Prompt {
    pub fn new(channel: Option<&str>) -> Self {
        let start = channel.map(|name| format!("{name}=hex:")).unwrap_or_default();
        Self { input: Input::new(start), error: None }
    }

    pub fn edit(&mut self, key: KeyEvent) {
        if self.input.handle_event(&Event::Key(key)).is_some_and(|change| change.value) {
            self.error = None;
        }
    }

    /// The message, or `None` with `error` saying why not.
    pub fn submit(&mut self, state: &State) -> Option<Message> {
        let check =
            |message| state.injection(&message).map(|_| message).map_err(|why| why.to_string());
        self.input.value().parse().and_then(check).map_err(|error| self.error = Some(error)).ok()
    }
}
