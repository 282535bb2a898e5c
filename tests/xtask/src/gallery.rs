//! The gallery of bugs, whose images and recordings the program carries as one archive.

#[path = "../../../app/cli/src/scenarios/bugs.rs"]
#[expect(dead_code, reason = "only the program says what a bug is about")]
mod bugs;
#[path = "../../../app/cli/src/scenarios/choice.rs"]
mod choice;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use xshell::Shell;

use crate::FIRMWARE;
use crate::assets::{AN521, build_rust, record};
pub use bugs::BUGS;
use bugs::Bug;

/// Builds the ELF files that run one bug, or its fixed twin.
pub fn build(sh: &Shell, bug: &Bug, fixed: bool) -> Result<Vec<PathBuf>> {
    let images = bug.images[usize::from(fixed)];
    let folder = sh.create_dir(format!("{FIRMWARE}/target/bundled/chosen"))?;
    let choose = |(image, built): (&&str, PathBuf)| {
        let (mut elf, path) = (sh.read_binary_file(built)?, folder.join(image));
        choice::choose(&mut elf, bug.name, fixed);
        sh.write_file(&path, elf)?;
        Ok(path)
    };
    images.iter().zip(build_rust(sh, images)?).map(choose).collect()
}

/// The images, and a recording of each bug and of each twin.
pub fn archive(sh: &Shell) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    archive.mode(tar::HeaderMode::Deterministic);
    let images = BTreeSet::from_iter(BUGS.iter().flat_map(|bug| bug.images.concat()));
    let images = Vec::from_iter(images);
    for (image, elf) in images.iter().zip(build_rust(sh, &images)?) {
        archive.append_path_with_name(elf, image)?;
    }
    let made = sh.create_temp_dir()?;
    for bug in BUGS {
        for (fixed, duration) in [(false, "--duration=2s"), (true, "--duration=1s")] {
            let name = bug.recording(fixed);
            let recording = made.path().join(&name);
            record(sh, AN521, &build(sh, bug, fixed)?, &recording, &[duration])?;
            archive.append_path_with_name(recording, name)?;
        }
    }
    Ok(zstd::bulk::compress(&archive.into_inner()?, 19)?)
}
