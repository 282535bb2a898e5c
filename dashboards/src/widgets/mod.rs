//! The parts that panels are made of. They know nothing of traces.

pub mod chart;
pub mod column;
pub mod entries;
pub mod facts;
pub mod order;
pub mod pane;
pub mod ruler;
pub mod scroll;
pub mod table;
pub mod wrap;
