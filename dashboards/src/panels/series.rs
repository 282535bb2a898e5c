//! Histories as figures that charts can draw, oldest first.

use ipcscope_trace::{Channel, Core, SAMPLE_NS, State, Traffic};

const SAMPLES_A_SECOND: f64 = 1e9 / SAMPLE_NS as f64;

/// The share of the time that it was awake, in percent.
pub fn load(state: &State, core: &Core) -> Vec<f64> {
    let percent = |awake_ns| f64::from(awake_ns) * 100.0 / SAMPLE_NS as f64;
    complete(core.history(state.now_ns).iter().map(|load| percent(load.awake_ns)))
}

/// Events a second.
pub fn events(state: &State, core: &Core) -> Vec<f64> {
    complete(core.history(state.now_ns).iter().map(|load| each_second(load.events)))
}

/// Messages a second.
pub fn traffic(state: &State, channel: &Channel) -> Vec<f64> {
    complete(channel.history(state.now_ns).map(|traffic| each_second(traffic.sent)))
}

/// The most messages that waited, or NaN where that is not known.
pub fn depth(state: &State, channel: &Channel) -> Vec<f64> {
    // A message that was sent has waited, so a depth of 0 beside it is one that a gap hid.
    let known =
        |Traffic { sent, depth }| if sent > 0 && depth == 0 { f64::NAN } else { depth.into() };
    channel.history(state.now_ns).map(known).collect()
}

/// Those of several channels, added up.
pub fn sum(all: impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
    all.reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect()).unwrap_or_default()
}

fn each_second(count: u32) -> f64 {
    f64::from(count) * SAMPLES_A_SECOND
}

/// Leaves out the sample that is still growing, which would look like a fall.
fn complete(samples: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut samples: Vec<_> = samples.collect();
    samples.pop();
    samples
}
