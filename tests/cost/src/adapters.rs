//! What each adapter costs on Cortex-M4, beside what it wraps.

use anyhow::Result;

use crate::puts::{Cost, Costs};
use crate::{Core, Firmware, Goal, Measurement};

/// Each case of the firmware, how it is shown, and the original's case.
const RUST: [(&str, &str, &str); 6] = [
    ("channel", "embassy Channel, a message of 4 bytes", "channel-original"),
    ("signal", "embassy Signal, a value of 4 bytes", "signal-original"),
    ("pipe", "embassy Pipe, a write and a read of 16 bytes", "pipe-original"),
    ("spsc", "heapless spsc, a message of 4 bytes", "spsc-original"),
    ("poll", "embassy task, a wake, a poll and a sleep", "poll"),
    ("interrupt", "Rust interrupt handler", "interrupt-original"),
];

/// Instructions for a send and its receive, and the bytes that they put on the link. The peer is
/// the original, which is built without the executor's hooks.
pub fn measure_adapters() -> Result<Vec<Measurement>> {
    let original = Costs::of(&Firmware::untraced(Core::M4, "adapters", "executor")?)?;
    let off = Costs::of(&Firmware::untraced(Core::M4, "adapters", "task-hooks")?)?;
    let traced = Costs::of(&Firmware::build(Core::M4, "adapters", "task-hooks", &[])?)?;
    let mut table = Vec::new();
    for (case, name, peer) in RUST {
        table.extend(rows(name, original.get(peer)?, off.get(case)?, traced.get(case)?));
    }
    Ok(table)
}

fn rows(name: &str, original: Cost, off: Cost, traced: Cost) -> [Measurement; 3] {
    /// The counter ticks once in 40 instructions, which can move a mean a little.
    const ROUNDING: f64 = 0.1;
    let peer = Some(original.instructions);
    let no_more = Some(Goal::AtMost(original.instructions + ROUNDING));
    [
        ("tracing off (instructions)", off.instructions, peer, no_more),
        ("traced (instructions)", traced.instructions, peer, None),
        ("traced (bytes)", traced.bytes, None, None),
    ]
    .map(|(how, value, peer, goal)| Measurement {
        name: format!("M4: {name}, {how}"),
        value,
        peer,
        goal,
    })
}
