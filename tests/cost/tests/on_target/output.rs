//! What the player wrote out, decoded with the wire crate alone.

use std::collections::{BTreeSet, HashMap};

use bytemuck::pod_read_unaligned;
use ipcscope_cost::script::POINTS;
use ipcscope_wire::block::{self, Header, Sum};
use ipcscope_wire::compact::{self, Shape};
use ipcscope_wire::record::{Head, Kind};
use ipcscope_wire::tables::Point;

/// A put in the stream.
#[derive(Debug)]
pub struct Event {
    pub key: u32,
    /// How many puts the channel had before, by its tallies.
    pub ordinal: u32,
    pub a: u32,
    pub b: u32,
    pub time: u64,
}

/// Something out of the ordinary that a stream can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Case {
    Size { base: u32, extra: u32 },
    TagBits(u8),
    WideField,
    WideShape,
    LongDelay,
    Loss,
    Sync,
    Restated,
}

#[derive(Default)]
pub struct Output {
    /// The stream, less what follows each block's end mark.
    pub bytes: Vec<u8>,
    /// The table of points and the count of events, as they were in the end.
    pub counters: Vec<u8>,
    pub points: Vec<Point>,
    /// The events that the status counts.
    pub counted: u32,
    pub events: Vec<Event>,
    /// The events that the stream says are missing.
    pub lost: u32,
    pub cases: BTreeSet<Case>,
    ordinals: HashMap<usize, u32>,
    sum: Sum,
    time: u64,
    tag_bits: u8,
    delay_bits: u8,
    clock_mask: u32,
}

impl Output {
    pub fn decode(output: &[u8], hz: u32, clock_bits: u32) -> Self {
        let (stream, counters) = output.split_at(output.len() - POINTS * size_of::<Point>() - 4);
        let (points, counted) = counters.split_last_chunk().unwrap();
        let mut output = Self {
            counters: counters.to_vec(),
            points: points.chunks(size_of::<Point>()).map(pod_read_unaligned).collect(),
            counted: u32::from_le_bytes(*counted),
            delay_bits: compact::delay_bits(hz),
            clock_mask: u32::MAX >> (32 - clock_bits),
            ..Self::default()
        };
        for (number, block) in (0..).zip(stream.chunks(block::SIZE)) {
            assert_eq!(output.header(block).number(), number);
            output.sum = Sum::EMPTY.and_bytes(&block[..Header::SIZE]);
            let mut at = Header::SIZE;
            while block.get(at).is_some_and(|&first| first != block::END) {
                at += match compact::starts(block[at]) {
                    true => output.compact(&block[at..]),
                    false => output.record(&block[at..]),
                };
            }
            assert!(at < block::SUM_AT, "block {number} has no end mark");
            if let Some(sum) = block.get(block::SUM_AT..) {
                assert_eq!(pod_read_unaligned::<Sum>(sum), output.sum, "block {number}");
            }
            output.bytes.extend(&block[..at]);
        }
        output
    }

    fn header(&mut self, bytes: &[u8]) -> Header {
        let header: Header = pod_read_unaligned(&bytes[..Header::SIZE]);
        let lost = header.events.checked_sub(self.events.len() as u32).unwrap();
        assert!(lost >= self.lost && header.time() >= self.time);
        self.cases.extend((lost > self.lost).then_some(Case::Loss));
        self.cases.insert(Case::TagBits(header.tag_bits()));
        (self.lost, self.time, self.tag_bits) = (lost, header.time(), header.tag_bits());
        header
    }

    fn compact(&mut self, bytes: &[u8]) -> usize {
        let word = u64::from_le_bytes(std::array::from_fn(|at| *bytes.get(at).unwrap_or(&0)));
        let tag = compact::tag(word, self.tag_bits);
        let shape = self.shape(tag).unwrap();
        let (fields, size) = shape.reader().read(word);
        self.cases.insert(Case::Size { base: shape.base(), extra: size as u32 - shape.base() });
        self.sum = self.sum.and_event(shape.reader().head(word), fields.delay);
        self.put(tag, fields.delay, fields.a, fields.b);
        size
    }

    fn record(&mut self, bytes: &[u8]) -> usize {
        let head: Head = pod_read_unaligned(&bytes[..Head::SIZE]);
        assert!(head.is_valid());
        let body = &bytes[Head::SIZE..][..head.len.into()];
        self.sum = self.sum.and_bytes(&bytes[..Head::SIZE]).and_bytes(body);
        let word = |index: usize| pod_read_unaligned::<u32>(&body[4 * index..][..4]);
        match head.kind().unwrap() {
            Kind::Wide => {
                let binding = self.point(head.tag()).binding;
                let too_wide = word(1) >> binding.a_bits != 0 || word(2) >> binding.b_bits != 0;
                self.cases.extend(match self.shape(head.tag()) {
                    None => Some(Case::WideShape),
                    Some(_) if too_wide => Some(Case::WideField),
                    Some(shape) => (word(0) >> shape.room() >> (7 * compact::MAX_EXTRA) != 0)
                        .then_some(Case::LongDelay),
                });
                self.put(head.tag(), word(0), word(1), word(2));
            }
            Kind::Sync => {
                self.header(body);
                self.cases.insert(Case::Sync);
            }
            Kind::Tally => {
                assert_eq!(self.ordinals[&head.tag()], word(1));
                self.cases.insert(Case::Restated);
            }
            Kind::TallyAfterBreak | Kind::Filtered => _ = self.ordinals.insert(head.tag(), word(1)),
            kind => panic!("the script asks for no {kind:?}"),
        }
        Head::SIZE + body.len()
    }

    fn put(&mut self, tag: usize, delay: u32, a: u32, b: u32) {
        self.time += u64::from(delay & self.clock_mask);
        let key = self.point(tag).binding.key;
        let ordinal = self.ordinals.get_mut(&tag).expect("a tally comes first");
        self.events.push(Event { key, ordinal: *ordinal, a, b, time: self.time });
        *ordinal += 1;
    }

    fn point(&self, tag: usize) -> &Point {
        self.points.iter().find(|point| usize::from(point.tag) == tag).unwrap()
    }

    fn shape(&self, tag: usize) -> Option<Shape> {
        let binding = self.point(tag).binding;
        Shape::new(self.tag_bits, binding.a_bits, binding.b_bits, self.delay_bits)
    }
}
