//! Functions that the doorbell's interrupt runs for each message.

use core::cell::Cell;

use ipcscope_agent::Line;

use crate::board::{Core, ring};
use crate::trace::{self, Label};
use crate::wait::PerCore;
use crate::{Board, Buffer, MAX_CORES, Payload, Reader};

type Link = Option<&'static dyn Listener>;

/// Each core's callbacks.
static FIRST: PerCore<Link> = PerCore::new([const { Cell::new(None) }; _]);

trait Listener {
    /// The interrupt line of its channel, if it has messages to handle.
    fn due_on(&self, core: Core) -> Option<u8>;
    fn run(&self, core: Core, line: u8);
    fn next(&self, core: Core) -> Link;
}

/// A function that is given each message of a channel, in the interrupt that announces it.
///
/// The board must call [`Runtime::on_doorbell`](crate::Runtime::on_doorbell). The callback of a
/// polled channel, and an accumulator's timer, need [`Runtime::on_tick`](crate::Runtime::on_tick).
pub struct Callback<B: Board, T: Payload + ?Sized = [u8]> {
    label: Label,
    made_at: Line,
    function: fn(Buffer<B, T>),
    cores: PerCore<Node<B, T>>,
}

struct Node<B: Board, T: Payload + ?Sized> {
    state: State<B, T>,
    /// `None` until it is in its core's list, which it never leaves.
    next: Option<Link>,
}

enum State<B: Board, T: Payload + ?Sized> {
    Detached,
    Idle(Reader<B, T>),
    /// Its line's handler has the reader.
    Running,
}

impl<B: Board, T: Payload + ?Sized> Callback<B, T> {
    /// For a `static`. The debugger shows its time under `name`, and this line for its gets.
    #[track_caller]
    pub const fn new(name: &'static str, function: fn(Buffer<B, T>)) -> Self {
        let cores = [const { Cell::new(Node { state: State::Detached, next: None }) }; MAX_CORES];
        Self {
            label: Label::new(name),
            made_at: Line::caller(),
            function,
            cores: PerCore::new(cores),
        }
    }

    /// Hands it the messages of `reader`, including those that wait. If it already has a reader on
    /// this core, this one comes back.
    pub fn attach(&'static self, reader: Reader<B, T>) -> Result<(), Reader<B, T>> {
        let (core, line) = (Core::current::<B>(), reader.channel.settings().line);
        self.cores.with(core, |node| {
            let State::Detached = node.state else { return Err(reader) };
            reader.listen();
            node.state = State::Idle(reader);
            node.next.get_or_insert_with(|| FIRST.with(core, |first| first.replace(self)));
            Ok(())
        })?;
        ring::<B>(core.id(), line);
        Ok(())
    }

    /// Takes this core's reader back, unless the function is running.
    pub fn detach(&self) -> Option<Reader<B, T>> {
        self.take_reader(Core::current::<B>(), State::Detached, |_| true)
    }

    fn take_reader(
        &self,
        core: Core,
        instead: State<B, T>,
        wanted: impl FnOnce(&Reader<B, T>) -> bool,
    ) -> Option<Reader<B, T>> {
        self.cores.with(core, |node| match core::mem::replace(&mut node.state, instead) {
            State::Idle(reader) if wanted(&reader) => Some(reader),
            other => {
                node.state = other;
                None
            }
        })
    }
}

impl<B: Board, T: Payload + ?Sized> Listener for Callback<B, T> {
    fn due_on(&self, core: Core) -> Option<u8> {
        self.cores.with(core, |node| match &node.state {
            State::Idle(reader) if reader.is_ready() => Some(reader.channel.settings().line),
            _ => None,
        })
    }

    fn run(&self, core: Core, line: u8) {
        let is_due =
            |reader: &Reader<B, T>| reader.channel.settings().line == line && reader.is_ready();
        let Some(mut reader) = self.take_reader(core, State::Running, is_due) else { return };
        // Only those that wait now, or a fast writer would keep all else on this line from running.
        for _ in 0..reader.len() {
            let Some(message) = reader.try_get_ready(self.made_at) else { break };
            trace::during(self.label.handler::<B>(), || (self.function)(message));
        }
        let has_more = reader.is_ready();
        self.cores.with(core, |node| node.state = State::Idle(reader));
        // No writer rings for an accumulator that stays above its watermark.
        if has_more {
            ring::<B>(core.id(), line);
        }
    }

    fn next(&self, core: Core) -> Link {
        self.cores.with(core, |node| node.next.flatten())
    }
}

fn listeners(core: Core) -> impl Iterator<Item = &'static dyn Listener> {
    core::iter::successors(FIRST.with(core, |first| *first), move |listener| listener.next(core))
}

/// Runs the calling core's callbacks that are due on `line`.
pub(crate) fn run_callbacks(core: Core, line: u8) {
    listeners(core).for_each(|listener| listener.run(core, line));
}

/// Rings for those that nothing else has rung for, so that each still runs at its line's priority.
pub(crate) fn ring_callbacks<B: Board>(core: Core) {
    let lines = listeners(core).filter_map(|listener| listener.due_on(core));
    lines.for_each(|line| ring::<B>(core.id(), line));
}
