//! Random filters against an evaluator that compares strings and remembers nothing.

use fastrand::Rng;
use ipcscope_model::{Event, Kind, role_text};
use ipcscope_query::{Filter, Truth, complete};
use ipcscope_trace::State;

use crate::world::{STATE, filter, play};

/// `None` is "cannot tell".
type Naive = Box<dyn Fn(&State, &Event) -> Option<bool>>;

/// The outer `None` is a field that does not apply, and the inner one a value that is not known.
fn number(field: &str, state: &State, event: &Event) -> Option<Option<u64>> {
    let is = |kinds: &[&str]| kinds.contains(&event.kind.name()).then_some(());
    match field {
        "time" => Some(Some(event.time_ns)),
        "core" => Some(Some(state.cores[usize::from(event.core)].id.into())),
        "len" => is(&["put", "get", "retract"]).map(|()| event.len.map(u64::from)),
        "latency" => is(&["get", "answer", "done", "abandon", "fail"])
            .map(|()| event.latency.map(|latency| latency.ns)),
        "depth" => match event.channel.map(|id| &state.channels[id.index()]) {
            Some(it) => Some(it.depth().map(|depth| depth.min(it.capacity().unwrap_or(depth)))),
            None => is(&["free"]).filter(|()| event.message.is_none()).map(|()| None),
        },
        _ => {
            let call = is(&["ask", "send", "answer"]).filter(|()| event.context.is_some());
            let len = is(&["put", "get", "retract"]).or(call).map(|()| event.len)?;
            let byte = event.payload.as_ref().and_then(|bytes| bytes.get(1)).map(|&it| it.into());
            len.is_none_or(|len| len > 1).then_some(byte)
        }
    }
}

fn name<'a>(field: &str, state: &'a State, event: &Event) -> Option<Option<&'a str>> {
    let lost = |kind| (event.kind == kind && event.message.is_none()).then_some(None);
    match field {
        "core" => Some(Some(&state.cores[usize::from(event.core)].name)),
        "channel" => {
            event.channel.map(|id| Some(&*state.channels[id.index()].name)).or(lost(Kind::Free))
        }
        "pool" => event.pool.map(|id| Some(&*state.pools[id.index()].name)).or(lost(Kind::Get)),
        "role" => event.role.map(|role| Some(role_text(role))),
        _ => event.context.map(|id| Some(&*state.contexts[id.index()].name)),
    }
}

/// A condition that is true of something in `sample`, or nearly.
fn leaf(rng: &mut Rng, state: &State, sample: &[Event]) -> (String, Naive) {
    let event = rng.choice(sample).unwrap();
    let field = rng.choice(["time", "core", "len", "latency", "depth", "payload[1]"]).unwrap();
    let named = rng.choice(["core", "channel", "pool", "name", "role"]).unwrap();
    match (rng.u8(..3), number(field, state, event).flatten(), name(named, state, event).flatten())
    {
        (0, Some(limit), _) => {
            let (symbol, holds): (_, fn(&u64, &u64) -> bool) = match rng.u8(..6) {
                0 => ("==", u64::eq),
                1 => ("!=", u64::ne),
                2 => ("<", u64::lt),
                3 => ("<=", u64::le),
                4 => (">", u64::gt),
                _ => (">=", u64::ge),
            };
            let written = match (field, rng.bool()) {
                ("time" | "latency", true) => {
                    format!("{}.{:06}ms", limit / 1_000_000, limit % 1_000_000)
                }
                ("time" | "latency", false) => format!("{limit} ns"),
                (_, true) => format!("{limit:#x}"),
                (_, false) => limit.to_string(),
            };
            let naive = move |state: &State, event: &Event| {
                number(field, state, event).map_or(Some(false), |it| Some(holds(&it?, &limit)))
            };
            (format!("{field} {symbol} {written}"), Box::new(naive))
        }
        (1, _, Some(wanted)) => {
            let (is_glob, is_negative) = (named != "role" && rng.bool(), rng.bool());
            let wanted: String = wanted.chars().take(if is_glob { 3 } else { 99 }).collect();
            let symbol =
                [["==", "!="], ["~", "!~"]][usize::from(is_glob)][usize::from(is_negative)];
            let text = format!("{named}{symbol}\"{wanted}{}\"", if is_glob { "*" } else { "" });
            let fits = move |it: &str| if is_glob { it.starts_with(&wanted) } else { it == wanted };
            let naive = move |state: &State, event: &Event| {
                name(named, state, event).map_or(Some(false), |it| Some(fits(it?) != is_negative))
            };
            (text, Box::new(naive))
        }
        _ => {
            let kind = event.kind.name();
            (kind.into(), Box::new(move |_, event| Some(event.kind.name() == kind)))
        }
    }
}

