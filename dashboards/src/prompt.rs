//! The line on which the user writes a message to inject, or types at the console.

use crossterm::event::{Event, KeyEvent};
use ipcscope_model::Message;
use ipcscope_trace::State;
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Inject,
    Type,
}

pub(crate) struct Prompt {
    pub purpose: Purpose,
    pub input: Input,
    /// Why what was last submitted cannot be sent.
    pub error: Option<String>,
}

impl Prompt {
    pub fn to_inject(channel: Option<&str>) -> Self {
        let start = channel.map(|name| format!("{name}=hex:")).unwrap_or_default();
        Self { purpose: Purpose::Inject, input: Input::new(start), error: None }
    }

    pub fn to_type() -> Self {
        Self { purpose: Purpose::Type, input: Input::default(), error: None }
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
