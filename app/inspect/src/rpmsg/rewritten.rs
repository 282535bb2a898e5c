//! The buffers that an OpenAMP host holds.
//!
//! It frees a descriptor as soon as it reads the message, and gives a buffer back through whichever
//! was freed last. So a held buffer's descriptor may name another by now, and the held one is found
//! only by the mark in its header, among its neighbours in the pool.

use std::collections::{BTreeSet, HashSet};

use super::Direction;
use super::message::Header;
use super::vring::Vring;
use crate::Reader;

impl Direction {
    /// The addresses of the outstanding buffers, given their descriptors. Both are oldest first,
    /// but that the order of held buffers is known only within a lap of the ring.
    pub(super) fn recover(
        &self,
        memory: &mut Reader,
        vring: &Vring,
        outstanding: &[usize],
    ) -> Option<Vec<u32>> {
        let all: Vec<u32> = vring.pool().iter().map(|it| self.locate(it)).collect::<Option<_>>()?;
        let named = BTreeSet::from_iter(all.iter().copied());
        if named.len() == all.len() {
            return Some(outstanding.iter().map(|&id| all[id]).collect());
        }
        let is_out = HashSet::<&usize>::from_iter(outstanding);
        let free = all.iter().enumerate().filter(|(id, _)| !is_out.contains(id));
        let mut is_listed = HashSet::<u32>::from_iter(free.map(|(_, &address)| address));
        let (size, entries) = (i64::from(vring.pool()[0].len), self.link.entries as u16);
        let (first, reach) = (i64::from(*named.first()?), all.len() as i64 - 1);
        let spare = reach - (i64::from(*named.last()?) - first) / size;
        let mut held = Vec::new();
        for address in (-spare..=reach).filter_map(|at| u32::try_from(first + at * size).ok()) {
            if !self.link.overlaps(address.into(), size as u32)
                && let Ok(Header { reserved: (slot, 1..), flags: 0, .. }) =
                    Header::read(memory, address)
                && slot < entries
                && is_listed.insert(address)
            {
                held.push((slot.wrapping_sub(vring.sent.index) % entries, address));
            }
        }
        held.sort_unstable();
        // The unread ones are the newest, and their descriptors are untouched.
        let unread = outstanding.get(held.len()..)?.iter().map(|&id| all[id]);
        let unread: Vec<_> = unread.filter(|&address| is_listed.insert(address)).collect();
        let found = Vec::from_iter(held.into_iter().map(|(_, address)| address).chain(unread));
        let is_whole =
            found.len() == outstanding.len() && named.iter().all(|it| is_listed.contains(it));
        is_whole.then_some(found)
    }

    /// Whether the order of those is sure: each held one's mark leads back to it through the ring.
    pub(super) fn is_in_order(
        &self,
        memory: &mut Reader,
        vring: &Vring,
        outstanding: &[usize],
        addresses: &[u32],
    ) -> bool {
        let held = outstanding.iter().zip(addresses).filter_map(|(&id, &address)| {
            let (slot, holds) = Header::read(memory, address).ok()?.reserved;
            let is_sent_there = vring.sent.slots.get(usize::from(slot)) == Some(&(id as u32));
            (holds != 0).then(|| is_sent_there && self.locate(&vring.pool()[id]) == Some(address))
        });
        let leads_back = Vec::from_iter(held);
        leads_back.len() < 2 || !leads_back.contains(&false)
    }
}
