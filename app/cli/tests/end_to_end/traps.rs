//! Faults and panics of the `traps` firmware: their words, their backtraces, and the stacks' marks.

pub mod gdb;

use ipcscope_model::stack::{End, Row};
use ipcscope_trace::{State, Trap};

use crate::demo::source_line;
use crate::support::{
    Board, CHIP, Chip, Recording, elf, ipcscope, success, unoptimised_elf, wait_for,
};

const FOLDER: &str = "fixtures/src/bin/traps/";
/// The calls between `obey` and every trap.
const INNER: [&str; 2] = ["inlined", "outer"];

/// A trap's order, the mark of its line, its sentence up to the place, and its backtrace's first row.
type Case = (&'static str, &'static str, &'static str, &'static str);

const HARD_FAULT: &str = "<HardFault>";
const STORE_FAULT: &str = "<store access fault>";
const PANICS: [Case; 2] =
    [("p-", "panic", "panicked in", ""), ("l-", "library", "panicked in", "")];
const ARM_FAULTS: &[Case] = &[
    ("w-", "write", "wrote to 0x7000_0000, where nothing is mapped, in", HARD_FAULT),
    ("r-", "read", "read from 0x7000_0000, where nothing is mapped, in", HARD_FAULT),
    ("j-", "fetch", "jumped to 0x7000_0000, where nothing is mapped, from", HARD_FAULT),
    ("t-", "not Thumb", "jumped without the Thumb bit to 0x1000_", HARD_FAULT),
    ("m-", "protected", ", in `GUARDED`, in", HARD_FAULT),
    ("u-", "undefined", "ran an undefined instruction in", HARD_FAULT),
    ("b-", "breakpoint", "ran a breakpoint instruction that no debugger took in", HARD_FAULT),
    ("c-", "coprocessor", "used the FPU or another coprocessor that is off in", HARD_FAULT),
    ("a-", "unaligned", "read from the unaligned address 0x8070_0002 in", HARD_FAULT),
    ("z-", "divide", "divided by zero in", HARD_FAULT),
];
const RISCV_FAULTS: &[Case] = &[
    ("w-", "write", "wrote to 0x9000_0000, outside the chip's memory, in", STORE_FAULT),
    ("r-", "read", "read from 0x9000_0000, outside the chip's memory, in", "<load access fault>"),
    ("j-", "fetch", "jumped to 0x9000_0000, outside the chip's", "<instruction access fault>"),
    ("m-", "protected", ", in `GUARDED`, in", STORE_FAULT),
    ("u-", "undefined", "ran an undefined instruction in", "<illegal instruction>"),
    ("b-", "breakpoint", "ran a breakpoint instruction that no debugger took in", "<breakpoint>"),
    ("e-", "ecall", "ran an `ecall` that nothing serves in", "<environment call from M-mode>"),
    ("a-", "unaligned", "read from the unaligned address 0x8070_0002", "<load address misaligned>"),
];

/// What a line of the firmware is marked with, if anything.
fn mark(file: &str, line: u32) -> String {
    if !file.starts_with(FOLDER) || line == 0 {
        return String::new();
    }
    source_line(&format!("{file}:{line}")).split_once("// at: ").unwrap_or_default().1.into()
}

fn inject(order: &str) -> String {
    format!("--inject=trap=hex:{}", hex::encode(order))
}

/// The state that a recording gives, with no ELF at hand.
fn replay(recording: &Recording) -> State {
    recording.play(|_, _| {})
}

fn run(chip: Chip, elf: &str, order: &str) -> (Trap, State) {
    let recording = Recording::unmade();
    let options = [&inject(order), "--until=trap", "--record", &recording.path];
    success(ipcscope(&["run", chip.option(), elf]).args(options));
    let state = replay(&recording);
    let [trap] = &state.traps[..] else { panic!("{order}: {:?}", state.traps) };
    (trap.clone(), state)
}

