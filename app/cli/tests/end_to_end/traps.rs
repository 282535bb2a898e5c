//! Faults and panics of the `traps` firmware: their words, their backtraces, and the stacks' marks.

mod gdb;

use std::sync::LazyLock;

use ipcscope_model::stack::{End, Row};
use ipcscope_trace::{Decoder, State, Trace, Trap};

use crate::support::{
    Board, CHIP, Recording, build_firmware, elf, ipcscope, repository, success, wait_for,
};

const SOURCE: &str = "fixtures/src/bin/traps.rs";
/// The calls between `obey` and every trap.
const INNER: [&str; 2] = ["inlined", "outer"];

static OPTIMISED: LazyLock<String> = LazyLock::new(|| elf("traps"));
static UNOPTIMISED: LazyLock<String> = LazyLock::new(|| {
    let profile = ["opt-level=0", "lto=false"].map(|it| format!("--config=profile.release.{it}"));
    let folder = build_firmware("target/unoptimised", &["--bin=traps", &profile[0], &profile[1]]);
    folder.join("traps").display().to_string()
});

/// Each trap's order, the mark of its line, and its sentence up to the place.
const TRAPS: [(&str, &str, &str); 12] = [
    ("w-", "write", "wrote to 0x7000_0000, where nothing is mapped, in"),
    ("r-", "read", "read from 0x7000_0000, where nothing is mapped, in"),
    ("j-", "fetch", "jumped to 0x7000_0000, where nothing is mapped, from"),
    ("t-", "not Thumb", "jumped without the Thumb bit to 0x1000_"),
    ("m-", "MPU", ", in `GUARDED`, in"),
    ("u-", "undefined", "ran an undefined instruction in"),
    ("b-", "breakpoint", "ran a breakpoint instruction that no debugger took in"),
    ("c-", "coprocessor", "used the FPU or another coprocessor that is off in"),
    ("a-", "unaligned", "read from the unaligned address 0x8070_0002 in"),
    ("z-", "divide", "divided by zero in"),
    ("p-", "panic", "panicked in"),
    ("l-", "library", "panicked in"),
];

/// What each line of the firmware is marked with, from line 0 on.
static MARKS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let path = repository().join("target-agent/firmware").join(SOURCE);
    let source = format!("\n{}", std::fs::read_to_string(path).unwrap());
    source.lines().map(|line| line.split_once("// at: ").unwrap_or_default().1.into()).collect()
});

fn inject(order: &str) -> String {
    format!("--inject=trap=hex:{}", hex::encode(order))
}

/// The state that a recording gives, with no ELF at hand.
fn replay(recording: &Recording) -> State {
    let mut reader =
        ipcscope_recording::Reader::new(std::fs::File::open(&recording.path).unwrap()).unwrap();
    let (mut decoder, mut trace) = (Decoder::new(reader.manifest()), Trace::new(reader.manifest()));
    while let Some(round) = reader.next_round().unwrap() {
        trace.push(decoder.decode(round), |_, _| {});
    }
    trace.finish(|_, _| {});
    trace.state().clone()
}

fn run(elf: &str, order: &str) -> (Trap, State) {
    let recording = Recording::unmade();
    let options = [&inject(order), "--until=trap", "--record", &recording.path];
    success(ipcscope(&["run", CHIP, elf]).args(options));
    let state = replay(&recording);
    let [trap] = &state.traps[..] else { panic!("{order}: {:?}", state.traps) };
    (trap.clone(), state)
}

/// The marked lines of a backtrace, and its rows that are no functions.
fn path(trap: &Trap) -> Vec<String> {
    let step = |row: &Row| match row {
        Row::Frame(frame) if frame.file == SOURCE => MARKS[frame.line as usize].clone(),
        Row::Frame(_) => String::new(),
        other => other.to_string(),
    };
    let rows = trap.backtrace.iter().flat_map(|backtrace| &backtrace.rows);
    rows.map(step).filter(|step| !step.is_empty()).collect()
}

