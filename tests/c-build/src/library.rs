//! From the crate to a `libipcscope.a` that any C project can link.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::cmd;

use crate::{CRATE, Workshop, anonymous_rustflags, repository, run};

/// A core and a calling convention that the library is built for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its folder in the archive.
    pub name: &'static str,
    /// What rustc compiles it for. That is never a hard-float target, whose code may use the FPU: a
    /// handler would then stack its registers, and a core that has it off would fault.
    pub rust: &'static str,
    /// What has gcc compile for it.
    pub flags: &'static [&'static str],
}

/// Cortex-M0 and M0+.
pub const M0: Target = Target {
    name: "cortex-m0",
    rust: "thumbv6m-none-eabi",
    flags: &["-mthumb", "-mcpu=cortex-m0plus"],
};
/// Cortex-M4 and M7.
pub const M4: Target = Target {
    name: "cortex-m4",
    rust: "thumbv7em-none-eabi",
    flags: &["-mthumb", "-mcpu=cortex-m4", "-mfloat-abi=soft"],
};
/// The same, with floats passed in the FPU's registers.
pub const M4F: Target = Target {
    name: "cortex-m4-hard",
    rust: M4.rust,
    flags: &["-mthumb", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
};
/// Cortex-M33. The emulated board's first core has no DSP instructions.
pub const M33: Target = Target {
    name: "cortex-m33",
    rust: "thumbv8m.main-none-eabi",
    flags: &["-mthumb", "-mcpu=cortex-m33+nodsp", "-mfloat-abi=soft"],
};
/// The same, with floats passed in the FPU's registers. Only the board's second core has an FPU.
pub const M33F: Target = Target {
    name: "cortex-m33-hard",
    rust: M33.rust,
    flags: &["-mthumb", "-mcpu=cortex-m33", "-mfloat-abi=hard", "-mfpu=fpv5-sp-d16"],
};

/// All that the archive has.
pub const TARGETS: [Target; 5] = [M0, M4, M4F, M33, M33F];

/// Which way the firmware's clock counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// As most do.
    Up,
    /// It takes a library of its own.
    Down,
}

impl Counter {
    /// The name of its library.
    pub fn file(self) -> &'static str {
        match self {
            Self::Up => "libipcscope.a",
            Self::Down => "libipcscope-count-down.a",
        }
    }
}

impl Target {
    /// Builds the library, unless it is up to date, and gives its path.
    pub fn library(self, counter: Counter) -> Result<PathBuf> {
        let shop = Workshop::open("library")?;
        let library = shop.sh.create_dir(shop.folder.join(self.name))?.join(counter.file());
        let raw = self.compile(&shop, counter)?;
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        if modified(&library) <= modified(&raw).max(modified(&repository().join(file!()))) {
            seal(&shop, self, &raw, &library)?;
        }
        Ok(library)
    }

    fn compile(self, Workshop { sh, folder, .. }: &Workshop, counter: Counter) -> Result<PathBuf> {
        let (rust, feature) = (self.rust, (counter == Counter::Down).then_some("-Fcount-down"));
        let _inside = sh.push_dir(CRATE);
        let build =
            cmd!(sh, "cargo build --release --target {rust} --target-dir {folder} {feature...}");
        run(build.env("CARGO_ENCODED_RUSTFLAGS", anonymous_rustflags(sh)?))?;
        Ok(folder.join(rust).join("release/libipcscope_c.a"))
    }
}

/// Rust's archive defines `memcpy`, a panic handler and all of libgcc's functions. This links it
/// into one object that shows only `ipcscope_*`, and still has a section for each function.
fn seal(
    Workshop { sh, folder, .. }: &Workshop,
    target: Target,
    raw: &Path,
    library: &Path,
) -> Result<()> {
    let symbols = run(cmd!(sh, "arm-none-eabi-readelf --wide --symbols {raw}"))?;
    let exported =
        symbols.lines().filter(|line| line.contains(" GLOBAL ") && !line.contains(" UND "));
    let names = exported.filter_map(|line| line.split(' ').next_back());
    let roots = names.filter(|name| name.starts_with("ipcscope_")).map(|name| format!("-u{name}"));
    let (object, archive) = (folder.join("ipcscope.o"), folder.join("sealed.a"));
    run(cmd!(sh, "arm-none-eabi-ld -r --gc-sections {roots...} {raw} -o {object}"))?;
    // Tables for unwinding would bring libgcc's unwinder into the firmware. A note on the stack has
    // newer linkers warn of every file that lacks one.
    let unwanted =
        ["-R.ARM.exidx*", "-R.ARM.extab*", "-R.llvmbc", "-R.llvmcmd", "-R.note.GNU-stack"];
    let options =
        ["--wildcard", "--keep-global-symbol=ipcscope_*", "--strip-symbol=__aeabi_unwind_*"];
    run(cmd!(sh, "arm-none-eabi-objcopy {options...} {unwanted...} {object}"))?;
    if target.flags.contains(&"-mfloat-abi=hard") {
        // No float crosses the interface, so the two conventions differ only in this mark.
        let (marked, mark) = (folder.join("marked.o"), folder.join("attributes"));
        let assemble = cmd!(sh, "arm-none-eabi-gcc -c -xassembler - -o {marked}");
        run(assemble.args(target.flags).stdin(".eabi_attribute Tag_ABI_VFP_args, 1\n"))?;
        run(cmd!(sh, "arm-none-eabi-objcopy --dump-section .ARM.attributes={mark} {marked}"))?;
        run(cmd!(sh, "arm-none-eabi-objcopy --update-section .ARM.attributes={mark} {object}"))?;
    }
    sh.remove_path(&archive)?;
    run(cmd!(sh, "arm-none-eabi-ar crsD {archive} {object}"))?;
    // Another test may be linking the old one.
    Ok(std::fs::rename(archive, library)?)
}
