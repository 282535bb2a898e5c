//! What a core's tags mean, laid out for reading its compact events quickly.

use ipcscope_model::Tables;
use ipcscope_wire::compact::{self, MAX_EXTRA, Reader, Shape};
use ipcscope_wire::layout::MAX_ENTRIES;
use serde::{Deserialize, Serialize};

use super::Slot;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tags {
    /// Each tag's point and the widths of its fields.
    points: Vec<Option<(Slot, u8, u8)>>,
    /// The width of a tag.
    bits: u8,
    delay_bits: u8,
    /// By tag. That of a tag with no compact form is never used.
    readers: Vec<(Slot, Reader)>,
    /// By the bits that an event starts with, or 0 if no event does. Each event must wait for the size
    /// of the one before, and this gives it in half the time that its tag's reader does.
    sizes: Vec<u8>,
}

impl Tags {
    pub fn define(&mut self, tables: &Tables) {
        let mut points = Vec::new();
        for (slot, point) in (0..).zip(&tables.points).take(MAX_ENTRIES) {
            if usize::from(point.tag) < MAX_ENTRIES {
                *ipcscope_model::slot(&mut points, point.tag.into()) =
                    Some((slot, point.binding.a_bits, point.binding.b_bits));
            }
        }
        let delay_bits = compact::delay_bits(tables.status.hz);
        if (&points, delay_bits) != (&self.points, self.delay_bits) {
            (self.points, self.delay_bits) = (points, delay_bits);
            self.lay_out();
        }
    }

    pub fn bits(&self) -> u8 {
        self.bits
    }

    pub fn set_bits(&mut self, bits: u8) {
        if std::mem::replace(&mut self.bits, bits) != bits {
            self.lay_out();
        }
    }

    fn lay_out(&mut self) {
        let shape = |a, b| Shape::new(self.bits, a, b, self.delay_bits);
        let readers = self
            .points
            .iter()
            .map(|point| point.and_then(|(slot, a, b)| Some((slot, shape(a, b)?.reader()))));
        let readers = Vec::from_iter(readers);
        let size = |word: u64| {
            let tag = compact::starts(word as u8).then(|| compact::tag(word, self.bits))?;
            Some(readers.get(tag)?.as_ref()?.1.read(word).1 as u8)
        };
        let starts = 0..1 << (MAX_EXTRA + 1 + u32::from(self.bits));
        self.sizes = starts.map(|word| size(word).unwrap_or(0)).collect();
        let unused = (0, shape(0, 0).expect("a tag alone fits").reader());
        self.readers = readers.into_iter().map(|reader| reader.unwrap_or(unused)).collect();
    }

    #[inline(always)]
    pub fn slot(&self, tag: usize) -> Option<Slot> {
        self.points.get(tag)?.map(|(slot, ..)| slot)
    }

    /// The size of the compact event that `word` starts with, if that is one of a known tag.
    #[inline(always)]
    pub fn size(&self, word: u64) -> Option<usize> {
        let size = self.sizes.get(word as usize & self.sizes.len().wrapping_sub(1))?;
        (*size != 0).then_some((*size).into())
    }

    /// The point and the reader of an event that has a size.
    #[inline(always)]
    pub fn reader(&self, word: u64) -> Option<&(Slot, Reader)> {
        self.readers.get(compact::tag(word, self.bits))
    }
}
