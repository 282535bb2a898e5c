//! Each core's queue of tasks.

use core::marker::PhantomData;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ipcscope_agent::{Class, Id, Object, Spec, Tracer, masked};

use crate::board::Core;
use crate::trace::{self, Label};
use crate::wait::sleep_until;
use crate::{Board, MAX_CORES, Runtime};

/// The turn of each core's latest post. Turns are odd, and so never 0.
static TURNS: [AtomicU32; MAX_CORES] = [const { AtomicU32::new(1) }; _];

/// A place in the task queue. An interrupt can reach one in a `static`, and post it.
pub struct Task<B: Board> {
    label: Label,
    priority: u8,
    /// On each core, its turn, or 0 if it is not queued.
    turns: [AtomicU32; MAX_CORES],
    board: PhantomData<fn() -> B>,
}

impl<B: Board> Task<B> {
    /// A task of priority 0.
    pub const fn new(name: &'static str) -> Self {
        let turns = [const { AtomicU32::new(0) }; _];
        Self { label: Label::new(name), priority: 0, turns, board: PhantomData }
    }

    /// Has it go ahead of queued tasks of a lower priority. It interrupts none that has started.
    pub const fn priority(self, priority: u8) -> Self {
        Self { priority, ..self }
    }

    /// Queues it on the calling core, and says so. A task that is queued already keeps its place,
    /// and runs once.
    pub fn post(&self) -> bool {
        let core = Core::current::<B>();
        if self.turn(core).is_some() {
            return false;
        }
        let point = trace::point::<B>(|tracer| Spec::post(self.id(tracer)));
        masked(|| {
            let is_new = self.turn(core).is_none();
            if is_new {
                let turn = core.of(&TURNS).load(Relaxed).wrapping_add(2);
                core.of(&TURNS).store(turn, Relaxed);
                core.of(&self.turns).store(turn, Relaxed);
                point.into_iter().for_each(|point| point.record(0, 0));
            }
            is_new
        })
    }

    /// What [`Runtime::run`] is to do for each post.
    pub fn runs(&self, body: impl FnMut()) -> impl Service<B> {
        self.runs_when(|| false, body)
    }

    /// As [`Task::runs`], and the task also posts itself whenever `is_ready` is true.
    pub fn runs_when(&self, is_ready: impl FnMut() -> bool, body: impl FnMut()) -> impl Service<B> {
        Closures { task: self, is_ready, body }
    }

    fn turn(&self, core: Core) -> Option<u32> {
        Some(core.of(&self.turns).load(Relaxed)).filter(|&turn| turn != 0)
    }

    pub(crate) fn id(&self, tracer: Tracer) -> Id {
        let object = |key, name| Object::task(key, name, self.priority).runs_to_completion();
        self.label.id::<B>(tracer, Class::Task, object)
    }
}

/// A task with its work and its state, for [`Runtime::run`].
pub trait Service<B: Board> {
    /// Its name, its priority and its place in the queue.
    fn task(&self) -> &Task<B>;

    /// Whether it has work, and so is to be posted. It is asked between tasks and after each
    /// interrupt, perhaps with interrupts masked, so it must be quick.
    fn is_ready(&mut self) -> bool;

    /// Does some of that work. It holds up the core's other tasks until it returns.
    fn run(&mut self);
}

struct Closures<'a, B: Board, R, F> {
    task: &'a Task<B>,
    is_ready: R,
    body: F,
}

impl<B: Board, R: FnMut() -> bool, F: FnMut()> Service<B> for Closures<'_, B, R, F> {
    fn task(&self) -> &Task<B> {
        self.task
    }

    fn is_ready(&mut self) -> bool {
        (self.is_ready)()
    }

    fn run(&mut self) {
        (self.body)();
    }
}

impl<B: Board> Runtime<B> {
    /// Runs `services` for ever, each to completion: by priority, and then in the order that they
    /// were posted. The core sleeps while none is queued.
    pub fn run(self, services: &mut [&mut dyn Service<B>]) -> ! {
        loop {
            self.run_until(services, || false);
        }
    }

    /// As [`Runtime::run`], until `over`, which is asked as [`Service::is_ready`] is.
    pub fn run_until(self, services: &mut [&mut dyn Service<B>], mut over: impl FnMut() -> bool) {
        let core = Core::current::<B>();
        while !over() {
            match first_in_queue(core, services) {
                Some(index) => run_one(core, services[index]),
                None => sleep_until::<B>(|| over() || first_in_queue(core, services).is_some()),
            }
        }
    }
}

fn first_in_queue<B: Board>(core: Core, services: &mut [&mut dyn Service<B>]) -> Option<usize> {
    for service in &mut *services {
        if service.task().turn(core).is_none() && service.is_ready() {
            service.task().post();
        }
    }
    // Signed, since an interrupt may post a later turn during the search.
    let now = core.of(&TURNS).load(Relaxed);
    let urgency = |task: &Task<B>| Some((task.priority, now.wrapping_sub(task.turn(core)?) as i32));
    let queued =
        services.iter().zip(0..).filter_map(|(it, index)| Some((urgency(it.task())?, index)));
    queued.max().map(|(_, index)| index)
}

fn run_one<B: Board>(core: Core, service: &mut dyn Service<B>) {
    let task = service.task();
    let point = trace::point::<B>(|tracer| Spec::run(task.id(tracer)));
    masked(|| {
        core.of(&task.turns).store(0, Relaxed);
        point.into_iter().for_each(|point| point.record(1, 0));
    });
    service.run();
    point.into_iter().for_each(|point| point.record(0, 0));
}
