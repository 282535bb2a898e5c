//! The views of how messages flow: between which cores, in what order, how fast, and one by one.

mod fate;
mod lanes;
pub mod latency;
pub mod sequence;
pub mod story;
pub mod topology;

/// Stands in a panel until the history has answered.
pub const READING: &str = "Reading the history…";

/// Where the user is in each of them.
#[derive(Default)]
pub(crate) struct Flow {
    topology: topology::Place,
    sequence: sequence::Place,
    latency: latency::Place,
    story: story::Place,
}