/// Text with as few parentheses as it needs inside an operator of `outer` strength.
fn tree(rng: &mut Rng, state: &State, sample: &[Event], depth: u8, outer: u8) -> (String, Naive) {
    let strength = if depth == 0 { 3 } else { rng.u8(..4) };
    let mut part = || tree(rng, state, sample, depth - 1, strength);
    let (text, naive): (_, Naive) = match strength {
        0 | 1 => {
            let ((left, first), (right, second), is_or) = (part(), part(), strength == 0);
            let words = if is_or { ["or", "OR", "||"] } else { ["and", "And", "&&"] };
            let naive = move |state: &State, event: &Event| match (
                first(state, event),
                second(state, event),
            ) {
                (left, right) if left == Some(is_or) || right == Some(is_or) => Some(is_or),
                (left, right) => left.and(right),
            };
            (format!("{left} {} {right}", rng.choice(words).unwrap()), Box::new(naive))
        }
        2 => {
            let (inner, naive) = part();
            let text = format!("{}{inner}", rng.choice(["not ", "!"]).unwrap());
            (text, Box::new(move |state, event| naive(state, event).map(|it| !it)))
        }
        _ => leaf(rng, state, sample),
    };
    (if strength < outer { format!("({text})") } else { text }, naive)
}

#[test]
fn random_filters_agree_with_a_naive_evaluator() {
    let (mut rng, mut answers) = (Rng::with_seed(4), [0; 3]);
    for recording in ["pipeline", "flood", "tour", "trap"] {
        let mut sample = Vec::new();
        let last = play(recording, Vec::new(), |_, event| sample.push(event.clone()));
        let trees = (0..300).map(|_| tree(&mut rng, &last, &sample, 3, 0));
        let mut filters =
            Vec::from_iter(trees.filter_map(|(text, naive)| match text.parse::<Filter>() {
                Ok(filter) => Some((filter, naive)),
                Err(error) => {
                    assert!(error.message.starts_with("no event can match"), "{}", error.drawn());
                    None
                }
            }));
        assert!(filters.len() > 150);
        let mut seen = std::collections::HashSet::new();
        play(recording, Vec::new(), |state, event| {
            let is_sure = event.latency.is_none_or(|latency| latency.uncertainty_ns == 0);
            let is_new = seen.insert((event.kind.name(), event.channel, event.message.is_some()));
            if !is_sure || !is_new && rng.usize(..sample.len()) > 1500 {
                return;
            }
            for (filter, naive) in &mut filters {
                let expected = naive(state, event).map_or(Truth::Unknown, Truth::from);
                assert_eq!(filter.test(state, event), expected, "{filter} on {event:?}");
                answers[expected as usize] += 1;
            }
        });
    }
    assert!(answers.iter().all(|&count| count > 1000), "{answers:?}");
}

#[test]
fn garbage_never_panics_and_its_errors_are_safe_to_print() {
    let pieces = "put get finding channel core len latency source text level payload payload. \
        payload[ ] . db id mode label and or not ( ) == = != < >= ~ !~ ! && | \" ' “ ” \\ * ? , \
        0 1 -1 0x 1e999 1e-32768 9999999999999999999999999999999999999999 .5 _ ms µs KiB hex: \
        text: ff audio control SetGain :: \u{1b}[2J \u{9b} \u{202e} \u{feff} é 漢 \n \r \t \0";
    let (pieces, mut rng, mut valid) = (Vec::from_iter(pieces.split(' ')), Rng::with_seed(4), 0);
    let starts =
        ["", "", "payload == ", "payload.", "channel ~ ", "source == ", "time > ", "text ~"];
    for _ in 0..20_000 {
        let mut text = rng.choice(starts).unwrap().to_owned();
        for _ in 0..rng.usize(..6) {
            text.extend([*rng.choice(&pieces).unwrap(), rng.choice(["", " "]).unwrap()]);
        }
        let checked = text.parse::<Filter>().and_then(|mut filter| {
            filter.test(&STATE, &crate::world::put("audio", &[0xff; 20], rng.usize(..=20)));
            _ = filter.simple(&STATE);
            valid += 1;
            filter.check(&STATE)
        });
        if let Err(error) = checked {
            assert!(text.get(error.span.clone()).is_some(), "{error:?}");
            let shown = error.drawn().replace('\n', "") + &error.to_string();
            assert!(!shown.contains(char::is_control) && !shown.contains('\u{202e}'), "{error:?}");
        }
        assert!(text.get(complete(&text, rng.usize(..40), &STATE).span).is_some(), "{text:?}");
    }
    assert!(valid > 1000, "{valid}");
}