fn end(trap: &Trap) -> End {
    trap.backtrace.as_ref().unwrap().end
}

fn check_each_trap(elf: &str) {
    for (order, mark, words) in TRAPS {
        let (trap, state) = run(elf, order);
        let line = MARKS.iter().position(|known| known == mark).unwrap();
        let place = format!(" trap() at {SOURCE}:{line}, while handling message 1 from `trap`");
        let sentence = &state.findings[0].message;
        assert!(sentence.contains(words) && sentence.contains(&place), "{trap:#?}");
        assert_eq!(state.sources[trap.source.unwrap().index()].line as usize, line);

        let handler = (!trap.cause.starts_with("panic")).then_some("<HardFault>");
        let expected = [handler.as_slice(), &[mark], &INNER, &["plain", "first core"]].concat();
        assert_eq!(path(&trap), expected, "{trap:#?}");
        let last = trap.backtrace.as_ref().unwrap().frames().last().unwrap();
        assert_eq!((last.function.as_deref(), end(&trap)), (Some("Reset"), End::Entry));
    }
}

#[test]
fn each_trap_is_told_with_its_line_its_message_and_its_callers() {
    check_each_trap(&OPTIMISED);
}

#[test]
fn a_core_whose_handler_tells_nobody_is_found_there_live_and_afterwards() {
    let firmware = elf("unreported");
    let board = Board::new(&[&firmware]);
    let find = |command: &mut _| {
        let report = Recording::until(command, |it| !it.findings.is_empty()).report();
        let [trap] = &report.findings[..] else { panic!("{report:?}") };
        trap.message.clone()
    };
    let stopped = "core 0 (alone) stopped in its UsageFault handler";
    assert_eq!(
        find(&mut ipcscope(&["run", CHIP, "--probe", &board.probe, &firmware])),
        format!("{stopped} (undefined instruction), and had logged \"too windy\"")
    );
    let afterwards = find(&mut board.attach(&[&firmware]));
    assert!(afterwards.starts_with(stopped), "{afterwards}");
}

#[test]
fn a_core_that_loops_in_panic_halt_is_found_without_a_halt() {
    let mut run = ipcscope(&["run", CHIP, &elf("halting")]);
    let recording = Recording::until(&mut run, |it| !it.findings.is_empty());
    let (report, events) = (recording.report(), recording.events());
    let [trap] = &report.findings[..] else { panic!("{report:?}") };
    assert_eq!(trap.message, "core 0 (alone) stopped in its panic handler");
    let kinds = Vec::from_iter(events.iter().map(|it| &*it.kind).skip_while(|&it| it != "mark"));
    assert_eq!(kinds, [["mark"; 800].as_slice(), &["trap"]].concat());
}

#[test]
fn unoptimised_firmware_is_blamed_at_the_same_lines() {
    check_each_trap(&UNOPTIMISED);
}

#[test]
fn a_backtrace_crosses_exceptions_and_stacks_and_ends_at_its_entry() {
    let (main, process) = ("<HardFault>", "<HardFault, from the process stack>");
    let nested =
        ["handler", "<PendSV, from the process stack>", "pended", "interrupted task's entry"];
    let with_fpu = ["handler", "<PendSV, with FPU state>", "pended", "with the FPU", "second core"];
    for (order, first, callers) in [
        ("w1", &[main, "write"][..], &["plain", "second core"][..]),
        ("wi", &[main, "write"], &["handler", "<PendSV>", "pended", "interrupted", "first core"]),
        ("wp", &[process, "write"], &["task's entry"]),
        ("pp", &["panic"], &["task's entry"]),
        ("wn", &[main, "write"], &nested),
        ("pn", &["panic"], &nested),
        ("wf", &[main, "write"], &with_fpu),
        (
            "pd",
            &["panic"],
            &["bottom", "recursion", "(the row above, 99 more times)", "deep", "first core"],
        ),
    ] {
        let (trap, _) = run(&OPTIMISED, order);
        assert_eq!(path(&trap), [first, &INNER, callers].concat(), "{order}: {trap:#?}");
        assert_eq!(end(&trap), End::Entry, "{order}: {trap:#?}");
    }
}

