//! Stops a script that runs away.
//!
//! Counting its steps would stop an honest script on a long recording too. What marks a runaway is
//! that it goes on while the trace does not, so it is timed from its latest progress.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::run::Stop;
use crate::script::Console;

const MAX_COMPUTING: Duration = Duration::from_secs(5);
const MAX_LINES: usize = 100_000;
const MAX_PRINTED_BYTES: usize = 16 << 20;

/// How often a script that waits looks out for Ctrl-C.
const NAP: Duration = Duration::from_millis(50);

pub struct Watchdog {
    console: Console,
    began: Instant,
    timeout: Option<Duration>,
    has_progressed: Cell<bool>,
    progressed: Cell<Instant>,
    /// Lines and bytes.
    printed: Cell<(usize, usize)>,
}

impl Watchdog {
    pub fn new(console: Console, timeout: Option<Duration>) -> Self {
        let (began, (has_progressed, printed)) = (Instant::now(), Default::default());
        Self { console, began, timeout, has_progressed, progressed: began.into(), printed }
    }

    #[inline]
    pub fn note_progress(&self) {
        self.has_progressed.set(true);
    }

    pub fn check(&self) -> Result<(), Stop> {
        let (now, (lines, bytes)) = (Instant::now(), self.printed.get());
        if self.has_progressed.take() {
            self.progressed.set(now);
        }
        if (self.console.is_interrupted)() {
            Err(Stop::Ended("it was interrupted".into()))
        } else if now - self.progressed.get() > MAX_COMPUTING {
            let cause = format!("ran for {MAX_COMPUTING:?} without getting further in the trace");
            Err(runaway(&cause, "look for a loop that never ends"))
        } else if let Some(timeout) = self.timeout.filter(|&timeout| now - self.began > timeout) {
            let help = "look for a loop or a wait that never ends, or raise --timeout";
            Err(runaway(&format!("had not ended after {timeout:?}"), help))
        } else if lines > MAX_LINES || bytes > MAX_PRINTED_BYTES {
            let help = "print less; `ipcscope export` lists events";
            Err(runaway("printed more than 100,000 lines or 16 MiB", help))
        } else {
            Ok(())
        }
    }

    /// The next of `items`, or `None` if there will be no more. The wait may count as progress.
    pub fn wait<T>(&self, items: &Receiver<T>, is_progress: bool) -> Result<Option<T>, Stop> {
        loop {
            let item = items.recv_timeout(NAP);
            self.has_progressed.update(|has| has || is_progress);
            self.check()?;
            match item {
                Err(RecvTimeoutError::Timeout) => {}
                item => return Ok(item.ok()),
            }
        }
    }

    pub fn print(&self, text: &str) {
        for line in text.split('\n') {
            self.printed.update(|(lines, bytes)| (lines + 1, bytes + line.len()));
            if self.printed.get().0 <= MAX_LINES {
                (self.console.print)(&ipcscope_model::printable(line));
            }
        }
    }
}

pub fn runaway(cause: &str, help: &str) -> Stop {
    Stop::Runaway(format!("the script was stopped, since it {cause}"), help.into())
}
