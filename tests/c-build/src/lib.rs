//! Builds the C library, and C firmware that uses it, for tests, benchmarks and xtask.
//!
//! A relative path is from the repository's root. All that is built goes in its `target/c`.

mod archive;
mod firmware;
pub mod freertos;
mod library;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

pub use archive::archive;
pub use firmware::{AN521, Firmware, WARNINGS};
pub use library::{Counter, M0, M4, M4F, M33, M33F, TARGETS, Target};

/// The C interface's crate, with its headers and its adapters.
pub const CRATE: &str = "target-agent/adapters/c";

/// The repository's root.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("it is in tests/c-build")
}

/// A `CARGO_ENCODED_RUSTFLAGS` that leaves no trace of this machine's folders in what is built.
pub fn anonymous_rustflags(sh: &Shell) -> Result<String> {
    let sysroot = PathBuf::from(run(cmd!(sh, "rustc --print sysroot"))?.trim());
    let cargo_home = sh.var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let registries =
        sh.read_dir(cargo_home.context("cannot find cargo's home")?.join("registry/src"))?;
    let folders = registries.into_iter().map(|registry| (registry, "/crates"));
    let remaps = folders
        .chain([(repository().into(), "/ipcscope"), (sysroot, "/rust")])
        .map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display()));
    Ok(Vec::from_iter(remaps).join("\x1f"))
}

/// A folder of `target/c`, which no other thread or process builds in meanwhile.
struct Workshop {
    sh: Shell,
    folder: PathBuf,
    _lock: File,
}

impl Workshop {
    fn open(name: &str) -> Result<Self> {
        let sh = Shell::new()?;
        sh.change_dir(repository());
        let folder = sh.create_dir(Path::new("target/c").join(name))?;
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        Ok(Self { sh, folder, _lock: lock })
    }
}

/// Runs a command, whose complaints become the error.
fn run(command: xshell::Cmd<'_>) -> Result<String> {
    let name = command.to_string();
    let output = command.quiet().ignore_status().output()?;
    let complaints = String::from_utf8_lossy(&output.stderr);
    anyhow::ensure!(output.status.success(), "`{name}` failed:\n{complaints}");
    Ok(String::from_utf8(output.stdout)?)
}
