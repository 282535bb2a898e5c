//! What a cursor that stands still means.

use ipcscope_model::{RunState, counted, printable};
use ipcscope_trace::FindingKind;

use super::Cursor;
use crate::{Finding, Inspection, Queue};

impl Cursor {
    pub(crate) fn findings(&self, inspection: &Inspection) -> Vec<Finding> {
        let queue = inspection.queues.iter().find(|queue| queue.address == self.queue);
        let Some(queue) = queue.filter(|queue| !queue.is_moving && !self.is_active) else {
            return Vec::new();
        };
        let findings = match self.stray {
            Some(indexes) => vec![self.strayed(queue, indexes)],
            None if self.is_reader => self.stalled(queue, inspection).unwrap_or_default(),
            None => Vec::new(),
        };
        let about = |finding| Finding { queue: Some(queue.name.clone()), ..finding };
        findings.into_iter().map(about).collect()
    }

    fn strayed(&self, queue: &Queue, [private, shared]: [u32; 2]) -> Finding {
        let (side, index) = if self.is_reader { ("reader", "read") } else { ("writer", "write") };
        let (name, owner) = (&queue.name, printable(&self.owner));
        Finding::new(
            FindingKind::RingCorrupt,
            format!(
                "The {index} index of `{name}` is {shared}, but its {side}, `{owner}`, last made it {private}"
            ),
            "The other core may have restarted and cleared the ring. If not, look for what else writes there, and check the cache maintenance",
        )
    }

    fn stalled(&self, queue: &Queue, inspection: &Inspection) -> Option<Vec<Finding>> {
        let outstanding = queue.outstanding?;
        let (unread, held) = (queue.unread?, queue.held()?);
        let (name, owner) = (&queue.name, printable(&self.owner));
        let mut findings = Vec::new();
        if unread > 0 {
            let messages = counted(unread.into(), "message");
            let stopped = inspection
                .cores
                .iter()
                .find(|core| matches!(core.state, RunState::Halted | RunState::LockedUp));
            let fix = match stopped {
                Some(core) => format!("If the reader runs on {}, that is why: the core is stopped", core.name),
                None if held > 0 => "See whether the reader is stuck in a receive callback, since it also holds a buffer. If not, check that the sender's notification is raised, and that its interrupt is enabled".into(),
                None => "Check that the sender's notification is raised, that its interrupt is enabled and not masked, and that the handler reads until the ring is empty".into(),
            };
            let message = format!(
                "`{name}` has {messages} that its reader, `{owner}`, has not taken: an interrupt was lost, or the reader does not run"
            );
            findings.push(Finding::new(FindingKind::LostWakeup, message, fix));
        }
        // Holding buffers is proper, as long as the sender has some. A callback holds one.
        if Some(outstanding) == queue.capacity && held > u32::from(unread > 0) {
            findings.push(Finding::new(
                FindingKind::Leak,
                format!("The reader of `{name}`, `{owner}`, took {held} of its {outstanding} buffers and has not given them back, and the sender has none left"),
                "Release each buffer that a callback holds, on every path: `rpmsg_lite_release_rx_buffer` or `rpmsg_queue_nocopy_free`, or in OpenAMP `rpmsg_release_rx_buffer`. If they go to a queue, see whether its task still runs",
            ));
        }
        Some(findings)
    }
}
