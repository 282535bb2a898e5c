//! Records a live trace: all of it, or a rolling window.
//!
//! A window is two recordings that overlap. The file grows as any recording does, and so does its
//! successor, which began later under a hidden name. Once that spans the window, it takes the
//! file's name and another begins. So the name always leads to a whole window.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ipcscope_model::{Manifest, Nanos, Round, RunState, counted};
use ipcscope_trace::{Decoder, Keepsakes, Opening, State, Trace};

use crate::cut::Excerpt;
use crate::output::{Destination, Staged};

/// After this long by the host's clock, the target's time is taken to stand still.
const STANDSTILL: Duration = Duration::from_secs(1);

/// For how long rounds that bring nothing are kept. A target that has stopped then adds no more.
const SILENCE: Duration = Duration::from_secs(60);

/// Shorter windows would spend more on their openings than on their events.
const SHORTEST: Duration = Duration::from_millis(100);

/// Parses `--keep`.
pub fn window(text: &str) -> Result<Duration> {
    let length = humantime::parse_duration(text)?;
    ensure!(length >= SHORTEST, "a window is at least {SHORTEST:?} long");
    Ok(length)
}

pub struct Recorder {
    to: Destination,
    manifest: Manifest,
    current: Excerpt,
    window: Option<Window>,
    /// If so, closing fails too, and its error would hide the cause.
    has_failed: bool,
}

struct Window {
    clock: Clock,
    length: Duration,
    keepsakes: Keepsakes,
    next: Next,
    /// When the latest recording began, by the `clock`.
    began: Duration,
}

enum Next {
    None,
    /// With the trace's time then.
    Opening(Opening, u64),
    Growing(Box<Excerpt>, Staged),
}

/// The target's time, and the host's for as long as rounds bring something while that stands still.
#[derive(Default)]
struct Clock {
    target_ns: u64,
    unclocked: Duration,
    /// The host's time now, when the target's last moved, and when a round last brought anything.
    host_time: Duration,
    moved_at: Duration,
    heard_at: Duration,
    /// Each core's run state, and its counts of events and traps.
    known: Vec<(RunState, (u32, u32))>,
}

impl Recorder {
    pub fn new(to: Destination, manifest: &Manifest, keep: Option<Duration>) -> Result<Self> {
        let current =
            Excerpt::new(to.create()?, manifest, None, 0).with_context(|| to.failure())?;
        let window = keep.map(|length| Window {
            clock: Clock::default(),
            length,
            keepsakes: Keepsakes::new(manifest.cores()),
            next: Next::None,
            began: Duration::ZERO,
        });
        Ok(Self { to, manifest: manifest.clone(), current, window, has_failed: false })
    }

    pub fn push(&mut self, round: &Round) -> Result<()> {
        let written = self.write(round);
        self.check(written)
    }

    fn check(&mut self, written: Result<()>) -> Result<()> {
        self.has_failed |= written.is_err();
        written.with_context(|| self.to.failure())
    }

    fn write(&mut self, round: &Round) -> Result<()> {
        let Some(window) = &mut self.window else { return self.current.push(round) };
        window.keepsakes.gather(round);
        if !window.clock.hear(round) {
            return Ok(());
        }
        self.current.push(round)?;
        let (mut next, staged) = match std::mem::replace(&mut window.next, Next::None) {
            Next::None => return Ok(()),
            Next::Opening(opening, since_ns) => {
                let staged = Staged::new(self.to.path(), true)?;
                (
                    Excerpt::new(staged.file()?, &self.manifest, Some(opening), since_ns)?.into(),
                    staged,
                )
            }
            Next::Growing(next, staged) => (next, staged),
        };
        next.push(round)?;
        if window.is_full() {
            next.writer.flush()?;
            staged.complete_durably()?;
            self.current = *next;
        } else {
            window.next = Next::Growing(next, staged);
        }
        Ok(())
    }

    /// Follows each round, once the trace has it. It does no I/O.
    pub fn follow(&mut self, decoder: &Decoder, trace: &Trace) {
        let (Some(window), state) = (&mut self.window, trace.state()) else { return };
        window.clock.follow(state.now_ns);
        self.current.note_findings(state);
        if let Next::Growing(next, _) = &mut window.next {
            next.note_findings(state);
        } else if matches!(window.next, Next::None)
            && window.is_full()
            && let Some(opening) = Opening::new(decoder, trace, &window.keepsakes)
        {
            // The rounds so far may reach beyond what has been given out.
            let ahead_ns = trace.horizon_ns().unwrap_or(0).saturating_sub(state.now_ns);
            window.began = window.clock.now() + Duration::from_nanos(ahead_ns);
            window.next = Next::Opening(opening, state.now_ns);
        }
    }

    /// The whole trace's checkpoints would mean nothing in a window.
    pub fn takes_checkpoints(&self) -> bool {
        self.window.is_none()
    }

    pub fn checkpoint(&mut self, bytes: &[u8]) -> Result<()> {
        if self.takes_checkpoints() {
            let written = self.current.writer.checkpoint(bytes);
            self.check(written.map_err(Into::into))?;
        }
        Ok(())
    }

    /// Closes the file, and gives what the user should know of a window.
    pub fn finish(mut self, state: &State, is_truncated: bool) -> Result<Option<String>> {
        self.current.note_findings(state);
        let words = self.current.start_ns().map(|ns| describe(self.to.path(), ns, state));
        let closed = self.current.finish(is_truncated);
        if self.has_failed {
            return Ok(None);
        }
        closed.with_context(|| self.to.failure())?;
        Ok(words)
    }
}

fn describe(path: &Path, (offset_ns, since_ns): (u64, u64), state: &State) -> String {
    let (shown, length) = (path.display(), Nanos(state.now_ns.saturating_sub(since_ns)));
    let kept =
        format!("{shown} has the last {length}, and its times count from {}", Nanos(offset_ns));
    match state.findings.iter().filter(|finding| finding.held_ns < since_ns).count() {
        0 => format!("{kept}."),
        older => format!(
            "{kept}; it may not show {} from before then, at which `--until finding` would stop.",
            counted(older as u64, "finding")
        ),
    }
}

impl Window {
    fn is_full(&self) -> bool {
        self.clock.now() >= self.began.saturating_add(self.length)
    }
}

impl Clock {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.target_ns) + self.unclocked
    }

    /// Says whether the round is worth keeping.
    fn hear(&mut self, round: &Round) -> bool {
        let passed = round.host_time.saturating_sub(self.host_time);
        self.host_time = round.host_time;
        let mut is_news = false;
        self.known.resize(round.cores.len(), Default::default());
        for (known, core) in self.known.iter_mut().zip(&round.cores) {
            let status = core.tables.as_ref().map(|it| (it.status.events, it.status.traps));
            let now = (core.run, status.unwrap_or(known.1));
            is_news |= std::mem::replace(known, now) != now;
            is_news |= !core.bytes.is_empty() || !core.notes.is_empty();
        }
        if is_news {
            self.heard_at = self.host_time;
            if self.host_time > self.moved_at + STANDSTILL {
                self.unclocked += passed;
            }
        }
        self.host_time <= self.heard_at + SILENCE
    }

    fn follow(&mut self, target_ns: u64) {
        if std::mem::replace(&mut self.target_ns, target_ns) != target_ns {
            self.moved_at = self.host_time;
        }
    }
}
