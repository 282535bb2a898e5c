//! rpmsg links, by the look of their descriptors.
//!
//! The ring to the host always has a full table of equal, writable buffers. The other is like it if
//! the host is RPMsg-Lite, and else has as many read-only buffers as have been needed so far.

use std::cmp::Reverse;

use super::starts;
use crate::reader::{u16_at, u32_at};
use crate::rpmsg::message::HEADER_BYTES;
use crate::rpmsg::vring::{DESCRIPTOR_BYTES, Descriptor, WRITABLE};
use crate::{Dialect, Dump, Located, Ring, Rpmsg, Snapshot, Sureness};

/// The lengths that a buffer may have.
const SIZES: std::ops::RangeInclusive<u32> = HEADER_BYTES..=HEADER_BYTES + 0xffff;
/// The usual ones first, since several may give the same layout.
const ALIGNMENTS: [u32; 11] = [16, 4096, 4, 8, 32, 64, 128, 256, 512, 1024, 2048];
/// How far from the first ring OpenAMP's second is looked for.
const REACH: u32 = 256 << 10;
/// How many tables there are tried.
const TRIES: usize = 8;
/// How far its buffers may be from the first ring's.
const POOL_BYTES: u64 = 16 << 20;
/// Ends the chain of free descriptors.
const CHAIN_END: u16 = 1 << 15;

/// A full table of writable buffers.
#[derive(Clone, Copy)]
struct Table {
    address: u32,
    entries: u32,
    /// Of each buffer.
    size: u32,
    /// The lowest buffer's address.
    buffers: u64,
}

pub(super) fn search(memory: &Dump) -> impl Iterator<Item = Located> {
    // Its length, and then its flags, which are rarer than anything before them.
    let may_end = |len, flags| flags as u16 == WRITABLE && SIZES.contains(&len);
    let tables = starts(memory, 4, may_end).filter_map(|end| table(memory, end.checked_sub(8)?));
    let tables = Vec::from_iter(tables.take(2 * Snapshot::MAX_RINGS));
    // RPMsg-Lite's second pool follows its first.
    let pairs = |first: &Table, second: &Table| {
        (first.entries, first.size) == (second.entries, second.size)
            && first.buffers + u64::from(first.entries) * u64::from(first.size) == second.buffers
            && first.address < second.address
    };
    let link = |first: &Table| {
        let lite = tables.iter().find(|second| pairs(first, second));
        let locate = |second, dialect| {
            let (vrings, entries) = ([first.address, second], first.entries);
            locate(memory, Rpmsg { vrings, entries, align: 4, dialect, offset: 0 }, first)
        };
        match lite {
            Some(second) => locate(second.address, Dialect::RpmsgLite),
            None if tables.iter().any(|other| pairs(other, first)) => None,
            None => {
                lazy_tables(memory, *first).take(TRIES).find_map(|it| locate(it, Dialect::OpenAmp))
            }
        }
    };
    Vec::from_iter(tables.iter().filter_map(link)).into_iter()
}

fn descriptors(memory: &Dump, address: u32) -> impl Iterator<Item = Descriptor> + Clone {
    memory.onward(address).as_chunks().0.iter().map(Descriptor::of)
}

fn is_buffer(descriptor: &Descriptor, flags: u16) -> bool {
    (1..1 << 32).contains(&descriptor.address)
        && SIZES.contains(&descriptor.len)
        && descriptor.flags == flags
}

fn table(memory: &Dump, address: u32) -> Option<Table> {
    let size = descriptors(memory, address).next()?.len;
    let belongs = |it: &Descriptor| is_buffer(it, WRITABLE) && it.len == size;
    let before =
        address.checked_sub(DESCRIPTOR_BYTES).and_then(|it| descriptors(memory, it).next());
    // Each run is followed once, from its start.
    before.is_none_or(|it| !belongs(&it)).then_some(())?;
    let entries = 1 << descriptors(memory, address).take_while(belongs).count().checked_ilog2()?;
    let addresses = descriptors(memory, address).take(entries as usize).map(|it| it.address);
    let (buffers, last) = (addresses.clone().min()?, addresses.clone().max()?);
    let is_pool = addresses.into_iter().all(|it| (it - buffers).is_multiple_of(size.into()))
        && last - buffers < u64::from(entries) * u64::from(size);
    let is_ring = (2..=Rpmsg::MAX_ENTRIES).contains(&entries)
        && is_available(memory, address, entries, entries);
    (is_pool && is_ring).then_some(Table { address, entries, size, buffers })
}

