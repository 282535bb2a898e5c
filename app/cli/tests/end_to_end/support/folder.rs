//! A folder of files, in which the program is run.

use std::path::Path;
use std::process::Command;

use ipcscope_fuzz::assert_text;
use tempfile::TempDir;

use super::ipcscope;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self::new();
        for (name, contents) in files {
            folder.write(name, contents);
        }
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path().join(name), contents).unwrap();
        self
    }

    /// No argument has a space in it.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = ipcscope(&Vec::from_iter(arguments.split_whitespace()));
        command.current_dir(self.path());
        command
    }

    /// Gives the status and the output of a command, which must not crash, and must write only text.
    pub fn run(&self, arguments: &str) -> (i32, String) {
        let output = self.command(arguments).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert_text(&format!("{out}{err}"));
        let status = output.status.code().filter(|status| (0..4).contains(status));
        (status.expect(&err), if out.is_empty() { err } else { out })
    }
}
