//! `after A expect B within T`. A B meets every A before it that has its key.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use ipcscope_model::Nanos;
use ipcscope_trace::State;

use super::key::{Key, may_be_equal};
use super::pairs::{MAX_KEPT, Pairs};
use super::witness::{Glimpse, Sighting, Witness};
use crate::Filter;
use crate::datum::Selector;
use crate::node::Node;
use crate::truth::Truth;

const SPARE_GROUPS: usize = 128;

#[derive(Clone, Debug)]
pub struct After {
    pub pairs: Pairs,
    within_ns: u64,
    reads_payload: bool,
    /// Oldest first. Those that have been met leave in their own time.
    queue: VecDeque<Waiter>,
    groups: HashMap<Key, Group>,
    /// How many have not been met.
    pub open: u64,
    /// The serial number of the next waiter.
    serial: u64,
    /// The waiters below these numbers have had a B of any key, and one of an unknown key.
    had_any: u64,
    had_vague: u64,
    /// The latest B's time, core and key.
    latest: Option<(u64, u8, Option<Key>)>,
    slowest_ns: u64,
    /// The first offender's key, and then when its B came.
    overdue: Option<Key>,
    late_ns: Option<u64>,
}

#[derive(Clone, Debug)]
struct Waiter {
    serial: u64,
    key: Option<Key>,
    deadline_ns: u64,
    is_sure: bool,
    glimpse: Glimpse,
    /// Only if the rule reads the payload, which its evidence should then show.
    whole: Option<Box<Witness>>,
}

impl Waiter {
    /// Whether halts for reading may account for its being overdue.
    #[inline]
    fn is_put_off(&self, state: &State, now_ns: u64) -> bool {
        state.pauses.any()
            && now_ns - self.deadline_ns <= state.pauses.cost_ns(self.glimpse.time_ns, now_ns)
    }
}

/// The open waiters of one key.
#[derive(Clone, Copy, Debug)]
struct Group {
    first: u64,
    count: u64,
    since_ns: u64,
    /// `None` if they are of several.
    core: Option<u8>,
    skew_ns: u64,
    /// Those below this number may have been met.
    perhaps_met: u64,
}

impl After {
    pub fn new(subject: &Filter, pairs: Pairs, within_ns: u64) -> Self {
        let reads_payload = subject.root.has(|leaf| matches!(leaf, Node::Payload(_)))
            || pairs.keys[0].iter().any(|key| matches!(key, Selector::Payload(_)));
        let (queue, groups, latest, overdue, late_ns) = Default::default();
        let [open, serial, had_any, had_vague, slowest_ns] = [0; 5];
        Self {
            pairs,
            within_ns,
            reads_payload,
            queue,
            groups,
            open,
            serial,
            had_any,
            had_vague,
            latest,
            slowest_ns,
            overdue,
            late_ns,
        }
    }

    #[inline(never)]
    pub fn see_trigger(&mut self, sighting: &Sighting<'_>, truth: Truth) {
        let Some(key) = self.pairs.key_of_trigger(&sighting.case) else { return };
        let (state, core) = (sighting.case.state, sighting.case.event.core);
        let (time_ns, skew_ns, serial) = (sighting.time_ns(), state.skew_ns, self.serial);
        if self.queue.len() >= 2 * self.open as usize + 64 {
            self.drop_met();
        }
        if self.open as usize == MAX_KEPT {
            self.give_up_oldest(state);
        }
        if let Some(key) = &key {
            let (first, since_ns) = (serial, time_ns);
            let new =
                Group { first, count: 1, since_ns, core: Some(core), skew_ns, perhaps_met: 0 };
            // A small table that is nearly full is slow to add to and take from.
            self.groups.reserve(SPARE_GROUPS.min(4 * self.groups.len()));
            let join = |group: &mut Group| {
                (group.count, group.core) = (group.count + 1, group.core.filter(|&it| it == core));
            };
            self.groups.entry(*key).and_modify(join).or_insert(new);
        }
        // Another core's B that is shown just before it may have come just after.
        let may_be_met = self.latest.as_ref().is_some_and(|(then_ns, other, its_key)| {
            then_ns + skew_ns >= time_ns && *other != core && may_be_equal(key, *its_key)
        });
        self.queue.push_back(Waiter {
            serial,
            key,
            deadline_ns: time_ns.saturating_add(self.within_ns).saturating_add(skew_ns),
            is_sure: truth == Truth::Yes && !may_be_met,
            glimpse: sighting.glimpse(),
            whole: self.reads_payload.then(|| sighting.witness().into()),
        });
        (self.serial, self.open) = (serial + 1, self.open + 1);
    }

