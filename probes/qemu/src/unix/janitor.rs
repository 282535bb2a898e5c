//! A shell that cleans up however this process ends.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{self, Path};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::uart::UART_FILE;

const NEW_GROUP: i32 = 0;

/// Keeps a board's private folder, and its QEMU.
///
/// The shell waits on a pipe that only this process holds open. When that closes it removes the
/// folder and kills its own process group, which QEMU has joined. Being outside the terminal's
/// foreground group also keeps Ctrl-C away from both.
#[derive(Debug)]
pub(crate) struct Janitor {
    shell: Child,
    folder: TempDir,
}

impl Janitor {
    /// `uart_path` is removed with the folder, if it then leads to the UART's socket there.
    pub fn new(uart_path: Option<&Path>) -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).prefix("ipcscope-").tempdir()?;
        let script = r#"
            read -r _
            [ "$(command -p readlink "$3")" = "$2" ] && command -p rm -f -- "$3"
            command -p rm -rf -- "$1"
            kill -s KILL 0
        "#;
        let shell = Command::new("/bin/sh")
            .args(["-c", script, "ipcscope-janitor"])
            .arg(folder.path())
            .arg(folder.path().join(UART_FILE))
            .args(uart_path.map(path::absolute).transpose()?)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(NEW_GROUP)
            .spawn()?;
        Ok(Self { shell, folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Starts a process that cannot outlive this one.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.shell.id().cast_signed()).spawn()
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        _ = self.shell.wait();
    }
}
