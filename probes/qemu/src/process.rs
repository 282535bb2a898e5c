//! The QEMU process, which never outlives this one.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use crate::host::{Janitor, Ram};
use crate::{BoardOptions, Error, Machine, Uart};

/// A running QEMU, paused before its first instruction.
#[derive(Debug)]
pub(crate) struct Process {
    pub qemu: Child,
    stderr: PathBuf,
    /// Why it ended, once it has.
    ending: Option<String>,
}

impl Process {
    /// Starts QEMU. The pipes lead to its GDB stub, which no other process can therefore reach.
    pub fn spawn(
        machine: &Machine,
        options: &BoardOptions,
        janitor: &Janitor,
    ) -> Result<(Self, ChildStdin, ChildStdout), Error> {
        let stderr = janitor.folder().join("stderr");
        let uart = options.uart.as_ref().map(Uart::arguments).transpose().map_err(Error::Host)?;
        let mut command = Command::new(machine.program);
        command
            .args(["-nodefaults", "-display", "none", "-S", "-gdb", "stdio"])
            .args(options.clock.arguments())
            .args(uart.iter().flatten())
            .args(machine.arguments)
            .args(["-machine", machine.model])
            .args(machine.shared_ram.iter().flat_map(|ram| Ram::arguments(ram.len())))
            // The path then needs no escaping, and a lock-up's core dump is cleared away too.
            .current_dir(janitor.folder())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(&stderr).map_err(Error::Host)?);
        let mut qemu = janitor.spawn(&mut command).map_err(|error| machine.spawn_error(error))?;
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

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.qemu.kill();
        _ = self.qemu.wait();
    }
}
