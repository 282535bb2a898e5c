//! Firmware on the FreeRTOS kernel.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{CRATE, Firmware, repository, run};

/// The demo's sources.
pub const DEMO: &str = "target-agent/firmware/freertos-demo";

/// The emulated board's port, in the kernel's folder.
pub const PORT: &str = "portable/GCC/ARM_CM33_NTZ/non_secure";

/// The kernel's folder: the one that `FREERTOS_KERNEL` names, or else that of a crate.
pub fn kernel() -> Result<PathBuf> {
    if let Some(folder) = std::env::var_os("FREERTOS_KERNEL") {
        return Ok(folder.into());
    }
    let (sh, manifest) = (Shell::new()?, repository().join("tests/c-build/freertos/Cargo.toml"));
    let metadata =
        cmd!(sh, "cargo metadata --locked --format-version 1 --manifest-path {manifest}");
    let metadata: serde_json::Value = serde_json::from_str(&run(metadata)?)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "freertos-next");
    let manifest = package.and_then(|package| package["manifest_path"].as_str());
    Ok(Path::new(manifest.context("cargo has no freertos-next")?).with_file_name("FreeRTOS-Kernel"))
}

/// An image for one core of the emulated board, with the kernel. `config` has its FreeRTOSConfig.h.
///
/// The kernel's files must give no warning either, since the hooks are compiled inside them.
pub fn image(name: &str, core: u8, config: &str) -> Result<Firmware> {
    let kernel = kernel()?;
    let own = ["list.c", "queue.c", "stream_buffer.c", "tasks.c"].map(|file| kernel.join(file));
    let port = ["port.c", "portasm.c"].map(|file| kernel.join(PORT).join(file));
    Ok(Firmware::an521(name, core)
        .includes([config, &format!("{CRATE}/freertos")])
        .includes([kernel.join("include"), kernel.join(PORT)])
        .flags(["-Os", &format!("-ffile-prefix-map={}=/FreeRTOS-Kernel", kernel.display())])
        .sources(own)
        .foreign_sources(port)
        .foreign_sources([kernel.join("portable/MemMang/heap_4.c")])
        .sources([format!("{DEMO}/hooks.c")]))
}

/// Builds the demo's two images.
pub fn demo() -> Result<[PathBuf; 2]> {
    let build = |name, core, main| {
        let sources = [main, "link.c"].map(|file| format!("{DEMO}/{file}"));
        image(name, core, DEMO)?.sources(sources).anonymous().build()
    };
    Ok([build("freertos", 0, "control.c")?, build("freertos-sensor", 1, "sensor.c")?])
}
