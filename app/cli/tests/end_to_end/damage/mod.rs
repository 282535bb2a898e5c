//! Input that is cut short, corrupted, oversized or made to be taken for more than text.

mod limits;
mod recordings;
mod text;

use std::process::Command;

use ipcscope_fuzz::assert_text;
use tempfile::TempDir;

use crate::support::ipcscope;

/// A folder of files, in which the program is run.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    /// No argument has a space in it.
    fn command(&self, arguments: &str) -> Command {
        let mut command = ipcscope(&Vec::from_iter(arguments.split(' ')));
        command.current_dir(&self.0);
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
