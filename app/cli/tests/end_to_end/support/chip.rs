//! The emulated board of each architecture.

use std::process::Command;

use super::{build_firmware, elf, ipcscope};

/// All the fixtures that are written for both boards. One build makes them side by side.
const FOR_RISCV: [&str; 5] = [
    "--target=riscv32imac-unknown-none-elf",
    "--bin=debuggee",
    "--bin=semihosted",
    "--bin=stimulated",
    "--bin=traps",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chip {
    Arm,
    Riscv,
}

impl Chip {
    /// Its own of two things that differ.
    pub const fn pick<T: Copy>(self, arm: T, riscv: T) -> T {
        match self {
            Self::Arm => arm,
            Self::Riscv => riscv,
        }
    }

    pub const fn name(self) -> &'static str {
        self.pick("qemu-an521", "qemu-riscv")
    }

    pub const fn option(self) -> &'static str {
        self.pick("--chip=qemu-an521", "--chip=qemu-riscv")
    }

    /// A fixture, freshly built for it.
    pub fn elf(self, name: &str) -> String {
        match self {
            Self::Arm => elf(name),
            Self::Riscv => build_firmware("target", &FOR_RISCV).join(name).display().to_string(),
        }
    }

    /// `ipcscope run` of a fixture.
    pub fn run(self, name: &str, options: &[&str]) -> Command {
        let mut command = ipcscope(&["run", self.option(), &self.elf(name)]);
        command.args(options);
        command
    }
}
