//! Recordings, as `report --json` and `export` show them.

use std::collections::HashMap;
use std::fs::File;
use std::process::Command;

use ipcscope_recording::Reader;
use ipcscope_trace::{Decoder, State, Trace};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;

use super::{Running, ipcscope, success, wait_for};

#[derive(Debug, Deserialize)]
pub struct Report {
    pub events: u64,
    pub lost: u64,
    pub truncated: bool,
    pub duration_ns: u64,
    pub cores: Vec<Core>,
    pub channels: Vec<Channel>,
    pub findings: Vec<Finding>,
    /// The lists that few tests need, by their keys.
    #[serde(flatten)]
    pub rest: HashMap<String, Value>,
}

#[derive(Debug, Deserialize)]
pub struct Core {
    pub id: u8,
    pub name: String,
    pub events: u64,
    pub lost: u64,
    #[serde(flatten)]
    pub rest: HashMap<String, Value>,
}

#[derive(Debug, Deserialize)]
pub struct Channel {
    pub name: String,
    pub kind: String,
    pub sent: u64,
    pub received: u64,
    pub depth: Option<u64>,
    pub depth_max: u64,
    pub latency_ns: Option<HashMap<String, u64>>,
    pub writers: Vec<u8>,
    pub readers: Vec<u8>,
    pub partial: bool,
    pub deleted: bool,
    pub carrier: Option<String>,
    pub accumulator: Option<Value>,
    #[serde(flatten)]
    pub rest: HashMap<String, Value>,
}

#[derive(Debug, Deserialize)]
pub struct Finding {
    pub kind: String,
    pub severity: String,
    pub message: String,
    pub time_ns: u64,
    pub core: u8,
    pub channel: Option<String>,
    pub source: Option<String>,
    #[serde(flatten)]
    pub rest: HashMap<String, Value>,
}

#[derive(Debug, Deserialize)]
pub struct Event {
    pub time_ns: u64,
    pub core: u8,
    pub kind: String,
    pub channel: Option<String>,
    pub message: Option<u64>,
    pub len: Option<u32>,
    pub payload: Option<String>,
    pub injected: Option<bool>,
    pub descriptor: Option<u16>,
    pub lost: Option<u64>,
    pub value: Option<u32>,
    pub latency_ns: Option<u64>,
    pub uncertainty_ns: Option<u64>,
    pub pool: Option<String>,
    pub name: Option<String>,
    pub context: Option<String>,
    pub cause: Option<String>,
    pub checksum: Option<String>,
    pub fault: Option<String>,
    pub source: Option<String>,
}

impl Report {
    pub fn channel(&self, name: &str) -> &Channel {
        let found = self.channels.iter().find(|channel| channel.name == name);
        found.unwrap_or_else(|| panic!("no {name} in {self:?}"))
    }

    /// The `keys` of each entry in a list such as `pools`.
    pub fn table(&self, list: &str, keys: &[&str]) -> Value {
        let entries = self.rest.get(list).and_then(Value::as_array).into_iter().flatten();
        entries.map(|entry| Value::from_iter(keys.iter().map(|&key| entry[key].clone()))).collect()
    }

    pub fn has_received(&self, name: &str, count: u64) -> bool {
        self.channels.iter().any(|channel| channel.name == name && channel.received >= count)
    }

    /// The kind of each finding.
    pub fn kinds(&self) -> Vec<&str> {
        self.findings.iter().map(|finding| &*finding.kind).collect()
    }

    /// Whether it says `words` of a missing core.
    pub fn is_missing(&self, words: &str) -> bool {
        self.rest.get("missing_cores").is_some_and(|it| it.to_string().contains(words))
    }
}

impl Finding {
    /// Its sentence and its fix, as `doctor` joins them.
    pub fn advice(&self) -> String {
        format!("{}; {}", self.message, self.rest["fix"].as_str().unwrap_or_default())
    }
}

impl Event {
    pub fn is(&self, kind: &str, channel: &str) -> bool {
        self.kind == kind && self.channel.as_deref() == Some(channel)
    }

    /// The payload as little-endian numbers.
    pub fn words(&self) -> Vec<u32> {
        let bytes = hex::decode(self.payload.as_deref().unwrap_or_default()).unwrap();
        bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }
}

