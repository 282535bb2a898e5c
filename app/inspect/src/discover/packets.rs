//! icmsg rings, by their greeting or by a whole lap of packets.
//!
//! Nothing in a ring says how large it is. Until it has wrapped that does not matter, and after
//! that it is the size at which the packets of the last lap join up.

use super::{starts, words};
use crate::icmsg::{GREETING, packet};
use crate::{Dump, Icmsg, Located, Ring, Sureness};

/// How far apart the indexes may be.
const ALIGNMENTS: [u32; 6] = [4, 8, 16, 32, 64, 128];
/// A ring with no greeting is found only if its address and its size are multiples of this.
const GRAIN: usize = 64;
const MOST_BYTES: usize = 64 << 10;
const MOST_PACKET: usize = 1024;
/// A shorter lap could be chance.
const LEAST_PACKETS: usize = 8;
/// Each costs a walk through its ring, and no more than these are tried.
const MOST_GREETINGS: usize = 256;
/// The work allowed for laps is this many steps, and one more for each word of memory.
const SPARE_STEPS: u64 = 1 << 20;

pub(super) fn search(memory: &Dump) -> impl Iterator<Item = Located> {
    let opening = u32::from_le_bytes([GREETING[0], GREETING[1], GREETING[2], GREETING[3]]);
    let may_greet = move |header: u32, first| {
        first == opening && usize::from((header as u16).swap_bytes()) == GREETING.len()
    };
    let greeted =
        starts(memory, 4, may_greet).take(MOST_GREETINGS).filter_map(|data| greeted(memory, data));
    let mut steps = SPARE_STEPS + memory.size() / 4;
    let lapped = starts(memory, GRAIN, |read, next| is_index(read) && read | next != 0).filter_map(
        move |base| ALIGNMENTS.iter().find_map(|&it| lapped(memory, base, it, &mut steps)),
    );
    greeted.chain(lapped)
}

fn is_index(word: u32) -> bool {
    word.is_multiple_of(4) && (word as usize) < MOST_BYTES
}

/// The ring whose first packet, at `data`, is still the greeting.
fn greeted(memory: &Dump, data: u32) -> Option<Located> {
    let bytes = memory.onward(data);
    bytes.get(4..)?.starts_with(GREETING).then_some(())?;
    // Zephyr starts the data a word after the write index, and the icmsg crate a whole alignment.
    let layouts = ALIGNMENTS.into_iter().flat_map(|align| [(align, align + 4), (align, 2 * align)]);
    let candidates = layouts.filter_map(|(align, offset)| {
        let base = data.checked_sub(offset).filter(|base| base.is_multiple_of(align))?;
        let ([read], [write]) = (words(memory, base, 0)?, words(memory, base, align.into())?);
        let fits = is_index(write)
            && write > GREETING.len() as u32
            && read <= write
            && is_boundary(bytes, read);
        let size = (offset + write.min(MOST_BYTES as u32) + 4).next_power_of_two();
        fits.then_some((read == 0, Icmsg { base, size, align, data: offset }))
    });
    // Padding looks like a read index of 0, and rings start at round addresses.
    let (_, icmsg) =
        candidates.max_by_key(|(is_unread, it)| (!is_unread, it.base.trailing_zeros()))?;
    let ring = Ring::Icmsg(icmsg).checked().ok()?;
    Some(Located::new(ring, Sureness::Likely, "its greeting; its size is a guess"))
}

/// Whether a packet of those that start `bytes` ends at `offset`.
fn is_boundary(bytes: &[u8], offset: u32) -> bool {
    let mut ends =
        std::iter::successors(Some(0), |&at: &usize| Some(at + packet(bytes.get(at..)?)?.1));
    ends.find(|&end| end >= offset as usize) == Some(offset as usize)
}

fn lapped(memory: &Dump, base: u32, align: u32, steps: &mut u64) -> Option<Located> {
    let ([read], [write]) = (words(memory, base, 0)?, words(memory, base, align.into())?);
    // A write index of 0 cannot be told from the padding before the real one.
    (is_index(write) && write != 0).then_some(())?;
    let header = align as usize + 4;
    let data = memory.onward(base).get(header..)?;
    let data = &data[..data.len().min(MOST_BYTES)];
    let mut lap = Lap { data, header, read: read as usize, write: write as usize, steps };
    let size = (header + lap.longest()?) as u32;
    let ring = Ring::Icmsg(Icmsg::new(base, size, align)).checked().ok()?;
    Some(Located::new(ring, Sureness::Possible, "a lap of packets that joins up"))
}

/// What may be a ring's data, and more after it.
struct Lap<'a> {
    data: &'a [u8],
    /// How much of the ring comes before that.
    header: usize,
    read: usize,
    write: usize,
    steps: &'a mut u64,
}

impl Lap<'_> {
    /// The greatest length of data at which packets lead from soon after the write index, round the
    /// end, and back to it.
    fn longest(&mut self) -> Option<usize> {
        // The newest packet has overwritten the start of the oldest.
        (self.write..self.write + MOST_PACKET / 4).step_by(4).find_map(|oldest| {
            let older = self.walk(oldest, self.data.len());
            (1..older.len()).rev().find_map(|last| {
                let (from, to) = (older[last - 1] + self.header, older[last] + self.header);
                let sizes = (from / GRAIN + 1..=to / GRAIN).map(|grains| grains * GRAIN);
                sizes.rev().find_map(|size| self.join(&older[..last], to - size, size))
            })
        })
    }

    /// The length of the data, if the packets from `first` on complete the lap that `older` begin.
    fn join(&mut self, older: &[usize], first: usize, size: usize) -> Option<usize> {
        let (len, newer) = (size - self.header, self.walk(first, self.write));
        (len <= self.data.len() && newer.last() == Some(&self.write)).then_some(())?;
        let starts = Vec::from_iter(older.iter().chain(&newer).copied());
        let is_header =
            |bytes: &[u8]| packet(bytes).is_some_and(|it| (1..=MOST_PACKET).contains(&it.0));
        let packets = starts.iter().filter(|&&at| is_header(&self.data[at..])).count();
        (packets >= LEAST_PACKETS && starts.contains(&self.read)).then_some(())?;
        // A table of small numbers is full of words that pass for headers, so some walk gets through.
        *self.steps = self.steps.checked_sub(len as u64 / 4)?;
        let words = self.data[..len].chunks(4);
        let alike = words.clone().filter(|word| is_header(word)).count();
        let large = words.filter(|word| word[2..] != [0, 0]).count();
        (alike <= packets + packets / 4 && large >= packets).then_some(len)
    }

    /// Where each packet starts from `first` on, and where the last ends, which is not long after `end`.
    fn walk(&mut self, first: usize, end: usize) -> Vec<usize> {
        let (mut starts, mut at, mut was_empty) = (Vec::new(), first, true);
        while let Some(left) = self.steps.checked_sub(1) {
            *self.steps = left;
            starts.push(at);
            match self.data.get(at..).and_then(packet).filter(|_| at < end) {
                // Zeros pass for empty packets, so there must be no two in a row.
                Some((len @ ..=MOST_PACKET, stride)) if len != 0 || !was_empty => {
                    (at, was_empty) = (at + stride, len == 0);
                }
                _ => break,
            }
        }
        starts
    }
}
