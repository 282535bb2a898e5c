//! What a whole message costs through the runtime, beside embassy-sync's `Channel`.

use anyhow::Result;

use crate::puts::Costs;
use crate::{Core, Firmware, Measurement};

/// Each case of the firmware, how it is shown, and the peer's case.
const CASES: [(&str, &str, &str); 9] = [
    ("send-4", "4 bytes, copied in", "embassy-4"),
    ("send-64", "64 bytes, copied in", "embassy-64"),
    ("send-256", "256 bytes, copied in", "embassy-256"),
    ("in-place-64", "64 bytes, made in place", "embassy-64"),
    ("in-place-256", "256 bytes, made in place", "embassy-256"),
    ("doorbell-4", "4 bytes, with a doorbell", "embassy-4"),
    ("captured-4", "4 bytes, captured", "embassy-4"),
    ("virtual-4", "4 bytes, on a virtual channel", "embassy-4"),
    ("two-lines-4", "4 bytes, sent from two lines in turn", "embassy-4"),
];

/// Instructions from a message's alloc to its free. The peer is never traced.
pub fn measure_messages() -> Result<Vec<Measurement>> {
    let mut table = Vec::new();
    for (core, label) in [(Core::M4, "M4"), (Core::M0, "M0+")] {
        let untraced = Costs::of(&Firmware::untraced(core, "messages", "")?)?;
        let traced = Costs::of(&Firmware::build(core, "messages", "", &[])?)?;
        for (case, name, peer) in CASES {
            let peer = untraced.get(peer)?.instructions;
            for (costs, how) in [(&untraced, "untraced"), (&traced, "traced")] {
                let name = format!("{label}: message of {name}, {how} (instructions)");
                let value = costs.get(case)?.instructions;
                table.push(Measurement { name, value, peer: Some(peer), goal: None });
            }
        }
    }
    Ok(table)
}
