//! What tracing keeps for a channel and for a future.

use core::panic::Location;

use ipcscope_agent::{Hint, Id, Line, Name, Object, Point, Refusal, Spec, Tracer, TypeAnchor};

use crate::IF_TRACED;

/// Numbers a channel's messages. It is used under the same lock as the queue, so the nth put and
/// the nth get are one message, whichever cores they come from, and the put is timed first.
pub(crate) struct Ledger {
    name: &'static str,
    capacity: u32,
    item_size: u32,
    anchor: fn() -> TypeAnchor,
    id: Option<Id>,
    puts: Numbering,
    gets: Numbering,
}

struct Numbering {
    next: u32,
    hint: Hint,
}

impl Numbering {
    const fn new() -> Self {
        Self { next: 0, hint: Hint::new() }
    }

    /// A core that is not traced still uses up a number.
    fn record<T>(
        &mut self,
        traced: Option<(Tracer, Id)>,
        spec: impl FnOnce(Id) -> Spec,
        line: Line,
        message: &T,
    ) {
        if let Some((tracer, id)) = traced {
            let point = tracer.point_near(&self.hint, spec(id).numbered());
            point.at(line).capture_value(message);
            point.record_numbered(self.next, 0, 0);
        }
        self.next = self.next.wrapping_add(1);
    }
}

impl Ledger {
    /// The ledger of a channel that holds `N` of `T`, or none if tracing is off.
    pub(crate) const fn if_traced<T, const N: usize>(name: &'static str) -> [Self; IF_TRACED] {
        let mut ledger = [const { Self::unnamed::<T>(N as u32) }; IF_TRACED];
        if let [ledger] = ledger.as_mut_slice() {
            ledger.name = name;
        }
        ledger
    }

    const fn unnamed<T>(capacity: u32) -> Self {
        let (item_size, anchor) = (size_of::<T>() as u32, TypeAnchor::of::<T>);
        let (puts, gets) = (Numbering::new(), Numbering::new());
        Self { name: "", capacity, item_size, anchor, id: None, puts, gets }
    }

    /// The calling core's tracer and the channel's id, which the first caller registers.
    fn traced(&mut self) -> Option<(Tracer, Id)> {
        let tracer = Tracer::current()?;
        let (key, name) = (core::ptr::from_ref(self) as u32, Name::Static(self.name));
        let object = Object::channel(key, name, self.capacity, self.item_size);
        let create = || tracer.create(object.of_type((self.anchor)()));
        Some((tracer, *self.id.get_or_insert_with(create)))
    }

    pub(crate) fn put<T>(&mut self, line: Line, message: &T) {
        let traced = self.traced();
        self.puts.record(traced, Spec::put, line, message);
    }

    pub(crate) fn get<T>(&mut self, line: Line, message: &T) {
        let traced = self.traced();
        self.gets.record(traced, Spec::get, line, message);
    }

    pub(crate) fn refuse(&mut self, line: Line) {
        if let Some((tracer, id)) = self.traced() {
            tracer.point(Spec::refuse(id)).at(line).refuse(Refusal::Full);
        }
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        if let (Some(tracer), Some(id)) = (Tracer::current(), self.id) {
            tracer.delete(id);
        }
    }
}

/// A future's wait, from the first poll that is pending until it is ready or dropped.
pub(crate) struct Wait([Site; IF_TRACED]);

/// Each source line has its own point, so that tasks which wait on one channel are told apart.
#[derive(Clone, Copy)]
struct Site {
    location: &'static Location<'static>,
    waiting_on: Option<Id>,
}

impl Site {
    /// Looked up each time, since a future that kept a point could not be `Send`.
    fn point(self) -> Option<Point> {
        Some(Tracer::current()?.point(Spec::wait(self.waiting_on?).at(self.location)))
    }
}

impl Wait {
    #[track_caller]
    pub(crate) fn here() -> Self {
        Self([Site { location: Location::caller(), waiting_on: None }; _])
    }

    /// The line that made the future.
    pub(crate) fn line(&self) -> Line {
        self.0.first().map_or(Line::NONE, |site| site.location.into())
    }

    pub(crate) fn begin(&mut self, ledger: &mut [Ledger; IF_TRACED]) {
        for (site, ledger) in self.0.iter_mut().zip(ledger) {
            if site.waiting_on.is_none() {
                site.waiting_on = ledger.traced().map(|(_, id)| id);
                site.point().into_iter().for_each(Point::begin_wait);
            }
        }
    }

    pub(crate) fn end(&mut self) {
        for site in self.0.iter_mut().filter(|site| site.waiting_on.is_some()) {
            site.point().into_iter().for_each(Point::end_wait);
            site.waiting_on = None;
        }
    }
}

impl Drop for Wait {
    fn drop(&mut self) {
        self.end();
    }
}
