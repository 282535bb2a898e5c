//! A program in a pseudo-terminal, and the screen that a user would see.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use portable_pty::{Child, CommandBuilder, ExitStatus, PtyPair, PtySize, native_pty_system};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_millis(20);

pub struct Terminal {
    pty: PtyPair,
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
    /// The line discipline before the program started.
    first_modes: String,
}

impl Terminal {
    /// Starts `command` at 80x24.
    pub fn run(command: CommandBuilder) -> Self {
        let pty = native_pty_system().openpty(size(80, 24)).unwrap();
        let first_modes = modes(&pty);
        let child = pty.slave.spawn_command(command).unwrap();
        let mut reader = pty.master.try_clone_reader().unwrap();
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(len @ 1..) = reader.read(&mut bytes)
                && sender.send(bytes[..len].to_vec()).is_ok()
            {}
        });
        let emulator = vt100::Parser::new(length(24), length(80), 0);
        let keyboard = pty.master.take_writer().unwrap();
        Self { pty, child, keyboard, output, emulator, first_modes }
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.emulator.screen()
    }

    pub fn reports_mouse(&self) -> bool {
        self.screen().mouse_protocol_mode() != vt100::MouseProtocolMode::None
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.emulator.screen_mut().set_size(length(rows), length(columns));
        self.pty.master.resize(size(columns, rows)).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.process_id().unwrap() as i32), signal).unwrap();
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Has it take no more output, as Ctrl-S does outside raw mode.
    pub fn stall(&mut self) {
        let device = File::open(self.pty.master.tty_name().unwrap()).unwrap();
        assert!(Command::new("stty").arg("ixon").stdin(device).status().unwrap().success());
        self.press("\x13");
    }

    /// Has it take output again.
    pub fn flow(&mut self) {
        self.press("\x11");
    }

    /// Closes it, as closing its window does, and waits for the program to end.
    pub fn hang_up(&mut self) -> ExitStatus {
        // The thread that reads lets go at the next output, which a new size brings.
        let (_unused, nothing) = mpsc::channel();
        self.output = nothing;
        self.resize(100, 30);
        self.pty = native_pty_system().openpty(size(80, 24)).unwrap();
        self.keyboard = Box::new(std::io::sink());
        self.wait_until("the exit", |terminal| !terminal.is_running());
        self.child.wait().unwrap()
    }

    /// Takes in output until `is_met`.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut is_met: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_met(self) {
            assert!(start.elapsed() < PATIENCE, "never saw {what}:\n{}", self.screen().contents());
            match self.output.recv_timeout(POLL) {
                Ok(bytes) => self.emulator.process(&bytes),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => panic!("the terminal closed before {what}"),
            }
        }
    }

    /// Waits for one row that has all of `texts`.
    #[track_caller]
    pub fn wait_for(&mut self, texts: &[&str]) {
        self.wait_until(&format!("{texts:?}"), |terminal| {
            let mut rows = terminal.screen().rows(0, u16::MAX);
            rows.any(|row| texts.iter().all(|text| row.contains(text)))
        });
    }

    /// Waits for the program to be in raw mode on the alternate screen, with no cursor.
    #[track_caller]
    pub fn wait_until_taken(&mut self) {
        self.wait_until("the interface", |terminal| {
            let screen = terminal.screen();
            screen.alternate_screen()
                && screen.hide_cursor()
                && modes(&terminal.pty) != terminal.first_modes
        });
    }

    /// Waits for the program to end, and checks that it left the terminal as it found it.
    #[track_caller]
    pub fn wait_until_restored(&mut self) -> ExitStatus {
        self.wait_until("the exit", |terminal| !terminal.is_running());
        self.wait_until("the first screen, with a cursor", |terminal| {
            !terminal.screen().alternate_screen() && !terminal.screen().hide_cursor()
        });
        self.wait_until("plain pasting", |terminal| !terminal.screen().bracketed_paste());
        self.wait_until("the mouse let go", |terminal| !terminal.reports_mouse());
        assert_eq!(modes(&self.pty), self.first_modes);
        self.child.wait().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::SIGKILL);
            let _ = self.child.wait();
        }
    }
}

fn length(cells: u16) -> NonZeroU16 {
    NonZeroU16::new(cells).unwrap()
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { cols, rows, ..PtySize::default() }
}

fn modes(pty: &PtyPair) -> String {
    let modes = pty.master.get_termios().unwrap();
    format!("{:?}", (modes.input_flags, modes.output_flags, modes.local_flags))
}
