//! What a script sees.

use std::sync::mpsc;

use ipcscope_script::Console;
use serde_json::Value;

use crate::{DEBUGGED, File, PIPELINE, TRAP, verdicts};

fn printed(file: File, script: &str) -> Vec<String> {
    let (send, lines) = mpsc::channel();
    let print = Box::new(move |line: &str| send.send(line.to_owned()).unwrap());
    file.run_with(script, Console { print, ..Console::default() }).unwrap();
    lines.try_iter().collect()
}

#[test]
fn events_have_the_fields_of_their_jsonl() {
    let keys = "time_ns core kind channel message len pool descriptor name latency_ns cause source";
    let fields = Vec::from_iter(keys.split(' ').map(|key| format!("${{e.{key}}}"))).join("|");
    let mut expected = Vec::new();
    File::named(TRAP).each(|state, event| {
        let mut line = Vec::new();
        ipcscope_export::write_jsonl(&mut line, state, event);
        let line: Value = serde_json::from_slice(&line).unwrap();
        let text = |key| match &line[key] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            number => number.to_string(),
        };
        let fields = Vec::from_iter(keys.split(' ').map(text)).join("|");
        expected.push(format!("{}|{fields}", expected.len() + 1));
        true
    });
    let script = format!("for e in events() {{ print(`${{e.number}}|{fields}`) }}");
    assert!(expected.iter().any(|line| line.contains("|trap|")));
    assert_eq!(printed(File::named(TRAP), &script), expected);
}

#[test]
fn payloads_are_maps_and_arrays() {
    let script = r#"
        for e in events("put and channel == control") {
            assert_eq(e.payload, #{ SetGain: #{ db: 1 } });
            assert_eq(variant(e.payload), "SetGain");
            assert_eq(e.bytes, [0, 1]);
            break;
        }
        for e in events("put and channel == echo") { assert_eq(e.payload, [104, 101, 108, 108, 111]) }
    "#;
    verdicts(PIPELINE, script, "pppp");
}

#[test]
fn a_payload_has_its_type_in_the_value_of_a_break() {
    let script = r#"let first = for e in events("put and channel == control") { break e.payload };
        assert_eq(first, #{ SetGain: #{ db: 1 } })"#;
    verdicts(PIPELINE, script, "p");
}

#[test]
fn each_loop_sees_all_and_the_state_of_its_event() {
    let script = r#"
        let n = 0;
        for e in events("put and channel == audio") {
            n += 1;
            assert_eq(channel("audio").sent, n);
            assert_eq(now(), e.time);
            if n == 2 {
                for other in events("get and channel == echo") { assert(channel("audio").sent > 2) }
                assert_eq(channel("audio").sent, 2);
            }
        }
        assert_eq([n, count("put and channel == audio"), channel("audio").sent], [1_983, n, n]);
        assert_eq([pool("frames").in_use, core(1).name, core("app").id], [1, "dsp", 0]);
    "#;
    verdicts(PIPELINE, script, "pppppp");
}

#[test]
fn findings_come_with_their_events() {
    let script = r#"
        for e in events("boot") { assert_eq(findings(), []) }
        assert_eq(findings()[0].kind, "trap");
        assert_eq(core(1).state, "trapped");
    "#;
    verdicts(TRAP, script, "ppp");
}

#[test]
fn times_may_be_written_in_many_ways() {
    let script = "\tlet größe = [µs(200), ms(0.2), ns(200_000), time(\"200 us\"), time(\"200µs\")];
        assert(größe.all(|it| it == us(200) && it * 1.2 < \"0.3 MS\"))";
    verdicts(DEBUGGED, script, "p");
}

#[test]
fn printed_text_stays_text() {
    assert_eq!(printed(File::named(DEBUGGED), r#"print("a\x1b[2J\nb")"#), [r"a\u{1b}[2J", "b"]);
}
