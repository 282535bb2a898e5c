//! What is selected, as text for the clipboard. Nothing in it is cut to fit the screen.

use ipcscope_model::Event;
use ipcscope_model::stack::Backtrace;
use ipcscope_trace::State;
use ratatui::text::Line;

use crate::panels::{console, event, finding, memory, registers, rule, trap};
use crate::part::Part;
use crate::widgets::column::WHOLE;
use crate::{Dashboard, Effect, View, payload, words};

/// Terminals drop a longer text without a word.
const MOST_BYTES: usize = 64 << 10;
/// A width at which no sentence is wrapped.
const UNWRAPPED: u16 = u16::MAX;

impl Dashboard {
    pub(crate) fn copy(&mut self) -> Option<Effect> {
        self.send(
            self.selected_text(),
            "Nothing here can be copied. Select a row or an event first.",
        )
    }

    pub(crate) fn copy_payload(&mut self) -> Option<Effect> {
        let text = match &self.browser {
            Some(browser) => browser.message(self.view).map(|(queue, message)| {
                queue
                    .value(message)
                    .map_or_else(|| words::typed_hex(&message.payload), |it| it.line(WHOLE))
            }),
            None => self.event().and_then(|event| payload_text(&self.latest.state, &event)),
        };
        self.send(text.map(|text| ("payload", text)), "No captured payload is selected.")
    }

    fn send(&mut self, copied: Option<(&str, String)>, otherwise: &str) -> Option<Effect> {
        match copied.filter(|(_, text)| !text.is_empty()) {
            None => self.complain(otherwise),
            Some((what, text)) if text.len() > MOST_BYTES => self.complain(format!(
                "The {what} is more than the 64 KiB that a terminal takes. Use ipcscope export."
            )),
            Some((what, text)) => {
                // A terminal does not say whether it took it.
                let size = words::counted(text.lines().count() as u64, "line");
                self.say(format!("Sent the {what} ({size}) to the terminal's clipboard."));
                return Some(Effect::Copy(text));
            }
        }
        None
    }

    /// What it is, and its text.
    fn selected_text(&self) -> Option<(&'static str, String)> {
        let state = self.state();
        Some(match self.view {
            _ if self.browser.is_some() => ("row", labelled(self.table()?.cells)),
            View::Findings => ("finding", plain(finding::whole(self, self.finding()?, UNWRAPPED))),
            View::Rules => ("rule", plain(rule::whole(self.standing()?, UNWRAPPED))),
            View::Traps => {
                let trap = state.traps.get(self.selection.trap)?;
                let calls = trap.backtrace.iter().flat_map(Backtrace::lines).map(Line::raw);
                ("trap", plain(trap::lines(state, trap, UNWRAPPED).into_iter().chain(calls)))
            }
            View::Console => ("console's end", plain(console::end(self, UNWRAPPED, 100))),
            View::Debug => self.debugger_text()?,
            _ if let Some(table) = self.table() => ("row", labelled(table.cells)),
            _ => {
                let (moment, number, event) = self.logged()?;
                let core = moment.core_of(event).map(|core| words::core(&moment.state, core));
                (
                    "event",
                    event_text(&self.latest.state, number, core.map(|it| it.to_string()), event),
                )
            }
        })
    }

    fn debugger_text(&self) -> Option<(&'static str, String)> {
        let (sight, part) = (&self.latest.sight, self.part()?);
        Some(match part {
            Part::Registers => ("registers", plain(registers::grid(&self.halted()?.registers, 0))),
            Part::Memory => ("memory", plain(memory::lines(sight.memory.as_ref()?, None))),
            Part::Breakpoints => {
                ("breakpoint", sight.breakpoints.get(self.row(part))?.trigger.clone())
            }
            Part::Watches => {
                let watch = sight.watches.get(self.row(part))?;
                ("watch", format!("{} = {}", watch.name, watch.value.as_ref().ok()?))
            }
            _ => ("backtrace", self.halted()?.backtrace.lines().join("\n")),
        })
    }
}

fn event_text(state: &State, number: u64, core: Option<String>, event: &Event) -> String {
    let bare = Event { payload: None, ..event.clone() };
    let is_told = event.payload.is_some() && event.channel.is_none();
    let detail = event::prose(event)
        .unwrap_or_else(|| event::summary(state, if is_told { event } else { &bare }, WHOLE));
    let typed = state.payload_value(event).map(|value| value.line(WHOLE));
    let bytes = event.payload.as_deref().filter(|_| payload::text(event).is_none());
    let facts = [
        ("event", number.to_string()),
        ("time, ns", event.time_ns.to_string()),
        ("core", core.unwrap_or_default()),
        ("kind", event.kind.name().into()),
        ("of", event::subject(state, event).into()),
        ("message", words::message(event.message)),
        ("detail", detail),
        ("source", words::source(state, event.source, WHOLE).to_string()),
        ("value", typed.unwrap_or_default()),
        ("bytes", bytes.map(words::hex).unwrap_or_default()),
        ("only", payload::shortfall(event).filter(|_| bytes.is_some()).unwrap_or_default()),
    ];
    labelled(facts.map(|(label, text)| (label.into(), text)))
}

/// Its value, or else its bytes as an injection takes them.
fn payload_text(state: &State, event: &Event) -> Option<String> {
    let bytes = || event.payload.as_deref().map(words::typed_hex);
    let value = state.payload_value(event).map(|value| value.line(WHOLE));
    value.or_else(|| payload::text(event).map(String::from)).or_else(bytes)
}

fn labelled(facts: impl IntoIterator<Item = (String, String)>) -> String {
    let told = facts.into_iter().filter(|(_, text)| !text.is_empty());
    Vec::from_iter(told.map(|(label, text)| format!("{label}: {text}"))).join("\n")
}

fn plain<'a>(lines: impl IntoIterator<Item = Line<'a>>) -> String {
    let text = |line: Line| line.to_string().replace('▸', " ").trim_end().to_owned();
    Vec::from_iter(lines.into_iter().map(text)).join("\n")
}
