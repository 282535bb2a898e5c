//! What a script can ask of channels, pools, cores and findings, and how sure each answer is.

use ipcscope_model::ChannelId;
use ipcscope_trace::{Activity, Channel, State, Subject};
use rhai::Identifier;

#[derive(Clone)]
pub enum Fact {
    Absent,
    Unknown,
    Number(u64),
    /// The least and the most that it can be.
    Between(u64, u64),
    Flag(bool),
    Text(Identifier),
}

/// A sort of thing, such as channels.
pub struct Sort {
    pub noun: &'static str,
    pub count: fn(&State) -> usize,
    /// The first says which it is.
    pub properties: &'static [Property],
}

pub type Property = (&'static str, fn(&State, usize) -> Fact);

pub static SORTS: [Sort; 4] = [
    Sort {
        noun: "channel",
        count: |state| state.channels.len(),
        properties: &[
            ("name", |state, at| text(&state.channels[at].name)),
            ("deleted", |state, at| Fact::Flag(state.channels[at].deleted)),
            ("kind", |state, at| text(state.channels[at].kind_name())),
            ("muted", |state, at| Fact::Flag(state.is_muted(subject(at)))),
            ("sent", |state, at| total(state, at, |it| it.sent)),
            ("received", |state, at| total(state, at, |it| it.received)),
            ("refused", |state, at| total(state, at, |it| it.refused)),
            ("faults", |state, at| seen(state, at, state.channels[at].faults)),
            ("depth", |state, at| state.channels[at].depth().map_or(Fact::Unknown, Fact::Number)),
            ("depth_max", |state, at| match state.blind_spots.has_halted() {
                true => Fact::Unknown,
                false if state.pauses.any() && is_whole(state, at) => {
                    Fact::Between(0, state.channels[at].depth_max)
                }
                false if state.pauses.any() => Fact::Unknown,
                false => seen(state, at, state.channels[at].depth_max),
            }),
            ("latency_p50", |state, at| latency(state, at, 50.0)),
            ("latency_p99", |state, at| latency(state, at, 99.0)),
            ("latency_max", |state, at| latency(state, at, 100.0)),
        ],
    },
    Sort {
        noun: "pool",
        count: |state| state.pools.len(),
        properties: &[
            ("name", |state, at| text(&state.pools[at].name)),
            ("deleted", |state, at| Fact::Flag(state.pools[at].deleted)),
            ("descriptors", |state, at| Fact::Number(state.pools[at].capacity() as u64)),
            ("in_use", |state, at| {
                state.pools[at].in_use().map_or(Fact::Unknown, |it| Fact::Number(it as u64))
            }),
            ("allocs", |state, at| pool_total(state, at, state.pools[at].allocs)),
            ("frees", |state, at| pool_total(state, at, state.pools[at].frees)),
            ("refused", |state, at| pool_total(state, at, state.pools[at].refused)),
        ],
    },
    Sort {
        noun: "core",
        count: |state| state.cores.len(),
        properties: &[
            ("name", |state, at| text(&state.cores[at].name)),
            ("id", |state, at| Fact::Number(state.cores[at].id.into())),
            ("events", |state, at| count(state.cores[at].events, !state.cores[at].has_loss())),
            ("lost", |state, at| Fact::Number(state.cores[at].lost)),
            ("state", |state, at| text(run_state(state.cores[at].activity()))),
        ],
    },
    Sort {
        noun: "finding",
        count: |state| state.findings.len(),
        properties: &[
            ("message", |state, at| text(&state.findings[at].message)),
            ("kind", |state, at| text(state.findings[at].kind.name())),
            ("severity", |state, at| text(state.findings[at].severity.name())),
            ("time", |state, at| Fact::Number(state.findings[at].time_ns)),
            ("core", |state, at| Fact::Number(state.cores[state.findings[at].core].id.into())),
            ("channel", |state, at| {
                let channel = state.findings[at].channel;
                channel.map_or(Fact::Absent, |id| text(&state.channels[id.index()].name))
            }),
            ("pool", |state, at| match state.findings[at].subject {
                pool @ Subject::Pool(_) => text(state.name(pool)),
                _ => Fact::Absent,
            }),
            ("count", |state, at| Fact::Number(state.findings[at].count)),
            ("fix", |state, at| text(&state.findings[at].fix)),
            ("cause", |state, at| {
                let cause = state.findings[at].cause;
                cause.map_or(Fact::Absent, |cause| text(state.findings[cause].kind.name()))
            }),
            ("source", |state, at| {
                let source = state.findings[at].source;
                source.map_or(Fact::Absent, |id| text(&state.sources[id.index()].to_string()))
            }),
        ],
    },
];

impl Sort {
    pub fn plural(&self) -> String {
        format!("{}s", self.noun)
    }
}

fn text(text: &str) -> Fact {
    Fact::Text(text.into())
}

fn subject(at: usize) -> Subject {
    Subject::Channel(ChannelId::at(at))
}

fn count(count: u64, is_exact: bool) -> Fact {
    if is_exact { Fact::Number(count) } else { Fact::Between(count, u64::MAX) }
}

/// The target's counters make up for gaps, as soon as they make the depth known again.
fn total(state: &State, at: usize, read: fn(&Channel) -> u64) -> Fact {
    let channel = &state.channels[at];
    count(read(channel), channel.depth().is_some() && !(channel.deleted && channel.partial))
}

fn pool_total(state: &State, at: usize, total: u64) -> Fact {
    count(total, state.pools[at].in_use().is_some())
}

fn is_whole(state: &State, at: usize) -> bool {
    !state.channels[at].partial && !state.is_muted(subject(at))
}

/// A figure that covers only what was seen.
fn seen(state: &State, at: usize, figure: u64) -> Fact {
    count(figure, is_whole(state, at))
}

fn latency(state: &State, at: usize, percent: f64) -> Fact {
    let latencies = &state.channels[at].latencies;
    let doubt_ns = latencies.uncertainty_ns();
    // What has waited for a halt has no latency.
    let is_whole =
        is_whole(state, at) && !state.blind_spots.has_halted() && state.pauses.messages == 0;
    match latencies.percentile(percent) {
        Some(ns) if is_whole && doubt_ns == 0 => Fact::Number(ns),
        Some(ns) if is_whole => {
            Fact::Between(ns.saturating_sub(doubt_ns), ns.saturating_add(doubt_ns))
        }
        Some(ns) if percent == 100.0 => count(ns.saturating_sub(doubt_ns), false),
        _ => Fact::Unknown,
    }
}

fn run_state(activity: Activity) -> &'static str {
    match activity {
        Activity::NotStarted => "unstarted",
        Activity::Exited(_) => "exited",
        Activity::Halted => "halted",
        Activity::Trapped(_) | Activity::LockedUp => "trapped",
        _ => "running",
    }
}
