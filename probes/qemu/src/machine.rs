//! Everything that is particular to one emulated board.

use std::ops::Range;
use std::process::{Command, Stdio};

use crate::Error;
use crate::architecture::Architecture;
use crate::cortex_m::{CORTEX_M, restart_an521_core};
use crate::riscv::RV32;
use crate::stub::Stub;
use crate::transfer::Fault;

/// Resets one core alone, and says whether that could be done now.
type RestartCore = fn(&mut Stub, usize) -> Result<bool, Fault>;

/// Its installer leaves the `PATH` as it is.
const WINDOWS_PACKAGE: &str =
    "winget: SoftwareFreedomConservancy.QEMU, and put its folder on the PATH";

/// A kind of board that QEMU emulates.
#[derive(Debug)]
pub struct Machine {
    /// Its name as a `--chip`.
    pub chip: &'static str,
    /// Its probe-rs target description, in YAML.
    pub description: &'static str,
    /// The RAM in which its firmware keeps its variables.
    pub ram: Range<u32>,
    pub(crate) restart_core: Option<RestartCore>,
    pub(crate) architecture: &'static Architecture,
    pub(crate) program: &'static str,
    pub(crate) packages: &'static str,
    pub(crate) model: &'static str,
    pub(crate) arguments: &'static [&'static str],
    /// How QEMU's GDB stub names each core, as a process and a thread.
    pub(crate) cores: &'static [(u8, u8)],
    /// The RAM that QEMU can share. It does not notice this process's writes, so code that is
    /// placed there may run stale.
    pub(crate) shared_ram: Option<Range<u32>>,
    /// The part of that RAM which is for code. QEMU is told of writes to it, which pauses the cores.
    pub(crate) shared_code: Range<u32>,
}

impl Machine {
    /// Arm's MPS2+ with the AN521 image: two Cortex-M33.
    pub const AN521: &Self = &Self {
        chip: "qemu-an521",
        description: include_str!("an521.yaml"),
        ram: 0x8000_0000..0x8100_0000,
        restart_core: Some(restart_an521_core),
        architecture: &CORTEX_M,
        program: "qemu-system-arm",
        packages: "apt, dnf or pacman: qemu-system-arm, brew: qemu",
        model: "mps2-an521",
        // QEMU's reset of this board forgets core 1, which would run on. A loader that is given
        // a start address resets its core, and so powers this one off. The address is never used.
        arguments: &["-device", "loader,cpu-num=1,addr=0x10000000"],
        cores: &[(1, 1), (2, 2)],
        shared_ram: Some(0x8000_0000..0x8100_0000),
        shared_code: 0..0,
    };

    /// The BBC micro:bit's nRF51822: one Cortex-M0.
    pub const MICROBIT: &Self = &Self {
        chip: "qemu-microbit",
        description: include_str!("microbit.yaml"),
        ram: 0x2000_0000..0x2000_4000,
        restart_core: None,
        model: "microbit",
        arguments: &[],
        cores: &[(1, 1)],
        shared_ram: None,
        shared_code: 0..0,
        ..*Self::AN521
    };

    /// QEMU's own `virt`: four RV32 harts.
    pub const VIRT: &Self = &Self {
        chip: "qemu-riscv",
        description: include_str!("virt.yaml"),
        ram: 0x8040_0000..0x8100_0000,
        restart_core: None,
        architecture: &RV32,
        program: "qemu-system-riscv32",
        packages: "apt: qemu-system-misc or qemu-system-riscv, dnf or pacman: qemu-system-riscv, \
                   brew: qemu",
        model: "virt",
        arguments: &["-smp", "4", "-m", "64M", "-bios", "none"],
        cores: &[(1, 1), (1, 2), (1, 3), (1, 4)],
        // More than the description has, as each reset writes a device tree near the end.
        shared_ram: Some(0x8000_0000..0x8400_0000),
        shared_code: 0x8000_0000..0x8040_0000,
    };

    /// Every emulated board.
    pub const ALL: &[&Self] = &[Self::AN521, Self::MICROBIT, Self::VIRT];

    /// The emulated board called `chip`, if there is one.
    pub fn named(chip: &str) -> Option<&'static Self> {
        let mut machines = Self::ALL.iter().copied();
        machines.find(|machine| machine.chip.eq_ignore_ascii_case(chip))
    }

    /// Whether its memory answers only while the core is halted. With no shared RAM, every access
    /// goes through QEMU's stub, which stops the core, so the board does not hide that.
    pub fn must_halt_to_read(&self) -> bool {
        self.shared_ram.is_none()
    }

    /// The cores that can be reset while the others run on.
    pub fn resets_cores_alone(&self) -> Range<usize> {
        0..self.restart_core.map_or(0, |_| self.cores.len())
    }

    /// How the installed QEMU introduces itself, or why this board cannot run here.
    pub fn qemu_version(&self) -> Result<String, Error> {
        let output = Command::new(self.program)
            .arg("--version")
            .stdin(Stdio::null())
            .output()
            .map_err(|error| self.spawn_error(error))?;
        let text = String::from_utf8_lossy(&output.stdout);
        Ok(text.lines().next().unwrap_or(self.program).to_owned())
    }

    pub(crate) fn spawn_error(&self, error: std::io::Error) -> Error {
        match error.kind() {
            std::io::ErrorKind::NotFound => {
                let packages = if cfg!(windows) { WINDOWS_PACKAGE } else { self.packages };
                Error::NotInstalled { program: self.program, packages }
            }
            _ => Error::Host(error),
        }
    }
}

/// How time passes on an emulated board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clock {
    /// An instruction takes 8 ns, however busy the host is.
    ///
    /// The cores take turns: one runs until it executes `wfi`, or on Arm `wfe` or `yield`. While all
    /// of them sleep, time follows the host's, so a busy host can make the timer that wakes them late.
    #[default]
    Counted,
    /// Each core is a host thread and time is the host's, so races are real and so are stalls.
    Parallel,
}

impl Clock {
    pub(crate) fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Counted => &["-accel", "tcg", "-icount", "shift=3,sleep=on"],
            Self::Parallel => &["-accel", "tcg,thread=multi"],
        }
    }
}
