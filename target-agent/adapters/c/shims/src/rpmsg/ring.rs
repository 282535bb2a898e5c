//! One vring, as one of its two sides sees it.

use core::ffi::c_void;

use ipcscope_agent::{Id, Object, Point, Property, Refusal, Site, Spec, Tracer};

use super::super::label::Label;
use super::flow::Route;
use super::loans::Loans;

/// What a shim does for its library, given a ring's context.
#[repr(C)]
pub struct Library {
    send: unsafe extern "C" fn(*mut c_void, u32, u32, *const u8, usize) -> u8,
    has_endpoint: unsafe extern "C" fn(*mut c_void, u32) -> bool,
}

pub struct Ring {
    /// The address of its descriptors. It stays once the ring is closed, as the generation does.
    pub vring: usize,
    /// How often it has been set up.
    pub generation: u16,
    pub entries: u16,
    pub is_sending: bool,
    /// Messages have passed that were not counted, so counts no longer pair the two sides.
    pub is_bypassed: bool,
    pub id: Option<Id>,
    /// The received buffer that the library is now showing to an endpoint, or 0.
    pub shown: usize,
    /// `None` unless it is open.
    library: Option<(&'static Library, *mut c_void)>,
    /// Where its next message should be.
    position: u16,
    notify: Option<Point>,
    loans: Loans,
}

impl Ring {
    pub const fn unused() -> Self {
        Self {
            vring: 0,
            generation: 0,
            entries: 0,
            is_sending: false,
            is_bypassed: false,
            id: None,
            shown: 0,
            library: None,
            position: 0,
            notify: None,
            loans: Loans::none(),
        }
    }

    pub fn open(
        &mut self,
        vring: usize,
        entries: u16,
        is_sending: bool,
        library: (&'static Library, *mut c_void),
    ) {
        (self.vring, self.entries, self.is_sending) = (vring, entries, is_sending);
        (self.generation, self.library) = (self.generation.wrapping_add(1), Some(library));
    }

    pub fn close(&mut self, tracer: Option<Tracer>) {
        if let Some(tracer) = tracer {
            [self.id, self.loans.pool].into_iter().flatten().for_each(|id| tracer.delete(id));
        }
        *self = Self { vring: self.vring, generation: self.generation, ..Self::unused() };
    }

    pub fn is_at(&self, vring: usize) -> bool {
        self.vring == vring && self.library.is_some()
    }

    /// Cores that see one RAM at two addresses differ in the top byte. No RAM lies at these keys.
    pub fn key(&self) -> u32 {
        0xe100_0000 | self.vring as u32 & 0x00ff_ffff
    }

    /// How the names of the channels on the ring at `index` end.
    pub fn direction(index: usize) -> &'static [u8] {
        if index % 2 == 1 { b".h2r" } else { b".r2h" }
    }

    fn label(index: usize) -> Label {
        let link = match index as u32 / 2 {
            0 => Label::new(b"rpmsg"),
            link => Label::new(b"rpmsg").and_number::<10>(link),
        };
        link.and(Self::direction(index))
    }

    #[cold]
    pub fn declare(&mut self, tracer: Tracer, index: usize) {
        let label = Self::label(index);
        let queue = Object::channel(self.key(), label.name(), self.entries.into(), 0);
        let id = tracer.declare(queue, self.generation, Site::default());
        tracer.describe(id, Property::End);
        if self.is_bypassed {
            tracer.describe(id, Property::Bypassed);
        }
        (self.id, self.notify) = (Some(id), None);
    }

    /// Takes in the position of a message, which shows whether any have been missed.
    pub fn advance(&mut self, position: u16) {
        if core::mem::replace(&mut self.position, position.wrapping_add(1)) != position {
            self.note_bypass();
        }
    }

    #[cold]
    pub fn note_bypass(&mut self) {
        if !core::mem::replace(&mut self.is_bypassed, true)
            && let Some((tracer, id)) = Tracer::current().zip(self.id)
        {
            tracer.describe(id, Property::Bypassed);
        }
    }

    /// The point for its kicks, unless they only say that buffers have come back.
    pub fn notify(&mut self) -> Option<Point> {
        let id = self.id.filter(|_| self.is_sending)?;
        self.notify = self.notify.or_else(|| Some(Tracer::current()?.point(Spec::notify(id))));
        self.notify
    }

    pub fn has_endpoint(&self, address: u32) -> bool {
        // SAFETY: the shim gave the two together, and the library is receiving.
        self.library.is_none_or(|(it, context)| unsafe { (it.has_endpoint)(context, address) })
    }

    /// The library's own send, if this is the side that sends.
    pub fn sender(&self) -> Option<impl FnOnce(Route, &[u8]) -> Option<Refusal> + use<>> {
        let (library, context) = self.library.filter(|_| self.is_sending)?;
        Some(move |Route { source, destination, .. }, bytes: &[u8]| {
            // SAFETY: the shim gave the two together, and the ring is open.
            Refusal::from_code(unsafe {
                (library.send)(context, source, destination, bytes.as_ptr(), bytes.len())
            })
        })
    }

    /// The pool of the buffers that the application has: held ones, or ones that it has yet to send.
    pub fn pool(&mut self, index: usize) -> Option<Id> {
        if self.loans.pool.is_none() {
            let (offset, what): (u32, &[u8]) =
                if self.is_sending { (1, b".unsent") } else { (2, b".held") };
            let (key, label) = (self.key() + (offset << 24), Self::label(index).and(what));
            let pool = Object::pool(key, label.name(), self.entries.min(Loans::MOST).into(), 0);
            self.loans.pool = Some(Tracer::current()?.create_at(pool, Site::default()));
        }
        self.loans.pool
    }

    pub fn lend(&mut self, index: usize, buffer: usize) {
        if self.pool(index).is_some() {
            self.loans.lend(buffer, self.entries);
        }
    }

    /// A buffer goes back to the library, if it ever left.
    pub fn take_back(&mut self, buffer: usize) {
        if self.shown == buffer {
            self.shown = 0;
        } else {
            self.loans.take_back(buffer);
        }
    }
}
