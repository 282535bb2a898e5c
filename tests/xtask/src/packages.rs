//! Installs programs through the system's package manager.

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

/// Something that a task needs.
#[derive(Clone, Copy)]
pub struct Package {
    /// A command that succeeds once it is installed.
    proof: &'static [&'static str],
    /// Its packages, in the order of [`MANAGERS`].
    names: [&'static str; 4],
}

pub const QEMU: Package = Package {
    proof: &["qemu-system-arm", "--version"],
    names: ["qemu-system-arm", "qemu-system-arm", "qemu-system-arm", "qemu"],
};
pub const QEMU_RISCV: Package = Package {
    proof: &["qemu-system-riscv32", "--version"],
    names: ["qemu-system-misc", "qemu-system-riscv", "qemu-system-riscv", "qemu"],
};
pub const QEMU_TRICORE: Package = Package {
    proof: &["qemu-system-tricore", "--version"],
    names: ["qemu-system-misc", "qemu-system-tricore", "qemu-system-tricore", "qemu"],
};
pub const ARM_GCC: Package = Package {
    proof: &["arm-none-eabi-gcc", "-include", "string.h", "-fsyntax-only", "-xc", "-"],
    names: [
        "gcc-arm-none-eabi libnewlib-arm-none-eabi",
        "arm-none-eabi-gcc-cs arm-none-eabi-newlib",
        "arm-none-eabi-gcc arm-none-eabi-newlib",
        "gcc-arm-embedded",
    ],
};
/// Only Debian has a separate gdb for other processors.
pub const GDB: Package = Package {
    proof: &["sh", "-c", "gdb-multiarch --version || gdb -batch -ex 'set architecture arm'"],
    names: ["gdb-multiarch", "gdb", "gdb", "gdb"],
};
pub const BABELTRACE: Package =
    Package { proof: &["babeltrace2", "--version"], names: ["babeltrace2"; 4] };
pub const PYTHON: Package = Package {
    proof: &["python3", "-c", "import ensurepip"],
    names: ["python3 python3-venv", "python3", "python", "python"],
};
pub const CLANG_FORMAT: Package = Package {
    proof: &["clang-format", "--version"],
    names: ["clang-format", "clang-tools-extra", "clang", "clang-format"],
};
pub const CMAKE: Package =
    Package { proof: &["sh", "-c", "cmake --version && make --version"], names: ["cmake make"; 4] };
pub const CPPCHECK: Package = Package { proof: &["cppcheck", "--version"], names: ["cppcheck"; 4] };
pub const SHELLCHECK: Package = Package {
    proof: &["shellcheck", "--version"],
    names: ["shellcheck", "ShellCheck", "shellcheck", "shellcheck"],
};
pub const FONT: Package = Package {
    proof: &["fc-list", "--quiet", "DejaVu Sans Mono"],
    names: [
        "fontconfig fonts-dejavu-core",
        "fontconfig dejavu-sans-mono-fonts",
        "fontconfig ttf-dejavu",
        "fontconfig font-dejavu",
    ],
};
pub const WIDE_FONT: Package = Package {
    proof: &["fc-list", "--quiet", ":lang=ja"],
    names: ["fonts-wqy-microhei", "wqy-microhei-fonts", "wqy-microhei", "font-wenquanyi-micro-hei"],
};

const MANAGERS: [(&str, &[&str]); 4] = [
    ("apt-get", &["install", "--yes", "--no-install-recommends"]),
    ("dnf", &["install", "--assumeyes"]),
    ("pacman", &["--sync", "--needed", "--noconfirm"]),
    ("brew", &["install"]),
];

/// Installs whichever of `packages` are missing, saying first what it will do.
pub fn install(sh: &Shell, packages: &[Package]) -> Result<()> {
    let is_missing = |package: &&Package| {
        let proof = sh.cmd(package.proof[0]).args(&package.proof[1..]);
        proof.quiet().ignore_stdout().ignore_stderr().run().is_err()
    };
    let missing: Vec<_> = packages.iter().filter(is_missing).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let manager = MANAGERS.iter().position(|(program, _)| which::which(program).is_ok());
    let names: Vec<_> =
        missing.iter().flat_map(|package| package.names[manager.unwrap_or(0)].split(' ')).collect();
    let listed = names.join(" ");
    let Some((program, arguments)) = manager.map(|index| MANAGERS[index]) else {
        bail!(
            "no known package manager is here; install what Debian calls {listed}, and try again"
        );
    };
    eprintln!("Installing {listed} with {program}.");
    let is_root = cmd!(sh, "id -u").read()? == "0";
    let command =
        || if is_root || program == "brew" { sh.cmd(program) } else { sh.cmd("sudo").arg(program) };
    if program == "apt-get" {
        // One broken source is no reason to give up on the others.
        _ = command().arg("update").run();
    }
    if command()
        .args(arguments)
        .args(&names)
        .env("DEBIAN_FRONTEND", "noninteractive")
        .run()
        .is_err()
    {
        bail!("{program} failed; install {listed} yourself, and try again");
    }
    Ok(())
}
