//! What a shim of another library cannot see, and what it has seen go wrong.

use ipcscope_model::image::{Contents, Standing};
use ipcscope_model::{ChannelId, printable};

use super::FindingKind::SilentHooks;
use super::balance::Flow;
use super::diagnosis::Wording;
use super::property::Properties;
use super::{State, Subject};
use crate::stream::Slot;

/// A damaged recording may list any number.
const MAX_LIBRARIES: usize = 16;

/// Stands among a balance's doubtful points for those that no core has.
const UNHOOKED: Slot = Slot::MAX - 1;

impl State {
    pub(super) fn note_hooks(&mut self, core: usize, image: &Contents) {
        let silent = image.hooks.iter().filter(|hooks| hooks.standing == Standing::Silent);
        for (library, hooks) in (0..).zip(silent.take(MAX_LIBRARIES)) {
            let message = printable(&format!("In {}, {}", image.file, hooks.message));
            self.affirm(SilentHooks.on(core).case(library), Wording::of_advice(&message));
        }
    }

    /// Leaves a channel's depth unknown for as long as some of its puts or gets are not traced.
    pub(super) fn doubt_unhooked(&mut self, id: ChannelId) {
        let queue = self.channels[id.index()].carrier.unwrap_or(id);
        let Some(properties) = self.properties_of(queue) else { return };
        let channel = &mut self.channels[id.index()];
        channel.partial |= properties.bypassed.is_some();
        if properties.bypassed.is_some() || properties.ends.iter().count() == 1 {
            channel.balance.doubt(0, UNHOOKED, Flow::Out);
        } else if !properties.ends.is_empty() {
            channel.balance.trust(0, UNHOOKED);
        }
        self.carry(Subject::Channel(id), false);
    }

    pub(super) fn note_mishaps(&mut self, id: ChannelId, properties: Properties) {
        if let Some(core) = properties.bypassed.and_then(|id| self.core_with_id(id)) {
            let message = format!(
                "Messages of `{}` have gone past its hooks, so its depth is unknown",
                self.channels[id.index()].name
            );
            let fix = "look for inline forms of its calls, for files that are built with LTO, and at \
                       the limits in docs/shims.md";
            let wording = Wording { fix: fix.into(), ..message.into() };
            self.affirm(SilentHooks.on(core).about(Subject::Channel(id)), wording);
        }
        if let Some((core, address)) = properties.undelivered
            && let Some(core) = self.core_with_id(core)
        {
            self.note_undelivered(id, core, address);
        }
    }
}
