//! The Python readers that check the exports, in an environment of their own.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::packages::{self, PYTHON};

const SOURCES: &str = "tests/readers";
const ENVIRONMENT: &str = "target/readers";

/// Makes the environment, unless it works and has the pinned packages.
pub fn install(sh: &Shell) -> Result<()> {
    let pinned = format!("{SOURCES}/requirements.txt");
    let installed = format!("{ENVIRONMENT}/requirements.txt");
    let python = sh.current_dir().join(ENVIRONMENT).join("bin/python");
    if python.exists() && sh.read_file(&installed).ok() == Some(sh.read_file(&pinned)?) {
        return Ok(());
    }
    packages::install(sh, &[PYTHON])?;
    cmd!(sh, "python3 -m venv --clear {ENVIRONMENT}").run()?;
    cmd!(
        sh,
        "{python} -m pip install --quiet --disable-pip-version-check --no-compile -r {pinned}"
    )
    .run()
    .context("cannot install the Python readers; check that pip can reach its index")?;
    Ok(sh.copy_file(pinned, installed)?)
}

pub fn lint(sh: &Shell) -> Result<()> {
    let python = sh.current_dir().join(ENVIRONMENT).join("bin/python");
    cmd!(sh, "{python} -m ruff check --no-cache {SOURCES}").run()?;
    cmd!(sh, "{python} -m ruff format --check --no-cache {SOURCES}").run()?;
    Ok(cmd!(sh, "{python} -m mypy --strict --cache-dir {ENVIRONMENT}/mypy {SOURCES}").run()?)
}
