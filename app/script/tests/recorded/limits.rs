//! Scripts that run away, and one that is only long.

use std::time::{Duration, Instant};

use ipcscope_script::Console;
use ipcscope_verdict::Verdict;

use crate::{DEBUGGED, File, assert_mistake, error_of};

#[test]
fn what_grows_without_bound_is_stopped() {
    for (script, says) in [
        ("fn f(n) { f(n + 1) } f(0)", "nest 64 deep"),
        (r#"let s = "x"; loop { s += s }"#, "MiB of text"),
        (r#"let s = "xx"; loop { s.replace("x", s) }"#, "MiB of text"),
        ("let a = [1]; loop { a += a }", "100,000 items"),
        ("let m = #{}; loop { m = #{ a: m, b: m } }", "100,000 items"),
        ("blob(1 << 40)", "100,000 items"),
        (r#"loop { print("x\nx\nx\nx\nx\nx\nx\nx\nx\nx") }"#, "100,000 lines"),
    ] {
        assert_mistake(error_of(DEBUGGED, script), "", says);
    }
}

#[test]
fn a_loop_that_gets_no_further_in_the_trace_is_stopped() {
    let scripts = [
        "loop { try { loop {} } catch {} }",
        r#"loop { assert(channel("audio").sent > 0) }"#,
        r#"loop { for e in events("put") {} }"#,
    ];
    std::thread::scope(|scope| {
        for script in scripts {
            scope.spawn(move || {
                let error = error_of(DEBUGGED, &format!("let x = 1;\n{script}"));
                assert!(error.message.contains("was stopped") && error.span.start > 10, "{error}");
            });
        }
    });
}

#[test]
fn a_loop_that_gets_further_may_take_any_time() {
    let print = Box::new(|_: &str| std::thread::sleep(Duration::from_millis(70)));
    let script = r#"for e in events("get and channel == audio") { print(e); assert(true) }"#;
    let began = Instant::now();
    let outcomes = File::named(DEBUGGED).run_with(script, Console { print, ..Console::default() });
    assert_eq!(outcomes.unwrap()[0].verdict, Verdict::Pass);
    assert!(began.elapsed() > Duration::from_secs(5));
}

#[test]
fn an_interrupted_script_is_inconclusive() {
    let console = Console { is_interrupted: Box::new(|| true), ..Console::default() };
    let outcomes = File::named(DEBUGGED).run_with("assert(true); loop {}", console).unwrap();
    let verdicts = Vec::from_iter(outcomes.iter().map(|it| it.verdict));
    assert_eq!(verdicts, [Verdict::Pass, Verdict::Inconclusive]);
}
