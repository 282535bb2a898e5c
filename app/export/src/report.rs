//! What a whole trace came to. Serialised, it is `report --json`; displayed, it is `report`.

use std::collections::BTreeMap;

use ipcscope_model::stack::StackUse;
use ipcscope_model::{ChannelId, Manifest, printable};
use ipcscope_trace::{CoreSet, Latencies, State, Subject};
use serde::Serialize;

use crate::findings::Findings;
use crate::parts::Parts;
use crate::slow::Explained;

/// The totals, statistics and findings of a trace.
#[derive(Debug, Serialize)]
pub struct Report<'a> {
    pub(crate) events: u64,
    pub(crate) lost: u64,
    /// Whether `lost` may be short.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unknown_loss: bool,
    pub(crate) truncated: bool,
    /// Whether a part from before the recording's end is missing.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) damaged: bool,
    #[serde(skip)]
    pub(crate) has_uncounted_events: bool,
    pub(crate) duration_ns: u64,
    /// What the firmware gave to semihosting's exit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) exit_status: Option<i32>,
    pub(crate) chip: String,
    pub(crate) firmware: Vec<String>,
    /// One for each of `firmware`, unless none is known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) builds: Vec<Option<String>>,
    pub(crate) probe: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pauses: Option<Pauses>,
    /// How often the host lost sight of the target, and for how long in all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) outages: Option<Outages>,
    pub(crate) cores: Vec<Core<'a>>,
    /// A sentence for each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) missing_cores: Vec<String>,
    pub(crate) channels: Vec<Channel<'a>>,
    pub(crate) pools: Vec<Pool<'a>>,
    #[serde(flatten)]
    pub(crate) parts: Parts<'a>,
    #[serde(flatten)]
    pub(crate) findings: Findings<'a>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Outages {
    pub count: u64,
    pub total_ns: u64,
    #[serde(skip)]
    pub is_over: bool,
}

