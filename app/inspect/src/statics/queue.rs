//! A static queue as a snapshot keeps it, and as it is shown.

use std::collections::BTreeSet;

use ipcscope_model::printable;
use ipcscope_model::types::Type;
use serde::{Deserialize, Serialize};

use super::TypeError;
use super::contents::{Contents, Waiter};
use super::kind::Kind;
use super::object::Fault;
use crate::{Message, Queue};

/// A queue among the statics, as it was read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StaticQueue {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) address: u32,
    pub(super) contents: Result<Contents, Fault>,
}

/// Why a static queue has no depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// The firmware has not made it.
    Uninitialised,
    /// Its bytes are not those of such a queue.
    Implausible,
    /// Its memory, or its release of the library, cannot be read.
    Unreadable,
}

impl StaticQueue {
    pub(super) fn is(&self, other: &Self) -> bool {
        let identity = |it: &Self| (it.kind, it.address, without_modules(&it.name).to_owned());
        identity(self) == identity(other)
    }

    pub(super) fn retype(&mut self, ty: Type) -> Result<(), TypeError> {
        match &mut self.contents {
            Ok(contents) if contents.item_size == ty.size => contents.item = Some(ty),
            Ok(contents) => {
                return Err(TypeError::Size(ty, printable(&self.name), contents.item_size));
            }
            Err(_) => {}
        }
        Ok(())
    }

    pub(crate) fn shown(&self, moving: &BTreeSet<u32>) -> Queue {
        let (name, kind, address) = (printable(&self.name), self.kind.name(), self.address);
        let queue =
            Queue { name, kind, address, is_moving: moving.contains(&address), ..Queue::default() };
        let contents = match &self.contents {
            Ok(contents) => contents,
            Err(Fault::Implausible(_)) if queue.is_moving => return queue,
            Err(fault) => {
                let state = match fault {
                    Fault::Uninitialised(_) => State::Uninitialised,
                    Fault::Implausible(_) => State::Implausible,
                    Fault::Unreadable(_) => State::Unreadable,
                };
                let notes = vec![printable(&fault.to_string())];
                return Queue { state: Some(state), notes, ..queue };
            }
        };
        let message = |(address, payload): &(u32, Vec<u8>)| Message {
            address: *address,
            payload: payload.clone(),
            ..Message::default()
        };
        let waiter = |it: &Waiter| Waiter { name: it.name.as_deref().map(printable), ..*it };
        let waiters = Vec::from_iter(contents.waiters.iter().map(waiter));
        Queue {
            capacity: Some(contents.capacity),
            outstanding: Some(contents.depth),
            unread: Some(contents.depth),
            // An item that was being overwritten is no item.
            messages: (!queue.is_moving).then(|| contents.items.iter().map(message).collect()),
            item: contents.item.clone(),
            notes: contents
                .note
                .as_deref()
                .map(printable)
                .into_iter()
                .chain(waiters.iter().map(waits))
                .collect(),
            waiters,
            ..queue
        }
    }
}

fn waits(waiter: &Waiter) -> String {
    let what = if waiter.is_sender { "send" } else { "receive" };
    match &waiter.name {
        Some(name) => format!("Task `{name}` waits to {what}."),
        None if waiter.address == 0 => format!("Something waits to {what}."),
        None => format!("The task at {:#010x} waits to {what}.", waiter.address),
    }
}

pub fn without_modules(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or_default()
}

/// Gives each the shortest name that no other has.
pub fn shorten_names(queues: &mut [StaticQueue]) {
    let full = Vec::from_iter(queues.iter().map(|queue| queue.name.clone()));
    for queue in queues {
        let short = without_modules(&queue.name);
        if full.iter().filter(|other| without_modules(other) == short).count() == 1 {
            queue.name = short.into();
        } else if full.iter().filter(|other| **other == queue.name).count() > 1 {
            queue.name = format!("{}@{:#010x}", queue.name, queue.address);
        }
    }
}