#[test]
fn a_latency_across_clocks_is_unknown_within_its_uncertainty() {
    let latency = Some(ipcscope_model::Latency { ns: 1000, uncertainty_ns: 100 });
    let event = Event { latency, ..Event::new(0, 0, Kind::Get) };
    let answers = ["> 899ns", ">= 900ns", "> 900ns", "== 1us", "== 2us", "> 1.1us"]
        .map(|it| filter(&format!("latency {it}")).test(&STATE, &event));
    use Truth::{No, Unknown, Yes};
    assert_eq!(answers, [Yes, Yes, Unknown, Unknown, No, No]);
}

#[test]
fn logs_sources_and_values_are_compared() {
    use ipcscope_model::log::Level;
    let log = |level| Event {
        payload: Some(b"no reply"[..].into()),
        ..Event::new(0, 0, Kind::Log(level))
    };
    let place = &STATE.sources[0];
    let (file, line) = (place.file.rsplit('/').next().unwrap(), place.line);
    let mark = Event {
        source: Some(ipcscope_model::SourceId::at(0)),
        ..Event::new(0, 0, Kind::Mark(255))
    };
    for (text, event, expected) in [
        ("level >= WARN and text ~ '*reply'".into(), log(Some(Level::Error)), true),
        ("level == warn".into(), log(Some(Level::Warn)), true),
        ("level >= warn".into(), log(Some(Level::Info)), false),
        ("level < warn or text != 'no reply'".into(), log(None), false),
        ("value == -3".into(), Event::new(0, 0, Kind::Finish(1, -3)), true),
        (format!("value == 0xff and source == {file}:{line}"), mark.clone(), true),
        (format!("source == {file} and source == '{place}'"), mark.clone(), true),
        (format!("source == {file}:{line}0 or source == {}", &file[1..]), mark, false),
    ] {
        assert_eq!(filter(&text).test(&STATE, &event), expected.into(), "{text}");
    }
}

#[test]
fn kept_events_match_as_they_did_but_for_depth() {
    let (mut live, mut events) = (filter("finding or put and channel ~ a*"), Vec::new());
    let last = play("trap", Vec::new(), |state, event| {
        events.push((event.clone(), live.test(state, event)))
    });
    let mut search = filter(&live.to_string());
    assert!(events.iter().all(|(event, truth)| search.test_kept(&last, event) == *truth));
    let (mut finding, mut deep) = (filter("finding"), filter("depth >= 0"));
    let found = events.iter().filter(|(event, _)| finding.test_kept(&last, event) == Truth::Yes);
    assert_eq!(Vec::from_iter(found.map(|(event, _)| event.kind)), [Kind::Trap(0)]);
    assert!(events.iter().all(|(event, _)| deep.test_kept(&last, event) != Truth::Yes));
    assert!(deep.check(&last).is_ok() && deep.check_kept(&last).is_err());
}

#[test]
fn a_finding_with_no_event_matches_only_a_filter_that_asks_for_findings() {
    let last = play("trap", Vec::new(), |_, _| {});
    let finding = ipcscope_trace::Finding {
        kind: ipcscope_trace::FindingKind::TableFull,
        core: 1,
        ..last.findings[0].clone()
    };
    let matches =
        ["finding", "finding and core == 1", "finding and core == 0", "core == 1", "trap"]
            .map(|text| filter(text).test_finding(&last, &finding) == Truth::Yes);
    assert_eq!(matches, [true, true, false, false, false]);
}
