//! Halting, stepping and breakpoints on the emulated boards.

#![cfg(unix)]

mod board;
mod harts;

use std::collections::BTreeMap;
use std::time::Duration;

use board::firmware::layout::*;
use board::firmware::{assert_advances, images, wait_for};
use board::{emulate, load, log, options, started, word};
use ipcscope_link::{ControlError, DebugEvent, Emulation, Halt, Link, ProbeOptions, Register};
use ipcscope_model::{Memory, RunState, Target};
use ipcscope_qemu::{Blow, Board, BoardOptions, Machine};
use object::{Object, ObjectSymbol};

/// The function that an image calls on each tick.
fn tick(image: usize) -> u32 {
    let file = object::File::parse(images()[image]).unwrap();
    file.symbol_by_name("tick").unwrap().address() as u32 & !1
}

fn next_halt(link: &mut Link, core: usize) -> Halt {
    wait_for(|| link.why_halted(core).unwrap())
}

fn running(parallel: bool) -> Link {
    let emulation = Emulation { parallel, ..Emulation::default() };
    let mut link = load(&ProbeOptions { emulation, ..options() });
    assert_advances(|| word(&mut link, 0, RINGS));
    link
}

#[test]
fn one_core_halts_and_steps_while_the_other_runs() {
    let mut link = running(false);
    assert_eq!(link.step(1), Err(ControlError::NotHalted));
    for (core, other) in [(0, 1), (1, 0)] {
        link.set_breakpoints(core, &[tick(core)]).unwrap();
        assert_eq!(next_halt(&mut link, core), Halt::Breakpoint(tick(core)));
        let frozen = word(&mut link, 0, TICKS[core]);
        assert_advances(|| word(&mut link, 0, TICKS[other]));
        assert_eq!(word(&mut link, 0, TICKS[core]), frozen);

        let registers: BTreeMap<_, _> = link.registers(core).unwrap().into_iter().collect();
        assert_eq!((registers["pc"], registers["r0"]), (tick(core), core as u32));
        // Only the second core of this chip has a floating-point unit.
        assert_eq!(registers.contains_key("s31"), core == 1);

        link.step(core).unwrap();
        let pc = link.register(core, Register::Pc).unwrap();
        assert!([2, 4].contains(&(pc - tick(core))), "{pc:#x}");
        assert_eq!(link.why_halted(core), Ok(Some(Halt::Asked)));

        link.set_breakpoints(core, &[]).unwrap();
        link.resume(core).unwrap();
        assert_advances(|| word(&mut link, 0, TICKS[core]));
    }
}

#[test]
fn resuming_steps_over_a_breakpoint_and_misses_no_pass() {
    for parallel in [false, true] {
        let mut link = running(parallel);
        for core in [0, 1] {
            link.set_breakpoints(core, &[tick(core)]).unwrap();
        }
        let pass = |link: &mut Link, core| {
            assert_eq!(next_halt(link, core), Halt::Breakpoint(tick(core)));
            let ticks = word(link, 0, TICKS[core]);
            link.resume(core).unwrap();
            ticks
        };
        let first = [0, 1].map(|core| pass(&mut link, core));
        for count in 1..10 {
            assert_eq!([0, 1].map(|core| pass(&mut link, core)), first.map(|ticks| ticks + count));
        }
    }
}

/// A board that runs `elfs`, and whose blows the test schedules.
fn served(machine: &'static Machine, elfs: &[&[u8]]) -> (Board, Link) {
    let mut board = Board::start(machine, BoardOptions::default()).unwrap();
    let probe = Some(board.serve().unwrap());
    let options = ProbeOptions { probe, ..ProbeOptions::for_chip(machine.chip) };
    (board, started(Link::load(&options, elfs, |_| Ok(())).unwrap()))
}

/// Has the probe fail for a moment, after the first `spared` transfers of `job`.
fn glitch<T>(board: &Board, spared: u32, job: impl FnOnce() -> T) -> T {
    let blows = [Blow::Spare(spared), Blow::Errors(3)];
    board.schedule(blows.map(|blow| (Duration::ZERO, blow)).into());
    let result = job();
    board.schedule(Vec::new());
    result
}

/// Has the probe fail at every `stride`th transfer of core 0's step past a breakpoint `at`.
/// Gives the board's log.
fn assert_breakpoint_outlasts_glitches(
    machine: &'static Machine,
    elfs: &[&[u8]],
    at: u32,
    stride: u32,
) -> Vec<DebugEvent> {
    let (board, mut link) = served(machine, elfs);
    let events = board.events();
    link.set_breakpoints(0, &[at]).unwrap();
    for round in 0.. {
        assert_eq!(next_halt(&mut link, 0), Halt::Breakpoint(at), "round {round}");
        if glitch(&board, round * stride, || link.step(0)).is_ok() {
            assert_ne!(round, 0, "no step has failed");
            break;
        }
        // A user may try again, or let the core run.
        if round % 2 == 0 {
            link.step(0).unwrap();
        }
        link.set_register(0, Register::Pc, at).unwrap();
        link.run_on(0).unwrap();
    }
    events.try_iter().collect()
}

