//! Actions on a live target.

use std::rc::Rc;

use ipcscope_model::control::Order;
use ipcscope_model::{Body, Message};
use rhai::{Blob, Dynamic, Engine, EvalAltResult, INT, Position};

use super::text::{shown, typed};
use super::unknown::Unknown;
use super::value::Decoded;
use super::{Call, with};
use crate::Action;
use crate::feed::{Feed, Live};
use crate::run::{Answer, Run, Stop};

/// The functions that need one.
pub const LIVE: &str =
    "inject fault capture mute unmute halt resume read sleep wait_for try_wait_for";

/// The tag of an error from the target, which no gap explains.
pub const REFUSAL: i32 = 1;

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    let act = with!(run, move |call: Call, arguments: &[&str]| {
        let action = action(call.fn_name(), arguments).expect("it is registered so");
        act(&run, call.call_position(), action)
    });
    for name in ["halt", "resume"] {
        engine.register_fn(name, with!(act, move |call: Call| act(call, &[])));
        engine.register_fn(
            name,
            with!(act, move |call: Call, id: INT| act(call, &[&id.to_string()])),
        );
    }
    for name in ["inject", "fault", "capture", "mute", "unmute", "halt", "resume", "read"] {
        engine.register_fn(name, with!(act, move |call: Call, text: &str| act(call, &[text])));
    }
    for name in ["fault", "capture", "read"] {
        engine.register_fn(
            name,
            with!(act, move |call: Call, name: &str, value: Dynamic| {
                act(call, &[name, &value.to_string()])
            }),
        );
    }
    engine.register_fn(
        "inject",
        with!(run, move |call: Call, name: &str, value: Dynamic| {
            let text = message_text(&run, call.call_position(), value)?;
            act(call, &[name, &text])
        }),
    );
}

/// What a call with these arguments asks for, if it is an action.
pub fn action(function: &str, arguments: &[&str]) -> Option<Result<Action, String>> {
    let (text, core) = (arguments.join("="), arguments.first().map(|core| core.to_string()));
    Some(match (function, arguments) {
        ("halt", _) => Ok(Action::Debug(Order::Halt(core))),
        ("resume", _) => Ok(Action::Debug(Order::Resume(core))),
        (_, []) => return None,
        ("read", [name, core @ ..]) => {
            Ok(Action::Read { name: name.to_string(), core: core.first().map(|it| it.to_string()) })
        }
        ("fault" | "capture" | "mute" | "unmute", _) => {
            format!("{function} {text}").parse().map(Action::Set)
        }
        ("inject", _) => text.parse().and_then(|message: Message| match message.body {
            Body::File(_) => Err("a script cannot read files; write the bytes with `hex:`".into()),
            _ => Ok(Action::Inject(message)),
        }),
        _ => return None,
    })
}

/// Splits an error of [`action`]'s.
pub fn cause_and_help(error: &str) -> (&str, &str) {
    error.split_once("; ").unwrap_or(("this is not understood", error))
}

fn message_text(run: &Run, at: Position, value: Dynamic) -> Answer<String> {
    match value.read_lock::<Blob>() {
        Some(bytes) => Ok(format!("hex:{}", hex::encode(&*bytes))),
        None if value.is_string() => Ok(value.to_string()),
        None => typed(&value).map_err(|part| match part.read_lock::<Unknown>() {
            Some(unknown) => run.cut_short(Stop::Unsure(unknown.why.to_string())),
            None => {
                let help = "give it numbers, text, arrays and maps";
                run.mistake(at, &format!("a message cannot hold {}", shown(&part)), help)
            }
        }),
    }
}

pub fn live(run: &Run, at: Position) -> Answer<&Live> {
    let Feed::Live(live) = &run.feed else {
        return Err(run.mistake(at, "this needs a live target", "give an ELF and --chip"));
    };
    Ok(live)
}

fn act(run: &Run, at: Position, action: Result<Action, String>) -> Answer<Dynamic> {
    let action = action.map_err(|why| {
        let (cause, help) = cause_and_help(&why);
        run.mistake(at, cause, help)
    })?;
    let done = live(run, at)?.act(action, &run.watchdog).map_err(|stop| run.cut_short(stop))?;
    let refused = |why: String| {
        let mut thrown = Dynamic::from(why);
        thrown.set_tag(REFUSAL);
        EvalAltResult::ErrorRuntime(thrown, at)
    };
    let Some(read) = done.map_err(refused)? else { return Ok(Dynamic::UNIT) };
    run.ledger.borrow_mut().has_read = true;
    run.event.take();
    let why = || "only the start of a large static is read; name the part that is wanted".into();
    let decoded = Decoded { ty: read.ty, bytes: read.bytes, len: None, path: Some(read.path) };
    Ok(decoded.into_dynamic(run, &why))
}
