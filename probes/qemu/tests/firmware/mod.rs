//! Builds the test firmware, and waits for it.

#![allow(dead_code, reason = "each test file uses its own part")]

use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{fs, thread};

pub mod layout;

/// An ELF file for each core.
pub fn images() -> [&'static [u8]; 2] {
    static IMAGES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
        [build(layout::FIRST_IMAGE, 0x8001_0000), build(layout::SECOND_IMAGE, 0x8002_0000)]
    });
    [&IMAGES[0], &IMAGES[1]]
}

/// The program, linked at `address`.
pub fn build(address: u32, stack: u32) -> Vec<u8> {
    let script = format!(
        "ENTRY(reset) SECTIONS {{
            .vector_table {address:#x} : {{ LONG({stack:#x}) KEEP(*(.vector_table)) }}
            .text : {{ *(.text*) *(.rodata*) }}
            /DISCARD/ : {{ *(.ARM.exidx*) }}
        }}"
    );
    let sources = [include_str!("layout.rs"), include_str!("program.rs")];
    compile("thumbv8m.main-none-eabi", &script, sources)
}

/// Builds a program from its layout and its code.
pub fn compile(target: &str, script: &str, [layout, program]: [&str; 2]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("link.x"), script).unwrap();
    fs::write(path("layout.rs"), layout).unwrap();
    fs::write(path("program.rs"), program).unwrap();
    let rustc = Command::new("rustc")
        .args(["program.rs", "--edition=2024", "-O", "-Clink-arg=-Tlink.x"])
        .args(["--target", target])
        .current_dir(&folder)
        .output()
        .unwrap();
    let complaints = String::from_utf8_lossy(&rustc.stderr);
    assert!(rustc.status.success(), "{complaints}");
    fs::read(path("program")).unwrap()
}

/// Polls until `condition` gives something.
#[track_caller]
pub fn wait_for<T>(mut condition: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(value) = condition() {
            return value;
        }
        assert!(Instant::now() < deadline, "the condition was never met");
        thread::sleep(Duration::from_millis(2));
    }
}

/// Returns once `counter` has gone up by ten.
#[track_caller]
pub fn assert_advances(mut counter: impl FnMut() -> u32) {
    let start = counter();
    wait_for(|| (counter() >= start + 10).then_some(()));
}