#[test]
fn a_glitch_in_a_step_leaves_no_breakpoint_off_and_unmasks_only_in_a_halt() {
    const C_HALT: u32 = 1 << 1;
    const C_MASKINTS: u32 = 1 << 3;
    let mut before = 0_u32;
    for event in assert_breakpoint_outlasts_glitches(Machine::AN521, &images(), tick(0), 1) {
        if let DebugEvent::Dhcsr { core: 0, value } = event {
            let keeps_mask = (before ^ value) & C_MASKINTS == 0;
            assert!(keeps_mask || value & C_HALT != 0, "{value:#x} after {before:#x}");
            before = value;
        }
    }
}

#[test]
fn a_core_runs_through_the_breakpoints_of_another() {
    let mut link = running(false);
    link.set_breakpoints(0, &[tick(1)]).unwrap();
    assert_advances(|| word(&mut link, 0, TICKS[1]));
    assert_eq!([0, 1].map(|core| link.why_halted(core).unwrap()), [None, None]);
}

#[test]
fn too_many_breakpoints_change_nothing() {
    let (emulator, options) = emulate();
    let refused = Link::attach(&options).unwrap().set_breakpoints(0, &[tick(0); 9]);
    assert_eq!(refused, Err(ControlError::OutOfComparators { wanted: 9, free: 8 }));
    assert_eq!(log(&emulator), []);
}

#[test]
fn breakpoints_hold_from_the_first_instruction_and_across_a_reset() {
    let mut link = Link::load(&options(), &images(), |_| Ok(())).unwrap();
    let entry = word(&mut link, 0, FIRST_IMAGE + 4) & !1;
    link.set_breakpoints(0, &[entry]).unwrap();
    link.set_breakpoints(1, &[tick(1)]).unwrap();
    link.start().unwrap();
    for boots in 0..2 {
        assert_eq!(next_halt(&mut link, 0), Halt::Breakpoint(entry));
        assert_eq!(word(&mut link, 0, BOOTS), boots);
        link.resume(0).unwrap();
        assert_eq!(next_halt(&mut link, 1), Halt::Breakpoint(tick(1)));
        assert_eq!(link.reset_core(1), Err(ControlError::NoLocalReset));
        link.reset().unwrap();
    }
}

#[test]
fn a_bkpt_halts_a_core_whose_debug_is_on() {
    let mut link = running(false);
    link.enable_debug(0).unwrap();
    link.write(0, SEMIHOST, &[1]).unwrap();
    assert_eq!(next_halt(&mut link, 0), Halt::Semihosting);
    link.write(0, SEMIHOST, &[0]).unwrap();
    link.resume(0).unwrap();
    assert_advances(|| word(&mut link, 0, TICKS[0]));
}

#[test]
fn firmware_that_was_loaded_and_never_started_is_not_left_halted() {
    let (_emulator, options) = emulate();
    let mut link = Link::load(&options, &images(), |_| Ok(())).unwrap();
    link.set_breakpoints(0, &[tick(0)]).unwrap();
    drop(link);
    let mut link = Link::attach(&options).unwrap();
    assert_eq!([0, 1].map(|core| link.why_halted(core).unwrap()), [None, None]);
    assert_advances(|| word(&mut link, 0, TICKS[0]));
}

#[test]
fn dropping_the_link_leaves_the_cores_as_they_were_found() {
    let (emulator, options) = emulate();
    let mut earlier = Link::attach(&options).unwrap();
    assert_advances(|| word(&mut earlier, 0, RINGS));
    earlier.set_breakpoints(1, &[tick(1)]).unwrap();
    next_halt(&mut earlier, 1);
    log(&emulator);

    let mut link = Link::attach(&options).unwrap();
    link.set_breakpoints(0, &[tick(0)]).unwrap();
    link.set_breakpoints(1, &[tick(1) + 0x100]).unwrap();
    link.halt(1).unwrap();
    next_halt(&mut link, 0);
    let armed = DebugEvent::FpComp { core: 1, index: 1, value: tick(1) + 0x101 };
    assert!(log(&emulator).contains(&armed));

    drop(link);
    let log: Vec<_> = log(&emulator).iter().map(ToString::to_string).collect();
    let expected = [
        "core 1: FP_CTRL = 0x00000003",
        "core 1: FP_COMP1 = 0x00000000",
        "core 0: FP_CTRL = 0x00000002",
        "core 0: FP_COMP0 = 0x00000000",
        "core 0: DHCSR = 0xa05f0000",
        "core 0: resume",
    ];
    assert_eq!(log, expected);
    assert_advances(|| word(&mut earlier, 0, TICKS[0]));
    assert_eq!(earlier.run_state(1).unwrap(), RunState::Halted);
}
