//! All that is made of rounds. None of it may panic, or give out anything but text.

use crossterm::event::KeyCode;
use ipcscope_dashboards::{Dashboard, Effect, Mode, Scene};
use ipcscope_diff::{Profiler, Settings, Suggestion, compare};
use ipcscope_export::{Csv, Ctf, Format, Jsonl, Perfetto, Report};
use ipcscope_fuzz::{Rng, assert_text, pick};
use ipcscope_history::{Options, Scribe, Spacing, Spill};
use ipcscope_model::Event;
use ipcscope_query::Rules;
use ipcscope_trace::{Decoder, State, Trace};
use ipcscope_verdict::{Source, Suite};
use ratatui::layout::Rect;

use crate::support::rounds::Rounds;

const RULES: &str = r#"
    rule "a": never finding or trap
    rule "b": p99(latency, get) < 200us
    rule "c": max(depth, put) <= 8
    rule "d": after put expect get within 2ms by message
    rule "e": before put expect create by channel
"#;

pub fn play(all: Rounds, sink: &mut dyn FnMut(&State, &Event)) -> Trace {
    let (mut decoder, mut trace) = (Decoder::new(&all.manifest), Trace::new(&all.manifest));
    let mut latest_ns = 0;
    let mut sink = |state: &State, event: &Event| {
        assert!(std::mem::replace(&mut latest_ns, event.time_ns) <= event.time_ns);
        sink(state, event);
    };
    all.rounds.into_iter().for_each(|round| trace.push(decoder.decode(round), &mut sink));
    trace.finish(&mut decoder, sink);
    trace
}

/// Gives the rounds to one of the commands.
pub fn consume(rng: &mut Rng, all: Rounds) {
    match rng.u8(..20) {
        0 => assert_text(&String::from_utf8(export(all, Jsonl::default())).unwrap()),
        1 => assert_text(&String::from_utf8(export(all, Csv::default())).unwrap()),
        2 | 3 => _ = export(all, Perfetto::default()),
        4 => _ = export(all, Ctf::default()),
        5 | 6 => check(all, Rules::parse(&Source::new("rules", RULES)).unwrap()),
        7 | 8 => diff(all),
        9 | 10 => _ = browse(all, &keys(rng)),
        _ => {
            let (manifest, trace) = (all.manifest.clone(), play(all, &mut |_, _| {}));
            let report = Report::new(&manifest, trace.state(), false);
            assert_text(&format!("{report}{}", serde_json::to_string(&report).unwrap()));
        }
    }
}

fn export(all: Rounds, mut format: impl Format) -> Vec<u8> {
    let trace = play(all, &mut |state, event| format.write(state, event));
    format.finish(trace.state(), &Vec::from_iter(&trace.state().findings));
    Vec::from_iter(format.pending().map(|file| std::mem::take(&mut file.bytes))).concat()
}

pub fn check(all: Rounds, mut rules: Rules) {
    let trace = play(all, &mut |state, event| rules.observe(state, event));
    rules.finish(trace.state(), false).err().iter().for_each(|error| assert_text(&error.drawn()));
    let suites = [Suite { file: None, outcomes: rules.outcomes(trace.state(), false) }];
    assert_text(&(ipcscope_verdict::text(&suites) + &ipcscope_verdict::junit(&suites).unwrap()));
}

fn diff(all: Rounds) {
    let mut profiler = Profiler::new(&all.manifest, 0);
    let trace = play(all, &mut |state, event| profiler.observe(state, event));
    let profile = profiler.finish(trace.state(), false);
    _ = compare(&profile, &profile, &Settings::default());
    let suggested = Suggestion::new("file", &profile).text(&[]);
    assert_text(&suggested);
    if let Err(error) = Rules::parse(&Source::new("suggested", &suggested)) {
        assert!(!suggested.contains("\nrule"), "{}", error.drawn());
    }
}

pub fn keys(rng: &mut Rng) -> String {
    let keys = b"1234567890\t\t\t\n\njkGg[]+-yY";
    (0..12).map(|_| char::from(*pick(rng, keys))).collect()
}

/// Gives all that the interface shows and copies while `keys` are pressed.
pub fn browse(all: Rounds, keys: &str) -> String {
    let options = Options { spacing: Spacing::events(5000), ..Options::default() };
    let mut scribe = Scribe::new(&all.manifest, options, Some(Spill::default()));
    let mut scene = Scene::new(all.manifest, Mode::Live(None));
    scene.history = scribe.history();
    for round in all.rounds {
        scribe.push(&round);
        scene.push_watched(round, |state, event| scribe.observe(state, event));
        scribe.end_round(scene.decoder(), scene.trace(), || None);
    }
    press(Dashboard::new(&scene), &scene, keys)
}

pub fn press(mut dashboard: Dashboard, scene: &Scene, keys: &str) -> String {
    let mut shown = String::new();
    dashboard.observe(scene);
    for key in keys.chars() {
        let code = match key {
            '\n' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            '\x1b' => KeyCode::Esc,
            _ => KeyCode::Char(key),
        };
        if let Some(Effect::Copy(text)) = dashboard.press(code.into()) {
            shown += &text;
        }
        dashboard.work();
        if !matches!(key, 'y' | 'Y') {
            let screen = dashboard.settle(Rect::new(0, 0, 120, 30));
            shown.extend(screen.content.iter().map(|cell| cell.symbol()).chain(["\n"]));
        }
    }
    assert_text(&shown);
    shown
}
