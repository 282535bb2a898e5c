//! When a frame that has had no answer is sent again.

use core::time::Duration;

use crate::Board;
use crate::wait::Timeout;

pub(super) enum Retry {
    Due,
    /// The wait has not begun, since a slow stream may take longer than it over one frame.
    Writing,
    After(Timeout),
}

impl Retry {
    pub(super) fn is_due<B: Board>(&mut self) -> bool {
        match self {
            Self::Due => true,
            Self::Writing => false,
            Self::After(timeout) => timeout.has_passed::<B>(),
        }
    }

    pub(super) fn note_written<B: Board>(&mut self, patience: Duration) {
        if let Self::Writing = self {
            *self = Self::After(Timeout::start::<B>(patience));
        }
    }
}
