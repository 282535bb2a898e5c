//! The buffers of one ring that the application has.
//!
//! They are numbered here, since an OpenAMP host gives a buffer another descriptor each time.

use ipcscope_agent::{Hint, Id, Spec, Tracer};

pub struct Loans {
    pub pool: Option<Id>,
    /// By descriptor. 0 is none.
    buffers: [usize; Self::MOST as usize],
    hints: [Hint; 2],
}

impl Loans {
    pub const MOST: u16 = 32;
    pub const fn none() -> Self {
        Self { pool: None, buffers: [0; _], hints: [const { Hint::new() }; _] }
    }

    pub fn lend(&mut self, buffer: usize, entries: u16) {
        self.exchange(0, buffer, entries);
    }

    pub fn take_back(&mut self, buffer: usize) {
        if self.pool.is_some() && buffer != 0 {
            self.exchange(buffer, 0, Self::MOST);
        }
    }

    fn exchange(&mut self, old: usize, new: usize, among: u16) -> Option<()> {
        let mut places = (0..among).zip(&mut self.buffers);
        let (descriptor, place) = places.find(|(_, place)| **place == old)?;
        *place = new;
        let (hint, spec) = match new {
            0 => (&self.hints[0], Spec::free(self.pool?, Self::MOST)),
            _ => (&self.hints[1], Spec::alloc(self.pool?, Self::MOST)),
        };
        Tracer::current()?.point_near(hint, spec).record(descriptor.into(), 0);
        Some(())
    }
}
