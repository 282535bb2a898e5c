//! What the measuring firmware shares: the board, a stand-in for the host, and the workload.
#![no_std]

pub mod board;
pub mod reader;
pub mod script;
pub mod workload;
