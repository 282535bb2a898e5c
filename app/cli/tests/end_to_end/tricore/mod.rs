//! `inspect --arch tricore`, on contexts that QEMU's TriCore saved.
//!
//! QEMU 7.2 gives an AURIX the PCXI of a TC1.3, so these do not depend on which it made.
//! It also loses an FCD trap's return address.

mod program;
mod qemu;

use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use self::program::{CONTEXT_COUNT, CONTEXTS, ILLEGAL, RECURSE, RESERVE, VECTORS, link};
use crate::support::{Folder, failure, success};

/// What a debugger took.
#[derive(Clone)]
struct Crash {
    elf: Vec<u8>,
    registers: String,
    contexts: Vec<u8>,
}

static CRASH: LazyLock<Crash> = LazyLock::new(|| Crash::of(ILLEGAL));

/// Each frame of it, with its line and role.
const BACKTRACE: [&str; 6] = [
    "halt app.c:23 running",
    "handler app.c:21 calling",
    "filter filter.c:2 trapped",
    "control app.c:20 calling",
    "main app.c:16 calling",
    "start app.c:13 calling",
];

impl Crash {
    fn of(last: u32) -> Self {
        let elf = program::elf(last);
        let (registers, contexts) = qemu::run(&elf);
        Self { elf, registers, contexts }
    }

    fn pcxi(&self) -> u32 {
        u32::from_str_radix(&self.registers.split("PCXI: ").nth(1).unwrap()[..8], 16).unwrap()
    }

    fn link_in(&mut self, context: usize) -> &mut [u8; 4] {
        self.contexts[64 * context..].first_chunk_mut().unwrap()
    }

    /// With one context's link to somewhere else.
    fn relinked(mut self, context: usize, to: u32) -> Self {
        let link = self.link_in(context);
        *link = (u32::from_le_bytes(*link) & !0xf_ffff | to).to_le_bytes();
        self
    }

    /// With the flag of an upper context at `bit`. The program sets no other.
    fn with_upper_at(mut self, bit: u32) -> Self {
        let moved = |link: u32| link & 0xf_ffff | u32::from(link >> 20 != 0) << bit;
        let [old, new] = [self.pcxi(), moved(self.pcxi())].map(|it| format!("PCXI: {it:08x}"));
        self.registers = self.registers.replace(&old, &new);
        for context in 0..CONTEXT_COUNT as usize {
            let link = self.link_in(context);
            *link = moved(u32::from_le_bytes(*link)).to_le_bytes();
        }
        self
    }

    fn command(&self, options: &str) -> (Command, Folder) {
        let folder = Folder::new();
        folder.write("app.elf", &self.elf).write("regs", &self.registers);
        folder.write("csa", &self.contexts);
        (folder.command(&format!("inspect --arch=tricore {options}")), folder)
    }

    fn json(&self, options: &str) -> Value {
        let output = success(&mut self.command(&format!("--json {options}")).0).0;
        serde_json::from_str::<Value>(&output).unwrap()["tricore"].take()
    }

    fn report(&self, options: &str) -> Value {
        self.json(&format!("--dump=csa@{CONTEXTS} --elf=app.elf --registers=regs {options}"))
    }
}

fn frames(report: &Value) -> Vec<String> {
    let frame =
        |it: &Value| format!("{} {}:{} {}", it["function"], it["file"], it["line"], it["role"]);
    report["backtrace"].as_array().unwrap().iter().map(|it| frame(it).replace('"', "")).collect()
}

#[test]
fn a_trap_is_explained_and_traced_back_through_its_cpus_code() {
    let crash = CRASH.clone().with_upper_at(20);
    let options = "--elf=app.elf --registers=regs --trap-class=2 --save=saved";
    let (mut command, folder) = crash.command(&format!("--dump=csa@{CONTEXTS} {options}"));
    let text = success(&mut command).0;
    insta::assert_snapshot!(text);
    assert_eq!(success(&mut folder.command("inspect saved")).0, text);

    let report = CRASH.report("--trap-class=2");
    assert_eq!(frames(&report), BACKTRACE);
    assert_eq!([&report["cpu"], &report["trap"]["name"]], [&json!(1), &json!("IOPC")]);
    let free = CONTEXT_COUNT - 6;
    let end = json!({"reason": "complete"});
    assert_eq!(
        report["free"],
        json!({"count": free, "before_limit": free - 1 - RESERVE, "end": end})
    );
    assert_eq!([&report["problems"], &report["notes"]], [&json!([]); 2]);
    assert_eq!(frames(&CRASH.report("--trap-class=2 --cpu=0"))[2], "decoy decoy.c:2 trapped");
}

