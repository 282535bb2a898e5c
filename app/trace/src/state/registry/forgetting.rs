//! Lets go of old instances, so that firmware which restarts or remakes its channels without end
//! takes no more memory.

use std::collections::{BTreeMap, VecDeque};

use ipcscope_model::Tables;
use serde::{Deserialize, Serialize};

use crate::state::State;
use crate::stream::Identity;

/// No event still has to come of an instance that this many have followed.
const NEWEST_KEPT: usize = 1024;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Roll {
    /// The instances that have entered the state, the next to be looked at first.
    entered: VecDeque<Identity>,
    /// By core, those in its latest tables.
    listed: BTreeMap<usize, Vec<Identity>>,
}

impl Roll {
    pub fn list(&mut self, core: usize, tables: &Tables) {
        let all = tables.objects.iter();
        let all = all.filter_map(|it| Identity::new(it.class, it.key, it.instance));
        self.listed.insert(core, all.collect());
    }
}

impl State {
    /// Takes in an instance that has just entered the state.
    pub(super) fn note_instance(&mut self, identity: Identity) {
        // Two leave for each that comes, which makes up for those that must stay.
        for _ in 0..2 {
            let entered = &mut self.registry.roll.entered;
            let is_full = entered.len() >= NEWEST_KEPT;
            let Some(old) = entered.pop_front_if(|_| is_full) else { break };
            if self.is_needed(old) {
                self.registry.roll.entered.push_back(old);
            } else {
                self.registry.entries.remove(&old);
                self.registry.subjects.remove(&old);
                self.registry.properties.remove(&(old.key, old.instance));
            }
        }
        self.registry.roll.entered.push_back(identity);
    }

    fn is_needed(&self, identity: Identity) -> bool {
        let mut points = self.points.iter().flatten();
        self.is_latest(identity)
            || self.registry.roll.listed.values().any(|it| it.contains(&identity))
            || points.any(|it| (it.binding.key, it.instance) == (identity.key, identity.instance))
    }
}

#[cfg(test)]
mod tests {
    use ipcscope_wire::vocabulary::Class;

    use super::*;

    #[test]
    fn a_channel_that_is_made_again_and_again_takes_no_more_room() {
        let mut state = State::new(1, true);
        let channel = |key, instance| Identity { class: Class::Channel, key, instance };
        let lasting = state.create(channel(1, 1));
        for instance in 2..10_000 {
            state.create(channel(2, instance));
            state.delete(channel(2, instance));
        }
        assert!(state.registry.subjects.len() <= NEWEST_KEPT + 1);
        assert_eq!((state.subject(channel(1, 1)), state.channels.len()), (lasting, 2));
    }
}