/// The marked lines of a backtrace, and its rows that are no functions.
fn path(trap: &Trap) -> Vec<String> {
    let step = |row: &Row| match row {
        Row::Frame(frame) => mark(&frame.file, frame.line),
        other => other.to_string(),
    };
    let rows = trap.backtrace.iter().flat_map(|backtrace| &backtrace.rows);
    rows.map(step).filter(|step| !step.is_empty()).collect()
}

fn end(trap: &Trap) -> End {
    trap.backtrace.as_ref().unwrap().end
}

fn check_each_trap(chip: Chip, elf: &str) {
    for &(order, at, words, handler) in chip.pick(ARM_FAULTS, RISCV_FAULTS).iter().chain(&PANICS) {
        let (trap, state) = run(chip, elf, order);
        let source = &state.sources[trap.source.unwrap().index()];
        assert_eq!(mark(&source.file, source.line), at, "{trap:#?}");
        let place = format!(" trap() at {source}, while handling message 1 from `trap`");
        let sentence = &state.findings[0].message;
        assert!(sentence.contains(words) && sentence.contains(&place), "{trap:#?}");

        let handler = Some(handler).filter(|row| !row.is_empty());
        let expected = [handler.as_slice(), &[at], &INNER, &["plain", "first core"]].concat();
        assert_eq!(path(&trap), expected, "{trap:#?}");
        let last = trap.backtrace.as_ref().unwrap().frames().last().unwrap();
        let entry = Some(chip.pick("Reset", "_start_rust"));
        assert_eq!((last.function.as_deref(), end(&trap)), (entry, End::Entry));
    }
}

pub fn each_trap_is_told_with_its_line_its_message_and_its_callers(chip: Chip) {
    check_each_trap(chip, &chip.elf("traps"));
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
    check_each_trap(Chip::Arm, &unoptimised_elf("traps"));
}

pub fn a_backtrace_crosses_exceptions_and_stacks_and_ends_at_its_entry(chip: Chip) {
    let (main, process) =
        chip.pick((HARD_FAULT, "<HardFault, from the process stack>"), (STORE_FAULT, STORE_FAULT));
    let [from_main, from_task, prepared] = chip.pick(
        ["<PendSV>", "<PendSV, from the process stack>", "<PendSV, with FPU state>"],
        ["<interrupt 1>"; 3],
    );
    let nested = ["handler", from_task, "pended", "interrupted task's entry"];
    let prepared = ["handler", prepared, "pended", "prepared", "second core"];
    for (order, first, callers) in [
        ("w1", &[main, "write"][..], &["plain", "second core"][..]),
        ("wi", &[main, "write"], &["handler", from_main, "pended", "interrupted", "first core"]),
        ("wp", &[process, "write"], &["task's entry"]),
        ("pp", &["panic"], &["task's entry"]),
        ("wn", &[main, "write"], &nested),
        ("pn", &["panic"], &nested),
        chip.pick(("wf", &[main, "write"][..], &prepared[..]), ("pf", &["panic"], &prepared)),
        (
            "pd",
            &["panic"],
            &["bottom", "recursion", "(the row above, 99 more times)", "deep", "first core"],
        ),
    ] {
        let (trap, _) = run(chip, &chip.elf("traps"), order);
        assert_eq!(path(&trap), [first, &INNER, callers].concat(), "{order}: {trap:#?}");
        assert_eq!(end(&trap), End::Entry, "{order}: {trap:#?}");
    }
}

#[test]
fn a_fault_in_a_handler_ends_its_backtrace_there_if_the_entry_saves_no_mepc() {
    let (trap, _) = run(Chip::Riscv, &Chip::Riscv.elf("traps"), "wf");
    assert_eq!(path(&trap), [&[STORE_FAULT, "write"][..], &INNER, &["handler", "<trap>"]].concat());
    assert_eq!(end(&trap), End::UnknownRegister);
}

