//! Arrows from a put to its get, and from an ask to its end.

use foldhash::HashMap;
use ipcscope_model::{ChannelId, ContextId, Event, Kind, MessageId, Stage};

/// Gaps hide the ends of flows, so the oldest are forgotten once there are this many.
const MAX_OPEN: usize = 1 << 18;

/// What both ends of a flow know.
#[derive(PartialEq, Eq, Hash)]
enum Link {
    Message(MessageId),
    /// The core that asks, when it did, and on which port or of which function on which core.
    Ask(u8, u64, Option<ChannelId>, Option<(ContextId, Option<u8>)>),
}

impl Link {
    fn ask(event: &Event, time_ns: u64) -> Self {
        let call = event.context.map(|call| (call, event.kind.peer()));
        Self::Ask(event.core, time_ns, event.channel, call)
    }
}

/// The flows that have begun in the export. Their ids count from 1, and are never used again.
#[derive(Default)]
pub struct Flows {
    open: HashMap<Link, u64>,
    latest: u64,
}

impl Flows {
    /// The flow that `event` begins, if any.
    #[inline]
    pub fn begin(&mut self, event: &Event) -> Option<u64> {
        let link = match event.kind {
            Kind::Put => Link::Message(event.message?),
            Kind::Call(Stage::Ask | Stage::Send, _) => Link::ask(event, event.time_ns),
            _ => return None,
        };
        if self.open.len() >= MAX_OPEN {
            self.open.retain(|_, flow| self.latest - *flow < MAX_OPEN as u64 / 2);
        }
        self.latest += 1;
        self.open.insert(link, self.latest);
        Some(self.latest)
    }

    /// The flow that `event` ends, if its beginning is in the export.
    #[inline]
    pub fn end(&mut self, event: &Event) -> Option<u64> {
        self.open.remove(&match event.kind {
            Kind::Get | Kind::Retract => Link::Message(event.message?),
            Kind::Call(..) => Link::ask(event, event.time_ns.checked_sub(event.latency?.ns)?),
            _ => return None,
        })
    }
}
