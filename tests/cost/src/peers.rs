//! Building the tracers that the agent is compared with.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::firmware::{Core, Firmware, cargo, run};

const SOURCES: [&str; 3] = ["SEGGER_SYSVIEW.c", "SEGGER_RTT.c", "SEGGER_RTT_ASM_ARMv7M.S"];

/// One load, as its default on Cortex-M4 is, and less than its default call on Cortex-M0.
const TIMESTAMP: &str = "-DSEGGER_SYSVIEW_GET_TIMESTAMP()=({ extern volatile U32 CLOCK; CLOCK; })";

/// SystemView's C source, compiled for one core.
pub(crate) struct SystemView {
    core: Core,
    objects: tempfile::TempDir,
}

impl SystemView {
    pub(crate) fn compile(core: Core) -> Result<Self> {
        let (library, objects) = (library()?, tempfile::tempdir()?);
        let mut gcc = Command::new("arm-none-eabi-gcc");
        gcc.current_dir(&objects).arg(match core {
            Core::M4 => "-mcpu=cortex-m4",
            Core::M0 => "-mcpu=cortex-m0plus",
        });
        gcc.args(["-c", "-O2", "-mthumb", "-ffunction-sections", "-fdata-sections", TIMESTAMP]);
        gcc.arg("-I").arg(library.join("Config"));
        gcc.args(SOURCES.map(|source| library.join("SEGGER").join(source)));
        run(&mut gcc).context("SystemView needs gcc-arm-none-eabi and libnewlib-arm-none-eabi")?;
        Ok(Self { core, objects })
    }

    /// The firmware that runs the workload on it.
    pub(crate) fn puts(&self) -> Result<Firmware> {
        Firmware::build(self.core, "systemview_puts", "systemview", &self.link(&[]))
    }

    /// An image that holds nothing else but what these of its `functions` reach.
    pub(crate) fn with_functions(&self, functions: &[&str]) -> Result<Firmware> {
        Firmware::build(self.core, "footprint", "", &self.link(functions))
    }

    fn link(&self, kept: &[&str]) -> Vec<String> {
        let object = |source| self.objects.path().join(source).with_extension("o");
        let objects = SOURCES.map(|source| object(source).display().to_string());
        let kept = kept.iter().map(|function| format!("--undefined=SEGGER_SYSVIEW_{function}"));
        let clock = kept.len().ne(&0).then(|| "--defsym=CLOCK=0".to_owned());
        kept.chain(clock).chain(objects).map(|argument| format!("-Clink-arg={argument}")).collect()
    }
}

/// Where cargo keeps the C source that the `systemview-target` crate carries.
fn library() -> Result<PathBuf> {
    let metadata = run(cargo("metadata").arg("--format-version=1"))?;
    let metadata: serde_json::Value = serde_json::from_slice(&metadata)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest = packages
        .find(|package| package["name"] == "systemview-target")
        .and_then(|package| package["manifest_path"].as_str())
        .context("cargo did not fetch systemview-target")?;
    Ok(Path::new(manifest).with_file_name("lib"))
}

/// The firmware that runs the workload on defmt.
pub(crate) fn defmt(core: Core) -> Result<Firmware> {
    Firmware::build(core, "defmt_puts", "defmt", &["-Clink-arg=-Tdefmt.x".to_owned()])
}
