//! What was found in a queue.

use ipcscope_model::types::Type;
use ipcscope_values::Value;
use serde::{Deserialize, Serialize};

use super::object::{Fault, require};
use crate::Reader;

/// The most items that are read of one queue, and the most bytes.
const MAX_ITEMS: (u32, u32) = (4096, 1 << 20);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Contents {
    pub capacity: u32,
    pub depth: u32,
    /// In bytes.
    pub item_size: u32,
    pub item: Option<Type>,
    /// The address and bytes of each, oldest first. Of very many, only the first.
    pub items: Vec<(u32, Vec<u8>)>,
    pub waiters: Vec<Waiter>,
    /// A sentence on what else is known.
    pub note: Option<String>,
}

/// A task that waits for a queue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiter {
    /// Its control block, or its waker's data.
    pub address: u32,
    /// If that is known.
    pub name: Option<String>,
    /// Whether it waits for room, and not for an item.
    pub is_sender: bool,
}

impl Contents {
    /// `depth` items of type `item`, each where `address` says.
    pub fn typed(
        reader: &mut Reader,
        item: &Type,
        [capacity, depth]: [u32; 2],
        address: impl Fn(u32) -> u32,
    ) -> Result<Self, Fault> {
        let contents = Self::untyped(reader, item.size, [capacity, depth], address)?;
        let is_valid = contents.items.iter().all(|(_, bytes)| Value::new(item, bytes).is_valid());
        require(is_valid, || format!("an item is no valid `{item}`"))?;
        Ok(Self { item: Some(item.clone()), ..contents })
    }

    pub fn untyped(
        reader: &mut Reader,
        item_size: u32,
        [capacity, depth]: [u32; 2],
        address: impl Fn(u32) -> u32,
    ) -> Result<Self, Fault> {
        require(depth <= capacity, || format!("it would hold {depth} of {capacity}"))?;
        let count = depth.min(MAX_ITEMS.0).min(MAX_ITEMS.1 / item_size.max(1));
        let items = (0..count).map(address).map(|at| Ok((at, reader.bytes(at, item_size)?)));
        let items = items.collect::<Result<_, Fault>>()?;
        let note = (count < depth).then(|| format!("Only its oldest {count} items were read."));
        Ok(Self { capacity, depth, item_size, items, note, ..Self::default() })
    }
}

/// The slot that is `steps` after `first`, in a ring of `len`.
pub fn slot(first: u32, steps: u32, len: u32) -> u32 {
    ((u64::from(first) + u64::from(steps)) % u64::from(len)) as u32
}
