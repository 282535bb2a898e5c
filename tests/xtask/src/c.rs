//! The C interface's generated header and its archive, and the lints of all C.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ipcscope_c_build::{AN521, CRATE, Counter, M0, M33, TARGETS, archive};
use xshell::{Shell, cmd};

const GENERATOR: &str = "tests/c-header";

/// Every C and C++ file below these is linted. The compiler's warnings are errors as it is built.
const FOLDERS: [&str; 3] = ["target-agent", "tests/cost", "app/cli/tests/end_to_end/shims"];

fn header_path() -> PathBuf {
    Path::new(CRATE).join("include/ipcscope_api.h")
}

fn generate_header(sh: &Shell) -> Result<String> {
    let header = cmd!(sh, "cargo run --quiet --manifest-path {GENERATOR}/Cargo.toml").read()?;
    Ok(header + "\n")
}

pub fn write_header(sh: &Shell) -> Result<()> {
    Ok(sh.write_file(header_path(), generate_header(sh)?)?)
}

pub fn write_archive(sh: &Shell) -> Result<()> {
    check_header(sh)?;
    let libraries = TARGETS.map(|target| [Counter::Up, Counter::Down].map(|it| (target, it)));
    println!("{}", archive("archive", libraries.as_flattened())?.display());
    Ok(())
}

fn check_header(sh: &Shell) -> Result<()> {
    ensure!(
        sh.read_file(header_path())? == generate_header(sh)?,
        "ipcscope_api.h is older than its sources; run `cargo xtask c-header`"
    );
    Ok(())
}

pub fn lint(sh: &Shell) -> Result<()> {
    check_header(sh)?;
    lint_c(sh)?;
    let deny = ["--", "-D", "warnings"];
    {
        let _inside = sh.push_dir(GENERATOR);
        cmd!(sh, "cargo fmt --check").run()?;
        cmd!(sh, "cargo clippy {deny...}").run()?;
    }
    let _inside = sh.push_dir(CRATE);
    cmd!(sh, "cargo fmt --check").run()?;
    let targets = [M0, M33].map(|target| format!("--target={}", target.rust));
    Ok(cmd!(sh, "cargo clippy {targets...} {deny...}").run()?)
}

fn lint_c(sh: &Shell) -> Result<()> {
    let folders = FOLDERS.iter().map(|folder| sh.current_dir().join(folder));
    let found = folders.flat_map(ignore::Walk::new).flatten().map(ignore::DirEntry::into_path);
    let is =
        |file: &Path, kinds: &[&str]| kinds.iter().any(|it| file.extension() == Some(it.as_ref()));
    let files: Vec<_> = found
        .filter(|file| is(file, &["c", "cpp", "h"]) && !file.ends_with(header_path()))
        .collect();
    cmd!(sh, "clang-format --dry-run --Werror").args(&files).quiet().run()?;
    let checks = ["--enable=warning,portability", "--inline-suppr", "--error-exitcode=1"];
    let cppcheck =
        cmd!(sh, "cppcheck --quiet {checks...} -DIPCSCOPE_ENABLED=1 -I{CRATE}/include -I{AN521}");
    Ok(cppcheck.args(files.iter().filter(|file| !is(file, &["h"]))).quiet().run()?)
}
