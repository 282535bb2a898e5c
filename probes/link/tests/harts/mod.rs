//! The same on the RISC-V board, where a debug module stands between the probe and the harts.

mod layout;

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use ipcscope_link::{
    ControlError, DebugEvent, Emulation, Emulator, Error, Halt, Link, Machine, ProbeOptions,
    Register,
};
use ipcscope_model::{Memory, RunState, Target};
use ipcscope_qemu::QemuProbe;
use object::{Object, ObjectSymbol};
use probe_rs::config::Registry;
use probe_rs::probe::Probe;
use probe_rs::{MemoryInterface, Permissions};

use crate::board::firmware::{self, assert_advances, wait_for};
use crate::board::{log, started, word};
use crate::{assert_breakpoint_outlasts_glitches, glitch, next_halt, served};
use layout::*;

fn build(address: u32) -> Vec<u8> {
    let sections = "KEEP(*(.start)) *(.text*) *(.rodata*)";
    let script = format!(
        "ENTRY(reset) SECTIONS {{
            .text {address:#x} : {{ {sections} }}
            /DISCARD/ : {{ *(.eh_frame*) }}
        }}"
    );
    let sources = [include_str!("layout.rs"), include_str!("program.rs")];
    firmware::compile("riscv32imac-unknown-none-elf", &script, sources)
}

fn image() -> &'static [u8] {
    static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| build(CODE));
    &IMAGE
}

fn address_of(function: &str) -> u32 {
    object::File::parse(image()).unwrap().symbol_by_name(function).unwrap().address() as u32
}

fn options() -> ProbeOptions {
    ProbeOptions::for_chip("qemu-riscv")
}

fn assert_all_run(link: &mut Link) {
    for hart in 0..HARTS {
        assert_advances(|| word(link, hart, ticks(hart)));
        assert_advances(|| word(link, hart, rings(hart)));
        assert_eq!(link.run_state(hart).unwrap(), RunState::Running);
    }
}

fn running(parallel: bool) -> Link {
    let emulation = Emulation { parallel, ..Emulation::default() };
    let options = ProbeOptions { emulation, ..options() };
    let prepare = |memory: &mut dyn Memory| memory.write(0, SEED, &[0xC0FFEE]);
    let mut link = started(Link::load(&options, &[image()], prepare).unwrap());
    assert_all_run(&mut link);
    link
}

fn emulate() -> (Emulator, ProbeOptions) {
    let emulator = Emulator::start(&options(), &[image()]).unwrap();
    let probe = Some(emulator.selector().parse().unwrap());
    (emulator, ProbeOptions { probe, ..options() })
}

fn lines(emulator: &Emulator) -> Vec<String> {
    log(emulator).iter().map(ToString::to_string).collect()
}

#[test]
fn four_harts_run_from_what_was_prepared_and_none_starves() {
    for parallel in [false, true] {
        let mut link = running(parallel);
        assert_eq!([ECHO, BOOTS].map(|address| word(&mut link, 0, address)), [0xC0FFEE, 1]);
        assert_eq!(link.run_state(HARTS).unwrap(), RunState::Unknown);
    }
}

#[test]
fn attaching_reading_and_writing_leave_nothing_in_the_log() {
    let (emulator, options) = emulate();
    let mut other = Link::attach(&options).unwrap();
    for round in 1..3 {
        let mut link = Link::attach(&options).unwrap();
        assert_all_run(&mut link);
        let words: Vec<u32> = (0..1000).map(|n| n * 0x0001_0203 + round).collect();
        link.write(0, SCRATCH + 0x3FC, &words).unwrap();
        let mut found = vec![1; 1002];
        other.read(3, SCRATCH + 0x3F8, &mut found).unwrap();
        assert_eq!(found, [&[0][..], &words, &[0]].concat());
        assert_eq!((link.sample_pc(0), link.why_halted(1)), (Ok(None), Ok(None)));
        // The doorbells, a Cortex-M's registers, and past the end.
        for address in [0x0200_0000, 0xE000_ED00, 0x80FF_FFFC] {
            assert!(link.read(0, address, &mut [0; 2]).is_err());
        }
    }
    assert_eq!(log(&emulator), []);
}

