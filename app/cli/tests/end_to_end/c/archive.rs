//! A CMake project outside the repository, which has only the unpacked archive.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use ipcscope_c_build::{AN521, Counter, M0, M33, M33F, archive};
use tempfile::TempDir;

use super::{FIXTURES, inspect, run};
use crate::support::{Running, repository, success};

const SOFT: &str = "-DCMAKE_C_FLAGS=-mcpu=cortex-m33+nodsp";

/// It has only some of the libraries, to save time.
static ARCHIVE: LazyLock<PathBuf> = LazyLock::new(|| {
    let libraries =
        [(M0, Counter::Up), (M33, Counter::Up), (M33F, Counter::Up), (M33, Counter::Down)];
    archive("test-archive", &libraries).unwrap()
});

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        success(Command::new("tar").arg("-xf").arg(&*ARCHIVE).current_dir(&folder));
        let board = ["an521.c", "an521.h", "an521.ld", "startup.c"].map(|file| (AN521, file));
        for (from, file) in
            board.into_iter().chain([(FIXTURES, "first.c"), (FIXTURES, "CMakeLists.txt")])
        {
            fs::copy(repository().join(from).join(file), folder.path().join(file)).unwrap();
        }
        Self(folder)
    }

    fn cmake(&self, arguments: &[&str]) -> Command {
        let mut cmake = Command::new("cmake");
        cmake.args(arguments).current_dir(&self.0);
        cmake
    }

    fn configure(&self, options: &[&str]) -> Command {
        _ = fs::remove_dir_all(self.0.path().join("build"));
        self.cmake(&[&["-Bbuild", "-DCMAKE_BUILD_TYPE=Release"], options].concat())
    }

    /// Gives the ELF, which must have been linked with `library`.
    fn build(&self, options: &[&str], library: &str) -> PathBuf {
        let (said, _) = success(&mut self.configure(options));
        assert!(said.contains(library), "{said}");
        success(&mut self.cmake(&["--build", "build"]));
        self.0.path().join("build/app")
    }
}

fn has_symbol(elf: &Path, name: &str) -> bool {
    inspect("nm", &[], elf).contains(name)
}

#[test]
fn its_release_build_gives_typed_messages() {
    let project = Project::new();
    let elf = project.build(&[SOFT], "lib/cortex-m33/libipcscope.a");
    success(run(elf).arg("--until=get and payload.number == 20 and source ~ '*first.c*'"));
    for licence in ["LICENSE-MIT", "LICENSE-APACHE"] {
        assert!(project.0.path().join("ipcscope-c-0.1.0").join(licence).exists());
    }
}

#[test]
fn it_links_the_library_that_suits_the_flags() {
    let project = Project::new();
    let hard = "-DCMAKE_C_FLAGS=-mcpu=cortex-m33 -mfloat-abi=hard";
    assert!(has_symbol(&project.build(&[hard], "lib/cortex-m33-hard/"), "ipcscope_put"));
    let m0 = "-DCMAKE_C_FLAGS=-mcpu=cortex-m0plus";
    assert!(has_symbol(&project.build(&[m0], "lib/cortex-m0/"), "ipcscope_put"));
    assert!(!has_symbol(&project.build(&[SOFT, "-DIPCSCOPE_ENABLED=OFF"], ""), "ipcscope"));
    // In a handler, that would have the core stack the FPU's registers.
    let code =
        inspect("objdump", &["-d", "--no-show-raw-insn"], &M33F.library(Counter::Up).unwrap());
    assert!(code.contains(":\tldr") && !code.contains(":\tv"), "the library uses the FPU");
}

#[test]
fn a_library_for_a_clock_that_counts_the_other_way_says_so() {
    let project = Project::new();
    let elf = project.build(&[SOFT, "-DIPCSCOPE_COUNT_DOWN=ON"], "libipcscope-count-down.a");
    let (report, _) = success(run(elf).arg("--until=trap"));
    assert!(report.contains("clock counts the wrong way"), "{report}");
}

#[test]
fn it_says_why_it_has_no_library() {
    let project = Project::new();
    for (option, words) in [
        ("-DCMAKE_C_FLAGS=", "does not compile for a Cortex-M"),
        ("-DCMAKE_C_FLAGS=-mcpu=cortex-m3", "no library for `"),
        ("-DCMAKE_C_FLAGS=-mcpu=cortex-m7 -mfloat-abi=hard", "no lib/cortex-m4-hard/libipcscope.a"),
        ("-DIPCSCOPE_CPU=m0", "one of: cortex-m0, cortex-m33,"),
    ] {
        let (_, error) = Running::new(&mut project.configure(&[option])).wait(1);
        assert!(Vec::from_iter(error.split_whitespace()).join(" ").contains(words), "{error}");
    }
}
