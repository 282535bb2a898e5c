//! The firmware and the recordings that the program carries for `ipcscope demo`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ipcscope_c_build::{anonymous_rustflags, freertos};
use xshell::{Shell, cmd};

use crate::targets::{BOARD_TARGET, RISCV_TARGET};
use crate::{FIRMWARE, gallery};

const FOLDER: &str = "app/cli/assets";

/// Holds a checksum of the sources that the assets were made from.
const STAMP: &str = "app/cli/assets/sources.crc";

/// The emulated board of all but one scenario.
pub const AN521: &str = "qemu-an521";

pub struct Scenario {
    pub name: &'static str,
    pub chip: &'static str,
    /// Gives the ELF file of each image that it is asked for.
    build: fn(&Shell, &[&str]) -> Result<Vec<PathBuf>>,
    images: &'static [&'static str],
    /// For `ipcscope run`, to make its recording.
    options: &'static [&'static str],
}

pub const SCENARIOS: [Scenario; 7] = [
    Scenario {
        name: "pipeline",
        chip: AN521,
        build: build_rust,
        images: &["pipeline"],
        options: &["--duration=8s", "--inject=echo=text:hello"],
    },
    Scenario {
        name: "tour",
        chip: AN521,
        build: build_rust,
        images: &["tour", "tour-dsp"],
        options: &["--duration=8s"],
    },
    Scenario {
        name: "embassy",
        chip: AN521,
        build: build_rust,
        images: &["embassy-demo"],
        options: &[
            "--duration=8s",
            "--capture=*=all",
            "--inject=commands=SetTarget { celsius: 120 }",
        ],
    },
    Scenario {
        name: "freertos",
        chip: AN521,
        build: build_freertos,
        images: &["freertos", "freertos-sensor"],
        options: &["--duration=8s", "--inject=commands={ .action = SET_TARGET, .celsius = 120 }"],
    },
    Scenario {
        name: "workers",
        chip: "qemu-riscv",
        build: build_workers,
        images: &["workers"],
        options: &["--duration=4s"],
    },
    Scenario {
        name: "flood",
        chip: AN521,
        build: build_rust,
        images: &["flood"],
        options: &["--duration=3s", "--link=slow"],
    },
    Scenario {
        name: "trap",
        chip: AN521,
        build: build_rust,
        images: &["trap"],
        options: &["--duration=3s"],
    },
];

impl Scenario {
    /// Builds its ELF files.
    pub fn elfs(&self, sh: &Shell) -> Result<Vec<PathBuf>> {
        (self.build)(sh, self.images)
    }
}

/// Leaves no trace of this machine's folders in the images.
pub fn build_rust(sh: &Shell, images: &[&str]) -> Result<Vec<PathBuf>> {
    let _inside = sh.push_dir(FIRMWARE);
    cmd!(sh, "cargo fetch").run()?;
    cmd!(
        sh,
        "cargo build --release -p demo -p embassy-demo -p gallery --target-dir target/bundled"
    )
    .env("CARGO_ENCODED_RUSTFLAGS", anonymous_rustflags(sh)?)
    .run()?;
    let folder = sh.current_dir().join(format!("target/bundled/{BOARD_TARGET}/release"));
    Ok(images.iter().map(|image| folder.join(image)).collect())
}

fn build_workers(sh: &Shell, _: &[&str]) -> Result<Vec<PathBuf>> {
    let _inside = sh.push_dir(FIRMWARE);
    // These replace the flags of the workspace's configuration.
    let flags = anonymous_rustflags(sh)? + "\x1f-Cforce-unwind-tables";
    cmd!(
        sh,
        "cargo build --release -p workers --target {RISCV_TARGET} --target-dir target/bundled"
    )
    .env("CARGO_ENCODED_RUSTFLAGS", flags)
    .run()?;
    Ok(vec![sh.current_dir().join(format!("target/bundled/{RISCV_TARGET}/release/workers"))])
}

fn build_freertos(_: &Shell, _: &[&str]) -> Result<Vec<PathBuf>> {
    Ok(freertos::demo()?.into())
}

/// The kernel's licence asks that its notice, which heads each of its files, goes with every copy.
fn freertos_notice(sh: &Shell) -> Result<String> {
    let source = sh.read_file(freertos::kernel()?.join("tasks.c"))?;
    let comment = source.lines().skip(1).take_while(|line| !line.contains("*/"));
    let notice =
        String::from_iter(comment.flat_map(|line| [line.trim_start_matches([' ', '*']), "\n"]));
    Ok(format!("The images of the `freertos` scenario contain this.\n\n{}\n", notice.trim_end()))
}

/// Traces `elfs` on an emulated board, into `recording`.
pub fn record(
    sh: &Shell,
    chip: &str,
    elfs: &[PathBuf],
    recording: &Path,
    options: &[&str],
) -> Result<()> {
    let program = std::env::current_exe()?.with_file_name("ipcscope");
    let run = cmd!(sh, "{program} run {elfs...} --chip {chip}");
    Ok(run.args(["--headless", "--record"]).arg(recording).args(options).run()?)
}

pub fn rebuild(sh: &Shell) -> Result<()> {
    // Naming a test gives the dependencies the tests' features, so that none is built again.
    cmd!(sh, "cargo build --workspace --bin ipcscope --test end_to_end").run()?;
    let made = sh.create_temp_dir()?;
    for scenario in &SCENARIOS {
        let &Scenario { name, chip, images, options, .. } = scenario;
        let (elfs, recording) = (&scenario.elfs(sh)?, made.path().join(format!("{name}.mcap")));
        record(sh, chip, elfs, &recording, options)?;
        for (image, elf) in images.iter().zip(elfs) {
            let compressed = zstd::bulk::compress(&sh.read_binary_file(elf)?, 19)?;
            sh.write_file(made.path().join(format!("{image}.elf.zst")), compressed)?;
        }
    }
    sh.write_file(made.path().join("gallery.tar.zst"), gallery::archive(sh)?)?;
    sh.write_file(made.path().join("LICENSE-FreeRTOS"), freertos_notice(sh)?)?;
    // Only now, so that a failure leaves the old ones whole.
    for asset in sh.read_dir(made.path())? {
        sh.copy_file(asset, FOLDER)?;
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
    const PARTS: &[&str] = &[
        "wire/src",
        "agent/src",
        "runtime/src",
        "adapters/c/freertos/src",
        "adapters/c/freertos/ipcscope_freertos.h",
        "adapters/c/freertos/ipcscope_freertos_hooks.h",
        "adapters/c/include",
        "adapters/c/src",
        "adapters/common/src",
        "adapters/embassy/src",
        "adapters/heapless/src",
        "firmware/an521",
        "firmware/an521-c",
        "firmware/demo",
        "firmware/embassy-demo",
        "firmware/freertos-demo",
        "firmware/gallery",
        "firmware/programs",
        "firmware/tour-shared",
        "firmware/virt",
        "firmware/workers",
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
