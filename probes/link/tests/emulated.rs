//! Links to emulated boards.

#![cfg(unix)]

mod board;

use std::time::{Duration, Instant};
use std::{fs, thread};

use board::firmware::layout::*;
use board::firmware::{self, assert_advances, images, wait_for};
use board::{emulate, load, log, options, started, word};
use ipcscope_link::{
    DebugEvent, Emulation, Emulator, EmulatorError, Error, Link, Machine, ProbeOptions,
};
use ipcscope_model::{LinkSpeed, Memory, RunState, Target};
use ipcscope_qemu::QemuProbe;
use probe_rs::Permissions;
use probe_rs::config::Registry;
use probe_rs::probe::Probe;

const CPUID: u32 = 0xE000_ED00;

#[test]
fn both_cores_run_from_what_was_prepared() {
    for parallel in [false, true] {
        let emulation = Emulation { parallel, ..Emulation::default() };
        let options = ProbeOptions { emulation, ..options() };
        let mut link = Link::load(&options, &images(), |memory| {
            assert_eq!(word(memory, 0, BOOTS), 0);
            memory.write(0, SEED, &[0xC0FFEE])
        })
        .unwrap();
        link.start().unwrap();
        for (core, ticks) in TICKS.into_iter().enumerate() {
            assert_advances(|| word(&mut link, core, ticks));
            assert_eq!(link.run_state(core).unwrap(), RunState::Running);
        }
        assert_advances(|| word(&mut link, 0, RINGS));
        assert_eq!(word(&mut link, 0, ECHO), 0xC0FFEE);
        assert_eq!(word(&mut link, 0, BOOTS), 1);
        assert_eq!(link.describe().chip, "qemu-an521");
        assert_eq!(link.describe().probe, "QEMU");
    }
}

#[test]
fn attaching_leaves_nothing_in_the_log() {
    let (emulator, options) = emulate();
    for _ in 0..3 {
        let mut link = Link::attach(&options).unwrap();
        assert_advances(|| word(&mut link, 1, RINGS));
        assert_eq!(link.run_state(1).unwrap(), RunState::Running);
        assert_eq!(word(&mut link, 1, SECOND_IMAGE), 0x8002_0000);
        assert_eq!(word(&mut link, 1, CPUID) & 0xFFF0, 0xD210);
        assert_eq!(word(&mut link, 0, BOOTS), 1);
    }
    assert_eq!(log(&emulator), []);
}

#[test]
fn a_halted_core_is_seen_and_left_halted() {
    let (emulator, options) = emulate();
    let (machine, selector) = (Machine::AN521, options.probe.as_ref().unwrap());
    let mut registry = Registry::new();
    let added = registry.add_target_family_from_yaml(machine.description);
    added.unwrap();
    let mut debugger = Probe::new(QemuProbe::connect(machine, selector, None).unwrap())
        .attach_with_registry(machine.chip, Permissions::new(), &registry)
        .unwrap();
    let halted = debugger.core(1).unwrap().halt(Duration::from_secs(30));
    halted.unwrap();
    assert_eq!(log(&emulator).last(), Some(&DebugEvent::Halt(1)));

    for _ in 0..2 {
        let mut link = Link::attach(&options).unwrap();
        assert_eq!(link.run_state(0).unwrap(), RunState::Running);
        assert_eq!(link.run_state(1).unwrap(), RunState::Halted);
    }
    assert_eq!(log(&emulator), []);
}

#[test]
fn nothing_touches_the_cores_once_loaded_firmware_has_started() {
    for connect_under_reset in [false, true] {
        let (emulator, options) = emulate();
        let mut watcher = Link::attach(&options).unwrap();
        assert_advances(|| word(&mut watcher, 0, RINGS));

        let options = ProbeOptions { connect_under_reset, ..options };
        let link = Link::load(&options, &images(), |_| {
            assert!(log(&emulator).contains(&DebugEvent::Reset));
            Ok(())
        });
        drop(started(link.unwrap()));
        let log: Vec<_> = log(&emulator).iter().map(ToString::to_string).collect();
        let expected = [
            "core 1: DHCSR = 0xa05f0000",
            "core 1: resume",
            "core 0: DHCSR = 0xa05f0000",
            "core 0: resume",
        ];
        assert_eq!(log, expected);
        assert_advances(|| word(&mut watcher, 0, RINGS));
        assert_eq!(word(&mut watcher, 0, BOOTS), 2);
    }
}

#[test]
fn a_wrong_elf_leaves_the_board_alone() {
    let (emulator, options) = emulate();
    assert!(Link::load(&options, &[b"not an ELF"], |_| Ok(())).is_err());
    assert_eq!(log(&emulator), []);
}

#[test]
fn an_image_in_other_ram_starts_from_its_own_vector_table() {
    let elfs = [&firmware::build(0x3000_0000, 0x8001_0000), images()[1]];
    let mut link = started(Link::load(&options(), &elfs, |_| Ok(())).unwrap());
    assert_advances(|| word(&mut link, 0, RINGS));
}

