//! Which of a vring's descriptors are outstanding.
//!
//! The indexes give only how many. A reader may give buffers back in any order, so the newest
//! sends need not be the ones. But the writer takes buffers in the order that they came back, so
//! the newest returns are the free ones, and all the others are out.
//!
//! A writer that has taken buffers and not sent them is further on than its index says. That
//! shows as sends of buffers that would otherwise be free.

/// How many leads of the writer are tried before a repeated descriptor is called corrupt.
const LEADS: usize = 16;

/// What a vring has done lately. Each list has descriptors below `pool`, oldest first.
pub(super) struct Ledger<'a> {
    /// At least `outstanding` of them.
    pub sent: &'a [usize],
    /// At least `pool - outstanding`.
    pub returned: &'a [usize],
    pub pool: usize,
    pub outstanding: usize,
    pub is_lazy: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Balance {
    Known {
        /// Oldest first.
        outstanding: Vec<usize>,
        /// How many buffers the writer seems to have taken and not sent.
        unsent: usize,
        /// Whether the ring has no other explanation.
        is_certain: bool,
    },
    Unknown,
    /// This one is free twice over.
    Twice(usize),
}

impl Ledger<'_> {
    pub fn balance(&self) -> Balance {
        let (taken, free) =
            self.returned.split_at(self.returned.len() + self.outstanding - self.pool);
        let repeated = self.last_repeated(free);
        let ahead = self.sent_from(taken, free);
        let unsent = ahead.max(repeated.map_or(0, |place| place + 1));
        let mut out = self.all_but(&free[unsent..]);
        if unsent == 0 {
            let is_plain = self.outstanding == 0 || free.is_empty();
            if !is_plain && !self.follows(taken) {
                return Balance::Unknown;
            }
            let is_certain = is_plain || !self.may_lead(taken, free);
            return Balance::Known { outstanding: out, unsent, is_certain };
        }
        // Of those that are not free, only the lately sent can be told from the unsent.
        let is_recent = self.marked(newest(self.sent, self.outstanding));
        out.retain(|&id| is_recent[id]);
        let is_whole = out.len() == self.outstanding;
        // What was taken just before those, and has come back, was sent just before them.
        let first = taken.len() - usize::from(taken.last().is_some_and(|id| free.contains(id)));
        let is_in_step = |by: usize| self.sent.ends_with(&self.returned[first..taken.len() + by]);
        let is_credible = self.sent.last() == Some(&free[unsent - 1]) && unsent <= self.pool / 2;
        let is_explained = is_whole && (is_in_step(unsent) || is_credible);
        // A double release leaves the sends level with the takes, and no lead explains it.
        if let Some(place) = repeated.filter(|_| !is_explained && ahead == 0)
            && self.is_release_doubled(taken, free, place)
            && !(unsent..=free.len()).take(LEADS).any(is_in_step)
        {
            Balance::Twice(free[place])
        } else if is_explained || self.outstanding == 0 {
            Balance::Known { outstanding: out, unsent, is_certain: self.outstanding == 0 }
        } else {
            Balance::Unknown
        }
    }

    /// Whether anything says that the repeat at `place` is not from a late send of a kept buffer.
    fn is_release_doubled(&self, taken: &[usize], free: &[usize], place: usize) -> bool {
        let (id, is_back) = (free[place], self.marked(free));
        let is_unexplained = if taken.is_empty() {
            // By the count, all that was sent has come back.
            self.sent.iter().any(|&id| !is_back[id])
        } else {
            // A buffer that goes round quickly may have had a send for each return.
            newest(self.sent, self.outstanding + 2).iter().filter(|&&it| it == id).count() < 2
        };
        self.follows(taken) && (free[place + 1] == id || is_unexplained)
    }

    /// Whether sends that seem level could as well be ahead. A few buffers that go round look the
    /// same whether the rest are held or were never sent.
    fn may_lead(&self, taken: &[usize], free: &[usize]) -> bool {
        let Some((last, before)) = self.sent.split_last() else { return false };
        let lead = free.iter().position(|id| id == last);
        // What passes for a descriptor's first use need not be, once the ring has forgotten any.
        let has_forgotten = self.sent.len() < self.returned.len() + self.outstanding;
        lead.is_some_and(|at| {
            has_forgotten && taken.last() != Some(last)
                || newest(before, self.outstanding.min(at + 1)).contains(last)
        })
    }

    /// Whether the newest sends are of `taken`, in its order.
    fn follows(&self, taken: &[usize]) -> bool {
        let (mut taken, mut unused) = (taken.iter().rev().peekable(), self.pool);
        self.sent.iter().rev().all(|&id| {
            if taken.next_if_eq(&&id).is_some() {
                return true;
            }
            // A lazy ring's new descriptors come in between, in rising order.
            let is_new = self.is_lazy && id + 1 == unused;
            unused -= usize::from(is_new);
            is_new || taken.peek().is_none()
        })
    }

    /// The place of the last entry of `free` that comes again after it.
    fn last_repeated(&self, free: &[usize]) -> Option<usize> {
        let mut is_seen = vec![false; self.pool];
        free.iter().rposition(|&id| std::mem::replace(&mut is_seen[id], true))
    }

    /// How far into `free` the writer must have gone for its newest sends.
    fn sent_from(&self, taken: &[usize], free: &[usize]) -> usize {
        let (mut wanted, mut highest, mut newest_reused) = (vec![0_usize; self.pool], None, None);
        for (place, &id) in self.sent.iter().enumerate() {
            // A lazy ring takes new descriptors in rising order, and they were never returned.
            let is_first_use = self.is_lazy && Some(id) > highest;
            highest = highest.max(Some(id));
            if place + self.outstanding >= self.sent.len() && !is_first_use {
                wanted[id] += 1;
                newest_reused = (place + 1 == self.sent.len()).then_some(id);
            }
        }
        // The sends may be of the same buffers as the takes, and yet be some steps ahead.
        let is_ahead = newest_reused.is_some_and(|id| taken.last() != Some(&id));
        let is_level =
            |steps: &usize| self.returned[..taken.len() + steps].ends_with(newest(self.sent, 2));
        let ahead = (1..=free.len()).find(is_level).filter(|_| is_ahead);
        let mut supply = |id: usize| wanted[id].checked_sub(1).map(|left| wanted[id] = left);
        newest(taken, self.outstanding).iter().for_each(|&id| _ = supply(id));
        let supplied = (1..).zip(free).filter(|&(_, &id)| supply(id).is_some()).last();
        supplied.map(|(steps, _)| steps).max(ahead).unwrap_or(0)
    }

    /// Oldest first. Those sent before the ring's last lap come first, by number.
    fn all_but(&self, free: &[usize]) -> Vec<usize> {
        let (is_free, mut last_sent) = (self.marked(free), vec![None; self.pool]);
        self.sent.iter().enumerate().for_each(|(place, &id)| last_sent[id] = Some(place));
        let mut others = Vec::from_iter((0..self.pool).filter(|&id| !is_free[id]));
        others.sort_by_key(|&id| last_sent[id]);
        others
    }

    fn marked(&self, ids: &[usize]) -> Vec<bool> {
        let mut marks = vec![false; self.pool];
        ids.iter().for_each(|&id| marks[id] = true);
        marks
    }
}

fn newest(list: &[usize], count: usize) -> &[usize] {
    &list[list.len().saturating_sub(count)..]
}
