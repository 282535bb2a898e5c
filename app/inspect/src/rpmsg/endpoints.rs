//! The endpoints of a link, as far as its buffers still tell of them.

use std::collections::BTreeMap;

use super::Side;
use super::message::NAME_SERVICE;
use crate::Queue;

/// An address that some message in memory is from or to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// Its link, by its place among the rings.
    pub ring: usize,
    /// The end that it is on.
    pub side: Side,
    /// Its number there.
    pub address: u32,
    /// As announced, if the announcement has not been overwritten.
    pub name: Option<String>,
    /// Whether the newest such announcement took the name back.
    pub is_withdrawn: bool,
    /// How many outstanding messages are for it.
    pub waiting: u32,
}

impl Endpoint {
    /// Its name, or what else there is to call it.
    pub fn label(&self) -> String {
        match &self.name {
            Some(name) if self.is_withdrawn => format!("{name} (withdrawn)"),
            Some(name) => name.clone(),
            None if self.address == NAME_SERVICE => "(name service)".into(),
            None => String::new(),
        }
    }
}

/// Those in `queues`, each of which comes with its reader.
pub(crate) fn of<'a>(
    ring: usize,
    queues: impl Iterator<Item = (Side, &'a Queue)>,
) -> Vec<Endpoint> {
    let mut all = BTreeMap::new();
    for (reader, queue) in queues {
        let mut old =
            Vec::from_iter(queue.buffers.iter().filter(|it| !it.custody.is_outstanding()));
        old.sort_by_key(|buffer| buffer.last_sent);
        let old = old.into_iter().filter_map(|buffer| Some((buffer.message.as_ref()?, 0)));
        for (message, waiting) in old.chain(queue.messages.iter().flatten().map(|it| (it, 1))) {
            let Some((source, destination)) = message.route else { continue };
            entry(&mut all, ring, reader.peer(), source);
            entry(&mut all, ring, reader, destination).waiting += waiting;
            if let Some(announced) = message.announcement() {
                let endpoint = entry(&mut all, ring, reader.peer(), announced.address);
                endpoint.name = Some(announced.name);
                endpoint.is_withdrawn = announced.is_withdrawn;
            }
        }
    }
    all.into_values().collect()
}

fn entry(
    all: &mut BTreeMap<(Side, u32), Endpoint>,
    ring: usize,
    side: Side,
    address: u32,
) -> &mut Endpoint {
    let unnamed = Endpoint { ring, side, address, name: None, is_withdrawn: false, waiting: 0 };
    all.entry((side, address)).or_insert(unnamed)
}