#[test]
fn an_overflow_of_each_stack_is_reported_with_its_recursion_folded() {
    for (order, words, outermost) in [
        ("s-", "core 0 (first) overflowed its stack in a call from", "first core"),
        ("s1", "core 1 (second) overflowed its stack in a call from", "second core"),
        (
            "sp",
            "core 0 (first) overflowed its process stack, whose limit is 0x8000_",
            "task's entry",
        ),
    ] {
        let (trap, _) = run(&OPTIMISED, order);
        let path = path(&trap);
        assert!(
            trap.sentence.starts_with(words) && trap.sentence.contains("descend()"),
            "{trap:#?}"
        );
        assert!(path.len() < 12 && path.contains(&"overflow".into()), "{trap:#?}");
        assert_eq!((&**path.last().unwrap(), end(&trap)), (outermost, End::Entry));
    }
}

#[test]
fn a_corrupt_stack_ends_its_backtrace_and_says_so() {
    let (trap, _) = run(&OPTIMISED, "o-");
    assert_eq!(path(&trap), [&["<HardFault>", "smash"][..], &INNER].concat());
    assert_eq!(end(&trap), End::Corrupt);
}

/// The trap that a host finds, which attaches after another has ordered it, once `is_over`.
fn found_later(order: &str, is_over: impl Fn(&State) -> bool) -> Trap {
    let board = Board::new(&[&OPTIMISED]);
    success(board.attach(&[&OPTIMISED]).args([&inject(order), "--until=trap"]));
    wait_for("the trap to be over", || {
        let recording = Recording::unmade();
        success(board.attach(&[&OPTIMISED]).args(["--duration=20ms", "--record", &recording.path]));
        Some(replay(&recording)).filter(&is_over)?.traps.pop()
    })
}

#[test]
fn a_fault_behind_a_full_ring_is_found_later_with_its_backtrace() {
    let trap = found_later("wr", |state| state.stacks.usage(0).is_some());
    let expected = [&["<HardFault>", "write"][..], &INNER, &["full ring", "first core"]].concat();
    assert_eq!(path(&trap), expected);
    assert!(!trap.sentence.contains("message"), "its get has been overwritten: {}", trap.sentence);
}

#[test]
fn after_a_reset_the_top_of_the_stack_is_shown_and_nothing_of_the_new_one() {
    for order in ["wx", "px"] {
        let has_restarted = |state: &State| {
            !matches!(state.cores[0].activity(), ipcscope_trace::Activity::Trapped(_))
        };
        let trap = found_later(order, has_restarted);
        let path = path(&trap);
        assert!(path.iter().any(|step| step == "recursion"), "{trap:#?}");
        assert!(path.last().unwrap().ends_with("more times)"), "{trap:#?}");
        assert_eq!(end(&trap), End::Overwritten);
    }
}

#[test]
fn a_short_trace_ends_with_each_stacks_high_water_mark() {
    let marks = |order: &str| {
        let recording = Recording::unmade();
        let options = [&inject(order), "--duration=30ms", "--record", &recording.path];
        success(ipcscope(&["run", CHIP, &OPTIMISED]).args(options));
        let stacks = replay(&recording).stacks;
        [0, 1].map(|core| stacks.usage(core).unwrap())
    };
    // The large frame has 20,000 bytes, of which all but the lowest word keep their paint.
    let (is_small, is_large) = (|used| used < 4000, |used| (20_000..24_000).contains(&used));
    let [first, second] = marks("k-");
    assert!(is_large(first.used) && is_small(second.used), "{first}, {second}");
    assert_eq!((first.size, second.size), (64 << 10, 32 << 10));
    let [first, second] = marks("k1");
    assert!(is_small(first.used) && is_large(second.used), "{first}, {second}");
}
