//! `inspect`, on dumps and on firmware that has no agent.

#[path = "../../../inspect/tests/rings/made.rs"]
#[allow(dead_code, reason = "the library's own tests use the rest")]
pub mod made;

use std::process::Command;
use std::time::Duration;

use ipcscope_inspect::{Dialect, Icmsg};
use ipcscope_qemu::Machine;
use serde_json::{Value, json};

use self::made::{BASE, Link, Packets, TO_HOST, TO_REMOTE, announcement};
use crate::attach::debugger;
use crate::support::{Board, CHIP, Folder, Running, elf, failure, success, wait_for};

fn inspect(folder: &Folder, arguments: &str) -> Command {
    folder.command(&format!("inspect {arguments}"))
}

fn json(mut command: Command) -> Value {
    serde_json::from_str(&success(command.arg("--json")).0).unwrap()
}

fn messages(queue: &Value) -> Value {
    let messages = queue["messages"].as_array().unwrap().iter();
    messages.map(|it| json!([it["src"], it["dst"], it["payload"]])).collect()
}

fn link() -> Link {
    let mut link = Link::new(Dialect::RpmsgLite, 4, 16, 64);
    link.pass(TO_HOST, (30, 53), &announcement(b"motor", 30, 0));
    link.send(TO_REMOTE, (40, 30), b"start");
    link.send(TO_REMOTE, (40, 30), &[1, 2]);
    link
}

#[test]
fn dumps_are_read_as_one_memory_whether_their_rings_are_named_or_found() {
    let (link, mut packets) = (link(), Packets::new(Icmsg::new(BASE, 256, 4)));
    packets.receive();
    packets.send(b"\x1b[2J");
    let (first, rest) = link.ram.0.split_at(101);
    let folder = Folder::with(&[("a@1.bin", first), ("b.bin", rest), ("c.bin", &packets.ram.0)]);
    let dumps = format!("--dump b.bin@{} a@1.bin@{BASE:#x} --dump c.bin@0x3000_0000", BASE + 101);
    let rings = format!("--ring {} --ring icmsg:base=0x30000000,size=256,align=4", link.ring());
    for (rings, sureness) in [(&*rings, "given"), ("", "likely")] {
        let found = json(inspect(&folder, &format!("{dumps} {rings}")));
        let queues = found["queues"].as_array().unwrap().iter();
        assert_eq!(
            Value::from_iter(queues.map(|it| json!([it["name"], it["outstanding"], messages(it)]))),
            json!([
                ["host-to-remote", 2, [[40, 30, "7374617274"], [40, 30, "0102"]]],
                ["remote-to-host", 0, []],
                ["icmsg", 1, [[null, null, "1b5b324a"]]],
            ])
        );
        assert_eq!(
            (&found["findings"], &found["rings"][0]["sureness"]),
            (&json!([]), &json!(sureness))
        );
    }
    insta::assert_snapshot!(success(&mut inspect(&folder, &dumps)).0);
}

#[test]
fn corruption_is_no_failure_but_a_finding_that_a_project_may_silence() {
    let mut link = link();
    link.receive(TO_REMOTE);
    link.release_twice(TO_REMOTE, 0);
    let folder = Folder::with(&[("ram", &link.ram.0)]);
    let arguments = format!("--dump ram@{BASE} --ring {}", link.ring());
    let finding = json(inspect(&folder, &arguments))["findings"][0].take();
    assert_eq!(
        json!([finding["kind"], finding["severity"], finding["channel"]]),
        json!(["ring-corrupt", "error", "host-to-remote"])
    );
    let (text, _) = success(&mut inspect(&folder, &arguments));
    assert!(
        text.contains(&format!("error [ring-corrupt]: {}", finding["message"].as_str().unwrap()))
    );
    for (glob, left, words) in [("host-*", 0, "1 finding left out"), ("icmsg", 1, "none came")] {
        let silence = format!("[[findings.silence]]\nkind = 'ring-corrupt'\nchannel = '{glob}'");
        folder.write("ipcscope.toml", silence);
        let found = json(inspect(&folder, &arguments));
        assert_eq!(found["findings"].as_array().unwrap().len(), left);
        assert_eq!(found["silenced"][0]["findings"], 1 - left);
        let said = format!("ipcscope.toml silences `ring-corrupt` on channel `{glob}`: {words}\n");
        assert!(success(&mut inspect(&folder, &arguments)).0.ends_with(&said));
    }
}

