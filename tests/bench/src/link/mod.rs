//! The highest rate of messages that each tracer carries with no loss, on a simulated link.

#[cfg(test)]
mod capacity;
mod ours;
mod systemview;
mod workload;

use anyhow::{Context, Result};
use ipcscope_cost::{Goal, Measurement};
use ipcscope_model::LinkSpeed;
use ipcscope_recording::Writer;

use workload::{Step, Workload};

pub struct Case {
    workload: Workload,
    hz: u32,
    speed: LinkSpeed,
    idle_channels: u8,
}

/// How long each trial lasts, and how many halve the range of rates.
#[derive(Clone, Copy)]
struct Search {
    end_ns: u64,
    trials: u32,
}

pub fn measure(quick: bool) -> Result<Vec<Measurement>> {
    let search = if quick {
        Search { end_ns: 100_000_000, trials: 4 }
    } else {
        Search { end_ns: 2_000_000_000, trials: 11 }
    };
    let (mut figures, mut sizes) = (Vec::new(), Vec::new());
    for (label, speed, idle_channels) in [
        ("slow probe", LinkSpeed::Slow, 0),
        ("slow probe, 32 idle channels", LinkSpeed::Slow, 32),
        ("fast probe", LinkSpeed::Fast, 0),
    ] {
        let has_goal = (speed, idle_channels) == (LinkSpeed::Slow, 0);
        let mut product = 1.0;
        for (workload, mhz) in
            Workload::ALL.into_iter().flat_map(|workload| [(workload, 1), (workload, 150)])
        {
            let case = Case { workload, hz: mhz * 1_000_000, speed, idle_channels };
            let (peer, _) = search.highest(workload, |steps| {
                Ok(systemview::is_lossless(&case, steps).then_some(()))
            })?;
            let (value, (host, events)) = search.highest(workload, |steps| {
                Ok(ours::trace(&case, steps)?.map(|host| (host, steps.len())))
            })?;
            let name = format!("{}, {mhz} MHz", workload.name());
            let goal = has_goal.then_some(Goal::AtLeast(1.4 * peer));
            figures.push(Measurement {
                name: format!("{label}: {name} (messages/s)"),
                value,
                peer: Some(peer),
                goal,
            });
            product *= value / peer;
            if has_goal {
                let value = recorded_bytes(&host)? as f64 / events as f64;
                sizes.push(Measurement {
                    name: format!("recording: {name} (bytes an event)"),
                    value,
                    peer: None,
                    goal: Some(Goal::AtMost(4.0)),
                });
            }
        }
        let name = format!("{label}: geometric mean (times SystemView)");
        figures.push(Measurement {
            name,
            value: product.powf(1.0 / 6.0),
            peer: None,
            goal: has_goal.then_some(Goal::AtLeast(2.0)),
        });
    }
    let value = sizes.iter().map(|size| size.value).sum::<f64>() / sizes.len() as f64;
    sizes.push(Measurement {
        name: "recording: mean (bytes an event)".into(),
        value,
        peer: None,
        goal: Some(Goal::AtMost(3.0)),
    });
    figures.extend(sizes);
    Ok(figures)
}

impl Search {
    /// The highest rate at which `trial` gives something, and what it gave.
    fn highest<T>(
        self,
        workload: Workload,
        trial: impl Fn(&[Step]) -> Result<Option<T>>,
    ) -> Result<(f64, T)> {
        let (mut low, mut high, mut best) = (1e3_f64, 1e6_f64, None);
        for _ in 0..self.trials {
            let rate = (low * high).sqrt();
            let (steps, messages) = workload.steps(rate, self.end_ns);
            match trial(&steps)? {
                Some(result) => {
                    (low, best) = (
                        rate,
                        Some((messages as f64 * 1e9 / steps[steps.len() - 1].ns as f64, result)),
                    )
                }
                None => high = rate,
            }
        }
        best.context("events are lost at every rate")
    }
}

fn recorded_bytes(host: &ipcscope_sim::Host) -> Result<u64> {
    let file = tempfile::tempfile()?;
    let mut writer = Writer::new(file.try_clone()?, &host.manifest)?;
    host.rounds.iter().try_for_each(|round| writer.push(round))?;
    writer.finish()?;
    Ok(file.metadata()?.len())
}
