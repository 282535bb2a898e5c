//! What users write: rules, filters, values, scripts and layouts.

use std::sync::LazyLock;

use ipcscope_dashboards::{Dashboard, Mode, Preferences, Scene};
use ipcscope_fuzz::{Rng, assert_text, mutate, pick, run};
use ipcscope_model::Note;
use ipcscope_query::{Filter, Rules};
use ipcscope_values::{Path, Type, Value};
use ipcscope_verdict::Source;

use super::consumers::{check, play, press};
use super::samples::{RECORDINGS, examples, files};
use crate::support::Folder;
use crate::support::rounds::Rounds;

static TYPED: LazyLock<Rounds> = LazyLock::new(|| {
    let mut all = Rounds::committed("tests/recordings/v2/debugged");
    all.rounds.truncate(all.rounds.len() / 2);
    all
});

/// One of `samples`, with words of another.
fn spoilt(rng: &mut Rng, samples: &[String]) -> Source {
    let [text, other] = [pick(rng, samples), pick(rng, samples)];
    Source::new("file", &mutate::text(rng, text, other))
}

fn texts(folders: &[&str], ending: &str) -> Vec<String> {
    files(folders, ending).into_iter().map(|bytes| String::from_utf8(bytes).unwrap()).collect()
}

#[test]
fn rules() {
    let all = [examples("rule \""), texts(&["tests/recordings"], ".rules")].concat().concat();
    let samples = Vec::from_iter(all.split("rule ").skip(1).map(|rule| format!("rule {rule}")));
    run(50, move |rng| match Rules::parse(&spoilt(rng, &samples)) {
        Ok(rules) => check(TYPED.clone(), rules),
        Err(error) => assert_text(&error.drawn()),
    });
}

#[test]
fn filters() {
    let page = texts(&["docs"], "filters.md").concat().replace("```", "");
    let quoted = page.split('`').skip(1).step_by(2).flat_map(str::lines).map(String::from);
    let samples = Vec::from_iter(quoted.filter(|text| text.parse::<Filter>().is_ok()));
    let mut events = Vec::new();
    let state = play(TYPED.clone(), &mut |_, event| events.push(event.clone())).state().clone();
    run(200, move |rng| {
        let mut text = spoilt(rng, &samples).text.to_string();
        if rng.bool() {
            let word = pick(rng, &["and", "or", "and not"]);
            text = format!("({text}) {word} {}", pick(rng, &samples));
        }
        let cursor = text.floor_char_boundary(rng.usize(..=text.len()));
        assert!(text.get(ipcscope_query::complete(&text, cursor, &state).span).is_some());
        let checked = text.parse().and_then(|mut filter: Filter| {
            (0..50).for_each(|_| _ = filter.test_kept(&state, pick(rng, &events)));
            _ = filter.simple(&state);
            filter.check(&state)
        });
        checked.err().iter().for_each(|error| assert_text(&error.drawn()));
    });
}

#[test]
fn values_and_their_types() {
    let cores = RECORDINGS.iter().flat_map(|all| &all.rounds).flat_map(|round| &round.cores);
    let declared = cores.flat_map(|core| &core.notes).filter_map(|note| match note {
        Note::Types(declared) => Some(&declared.anchors),
        _ => None,
    });
    let types =
        declared.flatten().filter_map(|(_, ty)| serde_json::to_value(ty.as_ref().ok()?).ok());
    let types = Vec::from_iter(types);
    run(300, move |rng| {
        let mut json = pick(rng, &types).clone();
        (0..rng.u8(..3)).for_each(|_| mutate::json(rng, &mut json));
        let Ok(ty) = serde_json::from_value::<Type>(json) else { return };
        let mut bytes = vec![0; ty.size.min(256) as usize];
        mutate::bytes(rng, &mut bytes);
        let (value, template) = (Value::new(&ty, &bytes), ipcscope_values::template(&ty));
        let line = value.line(rng.usize(..2000));
        assert_text(&format!("{line}{template}{}", serde_json::to_string(&value).unwrap()));
        value.rows(40, 40).iter().for_each(|row| assert_text(&row.text));
        let text = mutate::text(rng, &line, &template);
        match ipcscope_values::parse(&ty, &text) {
            Ok(bytes) => assert!(ty.can_be(bytes.len()), "{text}"),
            Err(error) => assert_text(&error.message),
        }
        ipcscope_values::complete(&ty, &text, rng.usize(..=text.len()));
        if let Ok(path) = Path::compile(&ty, &mutate::text(rng, "a.b[0]", &template)) {
            _ = (path.read(&bytes), path.select(value));
        }
    });
}

#[test]
fn scripts() {
    let (samples, folder) = (examples("assert"), Folder::new());
    folder.write("file", TYPED.file());
    run(3, move |rng| {
        folder.write("script", &*spoilt(rng, &samples).text);
        folder.run("script script file --timeout 2s");
    });
}

#[test]
fn layouts() {
    let samples = [examples("panel"), texts(&["dashboards/layouts"], ".toml")].concat();
    let mut scene = Scene::new(TYPED.manifest.clone(), Mode::Live(None));
    TYPED.rounds.iter().for_each(|round| scene.push(round.clone()));
    run(15, move |rng| {
        let mut preferences = Preferences::default();
        if let Err(error) = preferences.add_layout("own", &spoilt(rng, &samples)) {
            return assert_text(&error.drawn());
        }
        preferences.open_with("own").unwrap();
        press(Dashboard::with(&scene, preferences), &scene, "]j");
    });
}
