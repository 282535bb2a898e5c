//! The tests and the lints, over all three workspaces.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::packages::{self, SHELLCHECK};
use crate::targets::ALL_TARGETS;
use crate::{FIRMWARE, assets};

const COST_FIRMWARE: &str = "tests/cost/firmware";

/// The crates that must also work with tracing off, and on a core with no read-modify-write.
const ON_CHIP: [&str; 3] = ["-pipcscope-agent", "-pipcscope-runtime", "-pipcscope-embassy"];

pub fn test(sh: &Shell) -> Result<()> {
    assets::check_fresh(sh)?;
    Ok(cmd!(sh, "cargo test --workspace --no-fail-fast").run()?)
}

pub fn lint(sh: &Shell) -> Result<()> {
    packages::install(sh, &[SHELLCHECK])?;
    cmd!(sh, "shellcheck .ci/run").run()?;
    let deny = ["--", "-D", "warnings"];
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo clippy --workspace --all-targets {deny...}").run()?;
    for target in ALL_TARGETS {
        for features in ["--no-default-features", "--features=ipcscope-agent/portable"] {
            cmd!(sh, "cargo clippy {ON_CHIP...} --target {target} {features} {deny...}").run()?;
        }
    }
    {
        let _inside = sh.push_dir(FIRMWARE);
        cmd!(sh, "cargo fmt --all --check").run()?;
        cmd!(sh, "cargo clippy --release --features fixtures/count-down {deny...}").run()?;
        cmd!(sh, "cargo clippy --release -p programs {deny...}").run()?;
    }
    let _inside = sh.push_dir(COST_FIRMWARE);
    cmd!(sh, "cargo fmt --all --check").run()?;
    for target in ALL_TARGETS {
        cmd!(sh, "cargo clippy --release --target {target} --features defmt,systemview {deny...}")
            .run()?;
    }
    Ok(())
}
