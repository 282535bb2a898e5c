//! Processes that end with their test.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{Chip, PATIENCE};

pub fn ipcscope(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ipcscope"));
    command.args(arguments).stdin(Stdio::null());
    // A long recording makes a key there.
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    let is_option = |name: &str| name.starts_with("PROBE_RS_") || name.starts_with("IPCSCOPE_");
    for (name, _) in std::env::vars().filter(|(name, _)| is_option(name)) {
        command.env_remove(name);
    }
    command.env("IPCSCOPE_CONFIG", "");
    command
}

/// `command` with room for only `blocks` of 512 bytes in any file. Further writes fail, as on a full
/// disk.
pub fn on_full_disk(blocks: u32, command: &Command) -> Command {
    limited(&format!("trap '' XFSZ; ulimit -f {blocks}"), command)
}

/// `command` with its environment and its folder, run by a shell that has set `limits`.
pub fn limited(limits: &str, command: &Command) -> Command {
    let script = format!("{limits} && exec \"$0\" \"$@\"");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).arg(command.get_program()).args(command.get_args());
    if let Some(folder) = command.get_current_dir() {
        shell.current_dir(folder);
    }
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell
}

/// The standard output and standard error of a command that succeeds.
pub fn success(command: &mut Command) -> (String, String) {
    Running::new(command).wait(0)
}

/// Checks that a command exits with 2 and one error, which says all of `words`.
#[track_caller]
pub fn failure(command: &mut Command, words: &[&str]) {
    let (stdout, stderr) = Running::new(command).wait(2);
    let errors: Vec<_> = stderr.lines().filter(|line| !line.starts_with("Tracing ")).collect();
    let says_all =
        |error: &str| error.starts_with("error: ") && words.iter().all(|word| error.contains(word));
    assert!(
        stdout.is_empty() && matches!(errors[..], [error] if says_all(error)),
        "{stdout}{stderr}"
    );
}

/// A process that is killed if its test fails.
pub struct Running(Option<Child>);

impl Running {
    pub fn new(command: &mut Command) -> Self {
        Self::as_piped(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
    }

    /// Its output goes where `command` says.
    pub fn as_piped(command: &mut Command) -> Self {
        Self(Some(command.spawn().unwrap()))
    }

    pub fn signal(&mut self, signal: Signal) {
        kill(self.pid(), signal).unwrap();
    }

    fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn pid(&mut self) -> Pid {
        Pid::from_raw(self.child().id() as i32)
    }

    pub fn assert_alive(&mut self) {
        if self.child().try_wait().unwrap().is_some() {
            panic!("it ended early: {:?}", self.0.take().unwrap().wait_with_output());
        }
    }

    pub fn first_line(&mut self) -> String {
        BufReader::new(self.child().stdout.take().unwrap()).lines().next().unwrap().unwrap()
    }

    /// Waits for it to exit with `code`, and gives its standard output and standard error.
    pub fn wait(self, code: i32) -> (String, String) {
        let (status, stdout, stderr) = self.end();
        assert_eq!(status, Some(code), "{stderr}");
        (stdout, stderr)
    }

    /// The same for any status, which comes first.
    pub fn end(mut self) -> (Option<i32>, String, String) {
        let (pid, child, (send, ended)) = (self.pid(), self.0.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || send.send(child.wait_with_output().unwrap()));
        let output = ended.recv_timeout(PATIENCE).unwrap_or_else(|_| {
            kill(pid, Signal::SIGKILL).unwrap();
            panic!("it hung: {:?}", ended.recv())
        });
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        (output.status.code(), stdout, stderr)
    }

    /// Ends it as Ctrl-C does.
    pub fn interrupt(mut self) -> (String, String) {
        self.signal(Signal::SIGINT);
        self.wait(0)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// `ipcscope emulate`.
pub struct Board {
    pub process: Running,
    pub probe: String,
    /// The option that names it.
    pub chip: &'static str,
}

impl Board {
    pub fn new(elfs: &[&str]) -> Self {
        Self::of(Chip::Arm, elfs)
    }

    pub fn of(chip: Chip, elfs: &[&str]) -> Self {
        let mut process = Running::new(ipcscope(&["emulate", chip.option()]).args(elfs));
        Self { probe: process.first_line(), process, chip: chip.option() }
    }

    pub fn attach(&self, elfs: &[&str]) -> Command {
        let mut command = ipcscope(&["attach", self.chip, "--probe", &self.probe]);
        command.args(elfs);
        command
    }

    /// Ends it, and gives all that any debugger did to its cores.
    pub fn log(self) -> Vec<String> {
        let (_, stderr) = self.process.interrupt();
        stderr
            .lines()
            .filter_map(|line| line.strip_prefix("debugger: "))
            .map(str::to_owned)
            .collect()
    }
}