#[test]
fn one_hart_halts_and_steps_while_the_others_run() {
    let (mut link, tick) = (running(false), address_of("tick"));
    assert_eq!(link.step(1), Err(ControlError::NotHalted));
    assert_eq!(link.registers(1), Err(ControlError::NotHalted));
    for hart in [0, 3] {
        link.set_breakpoints(hart, &[tick]).unwrap();
        assert_eq!(next_halt(&mut link, hart), Halt::Breakpoint(tick));
        let frozen = word(&mut link, 0, ticks(hart));
        // They pass through the same address.
        for other in (0..HARTS).filter(|&other| other != hart) {
            assert_advances(|| word(&mut link, 0, ticks(other)));
        }
        assert_eq!(word(&mut link, 0, ticks(hart)), frozen);

        let all = link.registers(hart).unwrap();
        assert_eq!(link.registers(hart).unwrap(), all, "reading CSRs leaves s0 as it was");
        let all: BTreeMap<_, _> = all.into_iter().collect();
        assert_eq!((all["pc"], all["a0"], all["mie"]), (tick, hart as u32, 0x88));
        assert_eq!(all["sp"], link.register(hart, Register::Sp).unwrap());

        link.step(hart).unwrap();
        let pc = link.register(hart, Register::Pc).unwrap();
        assert!([2, 4].contains(&(pc - tick)), "{pc:#x}");
        assert_eq!(link.why_halted(hart), Ok(Some(Halt::Asked)));

        link.set_breakpoints(hart, &[]).unwrap();
        link.resume(hart).unwrap();
        assert_all_run(&mut link);
    }
}

#[test]
fn stepping_goes_on_through_a_wfi() {
    let mut link = running(false);
    link.halt(1).unwrap();
    let before = word(&mut link, 0, ticks(1));
    wait_for(|| {
        link.step(1).unwrap();
        (word(&mut link, 0, ticks(1)) == before + 2).then_some(())
    });
}

#[test]
fn resuming_steps_over_a_breakpoint_and_misses_no_pass() {
    for parallel in [false, true] {
        let (mut link, tick) = (running(parallel), address_of("tick"));
        (0..HARTS).for_each(|hart| link.set_breakpoints(hart, &[tick]).unwrap());
        let mut pass = |hart| {
            assert_eq!(next_halt(&mut link, hart), Halt::Breakpoint(tick));
            let ticks = word(&mut link, 0, ticks(hart));
            link.resume(hart).unwrap();
            ticks
        };
        let first = [0, 1, 2, 3].map(&mut pass);
        for count in 1..5 {
            assert_eq!([0, 1, 2, 3].map(&mut pass), first.map(|ticks| ticks + count));
        }
    }
}

#[test]
fn a_glitch_in_a_step_leaves_no_breakpoint_off() {
    // A step takes hundreds of transfers here.
    assert_breakpoint_outlasts_glitches(Machine::VIRT, &[image()], address_of("tick"), 41);
}

#[test]
fn a_glitch_in_reading_a_csr_changes_no_register() {
    let (board, mut link) = served(Machine::VIRT, &[image()]);
    link.halt(0).unwrap();
    // x1 to x31, and pc. Interrupts still become pending.
    let general = |link: &mut Link| link.registers(0).unwrap()[..32].to_vec();
    let before = general(&mut link);
    for spared in 0.. {
        let read = glitch(&board, spared, || link.register(0, Register::Pc));
        if spared % 2 == 1 {
            link.reconnect().unwrap();
        }
        assert_eq!(general(&mut link), before, "after {spared} transfers");
        if read.is_ok() {
            assert_ne!(spared, 0, "no read has failed");
            break;
        }
    }
}

#[test]
fn breakpoints_hold_from_the_first_instruction_and_across_a_reset() {
    let mut link = Link::load(&options(), &[image()], |_| Ok(())).unwrap();
    link.set_breakpoints(0, &[CODE]).unwrap();
    link.set_breakpoints(3, &[address_of("main")]).unwrap();
    link.start().unwrap();
    for boots in 0..2 {
        assert_eq!(next_halt(&mut link, 0), Halt::Breakpoint(CODE));
        assert_eq!(next_halt(&mut link, 3), Halt::Breakpoint(address_of("main")));
        assert_eq!(word(&mut link, 0, BOOTS), boots);
        link.resume(0).unwrap();
        assert_advances(|| word(&mut link, 0, rings(1)));
        assert_eq!(link.reset_core(1), Err(ControlError::NoLocalReset));
        link.reset().unwrap();
    }
}

#[test]
fn an_ebreak_traps_unless_debug_is_on() {
    let mut link = running(false);
    let calls = [(SEMIHOST, Halt::Semihosting), (EBREAK, Halt::Instruction)];
    for (traps, (flag, halt)) in (1..).zip(calls) {
        link.write(0, flag, &[1]).unwrap();
        wait_for(|| (word(&mut link, 0, TRAPS) == traps).then_some(()));

        link.enable_debug(2).unwrap();
        link.write(0, flag, &[1]).unwrap();
        assert_eq!(next_halt(&mut link, 2), halt);
        link.step(2).unwrap();
        assert_eq!(link.why_halted(2), Ok(Some(Halt::Asked)));
        link.give_back(2).unwrap();
        assert_advances(|| word(&mut link, 0, ticks(2)));
        assert_eq!(word(&mut link, 0, TRAPS), traps);
    }
}

