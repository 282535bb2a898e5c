//! How the link's time is shared between the rings, the tables and rest.

use std::time::Duration;

use ipcscope_model::Drained;

/// The least and the most bytes of tables that are read in a round.
const TABLE_BYTES: (usize, usize) = (64, 2048);

/// Rounds that wait for tables are not yet in the recording. So on a link with no time to spare,
/// the least that is read grows by itself each time that they have waited this long.
const HURRY_PERIOD: Duration = Duration::from_millis(100);

/// A pause between rounds lets no ring fill that is written slower than this, in bytes a second.
const BURST_RATE: u32 = 2_000_000;
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// The most that a ring gives in a round if its core does little but wake for its ticks. The start
/// of a block takes half of that.
const TRICKLE: usize = 64;

/// After rings have only trickled for this long, pauses are doubled. No probe reads so fast that
/// it would keep up with a burst which those let overflow.
pub(crate) const SETTLING: Duration = Duration::from_millis(250);

/// What a round showed of how fast the rings fill.
pub(crate) struct Pace {
    /// Whether they need the whole link.
    pub is_pressed: bool,
    /// Whether each gave next to nothing.
    pub is_trickle: bool,
    pause: Duration,
    /// A ring fills no faster than the link reads, or it is lost anyway. So this many bytes of
    /// tables leave each ring half empty.
    spare: usize,
}

impl Pace {
    /// For when nothing but the tables matters any more.
    pub const TABLES_FIRST: Self =
        Self { is_pressed: false, is_trickle: true, pause: Duration::ZERO, spare: usize::MAX };

    /// From each ring's size and what was drained from it.
    pub fn of<'a>(rings: impl Iterator<Item = (u32, &'a Drained)>) -> Self {
        let mut pace = Self { pause: LONGEST_PAUSE, ..Self::TABLES_FIRST };
        for (size, drained) in rings {
            pace.pause = pace.pause.min(Self::pause_for(size));
            let (size, bytes) = (size as usize, drained.bytes.len());
            pace.is_pressed |= drained.behind || bytes >= size / 8;
            pace.is_trickle &= !drained.behind && bytes <= TRICKLE;
            pace.spare = pace.spare.min((size / 2).saturating_sub(bytes));
        }
        pace
    }

    /// How long the rings can be left, if they do not need the whole link.
    pub fn pause(&self, is_resting: bool) -> Duration {
        if is_resting { LONGEST_PAUSE.min(2 * self.pause) } else { self.pause }
    }

    /// How long a quiet ring of `size` bytes is left.
    pub fn pause_for(size: u32) -> Duration {
        LONGEST_PAUSE.min(Duration::from_secs(size.into()) / BURST_RATE)
    }

    /// The bytes of tables to read now, for rounds that have `waited`.
    pub fn table_bytes(&self, waited: Duration) -> usize {
        let least = TABLE_BYTES.0 * (1 + waited.div_duration_f32(HURRY_PERIOD) as usize);
        self.spare.max(least).min(TABLE_BYTES.1)
    }
}
