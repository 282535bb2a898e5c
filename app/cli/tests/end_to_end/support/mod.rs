//! Running the program and reading what it writes.

mod chip;
mod folder;
mod output;
mod process;
mod recordings;
pub mod rounds;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

pub use chip::Chip;
pub use folder::Folder;
pub use ipcscope_c_build::repository;
pub use output::{Event, Finding, Recording, Report, exported};
#[cfg(target_os = "linux")]
pub use process::limited;
pub use process::{Board, Running, failure, ipcscope, on_full_disk, success};
pub use recordings::committed;

pub const CHIP: &str = Chip::Arm.option();

/// Far longer than anything takes on a busy machine. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(240);

pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        let tried = Instant::now();
        if let Some(result) = attempt() {
            return result;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        // Slow attempts must not starve what they wait for.
        std::thread::sleep(
            tried.elapsed().clamp(Duration::from_millis(100), Duration::from_secs(1)),
        );
    }
}

/// Builds firmware, once, and gives the folder that it is in.
pub fn build_firmware(target_dir: &str, options: &[&str]) -> PathBuf {
    // Even with nothing to do, cargo would wait for every other test's build.
    static BUILDS: Mutex<BTreeMap<String, Arc<Once>>> = Mutex::new(BTreeMap::new());
    let key = format!("{target_dir} {options:?}");
    let build = BUILDS.lock().unwrap().entry(key).or_insert_with(|| Once::new().into()).clone();
    let workspace = repository().join("target-agent/firmware");
    build.call_once_force(|_| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--release", "--target-dir", target_dir]).args(options);
        // Variants need folders of their own only for what they make, not for their dependencies.
        cargo.env("CARGO_BUILD_BUILD_DIR", workspace.join("target"));
        success(cargo.current_dir(&workspace));
    });
    let target = options.iter().find_map(|option| option.strip_prefix("--target="));
    workspace.join(target_dir).join(target.unwrap_or("thumbv8m.main-none-eabi")).join("release")
}

/// One of the firmware workspace's programs, freshly built.
pub fn elf(name: &str) -> String {
    // A program for another core is built by the firmware that loads it, and left beside that.
    let binary = if name == "shell" { "hosted-shell" } else { name };
    build_firmware("target", &["--bin", binary]).join(name).display().to_string()
}

/// The same, with no optimisation.
pub fn unoptimised_elf(name: &str) -> String {
    let profile = ["opt-level=0", "lto=false"].map(|it| format!("--config=profile.release.{it}"));
    let folder = build_firmware("target/unoptimised", &["--bin", name, &profile[0], &profile[1]]);
    folder.join(name).display().to_string()
}
