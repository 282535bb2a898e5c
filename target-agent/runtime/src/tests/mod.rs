//! Every test runs under loom, on a board whose cores are loom's threads.

mod board;
mod errors;
mod injection;
mod plans;
mod ports;
mod races;
mod traffic;
