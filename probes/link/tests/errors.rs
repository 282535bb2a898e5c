//! Mistakes in options and files. None of these gets as far as a probe.

#[path = "../../qemu/tests/firmware/mod.rs"]
mod firmware;

use clap::{Args, Command, FromArgMatches};
use firmware::images;
use ipcscope_link::{Emulator, Error, Link, ProbeOptions};

const AN521: &str = "--chip qemu-an521";

fn parse(line: &str) -> ProbeOptions {
    let command = ProbeOptions::augment_args(Command::new("test"))
        .no_binary_name(true)
        .mut_args(|argument| argument.env(None));
    let matches = command.try_get_matches_from(line.split_whitespace());
    ProbeOptions::from_arg_matches(&matches.unwrap()).unwrap()
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, Error>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
    assert_eq!(message.lines().count(), 1, "{message}");
}

#[test]
fn options_that_cannot_attach() {
    for (line, expected) in [
        ("", "pass --chip"),
        ("--chip RP2400", "did you mean RP2040"),
        ("--chip qemu-an512", "did you mean qemu-an521"),
        ("--chip stm32h745", "did you mean STM32H745"),
        ("--chip toaster", "probe-rs chip list"),
        ("--chip fe310-g002", "is not behind a memory access port"),
        ("--chip FU740-C000", "neither an Arm Cortex-M nor an RV32"),
        ("--chip RP235x_riscv --halt-to-read", "leave out --halt-to-read"),
        ("--chip x --chip-description-path none.yaml", "none.yaml"),
        ("--chip RP2040 --connect-under-reset", "never resets"),
        ("--chip RP2040 --link slow", "--link is only for emulated"),
        ("--chip RP2040 --uart listen:x", "--uart is only for emulated"),
        ("--chip RP2040 --probe 0:1:x", "only for emulated"),
        (AN521, "ipcscope emulate"),
        ("--chip qemu-an521 --probe 2e8a:000c", "ipcscope emulate"),
        ("--chip qemu-an521 --probe 0:1 --parallel", "when it starts"),
        ("--chip qemu-an521 --probe 0:1 --uart listen:x", "pass --uart to `ipcscope emulate`"),
    ] {
        assert_says(Link::attach(&parse(line)), expected);
    }
}

#[test]
fn options_that_cannot_emulate() {
    for (line, expected) in [
        ("--chip RP2040", "RP2040 is a real chip"),
        ("--chip qemu-an521 --probe 0:1", "leave out --probe"),
        ("--chip qemu-an521 --protocol jtag", "refuses that --proto"),
    ] {
        assert_says(Emulator::start(&parse(line), &images()), expected);
    }
}

#[test]
fn files_that_cannot_be_loaded() {
    let load = |elfs: &[&[u8]]| Link::load(&parse(AN521), elfs, |_| Ok(()));
    let [first, second] = images();
    let mut risc_v = first.to_vec();
    risc_v[18] = 243;
    let elsewhere = firmware::build(0x0800_0000, 0x8001_0000);

    assert_says(load(&[]), "nothing to load");
    assert_says(load(&[first, b"text"]), "ELF 2 cannot be loaded");
    assert_says(load(&[&first[..100]]), "ELF 1 cannot be loaded");
    assert_says(load(&[&risc_v]), "is built for RISC-V, and qemu-an521 is Arm Cortex-M");
    assert_says(load(&[&elsewhere]), "outside the memory of qemu-an521");
    let twice = load(&[first, second, first]);
    assert_says(twice, "ELF 1 and ELF 3 overlap at 0x10000000");
}
