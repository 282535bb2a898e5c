//! The tests and the lints, over all the workspaces.

use std::process::Command;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::packages::{
    self, ARM_GCC, BABELTRACE, CLANG_FORMAT, CMAKE, CPPCHECK, GDB, Package, QEMU, QEMU_RISCV,
    QEMU_TRICORE, SHELLCHECK,
};
use crate::targets::{self, ARM_TARGETS, RISCV_TARGET};
use crate::{FIRMWARE, assets, c, readers};

const COST_FIRMWARE: &str = "tests/cost/firmware";
const BOARDS: &str = "target-agent/boards";

/// Programs that tests compile for themselves, to read their debug information.
const TYPES_SOURCES: &str = "app/symbols/tests/types/sources";
const IMAGES_SOURCES: &str = "app/cli/tests/end_to_end/images";

/// The crates that must also work with tracing off, and on a core with no read-modify-write.
const ON_CHIP: [&str; 5] = [
    "-pipcscope-agent",
    "-pipcscope-runtime",
    "-pipcscope-adapter",
    "-pipcscope-embassy",
    "-pipcscope-heapless",
];

const FOR_TESTS: &[Package] = &[QEMU, QEMU_RISCV, QEMU_TRICORE, GDB, ARM_GCC, BABELTRACE, CMAKE];
const FOR_LINTS: &[Package] = &[SHELLCHECK, CLANG_FORMAT, CPPCHECK, ARM_GCC];

/// The tests and the lints can then run side by side, with no two installers at work.
pub fn prepare(sh: &Shell) -> Result<()> {
    let mut build = Command::from(cmd!(sh, "cargo test --workspace --no-run")).spawn()?;
    let installed = install(sh, &[FOR_TESTS, FOR_LINTS].concat());
    ensure!(build.wait()?.success(), "the tests do not build");
    installed
}

fn install(sh: &Shell, programs: &[Package]) -> Result<()> {
    packages::install(sh, programs)?;
    readers::install(sh)?;
    targets::install(sh, &ARM_TARGETS)?;
    targets::install(sh, &[RISCV_TARGET])
}

pub fn test(sh: &Shell) -> Result<()> {
    install(sh, FOR_TESTS)?;
    assets::check_fresh(sh)?;
    // Most tests spend most of their time waiting for an emulated board that sleeps.
    let threads = (3 * std::thread::available_parallelism()?.get()).to_string();
    let threads = sh.var("RUST_TEST_THREADS").unwrap_or(threads);
    Ok(cmd!(sh, "cargo test --workspace --no-fail-fast").env("RUST_TEST_THREADS", threads).run()?)
}

pub fn fuzz(sh: &Shell, target: &str, seconds: u64, seed: u64) -> Result<()> {
    let tests = || cmd!(sh, "cargo test --workspace --lib --test end_to_end --no-fail-fast --");
    let listed = tests().args(["fuzz::", "--list"]).read()?;
    let names = listed.lines().filter_map(|line| line.strip_suffix(": test"));
    let names = Vec::from_iter(names.filter(|name| name.contains(target)));
    ensure!(!names.is_empty(), "no target has `{target}` in its name; these exist:\n{listed}");
    let tests = tests().args(["--exact", "--nocapture"]).args(names);
    Ok(tests.env("FUZZ_SECONDS", seconds.to_string()).env("FUZZ_SEED", seed.to_string()).run()?)
}

pub fn lint(sh: &Shell) -> Result<()> {
    install(sh, FOR_LINTS)?;
    cmd!(sh, "shellcheck .ci/run {BOARDS}/stm32h755/run.sh").run()?;
    readers::lint(sh)?;
    lint_compiled_by_tests(sh)?;
    c::lint(sh)?;
    let deny = ["--", "-D", "warnings"];
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo clippy --workspace --all-targets {deny...}").run()?;
    for target in ARM_TARGETS {
        for features in
            ["--no-default-features", "--features=ipcscope-agent/portable,ipcscope-runtime/faults"]
        {
            cmd!(sh, "cargo clippy {ON_CHIP...} --target {target} {features} {deny...}").run()?;
        }
    }
    // Only the agent's source depends on the architecture.
    cmd!(sh, "cargo clippy -pipcscope-agent --target {RISCV_TARGET} {deny...}").run()?;
    {
        let _inside = sh.push_dir(FIRMWARE);
        cmd!(sh, "cargo fmt --all --check").run()?;
        cmd!(
            sh,
            "cargo clippy --release --features fixtures/count-down,fixtures/executors {deny...}"
        )
        .run()?;
        cmd!(sh, "cargo clippy --release -p programs {deny...}").run()?;
        let bins = ["workers", "debuggee", "semihosted", "stimulated", "traps"]
            .map(|bin| format!("--bin={bin}"));
        cmd!(sh, "cargo clippy --release --workspace {bins...} --target {RISCV_TARGET} {deny...}")
            .run()?;
        cmd!(sh, "cargo clippy --release -p microbit --target thumbv6m-none-eabi {deny...}")
            .run()?;
    }
    {
        let _inside = sh.push_dir(BOARDS);
        cmd!(sh, "cargo fmt --all --check").run()?;
        // Only the STM32H755's source depends on its target. That folder has the macros built.
        let shared = ["--target=thumbv7em-none-eabi", "--target-dir=../firmware/target"];
        cmd!(sh, "cargo clippy --release {shared...} --features stm32h755/smps {deny...}").run()?;
    }
    let _inside = sh.push_dir(COST_FIRMWARE);
    cmd!(sh, "cargo fmt --all --check").run()?;
    for target in ARM_TARGETS {
        cmd!(sh, "cargo clippy --release --target {target} --features defmt,systemview,task-hooks {deny...}")
            .run()?;
    }
    Ok(())
}

fn lint_compiled_by_tests(sh: &Shell) -> Result<()> {
    let mut c = [sh.read_dir(TYPES_SOURCES)?, sh.read_dir(IMAGES_SOURCES)?].concat();
    c.retain(|file| file.extension().is_some_and(|extension| extension == "c"));
    let (c, define) = (&c, "-DWIRE_VERSION=1");
    cmd!(sh, "arm-none-eabi-gcc -fsyntax-only -Wall -Wextra -Werror {define} {c...}").run()?;
    cmd!(sh, "cppcheck --quiet --enable=warning,portability --error-exitcode=1 {define} {c...}")
        .run()?;

    let scratch = sh.create_temp_dir()?;
    let out = scratch.path();
    for (file, option) in [("library.rs", "--crate-type=rlib"), ("program.rs", "--extern=library")]
    {
        cmd!(sh, "rustfmt --check --edition=2024 {TYPES_SOURCES}/{file}").run()?;
        let target = "--target=thumbv7em-none-eabi";
        cmd!(sh, "clippy-driver --edition=2024 {target} --emit=metadata -Dwarnings {option}")
            .args(["--out-dir".as_ref(), out, "-L".as_ref(), out])
            .arg(format!("{TYPES_SOURCES}/{file}"))
            .env("WIRE_VERSION", "1")
            .run()?;
    }
    Ok(())
}