/// Each line of a recording's export.
pub fn exported<T: DeserializeOwned>(path: &str, options: &[&str]) -> Vec<T> {
    let (lines, _) = success(ipcscope(&["export", "--format=jsonl", path]).args(options));
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A recording in a folder of its own.
pub struct Recording {
    pub path: String,
    _folder: TempDir,
}

impl Recording {
    pub fn unmade() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { path: folder.path().join("t.mcap").display().to_string(), _folder: folder }
    }

    /// Starts `command` recording, and returns once the growing file's report is `ready`.
    pub fn start(command: &mut Command, ready: impl FnMut(&Report) -> bool) -> (Self, Running) {
        let recording = Self::unmade();
        let mut recorder = Running::new(command.args(["--record", &recording.path]));
        recording.await_report(&mut recorder, ready);
        (recording, recorder)
    }

    /// The growing file's report, once that is `ready`.
    pub fn await_report(
        &self,
        recorder: &mut Running,
        mut ready: impl FnMut(&Report) -> bool,
    ) -> Report {
        let (mut size, mut report) = (0, None);
        wait_for("the recording to be ready", || {
            recorder.assert_alive();
            if self.has_grown(&mut size) {
                report = self.report_so_far();
            }
            report.take_if(|report| ready(report))
        })
    }

    /// Makes `attempt` each time that the file has grown, until it gives something.
    pub fn await_growth<T>(
        &self,
        what: &str,
        recorder: &mut Running,
        mut attempt: impl FnMut() -> Option<T>,
    ) -> T {
        let mut size = 0;
        wait_for(what, || {
            recorder.assert_alive();
            if self.has_grown(&mut size) { attempt() } else { None }
        })
    }

    /// It does only twice a second, and reading it is most of the work of waiting.
    fn has_grown(&self, size: &mut u64) -> bool {
        let now = std::fs::metadata(&self.path).map_or(0, |file| file.len());
        std::mem::replace(size, now) != now
    }

    /// `None` until the file has begun.
    pub fn report_so_far(&self) -> Option<Report> {
        let output = ipcscope(&["report", "--json", &self.path]).output().unwrap();
        serde_json::from_slice(&output.stdout).ok()
    }

    /// Records with `command` until the report is `ready`.
    pub fn until(command: &mut Command, ready: impl FnMut(&Report) -> bool) -> Self {
        let (recording, recorder) = Self::start(command, ready);
        recorder.interrupt();
        recording
    }

    pub fn report(&self) -> Report {
        serde_json::from_str(&success(&mut ipcscope(&["report", "--json", &self.path])).0).unwrap()
    }

    /// What `check` says of each of `rules`, which have no names.
    pub fn verdicts(&self, rules: &[impl AsRef<str>]) -> Vec<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lines =
            (0..).zip(rules).map(|(index, it)| format!("rule \"{index}\": {}\n", it.as_ref()));
        std::fs::write(&file, String::from_iter(lines)).unwrap();
        let mut check = ipcscope(&["check", "--json", &self.path, "--rules"]);
        let (_, json, told) = Running::new(check.arg(file.path())).end();
        let json: Value = serde_json::from_str(&json).expect(&told);
        let results = json["results"].as_array().unwrap().iter();
        results.map(|result| result["verdict"].as_str().unwrap().to_owned()).collect()
    }

    /// The events that match `filter`, as [`Event`]s or as plain JSON.
    pub fn matching<T: DeserializeOwned>(&self, filter: &str) -> Vec<T> {
        exported(&self.path, &["--filter", filter])
    }

    /// Plays it in this process, with no ELF at hand, and gives the state at its end.
    pub fn play(&self, mut sink: impl FnMut(&State, &ipcscope_model::Event)) -> State {
        let mut reader = Reader::new(File::open(&self.path).unwrap()).unwrap();
        let manifest = reader.manifest();
        let (mut decoder, mut trace) = (Decoder::new(manifest), Trace::new(manifest));
        while let Some(round) = reader.next_round().unwrap() {
            trace.push(decoder.decode(round), &mut sink);
        }
        trace.finish(&mut decoder, &mut sink);
        trace.state().clone()
    }

    /// Also checks what holds for every recording.
    pub fn events(&self) -> Vec<Event> {
        let events: Vec<Event> = exported(&self.path, &[]);
        let report = self.report();
        assert_eq!(events.len() as u64, report.events);
        assert_eq!(events.iter().filter_map(|event| event.lost).sum::<u64>(), report.lost);
        assert!(events.is_sorted_by_key(|event| event.time_ns));
        let mut has_halted = report.findings.iter().any(|finding| finding.kind == "clock-paused");
        let (mut puts, mut has_paused) = (HashMap::new(), false);
        for event in &events {
            match (&*event.kind, event.message) {
                ("put", message) => assert!(puts.insert(message.unwrap(), event).is_none()),
                ("get", Some(message)) => {
                    let put = puts.remove(&message).expect("a get came before its put");
                    assert_eq!(put.channel, event.channel);
                    let elapsed_ns = event.time_ns - put.time_ns;
                    match (event.latency_ns, event.uncertainty_ns) {
                        (None, _) if has_halted => {}
                        (Some(ns), Some(half_ns)) if has_paused => {
                            assert_eq!(ns + half_ns, elapsed_ns)
                        }
                        (latency_ns, _) => assert_eq!(latency_ns, Some(elapsed_ns)),
                    }
                }
                ("halt", _) => has_halted = true,
                ("pause", _) => has_paused = true,
                _ => {}
            }
        }
        events
    }
}
