//! For build scripts: builds the programs that a package's firmware carries and loads.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use object::Endianness;
use object::elf::PT_LOAD;
use object::read::elf::{ElfFile32, ProgramHeader};

/// Builds these binaries of the `programs` package, for `an521::image!`. The ELF of each is left
/// beside the calling package's own binaries, where a debugger needs it.
pub fn programs(names: &[&str]) {
    let out = PathBuf::from(variable("OUT_DIR"));
    let profile = variable("PROFILE");
    let binaries = out.ancestors().find(|folder| folder.ends_with(&profile));
    let binaries = binaries.expect("OUT_DIR is inside the profile's folder");
    let built = build(names, &binaries.join("embedded"));
    for name in names {
        let elf = fs::read(built.join(name)).expect("cargo has built it");
        fs::write(out.join(format!("{name}.bin")), flatten(&elf)).expect("OUT_DIR is writable");
        // A debugger may be reading the one that is there.
        if !fs::read(binaries.join(name)).is_ok_and(|old| old == elf) {
            fs::write(binaries.join(name), elf).expect("the target folder is writable");
        }
        watch_sources(&built.join(format!("{name}.d")));
    }
    for file in ["Cargo.toml", "Cargo.lock", "programs/Cargo.toml"] {
        println!("cargo::rerun-if-changed={}", workspace().join(file).display());
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name} for build scripts"))
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is in the workspace")
}

/// Stable cargo cannot depend on a binary, so a second one runs, in a folder that the first has not
/// locked. It inherits the first's flags through `CARGO_ENCODED_RUSTFLAGS`.
fn build(names: &[&str], target_dir: &Path) -> PathBuf {
    let target = variable("TARGET");
    let status = Command::new(variable("CARGO"))
        .args(["build", "--release", "--package=programs", "--target", &target, "--target-dir"])
        .arg(target_dir)
        .args(names.iter().flat_map(|name| ["--bin", name]))
        .current_dir(workspace())
        // Or a run of clippy would leave another ELF than the one that was embedded.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env("CARGO_BUILD_BUILD_DIR", target_dir)
        .status();
    assert!(status.is_ok_and(|status| status.success()), "cannot build {names:?}");
    target_dir.join(target).join("release")
}

/// From a rule in make's syntax, which escapes the spaces in a path.
fn watch_sources(rule: &Path) {
    let rule = fs::read_to_string(rule).expect("cargo lists each binary's sources");
    for source in rule.replace("\\ ", "\0").split_whitespace().skip(1) {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
}

/// The bytes that an ELF file loads, from the lowest address to the highest.
fn flatten(bytes: &[u8]) -> Vec<u8> {
    let elf = ElfFile32::<Endianness>::parse(bytes).expect("the linker makes 32-bit ELF files");
    let endian = elf.endian();
    // A segment at the file's start holds only the file's own headers.
    let loaded = elf.elf_program_headers().iter().filter(|segment| {
        segment.p_type(endian) == PT_LOAD
            && segment.p_filesz(endian) != 0
            && segment.p_offset(endian) != 0
    });
    let start = loaded.clone().map(|segment| segment.p_paddr(endian)).min().unwrap_or_default();
    let mut image = Vec::new();
    for segment in loaded {
        let data = segment.data(endian, bytes).expect("the file is whole");
        let offset = (segment.p_paddr(endian) - start) as usize;
        image.resize(image.len().max(offset + data.len()), 0);
        image[offset..][..data.len()].copy_from_slice(data);
    }
    image
}