#[test]
fn each_mistake_is_named_and_nothing_is_overwritten_unasked() {
    let folder = Folder::with(&[("a", &[0; 64]), ("b", &[1; 64]), ("empty", &[])]);
    for (arguments, words) in [
        ("", "nothing to inspect"),
        ("--dump a@0 b@0x20", "a and b overlap at 0x00000020"),
        ("--dump empty@0", "empty is empty"),
        ("--dump absent@0", "cannot read absent"),
        ("--dump a@0xffffffe0", "beyond address 0xffffffff"),
        ("--dump a@0 --chip qemu-an521", "leave one of them out"),
        ("--dump a@0 --elf b", "not an ELF file"),
        ("--dump a@0 --elf /dev/zero", "not a file of up to 1 GiB"),
        ("--dump a@0 --save b", "pass --force"),
        ("--dump a@0 --save a --force", "also an input"),
        ("--arch tricore --registers a --save a --force", "also an input"),
        ("--dump a@0 --ring icmsg:base=0,size=32 --ring icmsg:base=0,size=64", "0x00000000 twice"),
        ("a", "not a snapshot"),
        ("a@0x100", "pass --dump"),
    ] {
        failure(&mut inspect(&folder, arguments), &[words]);
    }
    for (arguments, words) in [
        ("--dump a", "ram.bin@0x20000000"),
        ("--dump a@2000_000g", "not a 32-bit number"),
        ("--dump a@0 --ring icmsg:base=0", "`size` is missing"),
    ] {
        let (_, error) = Running::new(&mut inspect(&folder, arguments)).wait(2);
        assert!(error.contains(words), "{error}");
    }
    assert_eq!(std::fs::read(folder.path().join("b")).unwrap(), [1; 64]);
    success(&mut inspect(&folder, "--dump a@0 --save b --force"));
    failure(&mut inspect(&folder, "--dump b@0"), &["b is a snapshot"]);
}

#[test]
fn with_no_queues_the_elf_is_asked_for_only_if_it_was_not_given() {
    let folder = Folder::with(&[("a", &[0; 64])]);
    let asks_for_elf = |arguments: &str| {
        let (text, _) = success(&mut inspect(&folder, arguments));
        assert!(text.contains("No queue was found"), "{text}");
        text.contains("--elf")
    };
    assert!(asks_for_elf("--dump a@0 --save bare") && asks_for_elf("bare"));
    let with_elf = format!("--dump a@0 --elf {} --save full", elf("untraced"));
    assert!(!asks_for_elf(&with_elf) && !asks_for_elf("full"));
}

/// A board that runs `bare-rings`, the arguments that reach it, and what its ELF leads to.
fn running(folder: &Folder) -> (Board, String, Value) {
    let firmware = elf("bare-rings");
    let board = Board::new(&[&firmware]);
    let probe = format!("{CHIP} --probe {}", board.probe);
    let found = wait_for("the host to be ready", || {
        let mut command = inspect(folder, &probe);
        command.args(["--elf", &firmware]);
        Some(json(command)).filter(|found| found["rings"][0]["sureness"] == "certain")
    });
    (board, probe, found)
}

/// Both of its rings.
fn rings(found: &Value) -> String {
    let packets = found["queues"][1]["address"].as_u64().unwrap() + 0x300;
    let link = found["rings"][0]["ring"].as_str().unwrap();
    format!("--ring {link} --ring icmsg:base={packets},size=256,align=4")
}

#[test]
fn a_running_board_is_read_with_no_halt_and_its_busy_rings_are_never_corrupt() {
    let folder = Folder::new();
    let (board, probe, found) = running(&folder);
    let stuck = json!([[1024, 30, "737461727421"], [1024, 30, "74756e65"], [1024, 30, "73746f70"]]);
    // A scan of all that this board has would be slow.
    let description = Machine::AN521.description.replace("400000", "001000");
    folder.write("small.yaml", description.replace("0x81000000", "0x80100000"));
    let scanned = format!("{probe} --chip-description-path small.yaml");
    let named = format!("{probe} {}", rings(&found));
    // A slow probe gives the firmware time to tear each reading.
    let slow = format!("{named} --link slow");
    for arguments in [&scanned, &named, &slow, &slow, &slow] {
        let now = json(inspect(&folder, arguments));
        assert_eq!((messages(&now["queues"][0]), &now["findings"]), (stuck.clone(), &json!([])));
        assert_eq!(now["cores"][0]["state"], "running");
    }
    assert_eq!(board.log(), [""; 0]);
}

#[test]
fn a_saved_snapshot_has_a_halted_cores_registers_and_outlives_the_board() {
    let folder = Folder::new();
    let (board, probe, found) = running(&folder);
    let mut other = debugger(&board);
    let pc = other.core(0).unwrap().halt(Duration::from_secs(60)).unwrap().pc;
    let live = json(inspect(&folder, &format!("{probe} {} --save hung.snap", rings(&found))));
    assert!(other.core(0).unwrap().core_halted().unwrap());
    drop((other, board));
    assert_eq!(json(inspect(&folder, "hung.snap")), live);
    let core = &live["cores"][0];
    assert_eq!((&core["state"], &core["registers"]["pc"]), (&json!("halted"), &json!(pc)));
    assert_eq!((&live["queues"][0]["outstanding"], &live["findings"]), (&json!(3), &json!([])));
    assert!(live["queues"].as_array().unwrap().iter().all(|it| it["messages"].is_array()));
}
