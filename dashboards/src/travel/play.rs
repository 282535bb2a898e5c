//! Playing, pausing and the speed.

use std::time::Duration;

use super::Goal;
use crate::Dashboard;

/// How many events each frame of the fastest speed goes on by.
const STRIDE: u64 = 250_000;

/// Each speed's name, and how much of the target's time passes in a second.
const SPEEDS: [(&str, Option<Duration>); 12] = [
    ("1µs/s", Some(Duration::from_micros(1))),
    ("10µs/s", Some(Duration::from_micros(10))),
    ("100µs/s", Some(Duration::from_micros(100))),
    ("1ms/s", Some(Duration::from_millis(1))),
    ("10ms/s", Some(Duration::from_millis(10))),
    ("0.1×", Some(Duration::from_millis(100))),
    ("0.5×", Some(Duration::from_millis(500))),
    ("1×", Some(Duration::from_secs(1))),
    ("2×", Some(Duration::from_secs(2))),
    ("10×", Some(Duration::from_secs(10))),
    ("100×", Some(Duration::from_secs(100))),
    ("max", None),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Motion {
    /// On the newest event.
    #[default]
    Following,
    /// Paused where it was following, so that it resumes by following again.
    Frozen,
    Paused,
    /// A replay has not begun until it knows when the host began to watch.
    Playing {
        has_begun: bool,
    },
}

/// A place in [`SPEEDS`].
#[derive(Clone, Copy)]
pub(crate) struct Speed(usize);

impl Default for Speed {
    fn default() -> Self {
        Self(7)
    }
}

impl Speed {
    pub fn name(self) -> &'static str {
        SPEEDS[self.0].0
    }
}

impl Dashboard {
    pub(crate) fn play_or_pause(&mut self) {
        match self.travel.motion {
            Motion::Following if self.latest.is_live() => self.hold(Motion::Frozen),
            Motion::Following if self.latest.is_growing() => self.hold(Motion::Paused),
            Motion::Following => {
                self.hold(Motion::Playing { has_begun: false });
                self.travel.position = Default::default();
            }
            Motion::Frozen => self.follow(),
            Motion::Paused => self.travel.motion = Motion::Playing { has_begun: true },
            // The moment may be a frame behind the cursor, and is what the user paused on.
            Motion::Playing { .. } => {
                self.hold(Motion::Paused);
                (self.travel.position, self.travel.arrived) = (self.moment().position(), None);
                self.travel.seeking.forget();
            }
        }
    }

    pub(crate) fn change_speed(&mut self, places: isize) {
        let Speed(place) = &mut self.travel.speed;
        *place = place.saturating_add_signed(places).min(SPEEDS.len() - 1);
        // It would else jump to the present, at no speed at all.
        if self.travel.motion == Motion::Frozen {
            self.travel.motion = Motion::Paused;
        }
    }

    /// Lets `elapsed` of the user's time pass, and says whether the cursor has moved.
    pub fn advance(&mut self, elapsed: Duration) -> bool {
        let Motion::Playing { has_begun } = self.travel.motion else { return false };
        let (cursor, last) = (self.cursor(), self.extent().1);
        let is_indexing = self.latest.is_indexing();
        if is_indexing && cursor.time_ns >= last.time_ns {
            return false;
        }
        // A flight recorder may hold events from long before.
        let from_ns = if has_begun { cursor.time_ns } else { self.latest.state.attached_ns };
        self.travel.motion = Motion::Playing { has_begun: true };
        let goal = match SPEEDS[self.travel.speed.0].1 {
            Some(rate) => {
                Goal::Time(from_ns + rate.mul_f64(elapsed.as_secs_f64()).as_nanos() as u64)
            }
            None if self.is_seeking() => return false,
            None => Goal::Event(cursor.event + STRIDE),
        };
        match goal.is_beyond(last) {
            true if is_indexing => self.aim(Goal::Time(last.time_ns)),
            true => self.follow(),
            false => self.aim(goal),
        }
        true
    }
}
