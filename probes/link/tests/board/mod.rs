//! Emulated boards that run the test firmware.

#[path = "../../../qemu/tests/firmware/mod.rs"]
pub mod firmware;

use std::time::Duration;

use firmware::images;
use ipcscope_link::{DebugEvent, Emulator, Link, ProbeOptions};
use ipcscope_model::Memory;

pub fn options() -> ProbeOptions {
    ProbeOptions::for_chip("qemu-an521")
}

pub fn load(options: &ProbeOptions) -> Link {
    started(Link::load(options, &images(), |_| Ok(())).unwrap())
}

pub fn started(mut link: Link) -> Link {
    link.start().unwrap();
    link
}

/// A running board and the options that reach it.
pub fn emulate() -> (Emulator, ProbeOptions) {
    let emulator = Emulator::start(&options(), &images()).unwrap();
    let probe = Some(emulator.selector().parse().unwrap());
    (emulator, ProbeOptions { probe, ..options() })
}

pub fn log(emulator: &Emulator) -> Vec<DebugEvent> {
    std::iter::from_fn(|| emulator.next_event(Duration::ZERO).unwrap()).collect()
}

pub fn word(memory: &mut dyn Memory, core: usize, address: u32) -> u32 {
    let mut word = [0];
    memory.read(core, address, &mut word).unwrap();
    word[0]
}
