//! Mistakes, and where they are said to be.

use ipcscope_script::Script;
use ipcscope_verdict::Source;

use crate::{DEBUGGED, PIPELINE, assert_mistake, error_of};

#[test]
fn many_are_found_without_a_trace() {
    for (is_live, script, place, says) in [
        (false, "// nothing\n", "", "does nothing"),
        (false, "if false { asert(true) }", "asert", "did you mean `assert`?"),
        (false, "assert_eq(1)", "assert_eq", "give it 2 or 3"),
        (false, "let total = 1; assert(totl > 0)", "totl", "did you mean `total`?"),
        (false, "assert(1 < 200us)", "us", "`us(200)`"),
        (false, r#"count("channel == \"é\" and latncy > 1ms")"#, "latncy", "`latency`"),
        (false, "count(`put\n and lenn > 1`)", "lenn", "`len`"),
        (false, r#"for e in events("put") { e.chanel }"#, "chanel", "did you mean `channel`?"),
        (false, r#"for e in events() { e.kind == "putt" }"#, "putt", "`put`"),
        (false, r#"channel("audio").snet"#, "snet", "did you mean `sent`?"),
        (false, "for p in pools() { p.inuse }", "inuse", "did you mean `in_use`?"),
        (false, r#"assert("traped" != core(1).state)"#, "\"traped", "`trapped`"),
        (false, r#"for f in findings() { f.severity == "eror" }"#, "\"eror", "`error`"),
        (false, r#"for e in events() { e.kind in ["get", "putt"] }"#, "putt", "`put`"),
        (false, r#"for e in events() { e.level == "eror" }"#, "\"eror", "`error`"),
        (false, "for e in events() { break e.chanel }", "chanel", "`channel`"),
        (false, "let mut n = 0;", "mut", "leave it out"),
        (false, "assert(true and true)", "and", "`&&`"),
        (false, "if true or false {}", "or", "`||`"),
        (false, "assert(not true)", "not", "`!`"),
        (false, "assert(not (1 > 2))", "not", "`!`"),
        (false, "count('put')", "'", "double quotes"),
        (false, "# a comment\nassert(true)", "#", "`//`"),
        (false, "assert(true); #comment", "#", "`//`"),
        (false, "sleep(ms(1))", "sleep", "needs a live target"),
        (false, r#"eval("1")"#, "eval", "cannot use `eval`"),
        (false, r#"import "x" as y;"#, "import", "cannot use `import`"),
        (true, r#"wait_for("put", 100)"#, "100", "no unit"),
        (true, r#"sleep("5 parsecs")"#, "\"5 p", "parsecs"),
        (true, r#"inject("a", "file:x")"#, "\"file", "cannot read files"),
        (true, r#"fault("audio=dorp")"#, "\"audio", "drop"),
        (true, r#"let r = wait_for("put", ms(1)); r.paylod"#, "paylod", "`payload`"),
    ] {
        let error = Script::parse(&Source::new("t.rhai", script), is_live).err().expect(script);
        assert_mistake(error, place, says);
    }
    let deep = format!("assert({}true{})", "(".repeat(9999), ")".repeat(9999));
    assert_mistake(error_of(DEBUGGED, &deep), "(", "nests more than");
}

#[test]
fn the_rest_are_found_in_the_trace() {
    for (script, place, says) in [
        (r#"assert_eq(count("channel == audoi"), 0)"#, "audoi", "did you mean `audio`?"),
        (r#"assert(true); if false { count("channel == audoi") }"#, "audoi", "`audio`"),
        (r#"let c = "audoi"; count(`channel == ${c}`)"#, "`channel", "in `channel == audoi`"),
        (r#"for e in events("put") { assert(e.channel != "audoi") }"#, "\"audoi", "`audio`"),
        (r#"for e in events("put") { assert_ne(e.channel, "audoi") }"#, "\"audoi", "`audio`"),
        (
            r#"for e in events("put and channel == control") { variant(e.payload) == "SetGian" }"#,
            "\"SetGian",
            "`SetGain`",
        ),
        (r#"assert(channel("audoi").sent > 0)"#, "channel", "did you mean `audio`?"),
        (r#"fn f(x) { x.latncy } for e in events() { f(e) }"#, "latncy", "`latency`"),
        (r#"for e in events("put and channel == audio") { e.payload.numbr }"#, "numbr", "`number`"),
        (r#"for e in events("put") { assert(!(e.latency > 5)) }"#, ">", "cannot compare ()"),
        (r#"for e in events("put") { assert(e.core != "dsp") }"#, "!", "cannot compare 0"),
        (
            r#"for e in events("put and channel == control") { e.payload.db }"#,
            "db",
            "`.SetGain.db`",
        ),
        (r#"for e in events("put and channel == echo") { e.payload.id }"#, "id", "--type"),
        (r#"assert("late", 1 < 2)"#, "assert", "the message comes last"),
        (r#"assert("late", 1 < 2)"#, "assert", "(string, bool)"),
        ("assert(1)", "assert", "neither true nor false"),
        (r#"Fn("sleep").call(9)"#, "", "needs a live target"),
    ] {
        assert_mistake(error_of(PIPELINE, script), place, says);
    }
}
