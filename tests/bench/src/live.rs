//! What a live trace that is being recorded takes of the host, without QEMU's share.
//!
//! The goals are for an hour. Each figure's name says for how long it was really watched.

use std::time::Duration;

use anyhow::Result;
use ipcscope_cost::{Goal, Measurement};

use crate::program::{recorder, watch};

pub const MOMENT: Duration = Duration::from_millis(100);
pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3600);

/// After a burst and a panic, one core wakes for a tick each millisecond. It has two rings of the
/// default size.
const QUIET: &str = "panics";
const FLOODED: &str = "flood";

/// A flood's recording takes a gigabyte in this time.
const LONGEST_FLOOD: Duration = Duration::from_secs(300);

const QUIET_PERCENT: f64 = 3.0;
/// The allocator takes memory in pieces of about this size.
const FLAT_MEGABYTES: f64 = 2.0;

pub fn measure(length: Duration) -> Result<Vec<Measurement>> {
    let (scratch, mut figures) = (tempfile::tempdir()?, Vec::new());
    for (label, firmware, length, most_percent) in [
        ("quiet", QUIET, length, Some(QUIET_PERCENT)),
        ("flooded", FLOODED, length.min(LONGEST_FLOOD), None),
    ] {
        let mut command = recorder(firmware, length, &scratch.path().join(firmware))?;
        let samples = watch(&mut command, length / 20)?;
        // The first quarter is for starting up, and for filling what has a bound.
        let [first, .., last] = samples[samples.len() / 4..] else { continue };
        let seconds = (last.at - first.at).as_secs_f64();
        let percent = (last.cpu_seconds - first.cpu_seconds) / seconds * 100.0;
        let gained = last.peak_megabytes - first.peak_megabytes;
        let figure = |(what, value, most): (&str, f64, Option<f64>)| Measurement {
            name: format!("{label} live trace, watched for {seconds:.0} s: {what}"),
            value,
            peer: None,
            goal: most.map(Goal::AtMost),
        };
        figures.extend(
            [
                ("share of a CPU (%)", percent, most_percent),
                ("peak memory (MB)", last.peak_megabytes, None),
                ("memory gained (MB)", gained, Some(FLAT_MEGABYTES)),
            ]
            .map(figure),
        );
    }
    Ok(figures)
}