#[test]
fn dropping_the_link_leaves_the_harts_as_they_were_found() {
    let ((emulator, options), tick) = (emulate(), address_of("tick"));
    let mut earlier = Link::attach(&options).unwrap();
    earlier.set_breakpoints(1, &[tick]).unwrap();
    next_halt(&mut earlier, 1);
    log(&emulator);

    let mut link = Link::attach(&options).unwrap();
    let refused = link.set_breakpoints(1, &[CODE; 8]);
    assert_eq!(refused, Err(ControlError::OutOfComparators { wanted: 8, free: 7 }));
    link.set_breakpoints(1, &[CODE]).unwrap();
    link.set_breakpoints(2, &[CODE]).unwrap();
    link.halt(3).unwrap();
    let expected = [
        "core 1: trigger 1 at 0x80000000",
        "core 2: halt",
        "core 2: ebreak halts",
        "core 2: trigger 0 at 0x80000000",
        "core 2: resume",
        "core 3: halt",
        "core 3: ebreak halts",
    ];
    assert_eq!(lines(&emulator), expected);

    drop(link);
    let expected = [
        "core 3: ebreak traps",
        "core 3: resume",
        "core 2: halt",
        "core 2: trigger 0 off",
        "core 2: ebreak traps",
        "core 2: resume",
        "core 1: trigger 1 off",
    ];
    assert_eq!(lines(&emulator), expected);
    assert_advances(|| word(&mut earlier, 0, ticks(3)));
    assert_eq!(earlier.why_halted(1), Ok(Some(Halt::Breakpoint(tick))));
}

#[test]
fn new_firmware_replaces_what_runs_and_is_then_left_alone() {
    // QEMU would go on with its translation of the old code, which counts no boots.
    let mut idle = image().to_vec();
    let text = object::File::parse(image()).unwrap();
    let (start, _) =
        object::ObjectSection::file_range(&text.section_by_name(".text").unwrap()).unwrap();
    let wfi_for_ever = [0x73, 0x00, 0x50, 0x10, 0xF5, 0xBF];
    idle[start as usize..][..6].copy_from_slice(&wfi_for_ever);
    let emulator = Emulator::start(&options(), &[&idle]).unwrap();
    let probe = Some(emulator.selector().parse().unwrap());

    for connect_under_reset in [false, true] {
        let options = ProbeOptions { probe: probe.clone(), connect_under_reset, ..options() };
        let link = Link::load(&options, &[image()], |memory| {
            assert!(log(&emulator).contains(&DebugEvent::Reset));
            memory.write(0, BOOTS, &[0])
        });
        let mut link = started(link.unwrap());
        assert_all_run(&mut link);
        assert_eq!(word(&mut link, 0, BOOTS), 1);
        drop(link);
        assert_eq!(log(&emulator), [3, 2, 1, 0].map(DebugEvent::Resume));
    }
}

#[test]
fn an_ordinary_session_halts_one_hart_and_reads_bytes() {
    let (_emulator, options) = emulate();
    let mut watcher = Link::attach(&options).unwrap();
    assert_all_run(&mut watcher);
    let (machine, selector) = (Machine::VIRT, options.probe.as_ref().unwrap());
    let mut registry = Registry::new();
    registry.add_target_family_from_yaml(machine.description).unwrap();
    let mut session = Probe::new(QemuProbe::connect(machine, selector, None).unwrap())
        .attach_with_registry(machine.chip, Permissions::new(), &registry)
        .unwrap();
    let mut hart = session.core(2).unwrap();
    hart.halt(Duration::from_secs(30)).unwrap();
    assert_eq!(hart.read_core_reg::<u32>(0xF14).unwrap(), 2, "mhartid");
    assert_eq!(watcher.run_state(2).unwrap(), RunState::Halted);
    assert_advances(|| word(&mut watcher, 0, ticks(3)));

    hart.write_8(u64::from(SCRATCH) + 1, &[1, 2]).unwrap();
    assert_eq!(word(&mut watcher, 0, SCRATCH), 0x0002_0100);
    assert_eq!(hart.read_word_8(u64::from(SCRATCH) + 2).unwrap(), 2);
    assert!(hart.read_word_32(0x9000_0000).is_err());
}

#[test]
fn an_image_in_other_ram_starts_the_first_hart_at_its_entry_after_each_reset() {
    let entry = SCRATCH + 0x1000;
    let mut link = Link::load(&options(), &[&build(entry)], |_| Ok(())).unwrap();
    // The others go where nothing is loaded.
    (1..HARTS).for_each(|hart| link.set_breakpoints(hart, &[CODE]).unwrap());
    link.start().unwrap();
    for boots in 1..3 {
        wait_for(|| (word(&mut link, 0, BOOTS) == boots).then_some(()));
        assert_eq!(next_halt(&mut link, 1), Halt::Breakpoint(CODE));
        link.reset().unwrap();
    }
}

#[test]
fn an_image_that_the_harts_cannot_start_is_refused() {
    let load = |elf: &[u8]| Link::load(&options(), &[elf], |_| Ok(())).unwrap_err();
    assert!(matches!(load(firmware::images()[0]), Error::WrongArchitecture { image: 1, .. }));
    let message = load(&build(CODE + 0x1000)).to_string();
    assert!(message.contains("no code at 0x80000000"), "{message}");
}
