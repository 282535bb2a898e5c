//! Installs Rust's libraries for the firmware's targets.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// The emulated board's Cortex-M33.
pub const BOARD_TARGET: &str = "thumbv8m.main-none-eabi";

/// The harts of the other emulated board.
pub const RISCV_TARGET: &str = "riscv32imac-unknown-none-elf";

/// The Cortex-M33, Cortex-M4 and Cortex-M0+, on which the agent's cost is measured.
pub const ARM_TARGETS: [&str; 3] = [BOARD_TARGET, "thumbv7em-none-eabi", "thumbv6m-none-eabi"];

const LIBRARIES: [&str; 3] = ["libcore-", "liballoc-", "libcompiler_builtins-"];

/// Installs whichever of `targets` are missing.
pub fn install(sh: &Shell, targets: &[&str]) -> Result<()> {
    for target in targets {
        let folder =
            PathBuf::from(cmd!(sh, "rustc --print target-libdir --target {target}").read()?);
        if sh.read_dir(&folder).is_ok_and(|files| !files.is_empty()) {
            continue;
        }
        eprintln!("Installing Rust's libraries for {target}.");
        if cmd!(sh, "rustup target add {target}").run().is_err() {
            eprintln!("rustup cannot, so they will be built from conda-forge's rust-src.");
            build_from_source(sh, target, &folder)
                .with_context(|| format!("cannot install {target}; run `rustup target add {target}` where there is a network"))?;
        }
    }
    Ok(())
}

/// For machines on which rustup has no network.
fn build_from_source(sh: &Shell, target: &str, folder: &Path) -> Result<()> {
    let scratch = sh.create_temp_dir()?;
    let _inside = sh.push_dir(scratch.path());
    let version = cmd!(sh, "rustc --version").read()?;
    let version = version.split(' ').nth(1).context("rustc gave no version")?;
    let source = scratch.path().join("source");
    cmd!(sh, "micromamba create --yes --quiet --no-deps --prefix {source} --channel conda-forge rust-src={version}").run()?;
    sh.write_file(
        "Cargo.toml",
        "[package]\nname = 'empty'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n",
    )?;
    sh.write_file("lib.rs", "#![no_std]\n")?;
    // The scratch folder's name would otherwise be in every image.
    let remap = format!("--remap-path-prefix={}=/rust", scratch.path().display());
    // As in Rust's own build. Without them, RISC-V's panics save no return address for a backtrace.
    let frames = "-Cforce-frame-pointers=yes";
    cmd!(sh, "cargo build --release -Zbuild-std=core,alloc --target {target} --target-dir built")
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", format!("-Cembed-bitcode=yes\x1f{frames}\x1f{remap}"))
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", source.join("lib/rustlib/src/rust/library"))
        .run()?;
    sh.create_dir(folder)?;
    for file in sh.read_dir(format!("built/{target}/release/deps"))? {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if LIBRARIES.iter().any(|library| name.starts_with(library)) {
            sh.copy_file(&file, folder)?;
        }
    }
    Ok(())
}
