//! Makes transfers take as long as they would on a real probe.

use std::thread;
use std::time::{Duration, Instant};

use ipcscope_model::LinkSpeed;

/// The most lateness that is made up for, so that a stall is not followed by an impossible burst.
const MAX_CREDIT: Duration = Duration::from_millis(4);

#[derive(Debug)]
pub(crate) struct Pacer {
    link: Option<LinkSpeed>,
    /// How much longer than their cost the transfers so far have taken. Sleeps always overrun.
    credit: Duration,
}

impl Pacer {
    pub fn new(link: Option<LinkSpeed>) -> Self {
        Self { link, credit: Duration::ZERO }
    }

    /// Sleeps until a transfer of `bytes` that began at `start` would be over.
    pub fn finish(&mut self, start: Instant, bytes: usize) {
        let Some(link) = self.link else { return };
        let cost = link.cost(bytes);
        thread::sleep(cost.saturating_sub(start.elapsed() + self.credit));
        let paid = start.elapsed() + self.credit;
        self.credit = paid.saturating_sub(cost).min(MAX_CREDIT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transfers_never_take_less_than_their_cost_in_total() {
        let mut pacer = Pacer::new(Some(LinkSpeed::Slow));
        let start = Instant::now();
        for _ in 0..20 {
            pacer.finish(Instant::now(), 100);
        }
        assert!(start.elapsed() >= 20 * LinkSpeed::Slow.cost(100));
    }

    #[test]
    fn a_stall_is_made_up_for_only_in_part() {
        let mut pacer = Pacer::new(Some(LinkSpeed::Slow));
        pacer.finish(Instant::now() - Duration::from_secs(1), 4);
        assert_eq!(pacer.credit, MAX_CREDIT);
    }
}
