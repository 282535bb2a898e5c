//! A message to inject, as it is written at the prompt.

use ipcscope_model::{Event, Kind, Message, Stage, role_text};
use ipcscope_trace::{Recipient, State, Unsendable};
use ipcscope_values::{Type, template};

use super::{Candidate, Menu, Problem};
use crate::panels::event::subject;
use crate::{Request, payload, words};

/// What each of [`Message::WORDS`] is for.
const ABOUT: [&str; Message::WORDS.len()] = [
    "bytes, as in hex:c0ffee",
    "the bytes of the rest of the line",
    "the bytes of a file",
    "send it that often, as in times:10",
    "repeat it, as in every:10ms, until :stop",
    "repeat it, as in rate:50Hz, until :stop",
    "ask a port, and show the answer",
    "tell a port",
    "the core that it goes to, as in to:1",
];

pub fn read(text: &str, state: &State) -> Result<Request, Problem> {
    // A wrong name is the first thing to say, whatever follows it.
    if let Some((message, _)) = Message::before_value(text) {
        let name = text.find('=').map(|end| 0..end);
        state.recipient(&message).map_err(|why| Problem::new(why, name))?;
    }
    let message: Message = text.parse().map_err(|why| Problem::new(why, None))?;
    match state.injection(&message) {
        Ok(_) => Ok(Request::Inject(message)),
        Err(Unsendable::Value(error)) => {
            let value = Message::before_value(text).map_or("", |(_, value)| value.trim_start());
            Err(Problem::new(error.message, Some(error.span)).after(text.len() - value.len()))
        }
        Err(why) => Err(Problem::new(why, None)),
    }
}

pub fn complete(text: &str, cursor: usize, state: &State) -> Menu {
    let before = &text[..cursor];
    if !before.contains('=') {
        let mut names: Vec<_> = state.recipient_names().collect();
        names.sort_unstable();
        names.dedup();
        let candidate = |name: &str| {
            let ty = type_of(state, &format!("{name}=")).map(Type::to_string);
            let candidate = Candidate::new(name, ty.unwrap_or_default());
            let insert = if text.contains('=') { name.into() } else { opening(state, name) };
            Candidate { insert, ..candidate }
        };
        return Menu::of(before, 0, names.into_iter().map(candidate));
    }
    let Some((_, value)) = Message::before_value(before) else { return Menu::default() };
    let start = cursor - value.trim_start().len();
    let words = Message::WORDS.into_iter().zip(ABOUT);
    let words = words.filter(|(word, _)| word.starts_with(value.trim_start()));
    let words = words.map(|(word, about)| Candidate::new(format!("{word}:"), about));
    let mut menu = Menu { span: start..cursor, candidates: Vec::new() };
    if let Some(ty) = type_of(state, before) {
        let completion = ipcscope_values::complete(ty, &text[start..], cursor - start);
        let candidates = completion.candidates.into_iter();
        menu.candidates.extend(candidates.map(|it| Candidate {
            label: it.label,
            insert: it.insert,
            about: it.ty,
        }));
        if !menu.candidates.is_empty() {
            menu.span = start + completion.span.start..start + completion.span.end;
        } else if text[start..].is_empty() {
            menu.candidates.push(Candidate::new(template(ty), ty.to_string()));
        }
    }
    // Before a value that is already there, a word is put in and replaces nothing.
    if menu.span == (start..cursor) {
        menu.candidates.extend(words);
    }
    menu
}

/// How a message to `name` begins: with a plain value, unless there are variants to choose from.
pub fn opening(state: &State, name: &str) -> String {
    let servers: Vec<_> = state.served_calls().filter(|(_, call)| call.name == name).collect();
    let mut start = format!("{name}=");
    if let [.., _, (_, last)] = servers[..] {
        start.extend(last.creator.map(|core| format!("to:{} ", state.cores[core].id)));
    }
    let is_it = |id| Some(Recipient::Channel(id)) == recipient(state, &start);
    if state.ports().iter().any(|port| is_it(port.channel)) {
        start += "ask:";
    }
    match type_of(state, &start) {
        None => start + "hex:",
        Some(ty) if ipcscope_values::complete(ty, "", 0).candidates.len() > 1 => start,
        Some(ty) => start + &template(ty),
    }
}

/// What would send the message of `event` again, and a caveat if that is not all of it.
pub fn again(state: &State, event: &Event) -> Result<(String, Option<String>), String> {
    let name = subject(state, event);
    let options = match (event.kind, event.role.map(role_text)) {
        (Kind::Put | Kind::Get, None) => String::new(),
        (Kind::Put | Kind::Get, Some(role @ ("ask" | "tell"))) => {
            let to = receiving_peer(state, event).map(|id| format!("to:{id} "));
            format!("{}{role}:", to.unwrap_or_default())
        }
        (Kind::Call(Stage::Ask | Stage::Send, to), _) if event.channel.is_none() => {
            to.map(|core| format!("to:{core} ")).unwrap_or_default()
        }
        _ => return Err("That is no message to resend. Select a put, a get or a call.".into()),
    };
    let advice = format!("`:capture {name}=all` captures them whole");
    let Some(bytes) = event.payload.as_deref().or((event.len == Some(0)).then_some(&[])) else {
        return Err(format!("None of that message was captured; {advice}."));
    };
    // An invalid value has no text that gives its bytes.
    let (value, consequence) = match state.payload_value(event).filter(|it| it.is_valid()) {
        Some(value) => (value.to_string(), "replace each `?`"),
        None => (words::typed_hex(bytes), "this is shorter"),
    };
    let caveat =
        payload::shortfall(event).map(|it| format!("Only {it}, so {consequence}; {advice}."));
    Ok((format!("{name}={options}{value}"), caveat))
}

/// The id of a port's peer, if the message of `event` went to that and not to the server.
fn receiving_peer(state: &State, event: &Event) -> Option<u8> {
    let ports = state.ports();
    let [server, peer] = &ports.iter().find(|port| Some(port.channel) == event.channel)?.ends;
    let is_on_server = server.core == Some(event.core.into());
    let peer = peer.core.filter(|_| is_on_server == (event.kind == Kind::Put))?;
    Some(state.cores[peer].id)
}

fn recipient(state: &State, written: &str) -> Option<Recipient> {
    state.recipient(&Message::before_value(written)?.0).ok()
}

fn type_of<'a>(state: &'a State, written: &str) -> Option<&'a Type> {
    state.recipient_type(recipient(state, written)?)
}
