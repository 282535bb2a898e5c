//! Whether a refused sender drops its message or tries it again.
//!
//! A refusal does not say, but the sender's rhythm does. One that retries changes its pace at a
//! refusal, and one that drops the message carries on as before. Where it retries at that very pace,
//! only the message that is let in at last can tell.

use ipcscope_model::MessageId;
use serde::{Deserialize, Serialize};

use crate::state::Waiting;

/// Attempts that are closer than this are a burst or a spin.
pub(super) const BURST_NS: u64 = 200_000;
/// A sender that spins for room is silent for this long only if it is pre-empted.
const GIVEN_UP_NS: u64 = 5_000_000;
/// How far the signs of dropping must outweigh those of retrying.
const SIGNS: u8 = 4;
/// How far into a message its serial number is looked for.
const HEAD: usize = 16;

/// When a sender tried to put.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Try {
    pub time_ns: u64,
    /// Its core's `maybe_asleep_ns` then.
    pub asleep_ns: u64,
    pub era: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Sender {
    /// Its latest refusal.
    pub latest: Try,
    pub run: Option<Run>,
    signs: u8,
    pub has_retried: bool,
    /// By how many the runs that ended with the refused message outnumber the others, within bounds.
    resent: i8,
}

/// Refusals with no put between them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Run {
    /// From the put before it to its first refusal. If that put ended a burst, the burst's.
    pace_ns: u64,
    is_burst: bool,
    /// A buffer that was taken between that put and the refusal has a number between these.
    taken: (MessageId, MessageId),
    /// For each byte that has been counting up, what it is in the next message.
    serials: [Option<u8>; HEAD],
}

impl Run {
    /// It follows the put of `newest`. `next` is the number that the next new message will have.
    pub fn new(newest: &Waiting, previous: Option<&Waiting>, now_ns: u64, next: MessageId) -> Self {
        let before_ns = previous.map(|it| newest.since_ns.saturating_sub(it.since_ns));
        let serial = |at| {
            let own = byte(newest, at)?;
            let counts = previous.is_none_or(|it| byte(it, at) == Some(own.wrapping_sub(1)));
            counts.then_some(own.wrapping_add(1))
        };
        Self {
            pace_ns: before_ns.filter(|&ns| ns < BURST_NS).unwrap_or(now_ns - newest.since_ns),
            is_burst: false,
            taken: (newest.message, next),
            serials: std::array::from_fn(serial),
        }
    }

    /// Whether `put` has the buffer that was refused, or the next serial number.
    fn is_resent_by(&self, put: &Waiting) -> bool {
        let is_next = |(at, &it): (usize, &Option<u8>)| it.is_some() && it == byte(put, at);
        self.taken.0 < put.message && put.message < self.taken.1
            || self.serials.iter().enumerate().any(is_next)
    }
}

fn byte(put: &Waiting, at: usize) -> Option<u8> {
    put.payload.as_ref()?.get(at).copied()
}

impl Sender {
    pub fn new(refusal: Try) -> Self {
        Self { latest: refusal, run: None, signs: 0, has_retried: false, resent: 0 }
    }

    pub fn seems_to_drop(&self) -> bool {
        self.signs >= SIGNS
    }

    /// Whether its messages say that none is lost, whatever its rhythm says.
    pub fn resends(&self) -> bool {
        self.resent > 0
    }

    pub fn refuse(&mut self, refusal: Try) {
        self.weigh(refusal, true);
        self.latest = refusal;
    }

    pub fn admit(&mut self, now: Try, put: Option<&Waiting>) {
        self.weigh(now, false);
        if let Some((run, put)) = self.run.take().zip(put).filter(|_| self.latest.era == now.era) {
            let most = SIGNS as i8;
            self.resent =
                (self.resent + if run.is_resent_by(put) { 1 } else { -1 }).clamp(-most, most);
        }
    }

    /// Weighs the time from the latest refusal to the attempt that follows it.
    fn weigh(&mut self, now: Try, is_refused: bool) {
        let Some(run) = self.run.as_mut().filter(|_| self.latest.era == now.era) else { return };
        let gap_ns = now.time_ns - self.latest.time_ns;
        let drops = match (run.pace_ns < BURST_NS, gap_ns < BURST_NS) {
            (true, true) if is_refused => return run.is_burst = true,
            (true, false) => {
                let is_silent = std::mem::take(&mut run.is_burst) && gap_ns >= GIVEN_UP_NS;
                // On a core that has not slept, it may have been pre-empted in mid-spin.
                if is_silent && now.asleep_ns == self.latest.asleep_ns {
                    return;
                }
                is_silent
            }
            (false, false) => gap_ns.abs_diff(run.pace_ns) <= run.pace_ns / 4,
            (_, true) => false,
        };
        self.has_retried |= !drops;
        self.signs =
            if drops { (self.signs + 1).min(4 * SIGNS) } else { self.signs.saturating_sub(2) };
    }
}
