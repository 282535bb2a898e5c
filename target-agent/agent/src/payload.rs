//! Showing the agent a message, which it records, sums or tests as the firmware and the host ask.
#![allow(unsafe_code)]

use core::arch::asm;

use ipcscope_wire::record::{Kind, MAX_BODY};
use ipcscope_wire::setting::{Checksum, Tuning};
use ipcscope_wire::vocabulary::Op;

use crate::point::Point;
use crate::slot::Told;
use crate::spec::Spec;

/// Copies a message's bytes from an offset on, and says how many there were room for or left.
pub(crate) type Read<'a> = &'a dyn Fn(usize, &mut [u8]) -> usize;

/// The most bytes that are recorded of one message.
const WHOLE: u16 = u16::MAX;

impl Point {
    /// Whether [`Point::capture`] has any use for the next message. It takes a few instructions.
    #[inline(always)]
    pub fn wants_payload(self) -> bool {
        let slot = self.0.get();
        // SAFETY: a slot of this core. An interrupt leaves each of these fields whole.
        let (own, told) = unsafe {
            let told = (&raw const (*slot).told).cast::<u32>();
            ((&raw const (*slot).capture).read_volatile(), told.read_volatile())
        };
        u32::from(own) | told != 0
    }

    /// Shows the agent the message of the next put or get. Call it just before recording that, with
    /// no other event of this point in between.
    ///
    /// The agent records as much as [`Spec::capture`](crate::Spec::capture) or the host asks for,
    /// and tries the host's breakpoints on it. So call it even if the spec captures nothing.
    #[inline(always)]
    pub fn capture(self, payload: &[u8]) {
        if self.wants_payload() {
            self.examine(&|offset, to| copy(payload, offset, to), false);
        }
    }

    /// As [`Point::capture`], for a message that lies in several `parts`.
    #[inline(always)]
    pub fn capture_parts<'a>(self, parts: impl Iterator<Item = &'a [u8]> + Clone) {
        if self.wants_payload() {
            self.examine(&|offset, to| gather(parts.clone(), offset, to), false);
        }
    }

    /// As [`Point::capture`], for the bytes of any value. Its padding is recorded as it lies.
    #[inline(always)]
    pub fn capture_value<T>(self, value: &T) {
        if self.wants_payload() {
            self.examine_raw(core::ptr::slice_from_raw_parts(
                core::ptr::from_ref(value).cast(),
                size_of::<T>(),
            ));
        }
    }

    /// Records all of `payload` with the next event, whatever the spec and the host say.
    #[inline(always)]
    pub fn capture_whole(self, payload: &[u8]) {
        self.record_bytes(&|offset, to| copy(payload, offset, to), WHOLE);
    }

    /// As [`Point::capture_whole`], for a message that lies in several `parts`.
    #[inline(always)]
    pub fn capture_whole_parts<'a>(self, parts: impl Iterator<Item = &'a [u8]> + Clone) {
        self.record_bytes(&|offset, to| gather(parts.clone(), offset, to), WHOLE);
    }

    /// `bytes` are those of a value that is borrowed meanwhile.
    #[inline(never)]
    fn examine_raw(self, bytes: *const [u8]) {
        let read = |offset, to: &mut [u8]| {
            let places = to.iter_mut().zip(offset..bytes.len());
            // SAFETY: inside the borrowed value.
            places.map(|(to, at)| *to = unsafe { load(bytes.cast::<u8>().add(at)) }).count()
        };
        self.examine(&read, true);
    }

    #[inline(never)]
    fn examine(self, read: Read<'_>, may_have_padding: bool) {
        let (own, Told { bytes, flags, breakpoints }, op) =
            self.with(|_, slot| (slot.capture, slot.told, slot.entry.binding.op));
        let (own, sums) = match own {
            Spec::CHECKSUM => (0, flags & Tuning::CAPTURES == 0),
            _ => (own, false),
        };
        let limit = if breakpoints != 0 && self.test(breakpoints, read) {
            WHOLE
        } else if flags & Tuning::CAPTURES == 0 || (op == Op::Get as u8 && own == 0) {
            // The host knows a get's bytes from its put.
            own
        } else {
            bytes
        };
        if sums || flags & Tuning::CHECKSUMS != 0 {
            self.record_checksum(read, may_have_padding);
        }
        if limit != 0 {
            self.record_bytes(read, limit);
        }
    }

    #[inline(never)]
    fn record_checksum(self, read: Read<'_>, may_have_padding: bool) {
        let (mut sum, mut offset, mut chunk) = (Checksum::EMPTY, 0, [0; MAX_BODY]);
        while let len @ 1.. = read(offset, &mut chunk) {
            (sum, offset) = (sum.and(chunk.get(..len).unwrap_or_default()), offset + len);
        }
        let body: &[u32] = if may_have_padding { &[sum.0, 1] } else { &[sum.0] };
        self.note(Kind::Checksum, size_of_val(body), body);
    }

    #[inline(never)]
    fn record_bytes(self, read: Read<'_>, limit: u16) {
        let (mut kind, mut offset) = (Kind::Payload, 0);
        loop {
            let mut words = [0; MAX_BODY / 4];
            let room = (usize::from(limit) - offset).min(MAX_BODY);
            let len = read(offset, &mut bytemuck::bytes_of_mut(&mut words)[..room]);
            let words = words.get(..len.div_ceil(4)).unwrap_or_default();
            if (len == 0 && offset != 0) || !self.note(kind, len, words) || len < MAX_BODY {
                return;
            }
            (kind, offset) = (Kind::MorePayload, offset + MAX_BODY);
        }
    }
}

#[inline(never)]
fn copy(from: &[u8], offset: usize, to: &mut [u8]) -> usize {
    let from = from.get(offset..).unwrap_or_default();
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
    to.len().min(from.len())
}

fn gather<'a>(parts: impl Iterator<Item = &'a [u8]>, mut offset: usize, to: &mut [u8]) -> usize {
    parts.fold(0, |done, part| {
        let more = copy(part, offset, to.get_mut(done..).unwrap_or_default());
        offset = offset.saturating_sub(part.len());
        done + more
    })
}

/// Reads a byte that Rust may not: padding, or part of a cell that something else is writing.
///
/// # Safety
/// `from` must be readable.
#[inline(always)]
unsafe fn load(from: *const u8) -> u8 {
    let byte: usize;
    macro_rules! load {
        ($instruction:literal) => {
            // SAFETY: the caller's promise. To the processor, every byte has a value.
            unsafe {
                asm!($instruction, out(reg) byte, in(reg) from, options(readonly, nostack, preserves_flags))
            }
        };
    }
    cfg_select! {
        target_arch = "arm" => { load!("ldrb {}, [{}]") }
        target_arch = "aarch64" => { load!("ldrb {:w}, [{}]") }
        any(target_arch = "x86", target_arch = "x86_64") => { load!("movzx {:e}, byte ptr [{}]") }
        any(target_arch = "riscv32", target_arch = "riscv64") => { load!("lbu {}, 0({})") }
    }
    byte as u8
}
