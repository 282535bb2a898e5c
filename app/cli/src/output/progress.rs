//! A line of progress on a terminal's standard error, which gives way to whatever else is written.
//!
//! A thread of its own draws it, so it also appears while the work is blocked.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use ipcscope_link::{Machine, ProbeOptions};
use ipcscope_model::printable;

use crate::screen::lock;

/// The line appears once nothing else has been written for this long.
const DELAY: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

const BAR: &str = "{msg} {wide_bar} {percent}% {eta}";
const SPINNER: &str = "{spinner} {wide_msg} {elapsed}";

/// A bar's length.
const WHOLE: u64 = 10_000;
const UNMEASURED: u64 = u64::MAX;

/// There is one terminal, so there is one line. `None` until there is work to show.
static LINE: Mutex<Option<Line>> = Mutex::new(None);

struct Line {
    /// All that is under way. The newest is shown.
    works: Vec<Arc<Work>>,
    /// It clears itself when it is dropped.
    shown: Option<(Arc<Work>, ProgressBar)>,
    quiet_since: Instant,
    /// How many others are writing.
    writers: usize,
}

struct Work {
    what: String,
    began: Instant,
    done: AtomicU64,
}

/// Work that is shown until this is dropped: by a bar once its share is known, and until then by
/// the time that it has taken.
pub struct Progress(Arc<Work>);

impl Progress {
    pub fn new(what: impl AsRef<str>) -> Self {
        let (what, began) = (printable(what.as_ref()), Instant::now());
        let work = Arc::new(Work { what, began, done: UNMEASURED.into() });
        if io::stderr().is_terminal() {
            lock(&LINE).get_or_insert_with(Line::start).works.push(work.clone());
        }
        Self(work)
    }

    /// For work that begins by choosing a probe. It is `None` if the user may be asked which.
    pub fn with_probe(what: &str, options: &ProbeOptions) -> Option<Self> {
        let is_emulated = options.chip.as_deref().and_then(Machine::named).is_some();
        let is_settled = is_emulated || options.non_interactive || options.probe.is_some();
        (is_settled || ipcscope_link::probes().len() < 2).then(|| Self::new(what))
    }

    /// A `total` of 0, as a pipe's size is, says nothing.
    pub fn set(&self, done: u64, total: u64) {
        if total != 0 {
            self.set_share(done as f64 / total as f64);
        }
    }

    /// From 0 to 1.
    pub fn set_share(&self, share: f64) {
        self.0.done.store((share.min(1.0) * WHOLE as f64) as u64, Ordering::Relaxed);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(line) = &mut *lock(&LINE) {
            line.works.retain(|work| !Arc::ptr_eq(work, &self.0));
            // Otherwise the next takes its place, with no flicker.
            line.shown.take_if(|_| line.works.is_empty());
        }
    }
}

impl Line {
    fn start() -> Self {
        std::thread::spawn(|| {
            loop {
                std::thread::sleep(REFRESH);
                lock(&LINE).iter_mut().for_each(Self::draw);
            }
        });
        Self { works: Vec::new(), shown: None, quiet_since: Instant::now(), writers: 0 }
    }

    fn draw(&mut self) {
        let is_free = self.writers == 0 && self.quiet_since.elapsed() >= DELAY;
        let Some(work) = self.works.last().filter(|_| is_free) else { return };
        let done = Some(work.done.load(Ordering::Relaxed)).filter(|&done| done != UNMEASURED);
        self.shown.take_if(|(shown, bar)| {
            !Arc::ptr_eq(shown, work) || bar.length().is_some() != done.is_some()
        });
        let (_, bar) = self.shown.get_or_insert_with(|| (work.clone(), work.bar(done)));
        bar.set_position(done.unwrap_or(0));
        bar.tick();
    }
}

impl Work {
    fn bar(&self, done: Option<u64>) -> ProgressBar {
        let (bar, template) = match done {
            Some(done) => (ProgressBar::new(WHOLE).with_position(done), BAR),
            None => (ProgressBar::new_spinner().with_elapsed(self.began.elapsed()), SPINNER),
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = bar.with_style(style).with_message(self.what.clone());
        // What was done before it appeared was not done in no time.
        bar.reset_eta();
        bar
    }
}

/// Keeps the line away until it is dropped. A write may wait for as long as a pager is open.
pub(super) struct Way(());

/// Clears the line, if there is one and it `is_in_the_way`.
pub(super) fn make_way(is_in_the_way: impl FnOnce() -> bool) -> Option<Way> {
    let mut line = lock(&LINE);
    let line = line.as_mut().filter(|_| is_in_the_way())?;
    (line.shown, line.writers) = (None, line.writers + 1);
    Some(Way(()))
}

impl Drop for Way {
    fn drop(&mut self) {
        if let Some(line) = &mut *lock(&LINE) {
            (line.quiet_since, line.writers) = (Instant::now(), line.writers - 1);
        }
    }
}
