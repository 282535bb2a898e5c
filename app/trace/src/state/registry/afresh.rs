//! An agent that has lost its memory counts its boots from zero, and so uses its instances again.

use ipcscope_wire::tables::instance;

use super::seat;
use crate::state::State;
use crate::stream::Identity;

/// The bits of an instance that hold its creator's boot count.
const BOOT_BITS: u32 = 0x7ff << 16;

impl State {
    /// Makes way for the tables of such an agent. All that came before must have been applied.
    ///
    /// What it had made is put down to another boot, so that its new objects follow those as they
    /// would after a warm reset.
    pub(crate) fn start_afresh(&mut self, core: usize) {
        self.cores[core].has_unknown_loss |= self.cores[core].started;
        self.forget_points(core);
        let registry = &mut self.registry;
        registry.task_names.clear();
        let made = registry.entries.extract_if(|_, entry| entry.creator == core);
        let mut made = Vec::from_iter(made.map(|(identity, _)| identity));
        // Its peers may have used what its tables were never read for. Earlier leftovers stay apart.
        let first = instance(self.cores[core].id, 0, 0);
        let own = first..instance(self.cores[core].id, BOOT_BITS >> 17, 0);
        made.extend(registry.subjects.keys().filter(|it| own.contains(&it.instance)));
        made.sort_by_key(|it| (it.class as u8, it.key, it.instance));
        made.dedup();
        for identity in made {
            registry.properties.remove(&(identity.key, identity.instance));
            let subject = registry.subjects.remove(&identity);
            let latest = registry.latest.get_mut(&seat(identity)).filter(|it| **it == identity);
            if let Some((latest, subject)) = latest.zip(subject) {
                *latest = Identity { instance: identity.instance ^ BOOT_BITS, ..identity };
                registry.subjects.insert(*latest, subject);
                registry.leftovers.push((core, *latest));
            }
        }
    }

    /// Ends what the core had made before, which no table will say is gone.
    pub(in crate::state) fn end_leftovers(&mut self, core: usize) {
        let own = self.registry.leftovers.extract_if(.., |(creator, _)| *creator == core);
        for (_, identity) in Vec::from_iter(own) {
            if self.is_latest(identity) {
                self.delete(identity);
            }
        }
    }
}
