//! All that a C project needs, in one file.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{CRATE, Counter, Target, Workshop, repository, run};

const NAME: &str = concat!("ipcscope-c-", env!("CARGO_PKG_VERSION"));

/// What is only of use in the repository.
const LEFT_OUT: [&str; 7] =
    ["src", "tests", "target", "build.rs", "Cargo.toml", "Cargo.lock", "cbindgen.toml"];

/// Makes `ipcscope-c-VERSION.tar.gz` in `target/c/FOLDER`, with these libraries, and gives its path.
pub fn archive(folder: &str, libraries: &[(Target, Counter)]) -> Result<PathBuf> {
    let Workshop { sh, folder, .. } = &Workshop::open(folder)?;
    let root = folder.join(NAME);
    sh.remove_path(&root)?;
    copy_folder(sh, &repository().join(CRATE), &root)?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        sh.copy_file(licence, &root)?;
    }
    for &(target, counter) in libraries {
        sh.copy_file(target.library(counter)?, sh.create_dir(root.join("lib").join(target.name))?)?;
    }
    let file = folder.join(format!("{NAME}.tar.gz"));
    run(cmd!(sh, "tar -czf {file} -C {folder} {NAME}"))?;
    Ok(file)
}

fn copy_folder(sh: &Shell, from: &Path, to: &Path) -> Result<()> {
    sh.create_dir(to)?;
    for path in sh.read_dir(from)? {
        match path.file_name().filter(|name| !LEFT_OUT.iter().any(|it| name == it)) {
            Some(name) if path.is_dir() => copy_folder(sh, &path, &to.join(name))?,
            Some(_) => sh.copy_file(path, to)?,
            None => {}
        }
    }
    Ok(())
}
