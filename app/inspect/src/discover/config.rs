//! Zephyr's `struct pbuf_cfg`, a constant that says where an icmsg ring is.
//!
//! It has the read index's address, in newer versions the handshake's, then the write index's, the
//! cache's alignment, the length of the data, and the data's address.

use super::{starts, words};
use crate::{Dump, Icmsg, Located, Ring, Sureness};

/// Less is no use to icmsg, whose greeting takes 20 bytes.
const LEAST_DATA: u32 = 24;
const MOST_ALIGNMENT: u32 = 256;

pub(super) fn search(memory: &Dump) -> impl Iterator<Item = Located> {
    // No chip has shared memory among the small numbers, which are common.
    let may_start = |read: u32, next: u32| {
        read >= 1 << 16
            && read.is_multiple_of(4)
            && (next == 0 || next.wrapping_sub(read) <= MOST_ALIGNMENT)
    };
    starts(memory, 4, may_start).filter_map(|address| {
        let [read, second] = words(memory, address, 0)?;
        let newer = |least| ring(read, least, words(memory, address, 8)?);
        let ring = match second.wrapping_sub(read) {
            _ if second == 0 => newer(4),
            4 if let Some(ring) = newer(8) => Some(ring),
            // The tail of a newer one with a handshake looks like an older one.
            _ if words(memory, address, -4) == Some([read - 4]) => None,
            _ => ring(read, 4, words(memory, address, 4)?),
        }?;
        let evidence = format!("Zephyr's configuration at {address:#010x}");
        Some(Located::new(ring, Sureness::Certain, evidence))
    })
}

/// `least` is how far apart the indexes are when the cache asks for no more.
fn ring(read: u32, least: u32, [write, cache, len, data]: [u32; 4]) -> Option<Ring> {
    let align = cache.max(least);
    let is_cache = cache == 0 || cache.is_power_of_two() && (4..=MOST_ALIGNMENT).contains(&cache);
    let fits = write.checked_sub(read)? == align && data.checked_sub(write)? == 4;
    (is_cache && fits && len >= LEAST_DATA).then_some(())?;
    Ring::Icmsg(Icmsg::new(read, len.checked_add(align + 4)?, align)).checked().ok()
}
