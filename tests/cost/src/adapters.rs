//! What each adapter costs in Thumb-2, beside what it wraps.

use anyhow::{Result, ensure};

use crate::c::Program;
use crate::puts::{Cost, Costs};
use crate::{Core, Firmware, Goal, Measurement};

/// Each case of the firmware, how it is shown, and the original's case.
const RUST: [(&str, &str, &str); 6] = [
    ("channel", "embassy Channel, 4 bytes", "channel-original"),
    ("signal", "embassy Signal, 4 bytes", "signal-original"),
    ("pipe", "embassy Pipe, 16 bytes", "pipe-original"),
    ("spsc", "heapless spsc, 4 bytes", "spsc-original"),
    ("poll", "embassy task, a wake, a poll and a sleep", "poll"),
    ("interrupt", "Rust interrupt handler", "interrupt-original"),
];

/// A program, with each of its cases and how that is shown.
type Cases = (fn() -> Result<Program>, &'static [(&'static str, &'static str)]);

const C: [Cases; 5] = [
    (
        Program::calls,
        &[
            ("bare", "C put and get, 4 bytes"),
            ("captured", "C put and get, 4 bytes, captured"),
            ("interrupt", "C interrupt handler"),
        ],
    ),
    (
        Program::freertos,
        &[
            ("queue", "FreeRTOS queue, 4 bytes"),
            ("buffer", "FreeRTOS message buffer, 16 bytes"),
            ("switches", "FreeRTOS task, a switch away and back"),
        ],
    ),
    (Program::rpmsg_lite, &[("message", "RPMsg-Lite's stand-in, 4 bytes")]),
    (Program::openamp, &[("message", "OpenAMP's stand-in, 4 bytes")]),
    (
        Program::pico,
        &[
            ("queue", "pico-sdk queue's stand-in, 4 bytes"),
            ("fifo", "pico-sdk FIFO's stand-in, 4 bytes"),
        ],
    ),
];

/// The counter ticks once in 40 instructions, which can move a mean a little.
const ROUNDING: f64 = 0.1;

/// Instructions for a send and its receive, and the bytes that they put on the link. The peer is
/// the original, which is built without any hooks.
pub fn measure_adapters() -> Result<Vec<Measurement>> {
    let original = Costs::of(&Firmware::untraced(Core::M4, "adapters", "executor")?)?;
    let off = Costs::of(&Firmware::untraced(Core::M4, "adapters", "task-hooks")?)?;
    let traced = Costs::of(&Firmware::build(Core::M4, "adapters", "task-hooks", &[])?)?;
    let mut table = Vec::new();
    for (case, name, peer) in RUST {
        let (name, original) = (format!("M4: {name}"), original.get(peer)?);
        table.push(Measurement {
            name: format!("{name}, tracing off (instructions)"),
            value: off.get(case)?.instructions,
            peer: Some(original.instructions),
            goal: Some(Goal::AtMost(original.instructions + ROUNDING)),
        });
        table.extend(rows(&name, original, traced.get(case)?)?);
    }
    for (program, cases) in C {
        let program = program()?;
        let (original, traced) = (program.untraced()?, program.traced()?);
        for (case, name) in cases {
            table.extend(rows(&format!("M33: {name}"), original.get(case)?, traced.get(case)?)?);
        }
    }
    Ok(table)
}

fn rows(name: &str, original: Cost, traced: Cost) -> Result<[Measurement; 2]> {
    ensure!(traced.bytes >= 2.0, "{name} was not traced, so its figure would mean nothing");
    let row = |unit, value, peer| {
        let name = format!("{name}, traced ({unit})");
        Measurement { name, value, peer, goal: None }
    };
    Ok([
        row("instructions", traced.instructions, Some(original.instructions)),
        row("bytes", traced.bytes, None),
    ])
}
