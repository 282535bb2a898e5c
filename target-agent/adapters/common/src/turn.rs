//! Mutual exclusion that never waits, from loads and stores alone.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, fence};

/// Shared by `N` parties, each of which tries for it from one context at a time.
pub(crate) struct Turn<const N: usize>([AtomicBool; N]);

impl<const N: usize> Turn<N> {
    pub(crate) const fn new() -> Self {
        Self([const { AtomicBool::new(false) }; N])
    }

    /// Runs `body` unless another party has the turn or is trying for it. Both may then fail.
    pub(crate) fn try_as<R>(&self, party: usize, body: impl FnOnce() -> R) -> Option<R> {
        let own = self.0.get(party)?;
        own.store(true, Relaxed);
        fence(SeqCst);
        let is_alone = self.0.iter().filter(|flag| flag.load(Acquire)).count() == 1;
        let result = is_alone.then(body);
        own.store(false, Release);
        result
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use core::sync::atomic::AtomicU32;

    use super::*;

    #[test]
    fn no_two_parties_have_it_together() {
        let (turn, count) = (Turn::<2>::new(), AtomicU32::new(0));
        let add = || count.store(count.load(Relaxed) + 1, Relaxed);
        let contend = |party| (0..200_000).filter_map(|_| turn.try_as(party, add)).count();
        let turns = std::thread::scope(|scope| {
            let other = scope.spawn(|| contend(1));
            contend(0) + other.join().unwrap()
        });
        assert_eq!(count.load(Relaxed) as usize, turns);
        assert_eq!(turn.try_as(0, || turn.try_as(1, || ())), Some(None));
    }
}
