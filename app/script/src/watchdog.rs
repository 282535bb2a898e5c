//! Stops a script that runs away.
//!
//! Counting its steps would stop an honest script on a long recording too. What marks a runaway is
//! that it goes on while the trace does not, so it is timed from its latest progress. Its memory is
//! measured as the program's, since Rhai's own limits measure a whole array or map at each change.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::run::Stop;
use crate::script::Console;

const MAX_COMPUTING: Duration = Duration::from_secs(5);
pub const MAX_MEMORY_BYTES: usize = 256 << 20;
const MAX_LINES: usize = 100_000;
const MAX_PRINTED_BYTES: usize = 16 << 20;

/// How often it looks. A value that doubles at each step must not get far in that time.
const TICK: Duration = Duration::from_millis(10);

/// How long a script may take in all, by the host's clock.
#[derive(Clone, Copy, Debug)]
pub enum Timeout {
    /// The user's, which replaces the other limits of time.
    Given(Duration),
    /// This, beside its longest wait. One that has a time ends by itself.
    Default(Duration),
}

pub struct Watchdog {
    console: Console,
    /// Set at each tick, so that a step between ticks costs one load.
    is_due: Arc<AtomicBool>,
    began: Instant,
    timeout: Option<Timeout>,
    has_progressed: Cell<bool>,
    progressed: Cell<Instant>,
    waiting_since: Cell<Option<Instant>>,
    longest_wait: Cell<Duration>,
    /// What the program held when the script began.
    bytes_before: Cell<Option<usize>>,
    /// Lines and bytes.
    printed: Cell<(usize, usize)>,
}

impl Watchdog {
    pub fn new(console: Console, timeout: Option<Timeout>) -> Self {
        let is_due = Arc::<AtomicBool>::default();
        let ticked = Arc::downgrade(&is_due);
        std::thread::spawn(move || {
            while ticked.upgrade().inspect(|is_due| is_due.store(true, Relaxed)).is_some() {
                std::thread::sleep(TICK);
            }
        });
        Self {
            console,
            is_due,
            began: Instant::now(),
            timeout,
            has_progressed: false.into(),
            progressed: Instant::now().into(),
            waiting_since: None.into(),
            longest_wait: Cell::default(),
            bytes_before: None.into(),
            printed: Cell::default(),
        }
    }

    /// The memory that is taken from now on is the script's.
    pub fn begin(&self) {
        self.bytes_before.set(resident_bytes());
    }

    #[inline]
    pub fn note_progress(&self) {
        self.has_progressed.set(true);
    }

    /// Says since when the script has been in a wait that has a time, or that it is in none.
    pub fn note_wait(&self, since: Option<Instant>) {
        let waited = self.waiting_since.replace(since).map(|since| since.elapsed());
        self.longest_wait.update(|longest| longest.max(waited.unwrap_or_default()));
    }

    #[inline]
    pub fn check(&self) -> Result<(), Stop> {
        if self.is_due.load(Relaxed) { self.look() } else { Ok(()) }
    }

    #[cold]
    fn look(&self) -> Result<(), Stop> {
        if (self.console.is_interrupted)() {
            return Err(Stop::Ended("it was interrupted".into()));
        }
        self.check_time()?;
        if self.bytes_before.get().is_some_and(|it| resident_bytes() > Some(it + MAX_MEMORY_BYTES))
        {
            return Err(too_large());
        }
        if self.has_printed_too_much() {
            let help = "print less; `ipcscope export` lists events";
            return Err(runaway("printed more than 100,000 lines or 16 MiB", help));
        }
        self.is_due.store(false, Relaxed);
        Ok(())
    }

    fn check_time(&self) -> Result<(), Stop> {
        if self.has_progressed.take() {
            self.progressed.set(Instant::now());
        }
        self.note_wait(self.waiting_since.get());
        let (taken, stalled) = (self.began.elapsed(), self.progressed.get().elapsed());
        let cause = match self.timeout {
            Some(Timeout::Given(limit)) if taken <= limit => return Ok(()),
            Some(Timeout::Given(limit)) => format!("had not ended after {limit:?}"),
            Some(Timeout::Default(limit))
                if taken.saturating_sub(self.longest_wait.get()) > limit =>
            {
                format!("had not ended after {limit:?}")
            }
            _ if stalled <= MAX_COMPUTING => return Ok(()),
            _ => format!("ran for {MAX_COMPUTING:?} without getting further in the trace"),
        };
        Err(runaway(&cause, "look for a loop that never ends, or give a longer --timeout"))
    }

    /// The next of `items`, or `None` if there will be no more. The wait may count as progress.
    pub fn wait<T>(&self, items: &Receiver<T>, is_progress: bool) -> Result<Option<T>, Stop> {
        loop {
            let item = items.recv_timeout(TICK);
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
            if self.has_printed_too_much() {
                return self.is_due.store(true, Relaxed);
            }
            (self.console.print)(&ipcscope_model::printable(line));
        }
    }

    fn has_printed_too_much(&self) -> bool {
        let (lines, bytes) = self.printed.get();
        lines > MAX_LINES || bytes > MAX_PRINTED_BYTES
    }
}

fn resident_bytes() -> Option<usize> {
    memory_stats::memory_stats().map(|stats| stats.physical_mem)
}

pub fn too_large() -> Stop {
    let help = "keep totals rather than every event, and `remove` what is done with. \
        If it lags behind a live target, narrow its filters or --mute a busy channel";
    runaway(&format!("needs more than {} MiB of memory", MAX_MEMORY_BYTES >> 20), help)
}

pub fn runaway(cause: &str, help: &str) -> Stop {
    Stop::Runaway(format!("the script was stopped, since it {cause}"), help.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_default_timeout_leaves_out_the_longest_wait() {
        let is_stopped = |timeout: fn(Duration) -> Timeout, waited| {
            let mut dog = Watchdog::new(Console::default(), Some(timeout(Duration::from_secs(60))));
            dog.began -= Duration::from_secs(90);
            dog.note_progress();
            dog.note_wait(Some(Instant::now() - Duration::from_secs(waited)));
            dog.look().is_err()
        };
        assert!(!is_stopped(Timeout::Default, 80));
        assert!(is_stopped(Timeout::Default, 10));
        assert!(is_stopped(Timeout::Given, 80));
    }
}