#[test]
fn the_links_tell_the_layout_and_a_wrong_one_is_called_out() {
    for (bit, layout) in [(20, "aurix"), (22, "tc1.3")] {
        let report = CRASH.clone().with_upper_at(bit).report("--trap-class=2");
        assert_eq!(
            [&report["pcxi"]["layout"], &report["pcxi"]["guessed"]],
            [&json!(layout), &json!(false)]
        );
        assert_eq!(frames(&report), BACKTRACE);
    }
    for (bit, layout) in [(20, "tc1.3"), (22, "aurix")] {
        let report = CRASH.clone().with_upper_at(bit).report(&format!("--pcxi-layout={layout}"));
        assert!(report["problems"][0].as_str().unwrap().contains("--pcxi-layout"), "{report}");
    }
    let lower_only = CRASH.clone().relinked(4, 0).report(&format!("--reg=pcxi={:x}", link(4)));
    assert_eq!(lower_only["pcxi"]["guessed"], true);
}

#[test]
fn what_a_handler_logs_is_enough() {
    // Before it saved its lower context. The scratchpad is dumped at its local address.
    let registers = format!("--reg=pcxi={:x},a11=c0000002,d15=1,core_id=1", CRASH.pcxi() - 2);
    let local = 0xd000_0000 | CONTEXTS & 0xf_ffff;
    let report =
        CRASH.json(&format!("--dump=csa@{local} --elf=app.elf --trap-class=2 {registers}"));
    assert_eq!(frames(&report), BACKTRACE[2..]);
    assert_eq!([&report["trap"]["tin"], &report["free"]], [&json!(1), &Value::Null]);

    // Stopped in the vector, which tells the class.
    let stopped = format!("--reg=pc={:x},btv={VECTORS:x}", VECTORS + 2 * 32);
    let report = CRASH.json(&format!("--dump=csa@{local} --elf=app.elf {registers} {stopped}"));
    assert_eq!([&report["trap"]["class"], &report["trap"]["name"]], [&json!(2), &json!("IOPC")]);
    assert_eq!(frames(&report)[1..], BACKTRACE[2..]);
}

#[test]
fn endless_recursion_uses_up_the_contexts() {
    let crash = Crash::of(RECURSE);
    let report = crash.report("--trap-class=3");
    assert_eq!([&report["trap"]["name"], &report["free"]["count"]], [&json!("FCD"), &json!(0)]);
    assert_eq!(report["used"]["contexts"].as_array().unwrap().len() as u32, CONTEXT_COUNT);
    let frames = frames(&report);
    assert_eq!(frames[frames.len() - 3..], BACKTRACE[3..]);
    let options = format!("--dump=csa@{CONTEXTS} --elf=app.elf --registers=regs");
    let text = success(&mut crash.command(&options).0).0;
    assert!(text.contains("filter at filter.c:2\n      the same, 25 more times\n"), "{text}");
}

#[test]
fn a_broken_list_is_followed_as_far_as_it_goes() {
    let (sixth, outside) = (CONTEXTS + 5 * 64, CONTEXTS + 64 * CONTEXT_COUNT);
    for (list, context, to, reason, address) in [
        ("used", 3, link(5), "loop", sixth),
        ("used", 3, link(CONTEXT_COUNT), "not-a-context", outside),
        ("used", 3, link(CONTEXT_COUNT - 1), "not-a-context", outside - 64),
        ("used", 3, link(9), "not-a-context", CONTEXTS + 9 * 64),
        ("free", 9, link(7), "loop", CONTEXTS + 7 * 64),
        ("free", 9, link(5), "in-use", sixth),
    ] {
        let report = CRASH.clone().relinked(context, to).report("--trap-class=2");
        assert_eq!(report[list]["end"], json!({"reason": reason, "address": address}));
        assert_eq!(report["problems"].as_array().unwrap().len(), 1, "{report}");
        assert_eq!(frames(&report), BACKTRACE[..if list == "used" { 4 } else { 6 }]);
    }
    let short = Crash { contexts: CRASH.contexts[..100].into(), ..CRASH.clone() }.report("");
    assert_eq!(short["used"]["end"], json!({"reason": "outside-dump", "address": sixth}));
}

#[test]
fn any_damage_gives_a_report() {
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..12 {
        let mut crash = CRASH.clone();
        for _ in 0..3 {
            crash.contexts[64 * random.usize(..8) + random.usize(..16)] = random.u8(..);
            crash = crash.relinked(random.usize(..8), link(random.u32(..8)));
        }
        let report = crash.report(&format!("--trap-class={}", random.u8(..8)));
        assert_eq!(frames(&report)[..2], BACKTRACE[..2]);
        assert!(report["used"]["contexts"].as_array().unwrap().len() as u32 <= CONTEXT_COUNT);
    }
}

#[test]
fn what_cannot_be_known_is_asked_for() {
    for (options, words) in [
        ("--elf=app.elf", "--registers"),
        ("--elf=app.elf --reg=pc=c0000002", "--cpu"),
        ("--registers=csa", "no register"),
        ("--registers=regs --elf=app.elf --elf=app.elf --cpu=2", "CPU2"),
    ] {
        failure(&mut CRASH.command(options).0, &[words]);
    }
    let trap = CRASH.json("--trap-class=4 --tin=9")["trap"].take();
    assert!(trap["name"].is_null() && trap["meaning"].as_str().unwrap().contains("2 DSE"));
}
