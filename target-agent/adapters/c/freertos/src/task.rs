//! Tasks. The word of each holds its [`Stage`], and the point of the wait that it is in.
//!
//! The host takes a task to be queued while it has had more posts than runs. So each run follows
//! exactly one post, also when the task was only preempted. Both counts are a core's, as is a wait,
//! so under SMP there are only runs.

use core::cell::Cell;
use core::ffi::c_char;
use core::mem::transmute;

use ipcscope_agent::{Hints, Id, Point, Site, Spec, Tracer};

use super::stack::on_main_stack;
use super::{Guarded, memory};
use crate::api::*;
use crate::desk::Core;
use crate::foreign;

static WAITS: Hints<32> = Hints::new();

/// The bits that a point's address leaves free.
const STAGE: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// It is not in the trace yet.
    New,
    /// It is the idle task, which is shown as its core's sleep.
    Idle,
    Traced,
    /// It is traced, and has been posted since it last began to run.
    Posted,
}

/// What the header reads from a task's control block.
#[derive(Clone, Copy)]
#[repr(C)]
struct Task {
    key: Key,
    word: &'static Cell<usize>,
    name: *const c_char,
    priority: u32,
}

struct Running {
    task: Cell<Option<Task>>,
    /// Whether it was still ready when the kernel last chose a task.
    is_ready: Cell<bool>,
}

/// By the kernel's number for each core.
static RUNNING: Guarded<[Running; 4]> =
    Guarded([const { Running { task: Cell::new(None), is_ready: Cell::new(false) } }; _]);

fn running(core: usize) -> &'static Running {
    &RUNNING.0[core % RUNNING.0.len()]
}

impl Task {
    fn stage(self) -> Stage {
        [Stage::New, Stage::Idle, Stage::Traced, Stage::Posted][self.word.get() & STAGE]
    }

    fn set(self, stage: Stage) {
        self.word.update(|word| word & !STAGE | stage as usize);
    }

    fn is_on(self, core: &Running) -> bool {
        core.task.get().is_some_and(|task| task.key == self.key)
    }

    /// Has it enter the trace, if the agent has started.
    fn register(self) {
        if self.stage() == Stage::New && Core::current().is_some() {
            let priority = self.priority.try_into().unwrap_or(u8::MAX);
            // SAFETY: the name is in its control block, and null is nowhere.
            unsafe { ipcscope_task_create(self.key, self.name, priority, core::ptr::null()) };
            self.set(Stage::Traced);
        }
    }

    fn unregister(self) {
        ipcscope_task_delete(self.key);
        self.set(Stage::New);
    }

    #[inline(never)]
    fn post(self) {
        self.register();
        if self.stage() == Stage::Traced && !memory::is_smp() {
            ipcscope_task_ready(self.key);
            self.set(Stage::Posted);
        }
    }

    fn enter(self) {
        if self.stage() == Stage::Idle {
            return ipcscope_idle_enter();
        }
        self.post();
        if self.stage() == Stage::Posted {
            self.set(Stage::Traced);
        }
        ipcscope_task_enter(self.key);
    }

    fn exit(self) {
        if self.stage() == Stage::Idle {
            ipcscope_idle_exit()
        } else {
            ipcscope_task_exit(self.key)
        }
    }

    #[inline(never)]
    fn end_wait(self) {
        let point = self.word.replace(self.stage() as usize) & !STAGE;
        if point != 0 {
            // SAFETY: `wait_for` stored it, on this core, and a point lasts for ever.
            unsafe { transmute::<*const u32, Point>(point as _) }.end_wait();
        }
    }
}

/// The running task, unless another core may be the one to end its wait.
fn waiter() -> Option<Task> {
    running(0).task.get().filter(|_| !memory::is_smp())
}

/// The running task is about to block on `channel`.
pub(super) fn wait_for(channel: Id, is_for_room: bool, is_endless: bool) {
    let Some((task, tracer)) = waiter().zip(Tracer::current()) else { return };
    task.end_wait();
    let spec = Spec::wait(channel).by_task(task.key);
    let spec = if is_endless { spec.endless() } else { spec.timed() };
    let point = WAITS.point(tracer, &if is_for_room { spec.for_room() } else { spec });
    point.begin_wait();
    // SAFETY: a point is the address of a struct of words.
    let address = unsafe { transmute::<Point, *const u32>(point) }.expose_provenance();
    task.word.update(|stage| stage | address);
}

/// The running task has its notification, as from a buffer, perhaps without having blocked.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_task_carries_on() {
    on_main_stack(move || {
        waiter().into_iter().for_each(Task::end_wait);
    })
}

/// An idle task is known by its priority and its name, to which SMP adds a digit.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_task_create(
    task: &Task,
    idle_name: *const c_char,
    longest_name: usize,
) {
    // SAFETY: both are strings.
    let [name, idle_name] =
        [task.name, idle_name].map(|it| unsafe { foreign::text(it, longest_name) }.as_bytes());
    let is_idle =
        task.priority == 0 && matches!(name.strip_prefix(idle_name), Some([] | [b'0'..=b'9']));
    task.word.set(if is_idle { Stage::Idle } else { Stage::New } as usize);
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_task_ready(task: &Task) {
    on_main_stack(move || {
        task.end_wait();
        if !task.is_on(running(0)) {
            task.post();
        }
    })
}

/// No event takes a task off the queue without running it, but a new instance starts off it.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_task_suspend(task: &Task) {
    on_main_stack(move || {
        task.end_wait();
        if task.stage() == Stage::Posted {
            task.unregister();
            task.register();
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_task_delete(task: &Task, core: usize) {
    on_main_stack(move || {
        task.end_wait();
        if task.is_on(running(core)) {
            task.exit();
        }
        RUNNING.0.iter().filter(|core| task.is_on(core)).for_each(|core| core.task.set(None));
        task.unregister();
    })
}

/// The kernel is about to choose a task.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_switch_out(is_still_ready: bool, core: usize) {
    running(core).is_ready.set(is_still_ready);
}

/// It has chosen `task`, which may be the one that was running.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_switch_in(task: &Task, core: usize) {
    let core = running(core);
    if task.is_on(core) {
        return;
    }
    if let Some(previous) = core.task.replace(Some(*task)) {
        previous.exit();
        if core.is_ready.get() {
            previous.post();
        }
    }
    task.enter();
}

/// The kernel is about to find that the task called `name` has overflowed its stack.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_stack_overflow(
    _: *const core::ffi::c_void,
    name: *const c_char,
) {
    const WORDS: &[u8] = b"stack overflow in task ";
    // SAFETY: in its control block, which has more bytes after it if the overflow has damaged it.
    let name = unsafe { foreign::text(name, 32) }.as_bytes();
    let mut text = [0; WORDS.len() + 32];
    let len = text.iter_mut().zip(WORDS.iter().chain(name)).map(|(to, from)| *to = *from).count();
    if let Some((tracer, text)) = Tracer::current().zip(text.get(..len)) {
        // SAFETY: it names no stack but the core's own.
        unsafe { tracer.failure(text, Site::default(), 0) };
    }
}