pub fn an_overflow_of_each_stack_is_reported_with_its_recursion_folded(chip: Chip) {
    let on_arm = [
        ("s-", "core 0 (first) overflowed its stack in a call from", "first core"),
        ("s1", "core 1 (second) overflowed its stack in a call from", "second core"),
        (
            "sp",
            "core 0 (first) overflowed its process stack, whose limit is 0x8000_",
            "task's entry",
        ),
    ];
    let on_riscv = [
        ("s-", "core 0 (first) wrote to 0x80ff_1ffc, just below the stack, in", "first core"),
        ("s1", "core 1 (second) wrote to 0x80fe_1ffc, just below the stack, in", "second core"),
    ];
    for &(order, words, outermost) in chip.pick(&on_arm[..], &on_riscv) {
        let (trap, _) = run(chip, &chip.elf("traps"), order);
        let path = path(&trap);
        assert!(
            trap.sentence.starts_with(words) && trap.sentence.contains("descend()"),
            "{trap:#?}"
        );
        assert!(path.len() < 12 && path.contains(&"overflow".into()), "{trap:#?}");
        assert_eq!((&**path.last().unwrap(), end(&trap)), (outermost, End::Entry));
    }
}

pub fn a_corrupt_stack_ends_its_backtrace_and_says_so(chip: Chip) {
    let (trap, _) = run(chip, &chip.elf("traps"), "o-");
    let intact = chip
        .pick(&[HARD_FAULT, "smash", "inlined", "outer"][..], &["<illegal instruction>", "smash"]);
    assert_eq!(path(&trap), intact);
    assert_eq!(end(&trap), End::Corrupt);
}

/// The trap that a host finds, which attaches after another has ordered it, once `is_over`.
fn found_later(chip: Chip, order: &str, is_over: impl Fn(&State) -> bool) -> Trap {
    let elf = chip.elf("traps");
    let board = Board::of(chip, &[&elf]);
    success(board.attach(&[&elf]).args([&inject(order), "--until=trap"]));
    wait_for("the trap to be over", || {
        let recording = Recording::unmade();
        success(board.attach(&[&elf]).args(["--duration=20ms", "--record", &recording.path]));
        Some(replay(&recording)).filter(&is_over)?.traps.pop()
    })
}

pub fn a_fault_behind_a_full_ring_is_found_later_with_its_backtrace(chip: Chip) {
    let trap = found_later(chip, "wr", |state| state.stacks.usage(0).is_some());
    let expected =
        [&[chip.pick(HARD_FAULT, STORE_FAULT), "write"][..], &INNER, &["full ring", "first core"]]
            .concat();
    assert_eq!(path(&trap), expected);
    assert!(!trap.sentence.contains("message"), "its get has been overwritten: {}", trap.sentence);
}

pub fn after_a_reset_the_top_of_the_stack_is_shown_and_nothing_of_the_new_one(chip: Chip) {
    for order in ["wx", "px"] {
        let has_restarted = |state: &State| {
            !matches!(state.cores[0].activity(), ipcscope_trace::Activity::Trapped(_))
        };
        let trap = found_later(chip, order, has_restarted);
        let path = path(&trap);
        assert!(path.iter().any(|step| step == "recursion"), "{trap:#?}");
        assert!(path.last().unwrap().ends_with("more times)"), "{trap:#?}");
        assert_eq!(end(&trap), End::Overwritten);
    }
}

pub fn a_short_trace_ends_with_each_stacks_high_water_mark(chip: Chip) {
    let marks = |order: &str| {
        let recording = Recording::unmade();
        let options = [&inject(order), "--duration=30ms", "--record", &recording.path];
        success(&mut chip.run("traps", &options));
        let stacks = replay(&recording).stacks;
        [0, 1].map(|core| stacks.usage(core).unwrap())
    };
    // The large frame has 20,000 bytes, of which all but the lowest word keep their paint.
    let (is_small, is_large) = (|used| used < 4000, |used| (20_000..24_000).contains(&used));
    let [first, second] = marks("k-");
    assert!(is_large(first.used) && is_small(second.used), "{first}, {second}");
    assert_eq!((first.size, second.size), chip.pick((64 << 10, 32 << 10), (56 << 10, 56 << 10)));
    let [first, second] = marks("k1");
    assert!(is_small(first.used) && is_large(second.used), "{first}, {second}");
}