    #[inline(never)]
    pub fn see_expected(&mut self, sighting: &Sighting<'_>, truth: Truth) {
        let Some(key) = self.pairs.key_of_expected(sighting) else { return };
        self.had_any = self.serial;
        match &key {
            None => self.had_vague = self.serial,
            Some(key) if truth == Truth::Yes => self.meet(sighting, key),
            Some(key) => {
                self.groups.get_mut(key).into_iter().for_each(|it| it.perhaps_met = self.serial)
            }
        }
        self.latest = Some((sighting.time_ns(), sighting.case.event.core, key));
    }

    #[inline]
    fn meet(&mut self, sighting: &Sighting<'_>, key: &Key) {
        if self.overdue.take_if(|overdue| overdue == key).is_some() {
            self.late_ns = Some(sighting.time_ns());
        }
        let Some(group) = self.groups.remove(key) else { return };
        let delay_ns = sighting.time_ns().saturating_sub(group.since_ns);
        let skew_ns = group.skew_ns.max(sighting.case.state.skew_ns);
        let error_ns = if group.core == Some(sighting.case.event.core) { 0 } else { skew_ns };
        self.open -= group.count;
        // With one clock, whatever is late has expired already, unless halts have put that off.
        let pauses = &sighting.case.state.pauses;
        let is_exact = skew_ns == 0
            && (!pauses.any() || pauses.cost_ns(group.since_ns, sighting.time_ns()) == 0);
        if is_exact || delay_ns + error_ns <= self.within_ns {
            self.pairs.met += group.count;
            self.slowest_ns = self.slowest_ns.max(delay_ns);
        } else {
            self.pairs.unknowns.add(sighting);
        }
        while self.queue.pop_front_if(|waiter| waiter.key.as_ref() == Some(key)).is_some() {}
    }

    /// Stops waiting on behalf of a finding.
    pub fn withdraw(&mut self, finding: u32) {
        self.queue.retain(|waiter| {
            let is_its = waiter.glimpse.finding == Some(finding);
            if is_its && is_open(&self.groups, waiter) {
                self.open -= 1;
                if let Some(Entry::Occupied(mut group)) = waiter.key.map(|it| self.groups.entry(it))
                {
                    group.get_mut().count -= 1;
                    if group.get().count == 0 {
                        group.remove();
                    }
                }
            }
            !is_its
        });
    }

    /// Judges those whose deadline is before `now_ns`.
    #[inline(always)]
    pub fn expire(&mut self, state: &State, now_ns: u64) {
        if self.queue.front().is_some_and(|oldest| oldest.deadline_ns < now_ns) {
            self.judge_overdue(state, now_ns);
        }
    }

    #[cold]
    fn judge_overdue(&mut self, state: &State, now_ns: u64) {
        let is_overdue = |it: &Waiter| it.deadline_ns < now_ns && !it.is_put_off(state, now_ns);
        while self.queue.front().is_some_and(is_overdue) {
            self.judge_oldest(state, true);
        }
    }

    #[cold]
    fn drop_met(&mut self) {
        self.queue.retain(|waiter| is_open(&self.groups, waiter));
    }

    #[cold]
    fn give_up_oldest(&mut self, state: &State) {
        self.pairs.has_overflowed = true;
        while self.open as usize == MAX_KEPT {
            self.judge_oldest(state, false);
        }
    }

    #[inline(never)]
    fn judge_oldest(&mut self, state: &State, has_expired: bool) {
        let Some(waiter) = self.queue.pop_front() else { return };
        let Waiter { serial, key, deadline_ns, is_sure, glimpse, whole } = waiter;
        let perhaps_met = match key.map(|key| self.groups.entry(key)) {
            None => self.had_any,
            Some(Entry::Occupied(mut group)) if group.get().first <= serial => {
                group.get_mut().count -= 1;
                let group = if group.get().count == 0 { group.remove() } else { *group.get() };
                group.perhaps_met.max(self.had_vague)
            }
            Some(_) => return,
        };
        self.open -= 1;
        let witness = whole.map_or(glimpse.into(), |whole| *whole);
        let times = [glimpse.time_ns, deadline_ns];
        if self.pairs.miss(state, witness, times, has_expired && is_sure && serial >= perhaps_met) {
            (self.overdue, self.late_ns) = (key, None);
        }
    }

    pub fn measured(&self, has_passed: bool) -> String {
        let mut done = format!("followed within {}", Nanos(self.within_ns));
        if has_passed {
            done += &format!(", the slowest after {}", Nanos(self.slowest_ns));
        }
        let score = self.pairs.measured(&done, self.open);
        match (self.pairs.offenders().first(), self.late_ns) {
            (Some(first), Some(late_ns)) => {
                let delay = Nanos(late_ns.saturating_sub(first.event.time_ns));
                format!("{score}; the first was followed after {delay}")
            }
            _ => score,
        }
    }
}

fn is_open(groups: &HashMap<Key, Group>, waiter: &Waiter) -> bool {
    let is_in_group = |key| groups.get(key).is_some_and(|group| group.first <= waiter.serial);
    waiter.key.as_ref().is_none_or(is_in_group)
}
