//! What is sure to have happened before what, by vector clocks.

use std::collections::{BTreeMap, HashMap, HashSet};

use ipcscope_model::{ContextId, Event, Kind, MessageId};
use ipcscope_wire::vocabulary::{ChannelKind, Class};
use serde::{Deserialize, Serialize};

use crate::state::{State, Subject};

/// An older message is taken to carry all that its channel has.
const MAX_MESSAGES: usize = 4096;

/// More interrupts than a chip has. Any further ones are taken for what they interrupt.
const MAX_THREADS: usize = 128;

/// For each thread, the latest of its accesses that is known to have happened.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clock(Vec<u64>);

impl Clock {
    pub fn of(&self, thread: usize) -> u64 {
        self.0.get(thread).copied().unwrap_or(0)
    }

    fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = (*own).max(*other));
    }
}

/// One interrupt on one core, or else all the rest that the core runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thread {
    pub core: usize,
    pub interrupt: Option<ContextId>,
    pub clock: Clock,
}

/// What carries one thread's past to another, besides a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Baton {
    /// A channel's puts, or a task's posts and runs.
    Whole(Subject),
    /// A pool's descriptor, which is also how a semaphore is traced.
    Descriptor(Subject, u16),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    /// The first are the cores', by index.
    pub threads: Vec<Thread>,
    messages: BTreeMap<MessageId, Clock>,
    batons: HashMap<Baton, Clock>,
    /// Each interrupt that was seen to preempt another, and that one.
    preemptions: HashSet<(usize, usize)>,
}

impl Order {
    pub fn new(cores: usize) -> Self {
        let thread = |core| Thread { core, interrupt: None, clock: Clock::default() };
        let (messages, batons, preemptions) = Default::default();
        Self { threads: (0..cores).map(thread).collect(), messages, batons, preemptions }
    }

    /// The thread that a core is in.
    pub fn thread(&mut self, state: &State, core: usize) -> usize {
        self.thread_of(core, state.cores[core].schedule.interrupt())
    }

    fn thread_of(&mut self, core: usize, interrupt: Option<ContextId>) -> usize {
        match self.threads.iter().position(|it| (it.core, it.interrupt) == (core, interrupt)) {
            Some(thread) => thread,
            None if self.threads.len() >= MAX_THREADS => core,
            None => {
                self.threads.push(Thread { core, interrupt, clock: Clock::default() });
                self.threads.len() - 1
            }
        }
    }

    /// Numbers a thread's next access.
    pub fn count(&mut self, thread: usize) -> u64 {
        let Clock(counts) = &mut self.threads[thread].clock;
        counts.resize(counts.len().max(thread + 1), 0);
        counts[thread] += 1;
        counts[thread]
    }

    /// Whether one thread can run in the middle of another on its core. The trace has no priorities,
    /// and interrupts of the same one never do.
    pub fn preempts(&self, first: usize, second: usize) -> bool {
        self.threads[second].interrupt.is_none() || self.preemptions.contains(&(first, second))
    }

    pub fn follow(&mut self, state: &State, (kind, subject): (Kind, Subject), event: &Event) {
        let core = usize::from(event.core);
        let thread = self.thread(state, core);
        let class = match subject {
            Subject::Context(id) => Some(state.contexts[id.index()].class),
            _ => None,
        };
        let descriptor = Baton::Descriptor(subject, event.descriptor.unwrap_or(0));
        match (kind, subject, class) {
            (Kind::Put, ..) => {
                self.release(thread, Baton::Whole(subject));
                self.messages
                    .extend(event.message.map(|it| (it, self.threads[thread].clock.clone())));
                if self.messages.len() > MAX_MESSAGES {
                    self.messages.pop_first();
                }
            }
            (Kind::Get, Subject::Channel(id), _) => {
                // A pipe's reader may have had the first bytes of later writes too.
                let is_pipe = state.channels[id.index()].kind == Some(ChannelKind::Pipe);
                match event.message.and_then(|it| self.messages.remove(&it)).filter(|_| !is_pipe) {
                    Some(clock) => self.threads[thread].clock.join(&clock),
                    None => self.acquire(thread, Baton::Whole(subject)),
                }
            }
            (Kind::Free, ..) => self.release(thread, descriptor),
            (Kind::Alloc, ..) => self.acquire(thread, descriptor),
            // A task may run next on another core.
            (Kind::Post | Kind::Exit, _, Some(Class::Task)) => {
                self.release(thread, Baton::Whole(subject));
            }
            (Kind::Enter, _, Some(Class::Task)) => self.acquire(thread, Baton::Whole(subject)),
            (Kind::Enter, Subject::Context(id), Some(Class::Interrupt)) => {
                let schedule = &state.cores[core].schedule;
                for other in schedule.interrupts().filter(|&other| other != id) {
                    let other = self.thread_of(core, Some(other));
                    self.preemptions.insert((thread, other));
                }
                // Nothing shows when it was enabled, so all before may have been its setting up.
                if schedule.work.iter().any(|it| it.context == id && it.edges == 1) {
                    self.catch_up(|place, _| place == thread);
                }
            }
            (Kind::Finish(..), ..) => self.catch_up(|place, _| place == thread),
            _ => {}
        }
    }

    /// Has all so far come before what some threads do next.
    pub fn catch_up(&mut self, is_chosen: impl Fn(usize, &Thread) -> bool) {
        let mut all = Clock::default();
        self.threads.iter().for_each(|it| all.join(&it.clock));
        let chosen =
            self.threads.iter_mut().enumerate().filter(|(place, it)| is_chosen(*place, it));
        chosen.for_each(|(_, it)| it.clock.join(&all));
    }

    fn release(&mut self, thread: usize, baton: Baton) {
        self.batons.entry(baton).or_default().join(&self.threads[thread].clock);
    }

    fn acquire(&mut self, thread: usize, baton: Baton) {
        self.batons.get(&baton).into_iter().for_each(|it| self.threads[thread].clock.join(it));
    }
}
