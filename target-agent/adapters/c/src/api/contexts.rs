//! Tasks, interrupts, sleep, marks and variables.

use core::ffi::c_char;

use ipcscope_agent::{
    Class, Object, Point, Sharing, Site, Tracer, active_exception, is_masked, masked,
};

use super::{Key, Where};
use crate::cache::{Op, Want, point};
use crate::desk::Core;
use crate::directory::{Entry, Facts, Space};
use crate::foreign::{self, At};

/// Creates a task, for every core of this image. Tasks have keys of their own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_task_create(
    key: Key,
    name: *const c_char,
    priority: u8,
    r#where: Where,
) {
    let Some(core) = Core::current() else { return };
    // SAFETY: the caller's promise.
    let (name, at) = unsafe { (foreign::name(name), At::new(r#where)) };
    core.create(Space::Tasks, key, Object::task(key, name, priority), Facts::default(), at.site());
}

/// Deletes a task.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_task_delete(key: Key) {
    if let Some((core, entry)) = Core::current().zip(Entry::find_in(Space::Tasks, key)) {
        core.delete(entry);
    }
}

/// Records that a task has become ready to run, when it was not already.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_task_ready(key: Key) {
    if let Some(point) = point(key, Op::Post.lane(0)) {
        point.record(0, 0);
    }
}

/// Records that a task is switched in.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_task_enter(key: Key) {
    set_running(point(key, Op::Task.lane(0)), true);
}

/// Records that it is switched out.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_task_exit(key: Key) {
    set_running(point(key, Op::Task.lane(0)), false);
}

/// Records that the core goes to sleep, or has nothing to do.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_idle_enter() {
    Tracer::current().into_iter().for_each(|tracer| tracer.set_idle(true));
}

/// Records that it wakes.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_idle_exit() {
    Tracer::current().into_iter().for_each(|tracer| tracer.set_idle(false));
}

/// Records that the handler which is running has begun; see IPCSCOPE_INTERRUPT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_interrupt_enter(name: *const c_char) {
    let Some(key) = interrupt() else { return };
    let want = Op::Interrupt.lane(0);
    // No handler interrupts itself, so nothing else can be making this one.
    let make = || {
        // SAFETY: the caller's promise.
        let object = Object::named(Class::Interrupt, key, unsafe { foreign::name(name) });
        Core::current()?.create(Space::Interrupts, key, object, Facts::default(), Site::default());
        point(key, want)
    };
    set_running(point(key, want).or_else(make), true);
}

/// Records that it ends.
#[unsafe(no_mangle)]
pub extern "C" fn ipcscope_interrupt_exit() {
    set_running(interrupt().and_then(|key| point(key, Op::Interrupt.lane(0))), false);
}

/// Records a value of the firmware's own. `name` is a string literal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_mark(name: *const c_char, value: u32) {
    let key = name.addr() as Key;
    // SAFETY: the caller's promise.
    let object = || Object::named(Class::Mark, key, unsafe { foreign::name(name) });
    if let Some(point) = made_once(key, Op::Mark.lane(0), object) {
        point.record(0, value);
    }
}

/// Records that `value` has been read from the variable at `key`; see IPCSCOPE_READ.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_variable_read(
    key: Key,
    name: *const c_char,
    size: u32,
    value: u32,
    r#where: Where,
) {
    // SAFETY: the caller's promise.
    if let Some(point) = unsafe { access(Op::Read, key, name, size, r#where) } {
        point.record(0, value);
    }
}

/// Records that `value` is about to be written to it; see IPCSCOPE_WRITE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_variable_write(
    key: Key,
    name: *const c_char,
    size: u32,
    value: u32,
    r#where: Where,
) {
    // SAFETY: the caller's promise.
    if let Some(point) = unsafe { access(Op::Write, key, name, size, r#where) } {
        point.set(value);
    }
}

/// The point of one line's accesses to a variable.
unsafe fn access(
    op: Op,
    key: Key,
    name: *const c_char,
    size: u32,
    r#where: Where,
) -> Option<Point> {
    let lane = if is_masked() { Sharing::MASKED_LANE } else { 0 };
    // SAFETY: the caller's promise.
    let want = Want { op, lane, at: unsafe { At::new(r#where) } };
    // SAFETY: the caller's promise.
    let object = || Object::variable(key, unsafe { foreign::name(name) }, size, Sharing::Unguarded);
    made_once(key, want, object)
}

/// The point of a mark or a variable, which is made as it is first used.
fn made_once<'a>(key: Key, want: Want, object: impl FnOnce() -> Object<'a>) -> Option<Point> {
    point(key, want).or_else(|| {
        let core = Core::current()?;
        // An interrupt that uses it too must not make it a second time.
        masked(|| {
            if core.find(Space::Marks, key).is_none() {
                core.create(Space::Marks, key, object(), Facts::default(), Site::default());
            }
        });
        point(key, want)
    })
}

/// As CMSIS numbers it. `None` in thread mode.
fn interrupt() -> Option<Key> {
    Some(active_exception()).filter(|&number| number != 0).map(|number| number.wrapping_sub(16))
}

#[inline(never)]
fn set_running(point: Option<Point>, is_running: bool) {
    point.into_iter().for_each(|point| point.set_under_way(is_running));
}
