//! Scripts that run away, and one that is only long.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ipcscope_script::Console;
use ipcscope_verdict::Verdict;

use crate::{DEBUGGED, File, TRAP, assert_mistake, error_of, verdicts};

#[test]
fn what_grows_without_bound_is_stopped() {
    for (script, says) in [
        ("fn f(n) { f(n + 1) } f(0)", "nest 64 deep"),
        ("blob(1 << 40)", "MiB of memory"),
        ("blob().pad(1 << 40, 0)", "MiB of memory"),
        ("[].pad(1 << 40, 0)", "MiB of memory"),
        (r#""".pad(1 << 40, 'x')"#, "MiB of memory"),
        (r#"let s = "xx"; loop { s.replace("x", s) }"#, "MiB of memory"),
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
fn large_values_are_no_runaways() {
    let script = r#"let pending = #{};
        let all = [];
        all.pad(200_000, 0);
        for e in events("put or get") { all.push(e.time); pending[`${e.number}`] = [e.core] }
        assert(all.len() > 200_000 + 100 && pending.len() == all.len() - 200_000);
        let text = "é";
        text.pad(4, "ab");
        assert_eq([text, blob(2, 7).to_array()], ["éaba", [7, 7]]);"#;
    verdicts(TRAP, script, "pp");
}

#[test]
fn an_interrupted_script_is_inconclusive() {
    let has_printed = Arc::new(AtomicBool::new(false));
    let printing = has_printed.clone();
    let console = Console {
        print: Box::new(move |_| printing.store(true, Relaxed)),
        is_interrupted: Box::new(move || has_printed.load(Relaxed)),
    };
    let outcomes =
        File::named(DEBUGGED).run_with("assert(true); print(1); loop {}", console).unwrap();
    let verdicts = Vec::from_iter(outcomes.iter().map(|it| it.verdict));
    assert_eq!(verdicts, [Verdict::Pass, Verdict::Inconclusive]);
}
