//! A buffer that is freed while it is free, or after another has taken it.

use ipcscope_model::{PoolId, counted};
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::Deed;
use super::holders::{latest_boot_ns, only_carrier, users};
use super::use_after_free::Misuse;
use crate::state::diagnosis::{FindingKind::DoubleFree, Wording};
use crate::state::{State, Subject};

pub(super) const FIX: &str = "settle who frees it on each path, as when a call that takes it fails";

/// Cores' counters are read at different moments, so only a surplus that stays proves anything.
const REVIEWS: u8 = 5;

/// A pool's frees less its allocs, by the target's counters.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Surplus {
    /// The latest boot, and the most that it can be since then.
    most: Option<(u64, i64)>,
    /// The reviews in a row at which it has been more.
    reviews: u8,
}

impl State {
    pub(super) fn name_double_free(&mut self, misuse: &Misuse) {
        let Misuse { buffer: (pool, index), freed, deed, .. } = *misuse;
        let source = deed.source.or(freed.taken_at);
        self.raise(
            DoubleFree.on(deed.core.into()).about(Subject::Pool(pool)).at(source),
            |state| {
                let buffer = super::buffer(state, pool, index);
                let taken =
                    freed.taken_at.map(|_| format!(", taken{},", state.at_line(freed.taken_at)));
                Wording {
                    message: format!(
                        "{buffer}{} was freed twice: by {}, and again by {}",
                        taken.unwrap_or_default(),
                        freed.deed.by(state),
                        deed.by(state)
                    ),
                    fix: FIX.into(),
                    evidence: vec![
                        freed.deed.clue(format!("freed {buffer}")),
                        deed.clue("freed it again"),
                    ],
                    channel: only_carrier(state, pool),
                    ..Wording::default()
                }
            },
        );
    }

    /// Finds what events do not show: a second free in a gap, or one that passes for its new owner's.
    pub(super) fn check_surplus(&mut self, id: PoolId) {
        let (pool, boot_ns) = (&self.pools[id.index()], latest_boot_ns(self));
        // A semaphore may be given more often than it is taken.
        if pool.in_use().is_none() || pool.allocs == 0 || pool.buffer_size == 0 {
            return;
        }
        let surplus = pool.frees.wrapping_sub(pool.allocs) as i64;
        let is_whole = self.from_reset && !self.has_restarted();
        let it = &mut self.diagnosis.buffers.surpluses[id.index()];
        // After a core's restart, its peers' counters may have any lead on its own.
        let lead = if is_whole { 0 } else { surplus.saturating_add(pool.capacity() as i64).max(0) };
        it.most.take_if(|most| most.0 != boot_ns);
        let most = it.most.get_or_insert((boot_ns, lead)).1;
        it.reviews = if surplus > most { it.reviews.saturating_add(1) } else { 0 };
        if it.reviews == REVIEWS && self.are_all_allocs_counted() {
            self.name_surplus(id, surplus.abs_diff(most));
        }
    }

    fn are_all_allocs_counted(&self) -> bool {
        !self.has_untraced_writer()
            && !self.has_uncounted_events()
            && self.cores.iter().all(|it| it.started)
            && self.missing_cores().is_empty()
    }

    fn name_surplus(&mut self, id: PoolId, surplus: u64) {
        let (pool, subject) = (&self.pools[id.index()], Subject::Pool(id));
        let freer = |(core, point): (usize, &crate::state::Point)| Deed {
            time_ns: self.now_ns,
            core: core as u8,
            source: point.source,
        };
        let freers = Vec::from_iter(users(self, id, Op::Free).map(freer));
        let is_known =
            self.findings.iter().any(|it| (it.kind, it.subject) == (DoubleFree, subject));
        let Some(&first) = freers.first().filter(|_| !is_known) else { return };
        let who = Vec::from_iter(freers.iter().take(4).map(|it| it.by(self))).join(", or by ");
        let text = format!("counters say {} allocs and {} frees", pool.allocs, pool.frees);
        let wording = Wording {
            message: format!(
                "`{}` has had at least {} too many, by {who}",
                pool.name,
                counted(surplus, "free")
            ),
            fix: FIX.into(),
            evidence: vec![first.clue(text)],
            channel: only_carrier(self, id),
            ..Wording::default()
        };
        let source = first.source.filter(|_| freers.len() == 1);
        self.affirm(DoubleFree.on(first.doer()).about(subject).at(source), wording);
    }
}
