//! When `--duration` is over.

use std::time::Duration;

/// A target whose time stands still for this long, by the host's clock, has stopped.
const STOPPED_AFTER: Duration = Duration::from_secs(5);

pub struct Deadline {
    duration: Option<Duration>,
    /// The target's time when it last moved, and the host's then.
    moved: (Duration, Duration),
    /// Whether the target was out of sight in the latest round.
    pub was_away: bool,
}

#[derive(PartialEq, Eq)]
pub enum Verdict {
    NotYet,
    Reached,
    /// It would have been reached by now, had the target's time gone on.
    TargetStopped,
}

impl Deadline {
    pub fn new(duration: Option<Duration>) -> Self {
        Self { duration, moved: Default::default(), was_away: false }
    }

    pub fn check(&mut self, watched: Duration, host_time: Duration, is_paused: bool) -> Verdict {
        if is_paused || watched != self.moved.0 {
            self.moved = (watched, host_time);
        }
        match self.duration.map(|duration| duration.saturating_sub(watched)) {
            Some(Duration::ZERO) if !watched.is_zero() => Verdict::Reached,
            Some(left) if host_time - self.moved.1 > left.max(STOPPED_AFTER) => {
                Verdict::TargetStopped
            }
            _ => Verdict::NotYet,
        }
    }
}
