//! The state after any seek is the state from playing to there. The traces are real recordings.

mod live;
mod overview;
mod recorded;
mod sealed;

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ipcscope_model::{Event, Manifest, Round};
use ipcscope_recording::{Reader, Writer};
use ipcscope_trace::{Decoder, State, Trace};

use crate::{At, Cancel, History, Key, Options, Scribe, Source, Spacing, Spill};

const KEY: Key = Key::Given([7; 16]);

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Twelve thousand events of pooled messages.
fn busy() -> Vec<u8> {
    fs::read(root().join("tests/recordings/ci/new.mcap")).unwrap()
}

/// The same, with checkpoints of its own.
fn busy_sealed() -> Vec<u8> {
    static BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| record(&busy(), options(3000)));
    BYTES.clone()
}

fn rounds(recording: &[u8]) -> (Manifest, Vec<Round>) {
    let mut reader = Reader::new(recording).unwrap();
    let rounds = Vec::from_iter(std::iter::from_fn(|| reader.next_round().unwrap()));
    (reader.manifest().clone(), rounds)
}

fn options(spacing: u64) -> Options {
    Options { spacing: Spacing::events(spacing), key: KEY, ..Options::default() }
}

fn open(recording: &[u8], options: Options) -> History {
    History::open(Source::bytes(recording.to_vec()), options).unwrap()
}

/// All of a value's `Debug` text, with the entries of each map in order.
fn portrait(value: &impl std::fmt::Debug) -> String {
    let (mut open, mut is_quoted, mut is_escaped) = (vec![vec![String::new()]], false, false);
    for c in format!("{value:?}").chars() {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        let entries = open.last_mut().unwrap();
        match c {
            '{' | '[' | '(' if !is_quoted => open.push(vec![String::new()]),
            '}' | ']' | ')' if !is_quoted => {
                let mut entries = open.pop().unwrap();
                // A histogram's bounds are exact as it records, and its buckets' once restored.
                entries
                    .retain(|it| !it.starts_with("max_value:") && !it.starts_with("min_non_zero"));
                if c == '}' {
                    entries.sort();
                }
                *open.last_mut().unwrap().last_mut().unwrap() +=
                    &format!("({})", entries.join(","));
            }
            ',' if !is_quoted => entries.push(String::new()),
            ' ' if !is_quoted => {}
            c => entries.last_mut().unwrap().push(c),
        }
    }
    open.concat().concat()
}

#[track_caller]
fn assert_same(found: &State, played: &State, context: &str) {
    let (found, played) = (portrait(found), portrait(played));
    if found != played {
        let same = found.chars().zip(played.chars()).take_while(|(a, b)| a == b).count();
        let near = |text: &str| String::from_iter(text.chars().skip(same.max(200) - 200).take(300));
        panic!("{context}:\n{}\nis not, as played,\n{}", near(&found), near(&played));
    }
}

/// What playing a recording from its start gives, with no history.
struct Played {
    /// Each event, and the state's time after it.
    events: Vec<(Event, u64)>,
    /// The states after some events, by number: the last, and a few at random.
    states: BTreeMap<u64, State>,
    end: State,
}

impl Played {
    fn new(recording: &[u8], samples: usize, seed: u64) -> Self {
        let (manifest, rounds) = rounds(recording);
        let play = |sink: &mut dyn FnMut(&State, &Event)| {
            let (mut decoder, mut trace) = (Decoder::new(&manifest), Trace::new(&manifest));
            rounds.iter().for_each(|round| trace.push(decoder.decode(round.clone()), &mut *sink));
            trace.finish(&mut decoder, sink);
            trace.state().clone()
        };
        let (mut events, mut states) = (Vec::new(), BTreeMap::new());
        play(&mut |state, event| events.push((event.clone(), state.now_ns)));
        let (last, mut random) = (events.len() as u64, fastrand::Rng::with_seed(seed));
        let mut wanted = Vec::from_iter((0..samples).map(|_| random.u64(1..=last.max(1))));
        wanted.push(last);
        let mut number = 0;
        let end = play(&mut |state, _| {
            number += 1;
            assert_eq!(state.events(), number);
            states.extend(wanted.contains(&number).then(|| (number, state.clone())));
        });
        Self { events, states, end }
    }

    /// Seeks each sampled event in `numbers`, by its number and by its time.
    fn check(&self, history: &History, numbers: impl std::ops::RangeBounds<u64>, name: &str) {
        let seek = |at| history.seek(at, &Cancel::default()).unwrap().unwrap();
        for (&number, state) in self.states.range(numbers) {
            let moment = seek(At::Event(number));
            assert_eq!(
                (moment.number, &moment.event),
                (number, &self.events[number as usize - 1].0)
            );
            assert_same(&moment.state, state, &format!("{name}, event {number}"));
            if state.now_ns > history.extent().start.now_ns {
                let earlier = self.events.partition_point(|&(_, ns)| ns < state.now_ns);
                assert_eq!(seek(At::Time(state.now_ns)).number, earlier as u64 + 1, "{name}");
            }
        }
    }
}

/// A live trace, fed as a session feeds it.
struct Live {
    decoder: Decoder,
    trace: Trace,
    scribe: Scribe,
}

impl Live {
    fn new(manifest: &Manifest, options: Options, spill: Option<Spill>) -> Self {
        let scribe = Scribe::new(manifest, options, spill);
        Self { decoder: Decoder::new(manifest), trace: Trace::new(manifest), scribe }
    }

    fn push(&mut self, round: &Round) -> Option<Vec<u8>> {
        let Self { decoder, trace, scribe } = self;
        scribe.push(round);
        trace.push(decoder.decode(round.clone()), |state, event| scribe.observe(state, event));
        scribe.end_round(decoder, trace, || None)
    }

    fn finish(&mut self) {
        self.trace.finish(&mut self.decoder, |state, event| self.scribe.observe(state, event));
        self.scribe.finish(self.trace.state());
    }
}

/// Records a recording's rounds again, with checkpoints.
fn record(recording: &[u8], options: Options) -> Vec<u8> {
    record_rounds(rounds(recording), options)
}

fn record_rounds((manifest, rounds): (Manifest, Vec<Round>), options: Options) -> Vec<u8> {
    let mut file = tempfile::tempfile().unwrap();
    let mut writer = Writer::new(file.try_clone().unwrap(), &manifest).unwrap();
    let mut live = Live::new(&manifest, options, None);
    for round in &rounds {
        writer.push(round).unwrap();
        live.push(round).into_iter().for_each(|bytes| writer.checkpoint(&bytes).unwrap());
    }
    writer.finish().unwrap();
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    bytes
}
