//! The report and the export of the tour: whole, after loss and after a late attach.

use ipcscope_export::{Report, write_jsonl};
use ipcscope_sim::{Tour, replay};
use ipcscope_trace::State;
use serde_json::{Value, json};

struct Toured {
    report: Value,
    text: String,
    lines: Vec<Value>,
    state: State,
}

fn tour(tour: Tour, attach_ms: u64) -> Toured {
    let (manifest, rounds) = tour.record(attach_ms);
    let (events, state) = replay(&manifest, rounds);
    let lines = events.iter().map(|event| {
        let mut line = Vec::new();
        write_jsonl(&mut line, &state, event);
        serde_json::from_slice(&line).unwrap()
    });
    let report = Report::new(&manifest, &state, false);
    let (text, report) = (report.to_string(), serde_json::to_value(report).unwrap());
    Toured { report, text, lines: lines.collect(), state }
}

fn has(value: &Value, wanted: &Value) -> bool {
    wanted.as_object().unwrap().iter().all(|(key, part)| value[key] == *part)
}

impl Toured {
    /// The item of the report's list at `path` that has all that is `wanted`.
    #[track_caller]
    fn expect(&self, path: &str, wanted: Value) -> &Value {
        let list = self.report.pointer(path).and_then(Value::as_array).expect(path);
        list.iter()
            .find(|item| has(item, &wanted))
            .unwrap_or_else(|| panic!("{wanted} in {list:#?}"))
    }

    fn events(&self, wanted: Value) -> Vec<&Value> {
        self.lines.iter().filter(|line| has(line, &wanted)).collect()
    }

    fn queue(&self) -> Vec<&str> {
        let queue = self.state.task_queue(1).unwrap();
        queue.iter().map(|it| &*self.state.contexts[it.task.index()].name).collect()
    }

    /// What the counters and the tables give, however little of the stream was seen.
    fn assert_exact_totals(&self) {
        let channel = |wanted| self.expect("/channels", wanted);
        channel(json!({"name": "bus", "sent": 122, "received": 120, "depth": 2}));
        channel(json!({"name": "left", "carrier": "bus", "sent": 81, "depth": 1}));
        let accumulator =
            json!({"watermark": 3, "timeout_ns": 500_000_000, "by_watermark": 30, "by_timer": 10});
        channel(json!({"name": "samples", "accumulator": accumulator}));
        channel(json!({"name": "motor", "depth": 2, "depth_max": 2}));
        self.expect("/pools", json!({"name": "far", "allocs": 40, "in_use": 0}));
        let tells = json!({"tells": 122, "overwritten": 81, "overwritten_asks": 4});
        assert!(has(self.expect("/ports", tells), &json!({"asks": 41, "pending": 1})));
        self.expect(
            "/calls",
            json!({"name": "add", "kind": "function", "calls": 121, "pending": 1}),
        );
        self.expect("/calls", json!({"name": "blink", "kind": "message", "calls": 40}));
        self.expect("/variables", json!({"value": 40_000, "reads": 40, "writes": 40}));
        self.expect("/cores/1/time", json!({"kind": "task", "name": "filter", "runs": 40}));
        let names = json!([
            {"core": 0, "name": "gain", "value": 40, "owner": 0},
            {"core": 1, "name": "gain", "value": 40, "owner": 0},
            {"core": 0, "name": "mode", "value": 0x2000_0040, "owner": 0},
        ]);
        assert_eq!(self.report["names"], names);
        self.expect("/resources", json!({"name": "far", "amount": 512, "granted": true}));
        self.expect("/resources", json!({"name": "video", "limit": 1024, "granted": false}));
        // It also overwrites tells and gives up an ask, which loss may hide.
        let is_of_port = |kind: &str| matches!(kind, "lost-tell" | "unanswered-ask");
        let others = self.state.findings.iter().filter(|it| !is_of_port(it.kind.name()));
        let [finding] = Vec::from_iter(others)[..] else { panic!("{:?}", self.state.findings) };
        assert!(finding.kind.name() == "over-subscribed" && finding.message.contains("`video`"));
        let core = self.expect("/cores", json!({"started_by": 0, "clock_hz": 1_000_000}));
        assert_eq!(
            core["main_ns"].as_i64().unwrap() - core["launched_ns"].as_i64().unwrap(),
            100_000
        );
        assert_eq!(self.queue(), ["urgent", "log", "filter"]);
    }
}

