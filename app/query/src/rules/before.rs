//! `before A expect B`, perhaps `within T`. One B serves every later A that has its key.

use foldhash::HashMap;
use ipcscope_model::Nanos;

use super::key::{Key, may_be_equal};
use super::pairs::{MAX_KEPT, Pairs};
use super::witness::Sighting;
use crate::truth::Truth;

const SHORTCUTS: usize = 512;

#[derive(Clone, Debug)]
pub struct Before {
    pub pairs: Pairs,
    /// The newer keys, and the older ones, which are forgotten when the newer fill up again.
    seen: [HashMap<Key, Seen>; 2],
    /// With no deadline, a key that has been served is for good. These spare most a look-up.
    served: [Option<Key>; SHORTCUTS],
    /// When the latest B came: of any key, of an unknown one, and of one that has been forgotten.
    any_ns: Option<u64>,
    vague_ns: Option<u64>,
    forgotten_ns: Option<u64>,
    /// The first offender's.
    wanted: Option<Key>,
}

/// The latest B of one key.
#[derive(Clone, Copy, Debug, Default)]
struct Seen {
    /// With its core.
    surely: Option<(u64, u8)>,
    perhaps_ns: u64,
}

impl Before {
    pub fn new(pairs: Pairs) -> Self {
        let (seen, any_ns, vague_ns, forgotten_ns, wanted) = Default::default();
        Self { pairs, seen, served: [None; _], any_ns, vague_ns, forgotten_ns, wanted }
    }

    #[inline(always)]
    pub fn see_trigger(&mut self, sighting: &Sighting<'_>, truth: Truth) {
        match self.pairs.key_of_trigger(&sighting.case) {
            Some(Some(key)) if self.served[key as usize % SHORTCUTS] == Some(key) => {
                self.pairs.met += 1;
            }
            Some(key) => self.look_back(sighting, truth, key),
            None => {}
        }
    }

    #[inline(never)]
    fn look_back(&mut self, sighting: &Sighting<'_>, truth: Truth, key: Option<Key>) {
        let (state, time_ns) = (sighting.case.state, sighting.time_ns());
        let within_ns = self.pairs.within_ns.unwrap_or(u64::MAX);
        let is_in_time = |(then_ns, core): (u64, u8)| {
            let error_ns = if core == sighting.case.event.core { 0 } else { state.skew_ns };
            time_ns.saturating_sub(then_ns) + error_ns <= within_ns
        };
        let serves = |seen: &HashMap<Key, Seen>| {
            key.and_then(|key| seen.get(&key)?.surely).is_some_and(is_in_time)
        };
        if serves(&self.seen[0]) || serves(&self.seen[1]) {
            self.pairs.met += 1;
            if let (Some(key), None) = (key, self.pairs.within_ns) {
                self.served[key as usize % SHORTCUTS] = Some(key);
            }
        } else {
            self.miss(sighting, truth, key);
        }
    }

    #[cold]
    fn miss(&mut self, sighting: &Sighting<'_>, truth: Truth, key: Option<Key>) {
        let (state, time_ns) = (sighting.case.state, sighting.time_ns());
        let within_ns = self.pairs.within_ns.unwrap_or(u64::MAX);
        let since_ns = time_ns.saturating_sub(within_ns).saturating_sub(state.skew_ns);
        let perhaps_ns = match key {
            Some(key) => {
                let seen = self.seen.iter().filter_map(|seen| seen.get(&key));
                seen.map(|seen| seen.perhaps_ns).max().max(self.vague_ns)
            }
            None => self.any_ns,
        };
        self.pairs.has_overflowed |= self.forgotten_ns >= Some(since_ns);
        // Halts for reading may have kept it apart from its partner.
        let is_near = |then_ns: u64| {
            then_ns.saturating_add(state.pauses.cost_ns(then_ns, time_ns)) >= since_ns
        };
        let is_sure =
            truth == Truth::Yes && !perhaps_ns.max(self.forgotten_ns).is_some_and(is_near);
        let times = [since_ns, time_ns + state.skew_ns];
        if self.pairs.miss(state, sighting.witness(), times, is_sure) {
            self.wanted = key;
        }
    }

    #[inline(never)]
    pub fn see_expected(&mut self, sighting: &Sighting<'_>, truth: Truth) {
        let Some(key) = self.pairs.key_of_expected(sighting) else { return };
        let (time_ns, core) = (sighting.time_ns(), sighting.case.event.core);
        // Another core's B that is shown just after an A may have come just before.
        if self.pairs.recent_offender(time_ns).is_some_and(|it| it.event.core != core)
            && may_be_equal(key, self.wanted)
        {
            self.pairs.pardon();
        }
        self.any_ns = Some(time_ns);
        let Some(key) = key else { return self.vague_ns = Some(time_ns) };
        if self.seen[0].len() == MAX_KEPT {
            self.seen.swap(0, 1);
            let forgotten = self.seen[0].drain().map(|(_, seen)| seen.perhaps_ns);
            self.forgotten_ns = forgotten.max();
        }
        let seen = self.seen[0].entry(key).or_default();
        seen.perhaps_ns = time_ns;
        if truth == Truth::Yes {
            seen.surely = Some((time_ns, core));
        }
    }

    pub fn measured(&self) -> String {
        let within = self.pairs.within_ns.map(|ns| format!("within {}", Nanos(ns)));
        self.pairs.measured(&format!("preceded {}", within.as_deref().unwrap_or("as expected")), 0)
    }
}
