//! One file for each subcommand.

pub mod check;
pub mod cut;
pub mod demo;
pub mod diff;
pub mod doctor;
pub mod emulate;
pub mod export;
pub mod images;
pub mod inspect;
mod message;
pub mod replay;
pub mod report;
pub mod script;
pub mod suggest;
pub mod target;
