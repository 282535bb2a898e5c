//! Compiling and linking C and C++ with arm-none-eabi-gcc.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::cmd;

use crate::{CRATE, Counter, M33, Target, Workshop, repository, run};

/// The emulated board's support.
pub const AN521: &str = "target-agent/firmware/an521-c";

/// What all of the project's own C must pass.
pub const WARNINGS: [&str; 3] = ["-Wall", "-Wextra", "-Werror"];

/// One image, which is linked with the library and newlib-nano.
#[derive(Clone, Debug)]
pub struct Firmware {
    name: String,
    target: Target,
    counter: Counter,
    /// Each with whether it is the project's own.
    sources: Vec<(PathBuf, bool)>,
    flags: Vec<OsString>,
    link_flags: Vec<OsString>,
}

impl Firmware {
    /// It has no startup code or linker script yet. Images that differ need different names.
    pub fn new(name: &str, target: Target) -> Self {
        let (sources, flags, link_flags) = Default::default();
        Self { name: name.into(), target, counter: Counter::Up, sources, flags, link_flags }
            .flags(["-O2", "-g", "-ffunction-sections", "-fdata-sections"])
            .includes([format!("{CRATE}/include")])
            .link_flags(["-nostartfiles", "--specs=nano.specs", "-Wl,--gc-sections"])
    }

    /// An image for one core of the emulated board, with the board's support.
    pub fn an521(name: &str, core: u8) -> Self {
        Self::new(name, M33)
            .includes([AN521])
            .sources(["startup.c", "an521.c"].map(|file| format!("{AN521}/{file}")))
            .link_flags((core == 1).then_some("-Wl,--defsym=SECOND_IMAGE=1"))
            .link_flags([format!("-Wl,-T,{AN521}/an521.ld")])
    }

    /// Builds it for another core or calling convention.
    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Links the library for such a clock.
    pub fn counter(self, counter: Counter) -> Self {
        Self { counter, ..self }
    }

    /// Adds files that must give no warning.
    pub fn sources(mut self, files: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.sources.extend(files.into_iter().map(|file| (file.into(), true)));
        self
    }

    /// Adds another project's files, which may.
    pub fn foreign_sources(mut self, files: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.sources.extend(files.into_iter().map(|file| (file.into(), false)));
        self
    }

    /// Adds folders of headers.
    pub fn includes(self, folders: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.flags(folders.into_iter().map(|it| format!("-I{}", it.as_ref().display())))
    }

    /// Adds options for both compiling and linking. The later of two wins.
    pub fn flags(mut self, flags: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Adds options for linking.
    pub fn link_flags(mut self, flags: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.link_flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Leaves the repository's place on this machine out of it, for an image that is handed out.
    pub fn anonymous(self) -> Self {
        self.flags([format!("-ffile-prefix-map={}=/ipcscope", repository().display())])
    }

    /// Compiles all of it, each time, and gives the path of `NAME.elf`.
    pub fn build(&self) -> Result<PathBuf> {
        let library = self.target.library(self.counter)?;
        let shop = Workshop::open(&format!("firmware/{}", self.name))?;
        let Workshop { sh, folder, .. } = &shop;
        let gcc = || cmd!(sh, "arm-none-eabi-gcc").args(self.target.flags).args(&self.flags);
        let mut objects = Vec::new();
        for (index, (source, is_ours)) in self.sources.iter().enumerate() {
            let object = folder.join(format!("{index}.o"));
            let warnings = WARNINGS.iter().filter(|_| *is_ours);
            run(gcc().args(warnings).arg("-c").arg(source).arg("-o").arg(&object))?;
            objects.push(object);
        }
        let (linked, elf) = (folder.join("linked"), folder.join(format!("{}.elf", self.name)));
        run(gcc().args(objects).args(&self.link_flags).arg(library).arg("-o").arg(&linked))?;
        // Another test may be running the old one.
        std::fs::rename(linked, &elf)?;
        Ok(elf)
    }
}
