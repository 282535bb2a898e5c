//! What a script concludes, above all where the trace is blind.

use ipcscope_model::Kind;

use crate::{DEBUGGED, FLOOD, File, PIPELINE, assert_verdicts, verdicts};

#[test]
fn an_assertion_is_one_outcome_with_counts_values_and_evidence() {
    let mut late = Vec::new();
    File::named(PIPELINE).each(|state, event| {
        let is_audio = event.channel.is_some_and(|id| state.channels[id.index()].name == "audio");
        let latency = event.latency.filter(|it| is_audio && it.ns >= 200_000);
        late.extend(latency.map(|it| (state.events(), it.ns)).filter(|_| event.kind == Kind::Get));
        true
    });
    let call = r#"assert(e.latency < us(200), "on (time)")"#;
    let script = format!(r#"for e in events("get and channel == \"audio\"") {{ {call}; }}"#);
    let outcome = verdicts(PIPELINE, &script, "f").remove(0);
    let ((number, ns), count) = (late[0], late.len());
    assert_eq!(outcome.rule, "on (time)");
    assert_eq!(outcome.detail, format!("{ns} < 200000 is false; it failed {count} of 1,983 times"));
    assert_eq!(outcome.evidence[0].event, Some(number));
    assert_eq!(outcome.quote.unwrap().words(), call);
}

#[test]
fn a_check_asserts_the_bool_that_it_ends_in() {
    let script = r#"check("false", || { assert(true); count("put") < 5 });
        check("true", || count("put") > 5);
        check("semicolon", || { assert(true); 1 > 2; });
        check("number", || { assert(true); count("put") });"#;
    let outcomes = verdicts(PIPELINE, script, "fpfp");
    assert!(outcomes[0].detail.contains("< 5 is false"), "{}", outcomes[0].detail);
    verdicts(FLOOD, r#"check("gap", || { assert(true); count("trap") == 0 })"#, "i");
}

#[test]
fn what_never_ran_is_no_pass() {
    verdicts(DEBUGGED, "let x = 1;", "i");
    verdicts(DEBUGGED, r#"fn unused() { fail("x") } 1;"#, "i");
    verdicts(DEBUGGED, r#"check("empty", || {})"#, "i");
    verdicts(DEBUGGED, r#"assert(true); for e in events("trap") { assert(e.core == 0) }"#, "pi");
    verdicts(
        DEBUGGED,
        r#"check("c", || { assert(true); for e in events("trap") { assert(true) } })"#,
        "i",
    );
    verdicts(
        DEBUGGED,
        r#"assert(true); if false { assert(1 > 2); check("c", || assert(1 > 2)) }"#,
        "p",
    );
    verdicts(DEBUGGED, r#"for e in events("trap") { fail("no traps") }"#, "p");
    verdicts(DEBUGGED, r#"check("c", || { for e in events("trap") { fail("a trap") } })"#, "p");
}

#[test]
fn a_gap_neither_passes_nor_fails_what_rests_on_every_event() {
    let in_order = |filter: &str, first: u32| {
        format!(
            r#"let next = {first};
            for e in events("get") {{
                {filter}
                assert_eq(channel("flood").received, next); next += 1;
            }}"#
        )
    };
    verdicts(FLOOD, &in_order("", 1), "i");
    verdicts(FLOOD, &in_order("", 2), "f");
    verdicts(FLOOD, &in_order("if next > 20 { break }", 1), "p");
    verdicts(FLOOD, r#"let n = 0; for e in events("put") { n += 1 } assert(n > 200_000)"#, "i");
    verdicts(FLOOD, r#"for e in events("put") { assert(e.core < 2) }"#, "i");
    verdicts(FLOOD, r#"for e in events("put") { if e.core > 2 { assert(1 > 2) } }"#, "i");
    verdicts(FLOOD, r#"for e in events("trap") { fail("no traps") }"#, "i");
    verdicts(FLOOD, "assert_eq(findings(), [])", "i");
}

#[test]
fn an_error_after_a_gap_may_be_its_consequence() {
    let script = r#"let sent = #{};
        for e in events("put or get") {
            if e.kind == "put" { sent[`${e.message}`] = e.time } else { sent[`${e.message}`]; }
            if e.time > ms(300) { break }
        }"#;
    verdicts(FLOOD, script, "i");
}

#[test]
fn what_one_event_shows_stands_after_a_gap() {
    verdicts(FLOOD, r#"for e in events("put") { assert(e.time < seconds(1)) } assert(true)"#, "fp");
    let kept = r#"let t = 0; for e in events("put") { t = e.time; assert(t < seconds(1)) }"#;
    verdicts(FLOOD, kept, "i");
}

#[test]
fn a_count_across_gaps_is_a_lower_bound() {
    let script = r#"let n = count("put");
        assert(n > 100); assert(n < 100); assert_eq(n, 0); assert(n > 1_000_000);"#;
    verdicts(FLOOD, script, "pffi");
}

#[test]
fn a_doubt_leaves_a_check_only_with_its_variables() {
    let body = r#"for e in events("put") { n += 1 } assert(n > 0)"#;
    verdicts(FLOOD, &format!(r#"check("a", || {{ let n = 0; {body} }}); assert(1 > 2)"#), "if");
    verdicts(FLOOD, &format!(r#"let n = 0; check("a", || {{ {body} }}); assert(n < 0)"#), "ii");
}

#[test]
fn bytes_that_were_not_captured_are_unknown() {
    let script = r#"const FIRST = "put and channel == audio and time < 20ms";
        check("captured", || for e in events(FIRST) { assert(e.payload.number < 9) });
        check("beyond", || for e in events(FIRST) { assert(e.payload.samples[0] != 1) });
        check("byte", || for e in events(FIRST) { assert(e.bytes[4] + 1 > 999) });
        check("whole", || for e in events(FIRST) { assert_ne(e.payload, #{ number: 0, samples: [] }) });
        check("none", || for e in events("put and channel == playback") { assert(e.payload.number < 0) });
        check("filter", || assert_eq(count("channel == playback and payload.number == 1"), 0));
        check("after", true);"#;
    verdicts(PIPELINE, script, "piiiiip");
}

#[test]
fn a_mute_hides_only_its_channel_and_a_halt_only_distorts_time() {
    let script = r#"check("muted", || assert_eq(count("put and channel == echo.reply"), 0));
        check("other", || assert_eq(count("put and channel == echo"), 1));"#;
    verdicts(DEBUGGED, script, "ip");
    verdicts(
        DEBUGGED,
        r#"for e in events("put and channel == audio") { assert(e.depth < 8) }"#,
        "i",
    );
}

#[test]
fn an_assertion_does_not_pass_for_one_channel_while_another_is_muted() {
    for names in [r#"["audio", "echo.reply"]"#, r#"["echo.reply", "audio"]"#] {
        let body = "for e in events(`put and channel == ${name}`) { assert(e.core < 2) }";
        verdicts(DEBUGGED, &format!("for name in {names} {{ {body} }}"), "i");
    }
}

#[test]
fn what_filled_up_during_a_halt_is_not_blamed() {
    let script = r#"check("filter", || assert_eq(count("put and depth > 12"), 0));
        check("loop", || for e in events("put and DEPTH > 12") { fail("deep") });
        check("pool", || assert(pool("frames").in_use < 12));
        check("waited", || assert(channel("audio").latency_max < seconds(1)));"#;
    verdicts(DEBUGGED, script, "iiii");
}

#[test]
fn a_halt_excuses_only_a_count_that_is_too_low() {
    let script = r#"check("low", || assert(count("put") >= 1_000_000));
        check("unequal", || assert_eq(count("put"), 1_000_000));
        check("high", || assert(count("put and channel == audio") < 1));
        check("none", || assert_eq(count("put and channel == echo"), 0));
        check("enough", || assert(count("put and channel == audio") > 0));
        check("held up", || assert(1_000_000 < count("put and channel == audio")));
        check("short", || assert_eq(count("put and channel == echo"), 2));"#;
    verdicts(DEBUGGED, script, "iiffpii");
    verdicts(PIPELINE, r#"assert(count("put") >= 1_000_000)"#, "f");
}

#[test]
fn an_unknown_value_is_no_reason_to_catch() {
    verdicts(FLOOD, r#"try { [1][count("trap")] } catch { fail("caught") }"#, "i");
    verdicts(FLOOD, "assert(core(0).events > 50_000)", "i");
}

#[test]
fn a_truncated_file_passes_nothing_that_rests_on_its_end() {
    let mut file = File::named(PIPELINE);
    file.0.truncate(file.0.len() / 2);
    let script = r#"check("all", || for e in events("put") { assert(e.core < 2) });
        check("total", || assert_eq(channel("audio").sent, 1_983));
        check("early", || for e in events("put") { assert(e.core == 0) });"#;
    assert_verdicts(file, script, "iif");
}
