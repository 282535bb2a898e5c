//! The parts that panels are made of. They know nothing of traces.

pub mod chart;
pub mod facts;
pub mod pane;
pub mod table;
