//! One file for each subcommand.

pub mod check;
pub mod completions;
pub mod cut;
pub mod demo;
pub mod diff;
pub mod doctor;
pub mod emulate;
pub mod export;
pub mod images;
pub mod inspect;
pub mod man;
mod message;
pub mod replay;
pub mod report;
pub mod script;
pub mod suggest;
pub mod target;
