//! `peer-reset`: what a core orphans by restarting under a live peer.

use ipcscope_model::{ChannelId, counted};

use super::{Clue, FindingKind, Severity, Topic, Wording};
use crate::state::{CoreSet, State};

/// The most orphans that a sentence names. The figure has them all.
const MAX_NAMED: usize = 4;

/// The most lines of the figure, and the most clues of one sort.
const MAX_LISTED: usize = 16;

impl State {
    /// What to say if `peers` outlive the boot of `core`, which has yet to enter the state.
    pub(super) fn peer_reset(&self, core: usize, peers: CoreSet) -> (Topic, Wording) {
        let channels = ChannelId::all().zip(&self.channels).filter(|(_, it)| !it.deleted);
        let own = channels.filter(|(_, it)| it.creator == Some(core) || it.readers.contains(core));
        let mut own = Vec::from_iter(own);
        let (mut orphans, mut clues) = (Vec::new(), Vec::new());
        for pool in &self.pools {
            let held = Vec::from_iter(self.buffers_with(pool, core));
            if !held.is_empty() {
                orphans.push(format!(
                    "{} of `{}`",
                    counted(held.len() as u64, "buffer"),
                    pool.name
                ));
            }
            clues.extend(held.into_iter().filter_map(|it| {
                let text = format!(
                    "never freed a buffer of `{}` that was allocated at this time",
                    pool.name
                );
                let clue = Clue::of_core(it.allocated_ns? as i64, core, text);
                Some(Clue { message: it.message, ..clue })
            }));
        }
        clues.truncate(MAX_LISTED);
        for (_, channel) in
            own.iter().filter(|(_, it)| it.readers.contains(core) && it.carrier.is_none())
        {
            let queued = channel.depth().filter(|&depth| depth != 0);
            orphans.extend(
                queued.map(|it| format!("{} in `{}`", counted(it, "message"), channel.name)),
            );
        }
        for route in &self.routes {
            let asks = route.asks().pending.len() as u64;
            if asks != 0 && (route.caller == core || self.answerer(route) == Some(core)) {
                orphans.push(format!("{} of `{}`", counted(asks, "ask"), self.name(route.subject)));
            }
        }
        // One that no peer uses starts afresh with its core.
        own.retain(|(_, it)| {
            peers.iter().any(|peer| it.writers.contains(peer) || it.readers.contains(peer))
        });
        orphans.extend(own.iter().map(|(_, it)| format!("the channel `{}`", it.name)));

        let peers = listed(&Vec::from_iter(peers.iter().map(|peer| self.core_label(peer))));
        let left = if orphans.is_empty() {
            "left nothing behind that the trace shows".into()
        } else {
            format!("orphaned {}", listed(&orphans))
        };
        let message =
            format!("{} restarted while {peers} did not, and {left}", self.core_label(core));
        let wording = Wording {
            fix: "have it free its buffers and close its channels before it restarts, \
                  or have its peer tear it down and set up what they share again"
                .into(),
            evidence: self.until_boot(core, self.last_moments(core).chain(clues)),
            // A core that shares nothing may well be switched off and on to save power.
            severity: orphans.is_empty().then_some(Severity::Note),
            figure: orphans
                .iter()
                .take(MAX_LISTED)
                .filter(|_| orphans.len() > MAX_NAMED)
                .cloned()
                .collect(),
            channel: own.first().map(|(id, _)| *id),
            ..message.into()
        };
        let source = own.iter().find_map(|(_, it)| it.source);
        (FindingKind::PeerReset.on(core).at(source), wording)
    }
}

/// `a, b and c`.
fn listed(items: &[String]) -> String {
    match items {
        _ if items.len() > MAX_NAMED => {
            format!("{} and {} more", items[..MAX_NAMED].join(", "), items.len() - MAX_NAMED)
        }
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}
