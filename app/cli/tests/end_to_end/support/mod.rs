//! Running the program and reading what it writes.

mod output;
mod process;

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

pub use ipcscope_c_build::repository;
pub use output::{Event, Finding, Recording, Report};
pub use process::{Board, Running, failure, ipcscope, success};

pub const CHIP: &str = "--chip=qemu-an521";

/// Far longer than anything takes on a busy machine. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(240);

pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// Builds firmware, and gives the folder that it is in.
pub fn build_firmware(target_dir: &str, options: &[&str]) -> PathBuf {
    let workspace = repository().join("target-agent/firmware");
    let mut cargo = Command::new(env!("CARGO"));
    success(
        cargo
            .args(["build", "--release", "--target-dir", target_dir])
            .args(options)
            .current_dir(&workspace),
    );
    workspace.join(target_dir).join("thumbv8m.main-none-eabi/release")
}

/// One of the firmware workspace's programs, freshly built.
pub fn elf(name: &str) -> String {
    // A program for another core is built by the firmware that loads it, and left beside that.
    let binary = if name == "shell" { "hosted-shell" } else { name };
    build_firmware("target", &["--bin", binary]).join(name).display().to_string()
}