#[test]
fn a_whole_trace_has_every_outcome_and_time() {
    let tour = tour(Tour::default(), 0);
    assert_eq!(tour.report["lost"], 0);
    tour.assert_exact_totals();
    tour.expect("/channels", json!({"name": "bus", "depth_max": 3, "partial": false}));
    tour.expect("/channels", json!({"name": "motor", "partial": false}));
    let port = tour.expect("/ports", json!({"answered": 36, "abandoned": 4, "partial": false}));
    assert_eq!(port["round_trip_ns"]["max"], 5000);
    tour.expect("/calls", json!({"name": "add", "answered": 119, "failed": 1}));
    let time = |wanted| tour.expect("/cores/1/time", wanted);
    time(json!({"name": "filter", "ns": 40 * 100_000, "longest_ns": 123_000}));
    time(json!({"kind": "handler", "name": "add", "ns": 40 * 21_000}));
    time(json!({"kind": "interrupt", "name": "timer", "ns": 40 * 2000}));
    assert!(time(json!({"kind": "unknown"}))["ns"].as_u64() < Some(100_000));
    let all: u64 = tour.state.cores[1].time(tour.state.now_ns).iter().map(|share| share.ns).sum();
    assert_eq!(all, tour.state.now_ns - 150_000);
    let section = tour.state.cores[1].sections().next().unwrap();
    assert_eq!((section.runs(), section.longest_ns), (40, Some(2000)));
    let console = tour.report["console"].as_array().unwrap();
    assert_eq!(console[39..], ["round 40", "name? ", "Ada", "too hot"]);
    for text in ["\n  left ", "by timer", "overwritten", "REFUSED", "task filter", "too hot"] {
        assert!(tour.text.contains(text), "no {text} in {}", tour.text);
    }
}

#[test]
fn the_export_says_what_each_event_is() {
    let tour = tour(Tour::new(false, true), 0);
    let copy = json!({"kind": "copy", "pool": "far", "from_pool": "near", "from_descriptor": 1});
    let story = tour.events(json!({"message": tour.events(copy)[0]["message"]}));
    let kinds = Vec::from_iter(story.iter().map(|line| line["kind"].as_str().unwrap())).join(" ");
    assert_eq!(kinds, "alloc clean copy chain put free get invalidate free free");
    for (count, wanted) in [
        (40, json!({"kind": "get", "channel": "frames", "latency_ns": 2000})),
        (40, json!({"kind": "chain", "descriptor": 3, "from_pool": "far", "from_descriptor": 2})),
        (122, json!({"kind": "put", "channel": "motor", "role": "tell"})),
        (36, json!({"kind": "get", "channel": "motor", "role": "answer"})),
        (36, json!({"kind": "answer", "channel": "motor", "peer": 1, "latency_ns": 5000})),
        (4, json!({"kind": "abandon", "channel": "motor"})),
        (81, json!({"kind": "ask", "name": "add", "peer": 1})),
        (1, json!({"kind": "fail", "name": "add"})),
        (40, json!({"kind": "send", "name": "blink"})),
        (40, json!({"kind": "done", "name": "blink", "latency_ns": 1000})),
        (10, json!({"kind": "expire", "channel": "samples"})),
        (41, json!({"kind": "post", "name": "filter"})),
        (40, json!({"kind": "read", "name": "level", "context": "filter", "atomic": true})),
        (1, json!({"kind": "write", "value": 7000, "context": "timer", "atomic": false})),
        (1, json!({"kind": "launch", "core": 0, "peer": 1})),
        (2, json!({"kind": "main"})),
        (2, json!({"kind": "alarm", "peer": 1})),
        (1, json!({"kind": "finish", "peer": 1, "value": -3})),
        (0, json!({"kind": "unknown"})),
    ] {
        assert_eq!(tour.events(wanted.clone()).len(), count, "{wanted}");
    }
}

#[test]
fn loss_leaves_totals_exact_and_its_time_unknown() {
    let tour = tour(Tour::new(true, false), 0);
    assert!(tour.state.lost() > 1000);
    tour.assert_exact_totals();
    let port = tour.expect("/ports", json!({"partial": true}));
    assert_eq!(port["round_trip_ns"]["max"], 5000);
    let unknown = tour.expect("/cores/1/time", json!({"kind": "unknown"}));
    assert!(unknown["ns"].as_u64() > Some(10_000_000));
    let filter = tour.expect("/cores/1/time", json!({"name": "filter", "longest_ns": 123_000}));
    assert!(filter["ns"].as_u64() <= Some(30 * 100_000));
    let console = tour.report["console"].as_array().unwrap();
    assert_eq!(console[8..10], ["round 9", "[text may be missing here]"]);
}

#[test]
fn a_late_attach_has_the_same_totals() {
    for attach_ms in [133, 257, 395, 3000] {
        let tour = tour(Tour::default(), attach_ms);
        tour.assert_exact_totals();
        assert!(tour.report["cores"][1]["launched_ns"].as_i64() < Some(0));
        tour.expect("/calls", json!({"name": "add", "partial": true}));
    }
}

#[test]
fn a_teardown_and_its_alarm_are_known_to_any_attach() {
    for attach_ms in [0, 3000] {
        let tour = tour(Tour::new(false, true), attach_ms);
        tour.expect("/cores", json!({"id": 1, "exit_code": -3, "trap_heard_by": [0]}));
        assert_eq!(tour.queue(), [""; 0]);
    }
}
