//! Measures what the agent costs on an emulated core, beside its peers.
//!
//! Instructions are counted by QEMU. They are not cycles, and no physical board is involved.

mod adapters;
mod c;
mod emulator;
mod firmware;
mod masked;
mod messages;
mod peers;
mod puts;
#[path = "../firmware/src/script.rs"]
pub mod script;

use anyhow::Result;

pub use adapters::measure_adapters;
pub use firmware::{Core, Firmware};
pub use masked::{breaks, longest_masked};
pub use messages::measure_messages;
use peers::SystemView;
use puts::Costs;

/// One figure.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// What was measured, with its unit.
    pub name: String,
    /// The agent's figure.
    pub value: f64,
    /// SystemView's figure, unless the name gives another peer.
    pub peer: Option<f64>,
    /// What `value` should be.
    pub goal: Option<Goal>,
}

/// A bound on a [`Measurement`]'s value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// No more than this.
    AtMost(f64),
    /// No less than this.
    AtLeast(f64),
}

/// Builds the firmware and the peers, and measures them all.
pub fn measure() -> Result<Vec<Measurement>> {
    let mut table = Vec::new();
    for (core, label) in [(Core::M4, "M4"), (Core::M0, "M0+")] {
        let mut add = |name: &str, value, peer, at_most: Option<f64>| {
            let (name, goal) = (format!("{label}: {name}"), at_most.map(Goal::AtMost));
            table.push(Measurement { name, value, peer, goal });
        };
        // The other goals are set for Cortex-M4.
        let on_m4 = |goal| (core == Core::M4).then_some(goal);
        let systemview = SystemView::compile(core)?;
        let agent = Costs::of(&Firmware::build(core, "agent_puts", "", &[])?)?;
        let peer = Costs::of(&systemview.puts()?)?;

        let third_of_peer = peer.get("put")?.instructions / 3.0;
        for (case, name, goal) in [
            ("put", "put", on_m4(40.0).or(Some(third_of_peer))),
            ("filtered", "put, filtered out", on_m4(16.0)),
            ("long-gaps", "put, gaps of 150,000 ticks", None),
            ("dropping", "put, full ring, dropped", None),
            ("overwriting", "put, full ring, flight recorder", None),
            ("point-per-core", "put, shared image, points kept per core", None),
            ("look-up", "put, shared image, point looked up", None),
        ] {
            let peer = peer.get(case).ok().map(|cost| cost.instructions);
            add(&format!("{name} (instructions)"), agent.get(case)?.instructions, peer, goal);
        }
        add("longest masked (instructions)", longest_masked(core)? as f64, None, on_m4(150.0));

        let empty = Firmware::with_parts(core, &[])?.size()?;
        let added = |firmware: Firmware| anyhow::Ok((firmware.size()? - empty) as f64);
        for (name, parts, functions, goal) in [
            ("all that a put reaches", &["record"][..], &["RecordU32x3"][..], on_m4(2048.0)),
            ("with ticks and commands", &["record", "tick"], &["RecordU32x3"], None),
            (
                "and with set-up",
                &["record", "tick", "setup"],
                &["RecordU32x3", "Init", "Start"],
                None,
            ),
        ] {
            let size = added(Firmware::with_parts(core, parts)?)?;
            let peer = added(systemview.with_functions(functions)?)?;
            add(&format!("code, {name} (bytes)"), size, Some(peer), goal);
        }
        for (name, features) in [("whole agent", ""), ("whole agent with faults", "faults")] {
            let whole =
                Firmware::with_parts_and(core, &["record", "tick", "setup", "rest"], features)?;
            add(&format!("code, {name} (bytes)"), added(whole)?, None, None);
        }

        if core == Core::M4 {
            let put = agent.get("put")?;
            add("put (bytes)", put.bytes, Some(peer.get("put")?.bytes), None);
            let (long, peer) = (agent.get("long-gaps")?, peer.get("long-gaps")?);
            add("put, gaps of 150,000 ticks (bytes)", long.bytes, Some(peer.bytes), None);
            let defmt = Costs::of(&peers::defmt(core)?)?.get("put")?;
            add(
                "put, beside defmt (instructions)",
                put.instructions,
                Some(defmt.instructions),
                None,
            );
            add("put, beside defmt (bytes)", put.bytes, Some(defmt.bytes), None);
        }
    }
    Ok(table)
}
