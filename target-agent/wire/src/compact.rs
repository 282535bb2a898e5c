//! Common events, in one to eight bytes.
//!
//! An event is one little-endian number. From its lowest bit: `extra` zeros, a one, the tag,
//! field `a`, field `b`, and the ticks since the previous event. It takes `base + extra` bytes,
//! where `base` is the fewest that hold the point's fields and a short delay on this clock.

/// The most bytes an event may take beyond its base. One more zero starts a
/// [record](crate::record).
pub const MAX_EXTRA: u32 = 3;

/// The most bytes an event takes.
pub const MAX_SIZE: usize = 8;

/// The widest tag.
pub const MAX_TAG_BITS: u8 = 10;

/// The most bits that may come below the delay. Wider points write records instead.
pub const MAX_HEAD_BITS: u32 = 28;

/// The least and the most that [`delay_bits`] gives.
pub const DELAY_BITS: (u8, u8) = (3, 11);

/// The bits of delay that the shortest event has room for: about 8 µs, since no probe keeps up
/// with events that come faster.
pub const fn delay_bits(hz: u32) -> u8 {
    let (least, most) = DELAY_BITS;
    match bits_for(hz >> 17) {
        bits if bits < least => least,
        bits if bits > most => most,
        bits => bits,
    }
}

/// How many bits `max` needs.
pub const fn bits_for(max: u32) -> u8 {
    (u32::BITS - max.leading_zeros()) as u8
}

/// The bytes beyond the base that a delay needs, when it is `excess` bits wider than the room.
pub const fn extra_bytes(excess: u32) -> u32 {
    excess.div_ceil(7)
}

/// Whether `first` starts a compact event, not a record or the end of the block.
#[inline]
pub const fn starts(first: u8) -> bool {
    first.trailing_zeros() <= MAX_EXTRA
}

/// The tag of the event that `word` starts with.
#[inline]
pub const fn tag(word: u64, tag_bits: u8) -> usize {
    (word >> 1 >> word.trailing_zeros()) as usize & ((1 << tag_bits) - 1)
}

/// The widths of one trace point's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    tag_bits: u8,
    a_bits: u8,
    b_bits: u8,
    base: u8,
}

/// The contents of a compact event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fields {
    /// The first field; see [`Op`](crate::vocabulary::Op).
    pub a: u32,
    /// The second field.
    pub b: u32,
    /// Ticks since the previous event, modulo the counter's range.
    pub delay: u32,
}

impl Shape {
    /// `None` if the fields are too wide for the compact form.
    #[inline]
    pub const fn new(tag_bits: u8, a_bits: u8, b_bits: u8, delay_bits: u8) -> Option<Self> {
        let mut shape = Self { tag_bits, a_bits, b_bits, base: 0 };
        if shape.head_bits() > MAX_HEAD_BITS {
            return None;
        }
        shape.base = (shape.head_bits() + delay_bits as u32).div_ceil(8) as u8;
        Some(shape)
    }

    /// The bits below the delay in an event of the base size.
    #[inline]
    pub const fn head_bits(self) -> u32 {
        1 + self.tag_bits as u32 + self.a_bits as u32 + self.b_bits as u32
    }

    /// The size of the shortest event.
    #[inline]
    pub const fn base(self) -> u32 {
        self.base as u32
    }

    /// The bits of delay that the shortest event holds.
    #[inline]
    pub const fn room(self) -> u32 {
        8 * self.base() - self.head_bits()
    }

    /// What reads its events.
    pub const fn reader(self) -> Reader {
        let b_shift = self.tag_bits + self.a_bits;
        let mut delay_masks = [0; _];
        let mut extra = 0;
        while extra <= MAX_EXTRA {
            delay_masks[extra as usize] = ((1u64 << (self.room() + 7 * extra)) - 1) as u32;
            extra += 1;
        }
        Reader {
            a_mask: (1 << self.a_bits) - 1,
            b_mask: (1 << self.b_bits) - 1,
            delay_masks,
            shifts: [self.tag_bits, b_shift, b_shift + self.b_bits],
            base: self.base,
        }
    }
}

/// A [`Shape`], with all worked out that does not change from one event to the next.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Reader {
    a_mask: u32,
    b_mask: u32,
    /// By the event's extra bytes.
    delay_masks: [u32; MAX_EXTRA as usize + 1],
    /// Where `a`, `b` and the delay lie, from the start of the tag.
    shifts: [u8; 3],
    base: u8,
}

impl Reader {
    /// Reads the event that `word` starts with, and gives its size.
    #[inline]
    pub const fn read(&self, word: u64) -> (Fields, usize) {
        let extra = word.trailing_zeros() as usize;
        let (event, [a, b, delay]) = (word >> 1 >> extra, self.shifts);
        let fields = Fields {
            a: (event >> a) as u32 & self.a_mask,
            b: (event >> b) as u32 & self.b_mask,
            delay: (event >> delay) as u32 & self.delay_masks[extra & MAX_EXTRA as usize],
        };
        (fields, self.base as usize + extra)
    }

    /// The marker bit, the tag and the fields of the event that `word` starts with.
    pub const fn head(&self, word: u64) -> u32 {
        (word >> word.trailing_zeros()) as u32 & ((2 << self.shifts[2]) - 1)
    }
}
