//! What a cursor that stands still means.

use ipcscope_model::{RunState, counted, printable};
use ipcscope_trace::{FindingKind, Severity};

use super::Cursor;
use crate::{Finding, Inspection, Queue};

/// What a hung system shows, and a busy one too for an instant.
struct Sign {
    kind: FindingKind,
    /// What memory says, as a sentence with no stop.
    fact: String,
    /// What follows if that lasts.
    cause: &'static str,
    fix: &'static str,
    /// Whether a healthy system is seldom caught so.
    is_rare: bool,
}

impl Cursor {
    pub(super) fn seems_stuck(&self, inspection: &Inspection) -> bool {
        inspection.queues.iter().any(|queue| !self.signs(queue).is_empty())
    }

    /// A sign that has lasted while the cores ran is an error. Of one instant, a rare sign is a
    /// warning, and any other is only noted on its queue.
    pub(crate) fn report(&self, inspection: &mut Inspection) {
        let Inspection { cores, queues, findings, .. } = inspection;
        let core = |state| cores.iter().find(|core| core.state == state);
        let unproved = match core(RunState::Halted) {
            Some(core) => Some(format!("{} is halted, which may be all there is to it", core.name)),
            None if self.is_watched => None,
            None => Some("one instant cannot show whether it lasts".into()),
        };
        for queue in queues {
            for Sign { kind, fact, cause, fix, is_rare } in self.signs(queue) {
                let (severity, message) = match &unproved {
                    None => (kind.severity(), format!("{fact}. That lasted a second, so {cause}")),
                    Some(why) => {
                        (Severity::Warning, format!("{fact}. If that lasts, {cause}; but {why}"))
                    }
                };
                if unproved.is_some() && !is_rare {
                    queue.notes.push(message + ".");
                    continue;
                }
                let fix = core(RunState::LockedUp).map_or(fix.into(), |core| {
                    format!("Start with {}, which is locked up. {fix}", core.name)
                });
                let queue = Some(queue.name.clone());
                findings.push(Finding { severity, queue, ..Finding::new(kind, message, fix) });
            }
        }
    }

    fn signs(&self, queue: &Queue) -> Vec<Sign> {
        if queue.address != self.queue || queue.is_moving || self.is_active {
            return Vec::new();
        }
        match self.stray {
            Some(indexes) => vec![self.strayed(queue, indexes)],
            None if self.is_reader => {
                self.unread(queue).into_iter().chain(self.kept(queue)).collect()
            }
            None => Vec::new(),
        }
    }

    fn strayed(&self, queue: &Queue, [private, shared]: [u32; 2]) -> Sign {
        let (side, index) = if self.is_reader { ("reader", "read") } else { ("writer", "write") };
        let (name, owner) = (&queue.name, printable(&self.owner));
        Sign {
            kind: FindingKind::RingCorrupt,
            fact: format!(
                "The {index} index of `{name}` is {shared}, but its {side}, `{owner}`, last made it {private}"
            ),
            cause: "something else has written it",
            fix: "The other core may have restarted and cleared the ring. If not, look for what else writes there, and check the cache maintenance",
            is_rare: shared == 0,
        }
    }

    fn unread(&self, queue: &Queue) -> Option<Sign> {
        let unread = queue.unread.filter(|&unread| unread > 0)?;
        let (name, owner) = (&queue.name, printable(&self.owner));
        let messages = counted(unread.into(), "message");
        let is_full = match queue.bytes {
            // There is no room for one more of their mean size.
            Some((used, capacity)) => capacity.saturating_sub(used) < used / unread,
            None => queue.unread == queue.capacity,
        };
        let full = if is_full { ", and is full" } else { "" };
        Some(Sign {
            kind: FindingKind::LostWakeup,
            fact: format!(
                "`{name}` has {messages} that its reader, `{owner}`, has not taken{full}"
            ),
            cause: "an interrupt was lost or the reader does not run",
            fix: match queue.held()? {
                0 => {
                    "Check that the sender's notification is raised, that its interrupt is enabled and not masked, and that the handler reads until the ring is empty"
                }
                _ => {
                    "See whether the reader is stuck in a receive callback, since it also holds a buffer. If not, check that the sender's notification is raised, and that its interrupt is enabled"
                }
            },
            is_rare: is_full,
        })
    }

    /// Holding buffers is proper, as long as the sender has some. A callback holds one.
    fn kept(&self, queue: &Queue) -> Option<Sign> {
        let (all, held) = (queue.capacity?, queue.held()?);
        let (name, owner) = (&queue.name, printable(&self.owner));
        (queue.outstanding == Some(all) && held > u32::from(held < all)).then(|| Sign {
            kind: FindingKind::Leak,
            fact: format!(
                "The reader of `{name}`, `{owner}`, holds {held} of its {all} buffers, and the sender has none left"
            ),
            cause: "they are not being released",
            fix: "Release each buffer that a callback holds, on every path: `rpmsg_lite_release_rx_buffer` or `rpmsg_queue_nocopy_free`, or in OpenAMP `rpmsg_release_rx_buffer`. If they go to a queue, see whether its task still runs",
            is_rare: held == all,
        })
    }
}
