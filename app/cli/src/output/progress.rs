//! A progress bar on a terminal's standard error, which gives way to whatever else is written.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::screen::lock;

/// The bar appears once nothing else has been written for this long.
const DELAY: Duration = Duration::from_millis(500);

/// There is one terminal, so there is one bar.
static LINE: Mutex<Line> = Mutex::new(Line::Unused);

enum Line {
    Unused,
    QuietSince(Instant),
    /// It clears itself when it is dropped.
    Showing(ProgressBar),
}

/// Work whose progress is shown until this is dropped.
pub struct Progress {
    total: u64,
}

impl Progress {
    /// A `total` of 0, as a pipe's size is, gets no bar.
    pub fn new(total: u64) -> Self {
        if total != 0 {
            *lock(&LINE) = Line::QuietSince(Instant::now());
        }
        Self { total }
    }

    pub fn set(&self, done: u64) {
        match &mut *lock(&LINE) {
            Line::Showing(bar) => bar.set_position(done),
            line @ &mut Line::QuietSince(since) if since.elapsed() >= DELAY => {
                let style = ProgressStyle::with_template("{wide_bar} {percent}% {eta}");
                let bar = ProgressBar::new(self.total).with_position(done);
                bar.set_style(style.expect("the template is valid"));
                // What was done before it appeared was not done in no time.
                bar.reset_eta();
                bar.tick();
                *line = Line::Showing(bar);
            }
            _ => {}
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        *lock(&LINE) = Line::Unused;
    }
}

/// Clears the bar and puts it off, if there is one and `is_in_the_way`.
pub(super) fn make_way(is_in_the_way: impl FnOnce() -> bool) {
    let mut line = lock(&LINE);
    if !matches!(*line, Line::Unused) && is_in_the_way() {
        *line = Line::QuietSince(Instant::now());
    }
}