#[test]
fn long_transfers_cross_pages() {
    let (_emulator, options) = emulate();
    let mut link = Link::attach(&options).unwrap();
    let words: Vec<u32> = (0..1000).map(|n| n * 0x0001_0203).collect();
    link.write(0, SCRATCH + 0x3FC, &words).unwrap();
    let mut found = vec![1; 1002];
    link.read(1, SCRATCH + 0x3F8, &mut found).unwrap();
    assert_eq!(found, [&[0][..], &words, &[0]].concat());
}

#[test]
fn only_safe_addresses_are_touched() {
    let (emulator, options) = emulate();
    let mut link = Link::attach(&options).unwrap();
    let doorbell = 0x5000_3010;
    let systick = 0xE000_E010;
    let last_word = 0x80FF_FFFC;
    for address in [0, doorbell, systick, last_word, 0xFFFF_FFFC] {
        let error = link.read(0, address, &mut [0; 2]).unwrap_err();
        assert_eq!(error.address, address);
        assert!(error.source.to_string().starts_with("only the chip's RAM"));
        assert!(link.write(0, address, &[0; 2]).is_err());
    }
    assert!(link.read(0, SCRATCH + 2, &mut [0]).is_err());
    let (dhcsr, halt) = (0xE000_EDF0, 0xA05F_0003);
    assert!(link.write(0, dhcsr, &[halt]).is_err());
    assert_eq!(word(&mut link, 0, last_word), 0);
    assert_eq!(log(&emulator), []);
}

#[test]
fn a_core_with_no_port_is_read_through_the_first() {
    // This description puts core 1 behind a port that the board lacks, and has no core 2 at all.
    let yaml = Machine::AN521.description.replace("!v1 1", "!v1 7");
    let description = tempfile::NamedTempFile::new().unwrap();
    fs::write(&description, yaml).unwrap();
    let (_emulator, mut options) = emulate();
    options.chip_description_path = Some(description.path().to_owned());

    let mut link = Link::attach(&options).unwrap();
    for core in [1, 2] {
        assert_advances(|| word(&mut link, core, RINGS));
        link.write(core, SCRATCH, &[core as u32]).unwrap();
        assert_eq!(word(&mut link, 0, SCRATCH), core as u32);
        assert_eq!(link.run_state(core).unwrap(), RunState::Unknown);
        // The first core's registers would pass for this one's.
        assert!(link.read(core, CPUID, &mut [0]).is_err());
    }
}

#[test]
fn a_modelled_link_is_no_faster_than_its_model() {
    let slow = ProbeOptions {
        emulation: Emulation { link: Some(LinkSpeed::Slow), ..Emulation::default() },
        ..options()
    };
    let emulator = Emulator::start(&slow, &images()).unwrap();
    let probe = Some(emulator.selector().parse().unwrap());
    let start = Instant::now();
    let mut link = Link::attach(&ProbeOptions { probe, ..options() }).unwrap();
    link.read(0, SCRATCH, &mut [0; 8192]).unwrap();
    assert!(start.elapsed() >= LinkSpeed::Slow.cost(4 * 8192));
}

#[test]
fn several_boards_run_at_once() {
    let start = |seed| {
        let prepare = move |memory: &mut dyn Memory| memory.write(0, SEED, &[seed]);
        thread::spawn(move || started(Link::load(&options(), &images(), prepare).unwrap()))
    };
    let links = [1, 2, 3].map(start).map(|thread| thread.join().unwrap());
    for (seed, mut link) in (1..).zip(links) {
        assert_advances(|| word(&mut link, 0, RINGS));
        assert_eq!(word(&mut link, 0, ECHO), seed);
    }
}

#[test]
fn a_lock_up_fails_transfers_with_what_qemu_said() {
    let (emulator, remote) = emulate();
    for mut link in [load(&options()), Link::attach(&remote).unwrap()] {
        link.write(0, LOCK_UP, &[1]).unwrap();
        let error = wait_for(|| link.read(0, RINGS, &mut [0]).err());
        let message = error.source.to_string();
        assert!(message.starts_with("QEMU has stopped"), "{message}");
        assert!(message.contains("Lockup"), "{message}");
        assert!(link.run_state(1).is_err());
    }
    let error = emulator.next_event(Duration::ZERO).unwrap_err();
    assert!(matches!(error, Error::Emulator(EmulatorError::Stopped(_))));
}

#[test]
fn a_board_that_has_gone_is_reported() {
    let (emulator, options) = emulate();
    let mut link = Link::attach(&options).unwrap();
    drop(emulator);
    assert!(link.read(0, RINGS, &mut [0]).is_err());
    let stale = Link::attach(&options).unwrap_err();
    assert!(matches!(stale, Error::Emulator(EmulatorError::NoBoard(_))));
}
