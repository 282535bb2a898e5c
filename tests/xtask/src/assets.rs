//! The firmware and the recordings that the program carries for `ipcscope demo`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::FIRMWARE;
use crate::targets::BOARD_TARGET;

const FOLDER: &str = "app/cli/assets";

/// Holds a checksum of the sources that the assets were made from.
const STAMP: &str = "app/cli/assets/sources.crc";

/// Each scenario's images, of which the first gives it its name, and how to record it.
pub const SCENARIOS: [(&[&str], &[&str]); 4] = [
    (&["pipeline"], &["--duration=8s", "--inject=echo=text:hello"]),
    (&["tour", "tour-dsp"], &["--duration=8s"]),
    (&["flood"], &["--duration=3s", "--link=slow"]),
    (&["trap"], &["--duration=3s"]),
];

/// Builds the scenarios with no trace of this machine's folders, and gives the folder they are in.
pub fn build_firmware(sh: &Shell) -> Result<PathBuf> {
    let root = sh.current_dir();
    let _inside = sh.push_dir(FIRMWARE);
    cmd!(sh, "cargo fetch").run()?;
    let cargo_home = sh
        .var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let registries =
        sh.read_dir(cargo_home.context("cannot find cargo's home")?.join("registry/src"))?;
    let sysroot = PathBuf::from(cmd!(sh, "rustc --print sysroot").read()?);
    let folders = registries
        .into_iter()
        .map(|registry| (registry, "/crates"))
        .chain([(root, "/ipcscope"), (sysroot, "/rust")]);
    let flags: Vec<_> =
        folders.map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display())).collect();
    cmd!(sh, "cargo build --release -p demo --target-dir target/bundled")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .run()?;
    Ok(sh.current_dir().join(format!("target/bundled/{BOARD_TARGET}/release")))
}

pub fn rebuild(sh: &Shell) -> Result<()> {
    let built = build_firmware(sh)?;
    cmd!(sh, "cargo build -p ipcscope").run()?;
    let scratch = sh.create_temp_dir()?;
    let recording = |images: &[&str]| scratch.path().join(images[0]).with_extension("mcap");
    for (images, options) in SCENARIOS {
        let (elfs, recording) = (images.iter().map(|name| built.join(name)), recording(images));
        cmd!(sh, "cargo run --quiet -p ipcscope -- run {elfs...} --chip qemu-an521 --headless --record {recording} {options...}").run()?;
    }
    // Only now, since each change to the assets has the program built again.
    for (images, _) in SCENARIOS {
        for name in images {
            let compressed = zstd::bulk::compress(&sh.read_binary_file(built.join(name))?, 19)?;
            sh.write_file(format!("{FOLDER}/{name}.elf.zst"), compressed)?;
        }
        sh.copy_file(recording(images), FOLDER)?;
    }
    Ok(sh.write_file(STAMP, checksum(sh)?)?)
}

/// Fails if the firmware's sources have changed since the assets were made.
pub fn check_fresh(sh: &Shell) -> Result<()> {
    ensure!(
        sh.read_file(STAMP)?.trim() == checksum(sh)?.trim(),
        "the bundled firmware is older than its sources; run `cargo xtask assets`"
    );
    Ok(())
}

fn checksum(sh: &Shell) -> Result<String> {
    const PARTS: [&str; 7] = [
        "wire/src",
        "agent/src",
        "runtime/src",
        "firmware/an521",
        "firmware/demo",
        "firmware/programs",
        "firmware/tour-shared",
    ];
    let mut checksum = crc32fast::Hasher::new();
    for part in PARTS {
        let folder = sh.current_dir().join("target-agent").join(part);
        for entry in ignore::WalkBuilder::new(folder).sort_by_file_path(Path::cmp).build() {
            let path = entry?.into_path();
            if path.is_file() {
                sh.read_file(path)?.lines().for_each(|line| checksum.update(line.as_bytes()));
            }
        }
    }
    Ok(format!("{:08x}\n", checksum.finalize()))
}
