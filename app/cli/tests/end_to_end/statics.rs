//! `inspect --elf` on firmware with no agent: the queues among its statics, and its links' cursors.

use std::sync::LazyLock;

use ipcscope_c_build::freertos;
use serde_json::{Value, json};

use crate::support::{Board, CHIP, elf, failure, ipcscope, success, wait_for};

const SOURCES: &str = "target-agent/firmware/c-fixtures/inspected";

static IN_C: LazyLock<String> = LazyLock::new(|| {
    let sources = ["queues.c", "links.c"].map(|file| format!("{SOURCES}/{file}"));
    let image = freertos::image("inspected", 0, SOURCES).unwrap().sources(sources);
    image.link_flags(["--specs=nosys.specs"]).build().unwrap().display().to_string()
});

struct Inspected(Value);

impl Inspected {
    fn new(options: &[&str]) -> Self {
        let output = success(ipcscope(&["inspect", "--json"]).args(options)).0;
        Self(serde_json::from_str(&output).unwrap())
    }

    /// Of a board that runs `elf`, once `is_ready` holds. Only the last look has `options`.
    fn live(elf: &str, options: &[&str], is_ready: impl Fn(&Self) -> bool) -> Self {
        let board = Board::new(&[elf]);
        let inspect = |options: &[&str]| {
            Self::new(&[&[CHIP, "--probe", &board.probe, "--elf", elf], options].concat())
        };
        wait_for("the firmware", || is_ready(&inspect(&[])).then_some(()));
        let inspected = inspect(options);
        assert_eq!(board.log(), [""; 0], "looking must halt nothing");
        inspected
    }

    fn all(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.0[key].as_array().unwrap().iter()
    }

    fn queue(&self, name: &str) -> &Value {
        self.all("queues").find(|queue| queue["name"] == name).unwrap_or(&Value::Null)
    }

    /// A static queue's capacity and items, or else its fault.
    fn contents(&self, name: &str) -> Value {
        let queue = self.queue(name);
        let Some(messages) = queue["messages"].as_array() else { return queue["fault"].clone() };
        let item =
            |it: &Value| it[if queue["type"].is_null() { "payload" } else { "value" }].clone();
        json!([queue["outstanding"], queue["capacity"], Vec::from_iter(messages.iter().map(item))])
    }

    fn waiters(&self, name: &str) -> Value {
        let waiters = self.queue(name)["waiters"].as_array().into_iter().flatten();
        waiters.map(|waiter| json!([waiter["task"], waiter["to"]])).collect()
    }
}

#[test]
fn rusts_queues_are_found_wherever_the_statics_keep_them() {
    let (elf, folder) = (elf("idle-queues"), tempfile::tempdir().unwrap());
    let saved = folder.path().join("saved").display().to_string();
    let found =
        Inspected::live(&elf, &["--save", &saved], |it| it.queue("READY")["outstanding"] == 1);
    let jobs = json!([{"Move": {"x": 1, "y": -2}}, "Stop", {"Move": {"x": 3, "y": 4}}]);
    let expected = [
        ("JOBS", json!([3, 3, jobs])),
        ("RADIO.lanes[0]", json!([0, 2, []])),
        ("RADIO.lanes[1]", json!([1, 2, [9]])),
        ("RADIO.level", json!([1, 1, [70_000]])),
        ("TEXT", json!([6, 8, ["2e68656c6c6f"]])),
        ("SAMPLES", json!([3, 3, [3, 4, 5]])),
        ("EVENTS", json!([3, 4, [10, 20, 30]])),
        ("HISTORY", json!([2, 4, ["a", "b"]])),
        ("TO_MAIN", json!([1, 2, [-5]])),
        ("NO_CELL", json!("uninitialised")),
        ("NO_LOCK", json!("uninitialised")),
        ("NO_OPTION", json!("uninitialised")),
        ("NO_VALUE", json!("uninitialised")),
        ("TRAMPLED", json!("implausible")),
        ("BAD_ITEM", json!("implausible")),
    ];
    for (name, contents) in &expected {
        assert_eq!(found.contents(name), *contents, "{name} in {:#}", found.0);
    }
    assert_eq!(found.all("queues").count(), expected.len() + ["READY", "BUSY"].len());
    assert_eq!(found.waiters("RADIO.lanes[0]"), json!([[null, "receive"]]));
    assert_eq!(found.0["findings"], json!([]));
    assert_eq!(Inspected::new(&[&saved]).0, found.0);
    let again = Inspected::new(&[&saved, "--elf", &elf]);
    assert!(expected.iter().all(|(name, contents)| again.contents(name) == *contents));

    // Nothing of it is in this dump.
    std::fs::write(&saved, [0; 64]).unwrap();
    let elsewhere = Inspected::new(&["--dump", &format!("{saved}@0x20000000"), "--elf", &elf]);
    assert!(elsewhere.all("queues").all(|queue| queue["fault"] == "unreadable"));
    assert_eq!(elsewhere.contents("JOBS"), "unreadable");
}

