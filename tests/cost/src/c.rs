//! The programs in C that measure the C library.

use std::fs;

use anyhow::Result;
use ipcscope_c_build::{CRATE, Firmware as Build};

use crate::Firmware;
use crate::puts::Costs;

const HERE: &str = "tests/cost/c";
/// The shims' tests, whose stand-ins take the place of the real libraries.
const SHIMS: &str = "app/cli/tests/end_to_end/shims";

/// One program, and the shims that trace it.
pub(crate) struct Program {
    build: Build,
    shims: &'static [&'static str],
}

impl Program {
    pub(crate) fn calls() -> Result<Self> {
        Ok(Self::new(Build::an521("cost-calls", 0), "calls.c", &[]))
    }

    pub(crate) fn freertos() -> Result<Self> {
        let config = format!("{CRATE}/freertos/tests");
        let kernel = ipcscope_c_build::freertos::image("cost-freertos", 0, &config)?;
        Ok(Self::new(kernel.flags(["-O2"]), "freertos.c", &[]))
    }

    pub(crate) fn rpmsg_lite() -> Result<Self> {
        let build = on_stand_ins("rpmsg-lite", &["rpmsg_lite"], &["rpmsg_lite"])?;
        let link = [format!("{SHIMS}/over_rpmsg_lite.c")];
        Ok(Self::new(build.sources(link), "rpmsg.c", &["rpmsg_lite"]))
    }

    pub(crate) fn openamp() -> Result<Self> {
        let build = on_stand_ins("openamp", &["openamp"], &["openamp"])?;
        Ok(Self::new(build.sources([format!("{SHIMS}/over_openamp.c")]), "rpmsg.c", &["openamp"]))
    }

    pub(crate) fn pico() -> Result<Self> {
        let sources = ["pico/pico_util", "pico/pico_multicore"];
        let headers = ["pico/pico_util/include", "pico/pico_multicore/include"];
        let build = on_stand_ins("pico", &sources, &headers)?;
        let build = build.flags([format!("-include{HERE}/pico.h")]);
        Ok(Self::new(build, "pico.c", &["pico_queue", "pico_fifo"]))
    }

    fn new(build: Build, cases: &str, shims: &'static [&'static str]) -> Self {
        Self { build: build.sources(["bench.c", cases].map(|it| format!("{HERE}/{it}"))), shims }
    }

    pub(crate) fn untraced(&self) -> Result<Costs> {
        costs(self.build.clone().flags(["-DIPCSCOPE_ENABLED=0"]))
    }

    pub(crate) fn traced(&self) -> Result<Costs> {
        let shims = || self.shims.iter().map(|shim| format!("{CRATE}/shims/ipcscope_{shim}"));
        let build = self.build.clone().sources(shims().map(|shim| shim + ".c"));
        costs(build.link_flags(shims().map(|shim| format!("-Wl,@{shim}.wrap"))))
    }
}

/// With every C file of the stand-ins' folders `sources`.
fn on_stand_ins(name: &str, sources: &[&str], headers: &[&str]) -> Result<Build> {
    let stand_in =
        |it: &&str| ipcscope_c_build::repository().join(SHIMS).join("stand_ins").join(it);
    let mut files = Vec::new();
    for folder in sources {
        for entry in fs::read_dir(stand_in(folder))? {
            files.extend(Some(entry?.path()).filter(|it| it.extension() == Some("c".as_ref())));
        }
    }
    // The order of linking must not be the file system's.
    files.sort();
    Ok(Build::an521(&format!("cost-{name}"), 0)
        .includes([SHIMS, &format!("{CRATE}/shims")])
        .includes(headers.iter().map(stand_in))
        .sources(files))
}

fn costs(build: Build) -> Result<Costs> {
    Costs::of(&Firmware { elf: fs::read(build.build()?)?, machine: "mps2-an521" })
}
