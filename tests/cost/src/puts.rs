//! The mean cost of a put, as the firmware's workload reports it.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};

use crate::firmware::Firmware;

/// What tracing one put takes.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) instructions: f64,
    pub(crate) bytes: f64,
}

/// One tracer's cost in each case that its firmware runs.
pub(crate) struct Costs(HashMap<String, Cost>);

impl Costs {
    pub(crate) fn of(firmware: &Firmware) -> Result<Self> {
        String::from_utf8(firmware.run(&[])?)?.lines().map(parse).collect::<Result<_>>().map(Self)
    }

    pub(crate) fn get(&self, case: &str) -> Result<Cost> {
        self.0.get(case).copied().with_context(|| format!("the firmware did not run {case}"))
    }
}

fn parse(line: &str) -> Result<(String, Cost)> {
    let [case, events, instructions, bytes] = line.split(' ').collect::<Vec<_>>()[..] else {
        bail!("the firmware printed {line}");
    };
    let mean = |total: &str| anyhow::Ok(total.parse::<f64>()? / events.parse::<f64>()?);
    Ok((case.to_owned(), Cost { instructions: mean(instructions)?, bytes: mean(bytes)? }))
}
