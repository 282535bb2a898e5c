//! The emulated board under an ordinary probe-rs session.

#![cfg(unix)]

mod firmware;

use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use firmware::layout::*;
use firmware::{assert_advances, images, wait_for};
use ipcscope_qemu::{Board, BoardOptions, Clock, DebugEvent, Error, Machine, QemuProbe};
use probe_rs::config::Registry;
use probe_rs::flashing::{DownloadOptions, ElfLoader};
use probe_rs::probe::Probe;
use probe_rs::{MemoryInterface, Permissions, RegisterId, Session};

const MACHINE: &Machine = Machine::AN521;
const TIMEOUT: Duration = Duration::from_secs(30);
const DEMCR: u64 = 0xE000_EDFC;

fn registry() -> Registry {
    let mut registry = Registry::new();
    let added = registry.add_target_family_from_yaml(MACHINE.description);
    added.unwrap();
    registry
}

fn open(probe: QemuProbe) -> Session {
    Probe::new(probe).attach_with_registry(MACHINE.chip, Permissions::new(), &registry()).unwrap()
}

fn running(clock: Clock) -> (Board, Session) {
    let board = Board::start(MACHINE, BoardOptions { clock, ..BoardOptions::default() }).unwrap();
    let mut session = open(board.probe());
    let mut loader = session.target().flash_loader();
    for elf in images() {
        let format = ElfLoader(Default::default());
        let added = loader.load_image(&mut session, &mut Cursor::new(elf), format, None);
        added.unwrap();
    }
    let options = DownloadOptions::default();
    loader.commit(&mut session, options).unwrap();
    session.core(0).unwrap().reset_and_halt(TIMEOUT).unwrap();
    session.resume_all_cores().unwrap();
    assert_advances(|| word(&mut session, RINGS));
    (board, session)
}

fn word(session: &mut Session, address: u32) -> u32 {
    let mut core = session.core(0).unwrap();
    core.read_word_32(address.into()).unwrap()
}

#[test]
fn one_core_halts_while_the_other_runs() {
    for clock in [Clock::Counted, Clock::Parallel] {
        let (board, mut session) = running(clock);
        for (halted, other, image) in [(0, 1, FIRST_IMAGE), (1, 0, SECOND_IMAGE)] {
            let events = board.events();
            let pc = session.core(halted).unwrap().halt(TIMEOUT).unwrap().pc;
            assert!((image..image + 0x1000).contains(&(pc as u32)), "{pc:#x}");

            let frozen = word(&mut session, TICKS[halted]);
            assert_advances(|| word(&mut session, TICKS[other]));
            assert_eq!(word(&mut session, TICKS[halted]), frozen);

            session.core(halted).unwrap().run().unwrap();
            assert_advances(|| word(&mut session, TICKS[halted]));
            let not_a_write = |event: &_| !matches!(event, DebugEvent::Dhcsr { .. });
            let log: Vec<_> = events.try_iter().filter(not_a_write).collect();
            let expected = [DebugEvent::Halt, DebugEvent::Step, DebugEvent::Resume];
            assert_eq!(log, expected.map(|event| event(halted)));
        }
    }
}

#[test]
fn a_reset_can_be_caught_and_stepped_from() {
    let (_board, mut session) = running(Clock::Counted);
    let entry = u64::from(word(&mut session, FIRST_IMAGE + 4) & !1);
    let mut core = session.core(0).unwrap();
    assert_eq!(core.reset_and_halt(TIMEOUT).unwrap().pc, entry);

    core.write_core_reg(RegisterId(9), 0x1234_5678u32).unwrap();
    let pc = core.step().unwrap().pc;
    assert!(pc == entry + 2 || pc == entry + 4, "{pc:#x}");
    let r9: u32 = core.read_core_reg(RegisterId(9)).unwrap();
    assert_eq!(r9, 0x1234_5678);

    core.run().unwrap();
    drop(core);
    assert_advances(|| word(&mut session, RINGS));
    assert_eq!(word(&mut session, BOOTS), 2);
}

#[test]
fn stepping_goes_on_through_a_wfi() {
    let (_board, mut session) = running(Clock::Counted);
    let mut core = session.core(0).unwrap();
    core.reset_and_halt(TIMEOUT).unwrap();
    const WFI: u16 = 0xBF30;
    let after_wfi = wait_for(|| {
        let pc = core.step().unwrap().pc;
        (core.read_word_16(pc).unwrap() == WFI).then_some(pc + 2)
    });
    assert_eq!(core.step().unwrap().pc, after_wfi);
    core.run().unwrap();
    drop(core);
    assert_advances(|| word(&mut session, RINGS));
}

