//! Puts Rhai's errors in words, with a place and a next step.

use ipcscope_query::{Error, Span};
use ipcscope_values::{closest, suggestion};
use rhai::{EvalAltResult, LexError, ParseError, ParseErrorType, Position};

use crate::api::{Decoded, REFUSAL, UNKNOWN};
use crate::engine::{MAX_CALL_DEPTH, MAX_NESTING};
use crate::place;
use crate::run::{Run, Stop};

const SEE_DOCS: &str = "docs/scripts.md has the functions, and a summary of the language";

pub fn of_parsing(text: &str, ParseError(kind, at): ParseError) -> Error {
    let span = place::token(text, at);
    // Rhai takes `mut` for the variable's name, and stops after it.
    let before = text[..span.start].trim_end();
    let span = before.strip_suffix("let mut").map_or(span, |_| before.len() - 3..before.len());
    let is_time = text[span.clone()].starts_with(|it: char| it.is_ascii_digit())
        || ["ns", "us", "µs", "ms"].contains(&&text[span.clone()]);
    let (message, help) = match &*kind {
        _ if let Some((message, help)) = slip(text, &span, &kind) => (message.into(), help.into()),
        ParseErrorType::VariableUndefined(name) => {
            let help = near(name, place::words(text).filter(|word| word != name));
            let unseen = "declare it with `let`; a function sees only its own parameters";
            (format!("there is no variable `{name}` here"), help.unwrap_or(unseen.into()))
        }
        ParseErrorType::ExprTooDeep => {
            (format!("this nests more than {MAX_NESTING} deep"), "split it up".into())
        }
        _ if ["eval", "import", "export"].contains(&&text[span.clone()]) => {
            let message = format!("a script cannot use `{}`", &text[span.clone()]);
            (message, "write all of it in this file".into())
        }
        _ if is_time => (clause(&kind), "write a time as `us(200)`, or in quotes".into()),
        _ => (clause(&kind), SEE_DOCS.into()),
    };
    Error::new(&span, message, help)
}

/// A habit from another language, at `span`: what is wrong, and the help.
fn slip(text: &str, span: &Span, kind: &ParseErrorType) -> Option<(&'static str, &'static str)> {
    Some(match &text[span.clone()] {
        "mut" => ("there is no `mut`", "leave it out; any variable from `let` can change"),
        "and" => ("`and` is only for filters", "write `&&`"),
        "or" => ("`or` is only for filters", "write `||`"),
        "not" => ("`not` is only for filters", "write `!`, as in `!(a < b)`"),
        it if it.starts_with('#') && !text[span.start..].starts_with("#{") => {
            ("`#` does not start a comment", "write `//`")
        }
        it if it.starts_with('\'')
            || matches!(kind, ParseErrorType::BadInput(LexError::MalformedChar(_))) =>
        {
            ("single quotes hold one character", "put a string in double quotes or backticks")
        }
        _ => return None,
    })
}

/// What an error means for the script, and where it was.
pub fn of_running(run: &Run, error: &EvalAltResult) -> (Stop, Position) {
    let (inner, text) = (error.unwrap_inner(), &*run.source.text);
    let at = Some(inner.position()).filter(|at| !at.is_none()).unwrap_or(error.position());
    let mistake =
        |message: &str, help: &str| (Stop::Mistake(Error::new(&run.span(at), message, help)), at);
    let fields = run.decoded.borrow().as_ref().map(Decoded::field_names).unwrap_or_default();
    let fields = || fields.iter().map(String::as_str);
    let doubt = run.ledger.borrow().present_doubt().map(str::to_owned);
    let is_refusal = matches!(inner, EvalAltResult::ErrorRuntime(it, _) if it.tag() == REFUSAL);
    match inner {
        EvalAltResult::ErrorTerminated(stop, _) => match stop.clone().cast() {
            Stop::Runaway(message, help) => mistake(&message, &help),
            stop => (stop, at),
        },
        EvalAltResult::ErrorStackOverflow(_) => mistake(
            &format!("the script was stopped, since its calls nest {MAX_CALL_DEPTH} deep"),
            "look for endless recursion",
        ),
        EvalAltResult::ErrorPropertyNotFound(name, _)
            if !fields().any(|it| it == name) && closest(name, fields()).is_some() =>
        {
            mistake(&format!("this has no `{name}`"), &near(name, fields()).unwrap_or_default())
        }
        // It may be a consequence, as when an answer's request was lost.
        _ if let Some(why) = doubt.filter(|_| !is_refusal) => {
            (Stop::Unsure(format!("{why}, and then the script met an error: {}", own(inner))), at)
        }
        _ if own(inner).contains(UNKNOWN) => {
            (Stop::Unsure("it needs a value that the trace lacks".into()), at)
        }
        EvalAltResult::ErrorPropertyNotFound(name, _) if fields().any(|it| it == name) => {
            let outer = fields().next().unwrap_or_default();
            mistake(
                &format!("this has no `{name}`"),
                &format!("write its whole path, as in `.{outer}.{name}`"),
            )
        }
        EvalAltResult::ErrorDotExpr(words, _) if words.starts_with("Unknown property") => {
            let help = "a payload is bytes unless it has a type, as from --type, and a variant with no fields is text";
            mistake(&format!("this has no `{}`", &text[run.span(at)]), help)
        }
        EvalAltResult::ErrorPropertyNotFound(name, _) => {
            let others = place::words(text).filter(|word| word != name);
            let known = suggestion(name, fields());
            let test = format!("test for it with `\"{name}\" in`");
            let help = near(name, others).or(known.map(|it| format!("{it}, or {test}")));
            mistake(&format!("this has no `{name}`"), &help.unwrap_or(test))
        }
        EvalAltResult::ErrorFunctionNotFound(signature, _) => {
            let signature = signature.replace("&str | ImmutableString | String", "string");
            let help = match signature.split(' ').next() {
                Some("assert") => r#"the message comes last, as in `assert(a < b, "message")`"#,
                Some("assert_eq" | "assert_ne") => "the message comes last, after the two values",
                Some("check") => r#"the name comes first, as in `check("name", a < b)`"#,
                _ => SEE_DOCS,
            };
            mistake(&format!("no function takes these types: {signature}"), help)
        }
        EvalAltResult::ErrorRuntime(thrown, _) => {
            let thrown = thrown.to_string();
            let (cause, help) =
                thrown.split_once("; ").unwrap_or((&thrown, "`try` can catch this"));
            mistake(cause, help)
        }
        _ => mistake(&own(inner), SEE_DOCS),
    }
}

pub fn near<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    closest(name, known).map(|near| format!("did you mean `{near}`?"))
}

/// Rhai's own words, without the place.
fn own(error: &EvalAltResult) -> String {
    let place = format!(" ({})", error.position());
    clause(error).trim_end_matches(&place).into()
}

fn clause(sentence: &impl ToString) -> String {
    let mut clause = sentence.to_string();
    clause.get_mut(..1).map(str::make_ascii_lowercase);
    clause
}
