//! Variables whose accesses are traced, and whose types say who may share them.
#![allow(unsafe_code)]

use core::cell::Cell;
use core::marker::PhantomData;
use core::panic::Location;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::NoUninit;
use ipcscope_agent::{Class, Id, Object, Point, Sharing, Spec, TypeAnchor};

use super::Section;
use crate::Board;
use crate::trace::{self, Label};

/// A variable that only one core's tasks share, and that needs no guard since none of them
/// interrupts another.
///
/// It cannot be in a `static`, and so cannot be shared with an interrupt:
///
/// ```compile_fail,E0277
/// # use ipcscope_runtime::{Board, Local};
/// fn give_to_an_interrupt(_: impl Sync) {}
/// fn share<B: Board>(count: &Local<B, u32>) {
///     give_to_an_interrupt(count);
/// }
/// ```
pub struct Local<B: Board, T> {
    watch: Watch<B>,
    value: Cell<T>,
}

impl<B: Board, T: NoUninit> Local<B, T> {
    /// The debugger shows it as `name`.
    pub const fn new(name: &'static str, value: T) -> Self {
        Self { watch: Watch::new(name, Sharing::Local), value: Cell::new(value) }
    }

    /// Its value.
    #[track_caller]
    pub fn get(&self) -> T {
        self.watch.read(self.value.get())
    }

    /// Replaces its value.
    #[track_caller]
    pub fn set(&self, value: T) {
        self.value.set(self.watch.write(value));
    }
}

/// A variable that one core's tasks and interrupts share, in [atomic sections](crate::atomic).
///
/// ```
/// # use ipcscope_runtime::{Board, Guarded, atomic};
/// fn count<B: Board>(events: &Guarded<B, u32>) {
///     atomic(|section| events.set(section, events.get(section) + 1));
/// }
/// ```
///
/// There is no way to reach it outside one:
///
/// ```compile_fail
/// # use ipcscope_runtime::{Board, Guarded, atomic};
/// fn count<B: Board>(events: &Guarded<B, u32>) {
///     let section = atomic(|section| section);
///     events.set(section, events.get(section) + 1);
/// }
/// ```
pub struct Guarded<B: Board, T> {
    variable: Local<B, T>,
    core: u8,
}

// SAFETY: only one core reaches the value, with its interrupts masked.
unsafe impl<B: Board, T: Send> Sync for Guarded<B, T> {}

impl<B: Board, T: NoUninit> Guarded<B, T> {
    /// A variable of `core`. Masking does not hold other cores back, so their accesses panic.
    pub const fn new(name: &'static str, core: u8, value: T) -> Self {
        let watch = Watch::new(name, Sharing::Guarded);
        Self { variable: Local { watch, value: Cell::new(value) }, core }
    }

    /// Its value.
    #[track_caller]
    pub fn get(&self, section: &Section) -> T {
        self.within(section).get()
    }

    /// Replaces its value.
    #[track_caller]
    pub fn set(&self, section: &Section, value: T) {
        self.within(section).set(value);
    }

    #[track_caller]
    fn within(&self, _: &Section) -> &Local<B, T> {
        let name = self.variable.watch.label.name;
        assert!(B::core() == self.core, "`{name}` belongs to core {}", self.core);
        &self.variable
    }
}

/// A word that any core or interrupt reads and writes at any time, where its races are intended.
/// Each access is whole, and orders nothing else.
pub struct Racy<B: Board> {
    watch: Watch<B>,
    value: AtomicU32,
}

impl<B: Board> Racy<B> {
    /// The debugger shows it as `name`.
    pub const fn new(name: &'static str, value: u32) -> Self {
        Self { watch: Watch::new(name, Sharing::Racy), value: AtomicU32::new(value) }
    }

    /// Its value.
    #[track_caller]
    pub fn get(&'static self) -> u32 {
        self.watch.read(self.value.load(Relaxed))
    }

    /// Replaces its value.
    #[track_caller]
    pub fn set(&'static self, value: u32) {
        self.value.store(self.watch.write(value), Relaxed);
    }
}

/// A word that any core or interrupt can reach, and whose accesses the firmware means to order itself:
/// by messages, semaphores, posts or atomic sections. The debugger names a `race` where it does not.
pub struct Unguarded<B: Board>(Racy<B>);

impl<B: Board> Unguarded<B> {
    /// The debugger shows it as `name`.
    pub const fn new(name: &'static str, value: u32) -> Self {
        Self(Racy { watch: Watch::new(name, Sharing::Unguarded), value: AtomicU32::new(value) })
    }

    /// Its value.
    #[track_caller]
    pub fn get(&'static self) -> u32 {
        self.0.get()
    }

    /// Replaces its value.
    #[track_caller]
    pub fn set(&'static self, value: u32) {
        self.0.set(value);
    }
}

/// Traces one variable's accesses, each with its source line and its first four bytes.
struct Watch<B> {
    label: Label,
    sharing: Sharing,
    board: PhantomData<fn() -> B>,
}

impl<B: Board> Watch<B> {
    const fn new(name: &'static str, sharing: Sharing) -> Self {
        Self { label: Label::new(name), sharing, board: PhantomData }
    }

    #[track_caller]
    fn read<T: NoUninit>(&self, value: T) -> T {
        self.point::<T>(Spec::read).into_iter().for_each(|point| point.record(0, word(&value)));
        value
    }

    #[track_caller]
    fn write<T: NoUninit>(&self, value: T) -> T {
        self.point::<T>(Spec::write).into_iter().for_each(|point| point.set(word(&value)));
        value
    }

    #[track_caller]
    fn point<T>(&self, spec: fn(Id) -> Spec) -> Option<Point> {
        let line = Location::caller();
        let object = |key, name| {
            Object::variable(key, name, size_of::<T>() as u32, self.sharing)
                .of_type(TypeAnchor::of::<T>())
        };
        let id = |tracer| match self.sharing {
            // It is one variable to all the cores that reach it, and never moves.
            Sharing::Racy | Sharing::Unguarded => self.label.id_by::<B>(
                core::ptr::from_ref(self) as u32,
                tracer,
                Class::Variable,
                object,
            ),
            _ => self.label.id::<B>(tracer, Class::Variable, object),
        };
        trace::point::<B>(|tracer| match spec(id(tracer)).at(line) {
            spec if self.sharing == Sharing::Unguarded => spec.noting_mask(),
            spec => spec,
        })
    }
}

fn word<T: NoUninit>(value: &T) -> u32 {
    bytemuck::bytes_of(value).iter().take(4).rfold(0, |word, byte| word << 8 | u32::from(*byte))
}
