//! Which line of the firmware each of a point's events comes from.
#![allow(unsafe_code)]

use core::panic::Location;

use ipcscope_wire::record::{Kind, LineNote};
use ipcscope_wire::tables::Site;

use crate::ENABLED;
use crate::point::Point;
use crate::slot::Slot;
use crate::spec::site;

/// A line of the firmware, or none, for [`Point::at`]. Without the `enabled` feature it has no size.
#[derive(Clone, Copy, Debug)]
pub struct Line([Option<&'static Location<'static>>; ENABLED as usize]);

impl Line {
    /// For an event that no line of the firmware causes.
    pub const NONE: Self = Self([None; _]);

    /// The line that calls this, or that calls the `#[track_caller]` functions which lead here.
    /// That attribute does nothing on an `async fn`, so take the line first and then make the future.
    #[inline(always)]
    #[track_caller]
    pub const fn caller() -> Self {
        Self([Some(Location::caller()); _])
    }
}

impl From<&'static Location<'static>> for Line {
    #[inline(always)]
    fn from(location: &'static Location<'static>) -> Self {
        Self([Some(location); _])
    }
}

impl Point {
    /// Says which line the next event comes from. Call it just before recording that, with no other
    /// event of this point in between. A point that is given any line must be given one for each
    /// of its events, if only [`Line::NONE`].
    ///
    /// While the line stays the same, this is a load and a comparison. A change takes 7 bytes of
    /// the ring. A point's lines can lie in three files, and those of any more are shown as none.
    #[inline(always)]
    pub fn at(self, line: Line) -> Self {
        let location = line.0.first().copied().flatten();
        if self.stated_line() != address(location) {
            self.state_line(location);
        }
        self
    }

    /// As [`Point::at`], for a line of another language. The site must name a file.
    #[inline(always)]
    pub fn at_site(self, site: Option<&'static Site>) -> Self {
        if self.stated_line() != address(site) {
            self.state_site(site);
        }
        self
    }

    #[inline(always)]
    fn stated_line(self) -> usize {
        // SAFETY: a slot of this core. An interrupt leaves the field whole.
        unsafe { (&raw const (*self.0.get()).line).read_volatile() }
    }

    #[cold]
    #[inline(never)]
    fn state_line(self, location: Option<&Location<'_>>) {
        self.change_line(location.map(site).unwrap_or_default(), address(location));
    }

    #[cold]
    #[inline(never)]
    fn state_site(self, site: Option<&Site>) {
        self.change_line(site.copied().unwrap_or_default(), address(site));
    }

    #[inline(always)]
    fn change_line(self, site: Site, address: usize) {
        let note = self.with(|state, slot| {
            let (note, is_news) = slot.entry.lines.enter(site);
            if is_news {
                state.ring.revise();
            }
            note
        });
        // If the ring has no room, the event is lost too, and the stream's line is still the old one.
        let is_written = self.note(Kind::Line, LineNote::SIZE, &[bytemuck::cast(note)]);
        self.with(|_, slot| {
            if is_written || slot.b_limit == Slot::MUTED {
                slot.line = address;
            }
        });
    }
}

#[inline(always)]
fn address<T>(location: Option<&T>) -> usize {
    location.map_or(0, |location| core::ptr::from_ref(location).addr())
}