/// The halts that were made to read the chip.
#[derive(Debug, Serialize)]
pub(crate) struct Pauses {
    pub count: u64,
    pub total_ns: u64,
    pub longest_ns: u64,
    pub messages: u64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Core<'a> {
    pub id: u8,
    pub name: &'a str,
    pub events: u64,
    pub lost: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub unknown_loss: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_by: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launched_ns: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub main_ns: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trap_heard_by: Vec<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock_hz: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub time: Vec<Share<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<StackUse>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waits: Vec<Wait<'a>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Wait<'a> {
    pub on: &'a str,
    pub since_ns: i64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub for_room: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Share<'a> {
    pub kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'a str>,
    pub ns: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runs: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub longest_ns: Option<u64>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Channel<'a> {
    pub name: &'a str,
    pub kind: &'static str,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub ty: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_untyped: Option<&'a str>,
    pub writers: Vec<u8>,
    pub readers: Vec<u8>,
    pub sent: u64,
    pub received: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overwritten: Option<u64>,
    pub refused: u64,
    pub depth: Option<u64>,
    pub depth_max: u64,
    pub latency_ns: Option<Latency>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub slowest: Vec<Explained<'a>>,
    pub partial: bool,
    pub deleted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carrier: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accumulator: Option<Accumulator>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capture: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub muted: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub faults: u64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Accumulator {
    pub watermark: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ns: Option<u64>,
    pub by_watermark: u64,
    pub by_timer: u64,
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
    #[serde(skip_serializing_if = "is_default")]
    pub faults: u64,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Latency {
    pub(crate) fn of(latencies: &Latencies) -> Option<Self> {
        let [p50, p99, max] = [50.0, 99.0, 100.0].map(|percent| latencies.percentile(percent));
        Some(Self { p50: p50?, p99: p99?, max: max?, uncertainty: latencies.uncertainty_ns() })
    }
}

impl<'a> Core<'a> {
    fn of(state: &'a State, index: usize) -> Self {
        let core = &state.cores[index];
        let time = core.time(state.now_ns).into_iter().map(|share| Share {
            kind: share.usage.name(),
            name: share.context.map(|id| &*state.contexts[id.index()].name),
            ns: share.ns,
            runs: share.runs,
            longest_ns: share.longest_ns,
        });
        let waits = state.waits(index).map(|wait| Wait {
            on: state.name(wait.subject),
            since_ns: wait.since_ns,
            for_room: wait.is_for_room,
            task: wait.task,
            source: wait.source.map(|source| state.sources[source.index()].to_string()),
        });
        let hearers = core.start.alarms.iter().filter(|(by, _)| *by != index);
        Self {
            id: core.id,
            name: &core.name,
            events: core.events,
            lost: core.lost,
            unknown_loss: core.has_unknown_loss,
            started_by: core.start.launched.map(|(by, _)| state.cores[by].id),
            launched_ns: core.start.launched.map(|(_, ns)| ns),
            main_ns: core.start.main_ns,
            exit_code: core.start.exit_code(),
            trap_heard_by: hearers.map(|&(by, _)| state.cores[by].id).collect(),
            clock_hz: core.clock_hz,
            time: time.collect(),
            stack: state.stacks.usage(index),
            waits: waits.collect(),
        }
    }
}

impl<'a> Channel<'a> {
    fn of(state: &'a State, id: ChannelId) -> Self {
        let channel = &state.channels[id.index()];
        let ids = |cores: CoreSet| cores.iter().map(|core| state.cores[core].id).collect();
        Self {
            name: &channel.name,
            kind: channel.kind_name(),
            ty: state.channel_type(id).map(|ty| &*ty.name),
            why_untyped: state.why_untyped(id),
            writers: ids(channel.writers),
            readers: ids(channel.readers),
            sent: channel.sent,
            received: channel.received,
            overwritten: channel.overwritten(),
            refused: channel.refused,
            depth: channel.depth(),
            depth_max: channel.depth_max,
            latency_ns: Latency::of(&channel.latencies),
            slowest: state.slowest(id).map(|it| Explained::of(state, &it)).collect(),
            partial: channel.partial,
            deleted: channel.deleted,
            carrier: channel.carrier.map(|id| &*state.channels[id.index()].name),
            accumulator: channel.accumulator.map(|accumulator| Accumulator {
                watermark: accumulator.watermark,
                timeout_ns: accumulator.timeout_ns,
                by_watermark: channel.notified,
                by_timer: channel.expired,
            }),
            capture: state.capture(Subject::Channel(id)).map(|capture| capture.to_string()),
            muted: state.is_muted(Subject::Channel(id)),
            faults: channel.faults,
        }
    }
}

impl<'a> Report<'a> {
    /// Sums up `state`, which ends a trace. `truncated` if the end of its recording is missing.
    pub fn new(manifest: &Manifest, state: &'a State, truncated: bool) -> Self {
        let cores = (0..state.cores.len()).map(|index| Core::of(state, index));
        let channels = state.channel_order().into_iter().map(|id| Channel::of(state, id));
        let pools = state.pools.iter().map(|pool| Pool {
            name: &pool.name,
            descriptors: pool.capacity(),
            in_use: pool.in_use(),
            allocs: pool.allocs,
            frees: pool.frees,
            refused: pool.refused,
            faults: pool.faults,
        });
        let builds = manifest.images.iter().map(|image| image.build.as_deref().map(printable));
        let has_builds = manifest.images.iter().any(|image| image.build.is_some());
        let labels = manifest.labels.iter().map(|(key, value)| (printable(key), printable(value)));
        Self {
            events: state.events(),
            lost: state.lost(),
            unknown_loss: state.has_unknown_loss(),
            truncated,
            damaged: state.blind_spots.is_damaged(),
            exit_status: state.stops.exit().map(|(_, status)| status),
            has_uncounted_events: state.has_uncounted_events(),
            duration_ns: state.now_ns,
            chip: printable(&manifest.chip),
            firmware: manifest.images.iter().map(|image| printable(&image.name)).collect(),
            builds: if has_builds { builds.collect() } else { Vec::new() },
            probe: printable(&manifest.probe),
            labels: labels.collect(),
            pauses: state.pauses.any().then_some(Pauses {
                count: state.pauses.count,
                total_ns: state.pauses.total_ns,
                longest_ns: state.pauses.longest_ns,
                messages: state.pauses.messages,
            }),
            cores: cores.collect(),
            outages: (state.outages.count != 0).then_some(Outages {
                count: state.outages.count,
                is_over: state.outages.present.is_none(),
                total_ns: state.outages.total.as_nanos() as u64,
            }),
            missing_cores: state.missing_cores(),
            channels: channels.collect(),
            pools: pools.collect(),
            parts: Parts::of(state),
            findings: Findings::of(state),
        }
    }
}

#[cfg(test)]
mod tests {
    use ipcscope_model::Image;
    use ipcscope_trace::Trace;

    use super::*;

    #[test]
    fn a_build_keeps_its_place_beside_an_image_that_has_none() {
        let image = |build| Image { name: "app".into(), cores: 1, build };
        let images = vec![image(None), image(Some("1a2b".into()))];
        let manifest = Manifest { images, ..Manifest::default() };
        let trace = Trace::new(&manifest);
        let report = Report::new(&manifest, trace.state(), false);
        let json = serde_json::to_value(&report).unwrap();
        assert_eq!(json["builds"], serde_json::json!([null, "1a2b"]));
        assert!(report.to_string().contains("Build unknown + 1a2b,"));
    }
}
