//! What the two cores send each other.
#![allow(clippy::enum_variant_names, reason = "each command is a verb")]

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

/// The samples in a frame: 4 ms at 48 kHz.
pub const FRAME_SAMPLES: usize = 192;

/// A message on `audio` or `playback`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Frame {
    /// How many frames were sent before this one.
    pub number: u32,
    /// One channel of sound.
    pub samples: [i16; FRAME_SAMPLES],
}

/// A message on `meter`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Meter {
    /// How many messages the DSP has got from `audio`.
    pub received: u32,
    /// The loudest sample since the previous reading.
    pub peak: u16,
    /// The strongest band in the latest spectrum.
    pub band: u16,
}

/// A message on `control`: a byte for the variant, then one for its field.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Control {
    /// Sets the output level.
    SetGain {
        /// Decibels.
        db: i8,
    },
    /// Sets how many stages of the low-pass filter run.
    SetFilter {
        /// 0 turns it off.
        stages: u8,
    },
    /// Sets how much of the delayed signal is mixed in.
    SetReverb {
        /// 0 turns it off.
        percent: u8,
    },
}