#[test]
fn bytes_are_written_without_touching_their_neighbours() {
    let (_board, mut session) = running(Clock::Counted);
    let mut core = session.core(1).unwrap();
    // One is in the shared file and the other behind the GDB stub.
    for base in [SCRATCH, FIRST_IMAGE + 0x8000].map(u64::from) {
        let data: Vec<u8> = (0..3000u32).map(|n| (n % 251) as u8).collect();
        core.write(base, &[0xEE; 3004]).unwrap();
        core.write(base + 1, &data).unwrap();
        let mut found = vec![0; 3004];
        core.read(base, &mut found).unwrap();
        assert_eq!(found, [&[0xEE][..], &data, &[0xEE; 3]].concat());
        assert_eq!(core.read_word_8(base + 7).unwrap(), 6);
    }
}

#[test]
fn a_bus_fault_fails_only_its_own_transfer() {
    let (_board, mut session) = running(Clock::Counted);
    for address in [0x7000_0000, 0xFFFF_FFFC] {
        assert!(session.core(0).unwrap().read_word_32(address).is_err());
    }
    assert_advances(|| word(&mut session, RINGS));
}

#[test]
fn debug_state_outlasts_a_probe() {
    let (mut board, mut session) = running(Clock::Counted);
    session.core(1).unwrap().halt(TIMEOUT).unwrap();
    let mut core = session.core(0).unwrap();
    core.write_word_32(DEMCR, 1 << 24).unwrap();
    drop(core);
    std::mem::forget(session);

    let selector = board.serve().unwrap();
    let mut session = open(QemuProbe::connect(MACHINE, &selector, None).unwrap());
    assert!(session.core(1).unwrap().core_halted().unwrap());
    assert_eq!(word(&mut session, DEMCR as u32), 1 << 24);
}

#[test]
fn probes_that_stall_or_vanish_leave_the_board_usable() {
    let (mut board, _session) = running(Clock::Counted);
    let selector = board.serve().unwrap();
    let start_sending = |bytes: &[u8]| {
        let mut stream = UnixStream::connect(selector.serial_number.as_ref().unwrap()).unwrap();
        stream.write_all(bytes).unwrap();
        stream
    };
    let _stalled = start_sending(&[9, 0, 0, 0, 1]);
    drop(start_sending(&[9, 0, 0, 0, 1]));
    drop(start_sending(&[0xFF; 8]));

    let mut session = open(QemuProbe::connect(MACHINE, &selector, None).unwrap());
    assert_advances(|| word(&mut session, RINGS));
}

#[test]
fn a_board_keeps_a_private_folder_and_removes_it() {
    let mut board = Board::start(MACHINE, BoardOptions::default()).unwrap();
    let selector = board.serve().unwrap();
    let socket = Path::new(selector.serial_number.as_ref().unwrap());
    let folder = socket.parent().unwrap();
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o077, 0);

    drop(board);
    assert!(!folder.exists());
    let stale = QemuProbe::connect(MACHINE, &selector, None);
    assert!(matches!(stale, Err(Error::NoBoard(_))));
}

#[test]
fn a_board_outlives_the_thread_that_started_it() {
    let started = std::thread::spawn(|| running(Clock::Counted));
    let (_board, mut session) = started.join().unwrap();
    assert_advances(|| word(&mut session, RINGS));
}

/// Runs itself again with an empty `PATH`, which cannot be changed under other tests.
#[test]
fn a_missing_qemu_is_named_with_its_package() {
    const NOWHERE: &str = "/nonexistent";
    if std::env::var("PATH").unwrap() == NOWHERE {
        let version = MACHINE.qemu_version();
        assert!(matches!(version, Err(Error::NotInstalled { .. })));
        let error = Board::start(MACHINE, BoardOptions::default()).unwrap_err();
        println!("{error}");
        return;
    }
    assert!(MACHINE.qemu_version().unwrap().contains("QEMU"));
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["a_missing_qemu", "--nocapture"])
        .env("PATH", NOWHERE)
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("brew: qemu"), "{output:?}");
}