#[test]
fn garbage_is_never_shown_as_items() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(9));
    let path = folder.path().join("ram");
    let dump = format!("--dump={}@0x80000000", path.display());
    for elf in [&elf("idle-queues"), &*IN_C] {
        for is_noise in [true, false, false, false] {
            // Small numbers and pointers into the dump get further than noise does.
            let word = |_| match random.u8(..3) {
                _ if is_noise => random.u32(..),
                0 => 0x8000_0000 | random.u32(..0x4000) << 2,
                _ => random.u32(..4),
            };
            let words = (0..0x4000).map(word).flat_map(u32::to_le_bytes);
            std::fs::write(&path, Vec::from_iter(words)).unwrap();
            let found = Inspected::new(&[&dump, "--elf", elf]);
            let has_items = |queue: &Value| queue["outstanding"].as_u64().is_some_and(|it| it > 0);
            assert!(found.all("queues").count() > 3);
            assert!(!is_noise || !found.all("queues").any(has_items), "{:#}", found.0);
        }
    }
}

#[test]
fn embassys_waiting_tasks_are_named() {
    let is_hung = |it: &Inspected| {
        it.waiters("REPLIES") == json!([["server", "send"]])
            && it.waiters("REQUESTS") == json!([["client", "send"]])
    };
    let found = Inspected::live(&crate::embassy::fixture("embassy-hung"), &[], is_hung);
    assert_eq!(found.contents("REPLIES"), json!([2, 2, [1, 2]]));
}

/// One look at the C firmware, once it has started.
static FOUND_IN_C: LazyLock<Inspected> = LazyLock::new(|| {
    let has_started = |it: &Inspected| it.queue("ready")["outstanding"] == 1;
    Inspected::live(&IN_C, &["--type=refunds=struct order"], has_started)
});

#[test]
fn freertos_queues_show_their_items_and_who_waits() {
    let found = &*FOUND_IN_C;
    let order = |id, amount| json!({"id": id, "amount": amount});
    assert_eq!(
        found.contents("orders"),
        json!([3, 3, [order(1, 10), order(2, -20), order(3, 30)]])
    );
    assert_eq!(found.contents("refunds"), json!([1, 4, [order(7, -1)]]));
    assert_eq!(found.contents("ready"), json!([1, 1, ["21"]]));
    assert_eq!(found.contents("never_made"), "uninitialised");
    assert_eq!(found.waiters("orders"), json!([["clerk", "send"]]));
    assert_eq!(found.waiters("motor.inbox"), json!([["driver", "receive"]]));
    assert_eq!(found.queue("bus")["notes"], json!(["It is a mutex, and task `clerk` holds it."]));
    assert_eq!(found.all("queues").filter(|it| it["kind"] == "freertos queue").count(), 6);

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ram"), [0; 64]).unwrap();
    let mut command = ipcscope(&["inspect", "--dump=ram@0", "--elf", &IN_C, "--type=odrers=int"]);
    failure(command.current_dir(&folder), &["`odrers`"]);
}

#[test]
fn cursors_tell_a_lost_interrupt_from_a_leak() {
    let found = &*FOUND_IN_C;
    let findings = found.all("findings").map(|finding| {
        let queue = found.queue(finding["channel"].as_str().unwrap());
        let owner = finding["message"].as_str().unwrap().split('`').nth(3).unwrap();
        json!([finding["kind"], owner, queue["unread"], queue["held"]]).to_string()
    });
    let mut findings = Vec::from_iter(findings);
    findings.sort();
    // Neither the OpenAMP host that holds one buffer, nor the reader that polls.
    let expected = [
        r#"["leak","remote",0,4]"#,
        r#"["lost-wakeup","isr_table[0].data.priv",3,0]"#,
        r#"["lost-wakeup","radio",1,0]"#,
        r#"["ring-corrupt","radio",0,0]"#,
    ];
    assert_eq!(findings, expected, "{:#}", found.0);
    let rpmsg = found.all("rings").filter_map(|it| it["ring"].as_str()?.split_once("dialect="));
    let mut dialects = Vec::from_iter(rpmsg.map(|(_, dialect)| dialect));
    dialects.sort();
    assert_eq!(dialects, ["openamp", "rpmsg-lite"]);
    assert!(found.all("queues").any(|it| it["kind"] == "rpmsg" && it["held"] == 1));
}
