//! The line on which the user writes a message to inject.

use crossterm::event::{Event, KeyEvent};
use ipcscope_model::Message;
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

pub(crate) struct Prompt {
    pub input: Input,
    /// Why what was last submitted is no message.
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
    pub fn submit(&mut self) -> Option<Message> {
        self.input.value().parse().map_err(|error| self.error = Some(error)).ok()
    }
}
