//! Building the firmware, and looking into the result.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, ObjectSymbol};

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/firmware");

/// An instruction set that the agent has a hot path for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Core {
    /// Thumb-2.
    M4,
    /// Thumb-1. Its code runs on the emulated Cortex-M4 too, and is counted there.
    M0,
}

impl Core {
    fn target(self) -> &'static str {
        match self {
            Self::M4 => "thumbv7em-none-eabi",
            Self::M0 => "thumbv6m-none-eabi",
        }
    }
}

/// A linked image.
pub struct Firmware {
    pub(crate) elf: Vec<u8>,
    /// The board that QEMU runs it on.
    pub(crate) machine: &'static str,
}

impl Firmware {
    /// Builds the binary `name` with `features`, and with `flags` for its own compilation.
    pub fn build(core: Core, name: &str, features: &str, flags: &[String]) -> Result<Self> {
        Self::build_with(core, name, &["--features", features], flags)
    }

    /// Builds the binary `name` with `features`, and with the agent compiled out.
    pub(crate) fn untraced(core: Core, name: &str, features: &str) -> Result<Self> {
        Self::build_with(core, name, &["--no-default-features", "--features", features], &[])
    }

    fn build_with(core: Core, name: &str, features: &[&str], flags: &[String]) -> Result<Self> {
        let output = Path::new(WORKSPACE).join("target");
        fs::create_dir_all(&output)?;
        // Every variant of a binary is written to the same path.
        let lock = File::create(output.join("variant.lock"))?;
        lock.lock()?;
        let mut cargo = cargo("rustc");
        cargo.args(["--release", "--target", core.target(), "--bin", name]).args(features);
        run(cargo.arg("--target-dir").arg(&output).arg("--").args(flags))?;
        let elf = fs::read(output.join(core.target()).join("release").join(name))?;
        Ok(Self { elf, machine: "mps2-an386" })
    }

    /// An image that calls only these `parts` of the agent; see `footprint.rs`.
    pub fn with_parts(core: Core, parts: &[&str]) -> Result<Self> {
        Self::with_parts_and(core, parts, "")
    }

    /// The same, with the agent's `features`.
    pub fn with_parts_and(core: Core, parts: &[&str], features: &str) -> Result<Self> {
        let flags: Vec<_> = parts.iter().map(|part| format!("--cfg=part=\"{part}\"")).collect();
        Self::build(core, "footprint", features, &flags)
    }

    /// Whether anything in the image can reach the panic handler.
    pub fn can_panic(&self) -> Result<bool> {
        Ok(self
            .parse()?
            .symbols()
            .any(|symbol| symbol.name().is_ok_and(|n| n.contains("panicked"))))
    }

    /// The bytes of code and constants.
    pub fn size(&self) -> Result<u64> {
        let elf = self.parse()?;
        let sections =
            [".text", ".rodata"].into_iter().filter_map(|name| elf.section_by_name(name));
        Ok(sections.map(|section| section.size()).sum())
    }

    pub(crate) fn parse(&self) -> Result<object::File<'_>> {
        Ok(object::File::parse(&*self.elf)?)
    }
}

/// Cargo in the firmware's workspace, without the flags that are meant for host code.
pub(crate) fn cargo(subcommand: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(WORKSPACE).args([subcommand, "--quiet"]);
    cargo.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
    cargo
}

/// Runs a tool to its end, and gives its output.
pub(crate) fn run(command: &mut Command) -> Result<Vec<u8>> {
    let tool = command.get_program().display().to_string();
    let output =
        command.output().with_context(|| format!("cannot run {tool}; is it installed?"))?;
    ensure!(output.status.success(), "{tool} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
