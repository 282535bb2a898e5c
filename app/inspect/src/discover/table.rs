//! remoteproc's resource table.

use super::{starts, words};
use crate::reader::u32_at;
use crate::{Dialect, Dump, Located, Reader, Ring, Rpmsg, Sureness};

const MOST_ENTRIES: u32 = 64;
const HEADER_BYTES: u32 = 16;
/// An entry's type, and its device's.
const RPMSG_DEVICE: [u32; 2] = [3, 7];
/// Such an entry as far as its second vring's count of entries.
const DEVICE_BYTES: usize = 60;
const DRIVER_OK: u8 = 4;

/// A table's entry for an rpmsg link.
pub(super) struct Device<'a> {
    table: u32,
    address: u32,
    /// As it was found, which may be before the host had its say.
    bytes: &'a [u8],
}

pub(super) fn search(memory: &Dump) -> impl Iterator<Item = Device<'_>> {
    let may_start = |version, entries| version == 1 && (1..=MOST_ENTRIES).contains(&entries);
    starts(memory, 4, may_start).flat_map(move |table| {
        let header = words(memory, table, 0).filter(|&[_, _, one, other]| one | other == 0);
        let entries = header.map_or(0, |[_, entries, ..]| entries);
        let addresses = (0..entries).map_while(move |entry| {
            let [offset] = words(memory, table, (HEADER_BYTES + 4 * entry).into())?;
            table.checked_add(offset).filter(|_| offset >= HEADER_BYTES + 4 * entries)
        });
        addresses.filter_map(move |address| {
            let bytes = memory.onward(address).get(..DEVICE_BYTES).filter(|it| is_rpmsg(it))?;
            Some(Device { table, address, bytes })
        })
    })
}

fn is_rpmsg(entry: &[u8]) -> bool {
    [u32_at(entry, 0), u32_at(entry, 4)] == RPMSG_DEVICE && entry[25] == 2
}

impl Device<'_> {
    /// Its link, unless the host has yet to place that.
    pub fn locate(&self, live: &mut Reader) -> Option<Located> {
        let present = live.bytes(self.address, DEVICE_BYTES as u32).ok().filter(|it| is_rpmsg(it));
        let entry = present.as_deref().unwrap_or(self.bytes);
        let vring = |at| (u32_at(entry, at), [u32_at(entry, at + 4), u32_at(entry, at + 8)]);
        let ((first, [align, entries]), (second, geometry)) = (vring(28), vring(48));
        let located = |dialect| {
            let link = Rpmsg { vrings: [first, second], entries, align, dialect, offset: 0 };
            let ring = Ring::Rpmsg(link).checked().ok().filter(|_| geometry == [align, entries])?;
            let evidence = format!("the resource table at {:#010x}", self.table);
            Some(Located::new(ring, Sureness::Certain, evidence))
        };
        let usual = located(Dialect::OpenAmp)?;
        // A table does not name the host's library, but only one can fit a ring that is set up.
        let mut both = [usual.clone()].into_iter().chain(located(Dialect::RpmsgLite));
        // Until the host is ready, the rings hold whatever was there.
        let sureness = if entry[24] & DRIVER_OK == 0 { Sureness::Possible } else { usual.sureness };
        both.find(|it| it.is_sound(live)).or(Some(Located { sureness, ..usual }))
    }
}
