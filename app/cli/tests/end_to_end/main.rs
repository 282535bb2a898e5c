//! The real binary, through probe-rs, on real firmware under QEMU.
#![cfg(unix)]

mod adapters;
mod attach;
mod boards;
mod c;
mod checkpoints;
mod chips;
mod ci;
mod cores;
mod debugger;
mod diff;
mod doctor;
mod embassy;
mod faults;
mod filters;
mod freertos;
mod images;
mod injection;
mod labels;
mod lines;
mod live_rules;
mod logs;
mod moments;
mod scripts;
mod settings;
mod shims;
mod suggest;
mod traps;
mod values;

mod clocks;
mod demo;
mod errors;
mod exports;
mod findings;
mod firmware;
mod flood;
mod gallery;
mod proxy;
mod recordings;
mod remote;
mod rules;
mod runtime;
mod support;
mod uart;
