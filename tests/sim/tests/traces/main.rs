//! The agent, the drain, the recording and the trace together, against what really happened.

mod bad_bench;
mod buffers;
mod clocks;
mod console;
mod damage;
mod delays;
mod flight_recorder;
mod halts;
mod innocence;
mod lines;
mod loss;
mod oracle;
mod parts;
mod remaking;
mod restarts;
mod script;
mod settings;
mod tasks;
mod tour;
mod traffic;
mod waits;
mod wild;

use std::time::Duration;

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}