/// Whether an available ring that names only the first `pool` descriptors follows the table.
fn is_available(memory: &Dump, table: u32, entries: u32, pool: u32) -> bool {
    let ring = memory.onward(table).get((DESCRIPTOR_BYTES * entries) as usize..);
    ring.and_then(|ring| ring.get(..4 + 2 * entries as usize)).is_some_and(|ring| {
        u16_at(ring, 0) <= 1 && ring[4..].chunks(2).all(|id| u32::from(u16_at(id, 0)) < pool.max(1))
    })
}

/// The tables that a host may be filling as it sends, nearest first.
fn lazy_tables(memory: &Dump, first: Table) -> impl Iterator<Item = u32> {
    let Table { address, entries, buffers, .. } = first;
    let ends =
        memory.regions().flat_map(|(start, bytes)| [start, start + (bytes.len() - 1) as u32]);
    let farthest = ends.map(|end| end.abs_diff(address)).max().unwrap_or(0);
    let distances = (4..=REACH.min(farthest)).step_by(4);
    let places = distances.flat_map(move |by| [address.checked_add(by), address.checked_sub(by)]);
    places.flatten().filter(move |&place| {
        let is_sent = |it: &Descriptor| {
            is_buffer(it, 0)
                && it.address.abs_diff(buffers) < POOL_BYTES
                && (it.next == CHAIN_END || u32::from(it.next) <= entries)
        };
        let before =
            place.checked_sub(DESCRIPTOR_BYTES).and_then(|it| descriptors(memory, it).next());
        if before.is_some_and(|it| is_sent(&it)) {
            return false;
        }
        let table = descriptors(memory, place).take(entries as usize);
        let pool = table.clone().take_while(is_sent).count();
        let is_spare = |(id, it): (usize, Descriptor)| {
            let is_chained = usize::from(it.next) == id + 1 || id + 1 == entries as usize;
            !it.has_buffer() && it.flags == 0 && (is_chained || pool != 0 && it.next == 0)
        };
        table.enumerate().skip(pool).all(is_spare)
            && is_available(memory, place, entries, pool as u32)
    })
}

/// `link`, with the alignment at which its used rings look most like used rings.
fn locate(memory: &Dump, link: Rpmsg, first: &Table) -> Option<Located> {
    let scored = ALIGNMENTS.into_iter().filter_map(|align| {
        let link = Rpmsg { align, ..link };
        let ring = Ring::Rpmsg(link)
            .checked()
            .ok()
            .filter(|_| !link.overlaps(first.buffers, first.size))?;
        let score: Option<usize> = link.vrings.iter().map(|&it| likeness(memory, &link, it)).sum();
        Some((score?, link.vrings.iter().all(|base| base.is_multiple_of(align)), ring))
    });
    let (score, _, ring) =
        scored.min_by_key(|&(score, is_aligned, _)| Reverse((score, is_aligned)))?;
    let (sureness, evidence) = match score {
        0 => (Sureness::Possible, "two vrings, too little used to show their alignment"),
        _ => (Sureness::Likely, "the shape of its two vrings"),
    };
    Some(Located::new(ring, sureness, evidence))
}

/// How much speaks for the used ring of the vring at `base`, unless it cannot be one.
fn likeness(memory: &Dump, link: &Rpmsg, base: u32) -> Option<usize> {
    let offset = |address: u64| (address - u64::from(base)) as usize;
    let vring = memory.onward(base).get(..offset(link.end(base)))?;
    let (before, used) = vring.split_at(offset(link.used_ring(base)));
    let padding = before.get(18 * link.entries as usize + 6..).unwrap_or_default();
    let entries = used[4..].chunks(8).map(|entry| (u32_at(entry, 0), u32_at(entry, 4)));
    let is_entry = |(id, len)| id < link.entries && (len == 0 || SIZES.contains(&len));
    let is_ring = u16_at(used, 0) <= 1 && entries.clone().all(is_entry);
    (is_ring && padding.iter().all(|&byte| byte == 0)).then_some(())?;
    // A ring that is read a few entries too early shows the same ones, under an index of 0.
    let written = entries.filter(|&(_, len)| len != 0).count();
    let agrees = written == link.entries as usize || written == usize::from(u16_at(used, 2));
    Some(if agrees { 3 * written } else { written })
}
