//! Scripts over the committed recordings.

mod limits;
mod lowered;
mod mistakes;
mod reading;
mod verdicts;

use std::sync::Arc;

use ipcscope_model::Event;
use ipcscope_query::Error;
use ipcscope_recording::Reader;
use ipcscope_script::{Console, Recording, Script, Tap};
use ipcscope_trace::{Decoder, State, Trace};
use ipcscope_verdict::{Outcome, Source, Verdict};

/// Healthy, with the first 4 bytes of each frame on `audio`.
const PIPELINE: &str = "v2/pipeline";
/// Short, with halts, and with `echo.reply` muted.
const DEBUGGED: &str = "v2/debugged";
/// Its first gap is at 3 ms.
const FLOOD: &str = "v1/flood";
const TRAP: &str = "v2/trap";

#[derive(Clone)]
struct File(Vec<u8>);

impl File {
    fn named(name: &str) -> Self {
        let path = format!("{}/../../tests/recordings/{name}.mcap", env!("CARGO_MANIFEST_DIR"));
        Self(std::fs::read(path).unwrap())
    }

    fn each(&self, mut sink: impl FnMut(&State, &Event) -> bool) -> (State, bool) {
        let mut reader = Reader::new(&self.0[..]).unwrap();
        let (mut decoder, mut trace) =
            (Decoder::new(reader.manifest()), Trace::new(reader.manifest()));
        let mut goes_on = true;
        while goes_on && let Some(round) = reader.next_round().unwrap() {
            trace.push(decoder.decode(round), |state, event| goes_on = sink(state, event));
        }
        trace.finish(&mut decoder, |state, event| _ = sink(state, event));
        (trace.state().clone(), reader.is_truncated())
    }

    fn run_with(self, script: &str, console: Console) -> Result<Vec<Outcome>, Error> {
        Script::parse(&Source::new("t.rhai", script), false)?.check(Arc::new(self), console, None)
    }

    #[track_caller]
    fn run(self, script: &str) -> Vec<Outcome> {
        self.run_with(script, Console::default()).unwrap_or_else(|it| panic!("{}", it.drawn()))
    }
}

impl Recording for File {
    fn play(&self, tap: &mut Tap) -> Result<(State, bool), String> {
        Ok(self.each(|state, event| {
            tap.see(state, event);
            tap.wants_more()
        }))
    }
}

/// `expected` has a letter for each outcome: pass, fail or inconclusive.
#[track_caller]
fn assert_verdicts(file: File, script: &str, expected: &str) -> Vec<Outcome> {
    let outcomes = file.run(script);
    let letter = |outcome: &Outcome| &Verdict::name(outcome.verdict)[..1];
    let details = Vec::from_iter(outcomes.iter().map(|it| (&it.rule, &it.detail)));
    assert_eq!(String::from_iter(outcomes.iter().map(letter)), expected, "{script}\n{details:#?}");
    outcomes
}

#[track_caller]
fn verdicts(name: &str, script: &str, expected: &str) -> Vec<Outcome> {
    assert_verdicts(File::named(name), script, expected)
}

/// Checks that a script is refused with a message that `says` something, at the text `place`.
#[track_caller]
fn assert_mistake(error: Error, place: &str, says: &str) {
    let drawn = error.drawn();
    assert!(error.to_string().contains(says), "{drawn}");
    assert!(error.source.text[error.span].starts_with(place), "{drawn}");
}

#[track_caller]
fn error_of(name: &str, script: &str) -> Error {
    File::named(name).run_with(script, Console::default()).expect_err(script)
}
