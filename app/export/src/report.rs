//! What a whole trace came to. Serialised, it is `report --json`; displayed, it is `report`.

use ipcscope_model::{Manifest, SourceId};
use ipcscope_trace::{CoreSet, State};
use serde::Serialize;

/// The totals, statistics and findings of a trace.
#[derive(Debug, Serialize)]
pub struct Report<'a> {
    pub(crate) events: u64,
    pub(crate) lost: u64,
    pub(crate) truncated: bool,
    pub(crate) duration_ns: u64,
    pub(crate) chip: &'a str,
    pub(crate) firmware: Vec<&'a str>,
    pub(crate) cores: Vec<Core<'a>>,
    pub(crate) channels: Vec<Channel<'a>>,
    pub(crate) pools: Vec<Pool<'a>>,
    pub(crate) findings: Vec<Finding<'a>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Core<'a> {
    pub id: u8,
    pub name: &'a str,
    pub events: u64,
    pub lost: u64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Channel<'a> {
    pub name: &'a str,
    pub kind: &'static str,
    pub writers: Vec<u8>,
    pub readers: Vec<u8>,
    pub sent: u64,
    pub received: u64,
    pub refused: u64,
    pub depth: Option<u64>,
    pub depth_max: u64,
    pub latency_ns: Option<Latency>,
    pub partial: bool,
    pub deleted: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Latency {
    pub p50: u64,
    pub p99: u64,
    pub max: u64,
    pub uncertainty: u64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Pool<'a> {
    pub name: &'a str,
    pub descriptors: usize,
    pub in_use: Option<usize>,
    pub allocs: u64,
    pub frees: u64,
    pub refused: u64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Finding<'a> {
    pub kind: &'static str,
    pub severity: &'static str,
    pub message: &'a str,
    pub time_ns: u64,
    pub core: u8,
    pub channel: Option<&'a str>,
    pub source: Option<String>,
}

impl<'a> Report<'a> {
    /// Sums up `state`, which ends a trace. `truncated` if the end of its recording is missing.
    pub fn new(manifest: &'a Manifest, state: &'a State, truncated: bool) -> Self {
        let ids = |cores: CoreSet| cores.iter().map(|core| state.cores[core].id).collect();
        let source = |source: SourceId| state.sources[source.index()].to_string();
        let cores = state.cores.iter().map(|core| Core {
            id: core.id,
            name: &core.name,
            events: core.events,
            lost: core.lost,
        });
        let channels = state.channels.iter().map(|channel| Channel {
            name: &channel.name,
            kind: channel.kind_name(),
            writers: ids(channel.writers),
            readers: ids(channel.readers),
            sent: channel.sent,
            received: channel.received,
            refused: channel.refused,
            depth: channel.depth(),
            depth_max: channel.depth_max,
            latency_ns: match [50.0, 99.0, 100.0]
                .map(|percent| channel.latencies.percentile(percent))
            {
                [Some(p50), Some(p99), Some(max)] => {
                    Some(Latency { p50, p99, max, uncertainty: channel.latencies.uncertainty_ns() })
                }
                _ => None,
            },
            partial: channel.partial,
            deleted: channel.deleted,
        });
        let pools = state.pools.iter().map(|pool| Pool {
            name: &pool.name,
            descriptors: pool.capacity(),
            in_use: pool.in_use(),
            allocs: pool.allocs,
            frees: pool.frees,
            refused: pool.refused,
        });
        let findings = state.findings.iter().map(|finding| Finding {
            kind: finding.kind,
            severity: finding.severity.name(),
            message: &finding.message,
            time_ns: finding.time_ns,
            core: state.cores[finding.core].id,
            channel: finding.channel.map(|id| &*state.channels[id.index()].name),
            source: finding.source.map(source),
        });
        Self {
            events: state.events(),
            lost: state.lost(),
            truncated,
            duration_ns: state.now_ns,
            chip: &manifest.chip,
            firmware: manifest.images.iter().map(|image| &*image.name).collect(),
            cores: cores.collect(),
            channels: channels.collect(),
            pools: pools.collect(),
            findings: findings.collect(),
        }
    }
}
