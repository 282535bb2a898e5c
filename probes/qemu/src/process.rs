//! The QEMU process, which never outlives this one.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use crate::uart::UART_FILE;
use crate::{BoardOptions, Error, Machine, Uart};

/// The file in the board's folder that holds the shared RAM.
pub(crate) const RAM_FILE: &str = "ram";

/// A running QEMU, paused before its first instruction.
#[derive(Debug)]
pub(crate) struct Process {
    qemu: Child,
    stderr: PathBuf,
    /// Why it ended, once it has.
    ending: Option<String>,
}

impl Process {
    /// Starts QEMU. The pipes lead to its GDB stub, which no other process can therefore reach.
    pub fn spawn(
        machine: &Machine,
        options: &BoardOptions,
        folder: &Folder,
    ) -> Result<(Self, ChildStdin, ChildStdout), Error> {
        let stderr = folder.path().join("stderr");
        let mut command = machine.command()?;
        command
            .args(["-nodefaults", "-display", "none", "-S", "-gdb", "stdio"])
            .args(options.clock.arguments())
            .args(options.uart.iter().flat_map(Uart::arguments))
            .args(machine.arguments)
            .args(["-machine", machine.model])
            .args(machine.shared_ram.iter().flat_map(|ram| backing(ram.len())))
            // The path then needs no escaping, and a lock-up's core dump is cleared away too.
            .current_dir(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(&stderr).map_err(Error::Host)?);
        let mut qemu = spawn_in_group(&mut command, folder.janitor.id())
            .map_err(|error| machine.spawn_error(error))?;
        let input = qemu.stdin.take().expect("stdin is piped");
        let output = qemu.stdout.take().expect("stdout is piped");
        let process = Self { qemu, stderr, ending: None };
        Ok((process, input, output))
    }

    /// Why QEMU ended, or `None` while it lives.
    pub fn ending(&mut self) -> Option<&str> {
        if self.ending.is_none()
            && let Ok(Some(status)) = self.qemu.try_wait()
        {
            self.ending = Some(self.last_words().unwrap_or_else(|| status.to_string()));
        }
        self.ending.as_deref()
    }

    /// Ends QEMU for `reason`. Returns that, unless QEMU had ended for a reason of its own.
    pub fn kill(&mut self, reason: &str) -> String {
        if let Some(ending) = self.ending() {
            return ending.to_owned();
        }
        _ = self.qemu.kill();
        _ = self.qemu.wait();
        let ending = self.last_words().unwrap_or_else(|| reason.to_owned());
        self.ending.insert(ending).clone()
    }

    /// The last complaint. A fatal error is followed by a register dump, which says less.
    fn last_words(&self) -> Option<String> {
        let text = fs::read_to_string(&self.stderr).ok()?;
        let complaints = || {
            let lines = text.lines().rev();
            lines.filter(|line| !line.is_empty() && !line.contains("warning:"))
        };
        let signed = complaints().find(|line| line.starts_with("qemu"));
        signed.or_else(|| complaints().next()).map(str::to_owned)
    }
}

/// The arguments that keep `size` bytes of RAM in [`RAM_FILE`].
fn backing(size: usize) -> [String; 4] {
    let file = format!("memory-backend-file,id=ram,size={size},mem-path={RAM_FILE},share=on");
    ["-machine".into(), "memory-backend=ram".into(), "-object".into(), file]
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.qemu.kill();
        _ = self.qemu.wait();
    }
}

/// A private temporary folder, and a shell that cleans up however this process ends.
///
/// The shell waits on a pipe that only this process holds open. When that closes it removes the
/// folder and kills its own process group, which QEMU has joined. Being outside the terminal's
/// foreground group also keeps Ctrl-C away from both.
#[derive(Debug)]
pub(crate) struct Folder {
    janitor: Child,
    folder: tempfile::TempDir,
}

impl Folder {
    /// `uart_link` is removed with the folder, if it then leads to the UART's socket there.
    pub fn create(uart_link: Option<&Path>) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("ipcscope-").tempdir()?;

        let script = r#"
            read -r _
            [ "$(command -p readlink "$3")" = "$2" ] && command -p rm -f -- "$3"
            command -p rm -rf -- "$1"
            kill -s KILL 0
        "#;
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", script, "ipcscope-janitor"])
            .arg(folder.path())
            .arg(folder.path().join(UART_FILE))
            .args(uart_link.map(path::absolute).transpose()?)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let janitor = spawn_in_group(&mut command, NEW_GROUP)?;
        Ok(Self { janitor, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        _ = self.janitor.wait();
    }
}

const NEW_GROUP: u32 = 0;

#[cfg(unix)]
fn spawn_in_group(command: &mut Command, leader: u32) -> io::Result<Child> {
    std::os::unix::process::CommandExt::process_group(command, leader.cast_signed()).spawn()
}

#[cfg(not(unix))]
fn spawn_in_group(_: &mut Command, _: u32) -> io::Result<Child> {
    Err(io::ErrorKind::Unsupported.into())
}
