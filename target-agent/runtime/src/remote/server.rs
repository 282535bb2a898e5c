//! The task that runs a core's handlers.

use ipcscope_agent::{ENABLED, Line, Spec, Tracer};

use super::frame::{self, Head};
use super::inject;
use super::router::{Peers, RETURNS, Router};
use crate::board::Core;
use crate::trace::{self, Origin, own_key};
use crate::{Board, Buffer, Error, Function, Message, PutError, Service, Task};

/// What a core does for a [`Function`](crate::Function) or an
/// [`ActiveMessage`](crate::ActiveMessage), for [`Router::server`].
pub trait Handler<B: Board>: sealed::Handler<B> {}

impl<B: Board, H: sealed::Handler<B>> Handler<B> for H {}

mod sealed {
    use crate::{Board, Buffer, Error};

    pub trait Handler<B: Board> {
        fn digest(&self) -> u32;
        fn signature(&self) -> u32;
        /// Lets the debugger call it, even if no core does.
        fn register(&self, tracer: ipcscope_agent::Tracer);
        /// Replaces the arguments in `frame` with the result.
        fn handle(&mut self, caller: u8, frame: &mut Buffer<B>) -> Result<(), Error>;
    }
}

pub(super) fn handler<B: Board, A: Message, R: Message>(
    function: &'static Function<A, R>,
    body: impl FnMut(u8, A) -> Result<R, Error>,
) -> impl Handler<B> {
    Typed { function, signature: frame::signature::<A, R>(), body }
}

struct Typed<A: 'static, R: 'static, F> {
    function: &'static Function<A, R>,
    signature: u32,
    body: F,
}

impl<B: Board, A: Message, R: Message, F> sealed::Handler<B> for Typed<A, R, F>
where
    F: FnMut(u8, A) -> Result<R, Error>,
{
    fn digest(&self) -> u32 {
        self.function.handler.digest
    }

    fn signature(&self) -> u32 {
        self.signature
    }

    fn register(&self, tracer: Tracer) {
        self.function.handler_id::<B>(tracer);
    }

    fn handle(&mut self, caller: u8, frame: &mut Buffer<B>) -> Result<(), Error> {
        let arguments = frame::body(frame)?;
        // First, so that it does not run if its result cannot go back.
        frame.resize(Head::SIZE + size_of::<R>())?;
        let run = trace::point::<B>(|tracer| Spec::run(self.function.handler_id::<B>(tracer)));
        let result = trace::during(run, || (self.body)(caller, arguments))?;
        frame[Head::SIZE..].copy_from_slice(bytemuck::bytes_of(&result));
        Ok(())
    }
}

impl<B: Board> Router<B> {
    /// The task `calls`, which runs `handlers` for other cores. It answers any other name with
    /// [`Error::NotFound`].
    ///
    /// Fails with [`Error::Duplicate`] if two handlers have one name.
    pub fn server<'a>(
        &'a self,
        handlers: &'a mut [&'a mut dyn Handler<B>],
    ) -> Result<impl Service<B> + 'a, Error> {
        let digests = || handlers.iter().map(|handler| handler.digest());
        if digests().any(|digest| digests().filter(|other| *other == digest).count() > 1) {
            return Err(Error::Duplicate);
        }
        if let Some(tracer) = Tracer::current() {
            handlers.iter().for_each(|handler| handler.register(tracer));
        }
        Ok(Server {
            task: Task::new("calls"),
            router: self,
            callers: Peers::new(&RETURNS),
            handlers,
        })
    }
}

struct Server<'a, B: Board> {
    task: Task<B>,
    router: &'a Router<B>,
    callers: Peers<B>,
    handlers: &'a mut [&'a mut dyn Handler<B>],
}

impl<B: Board> Server<'_, B> {
    /// The handler is told that its own core sent the request.
    fn serve_host(&mut self, head: Head, mut frame: Buffer<B>) {
        let core = Core::current::<B>();
        let handler =
            self.handlers.iter_mut().find(|it| own_key(core, it.digest()) == head.handler);
        let outcome =
            handler.ok_or(Error::NotFound).and_then(|it| it.handle(core.id(), &mut frame));
        inject::finish::<B>(head.ticket, outcome.map(|()| &frame[Head::SIZE..]));
    }
}

impl<B: Board> Service<B> for Server<'_, B> {
    fn task(&self) -> &Task<B> {
        &self.task
    }

    fn is_ready(&mut self) -> bool {
        // A return that came too late would otherwise keep its buffer until the next request.
        self.router.collect();
        !self.router.calls.borrow().is_empty()
    }

    fn run(&mut self) {
        let Some(mut frame) = self.router.calls.borrow_mut().try_get_at(Line::NONE) else { return };
        let head = match Head::of(&frame) {
            Some(head) if head.caller < B::memory().cores => head,
            Some(head) if ENABLED && head.caller == Head::HOST => {
                return self.serve_host(head, frame);
            }
            _ => return,
        };
        let handler = self.handlers.iter_mut().find(|handler| handler.digest() == head.handler);
        let outcome = match handler {
            Some(it) if it.signature() == head.signature => it.handle(head.caller, &mut frame),
            Some(_) => Err(Error::WrongType),
            None => Err(Error::NotFound),
        };
        head.with_outcome(outcome).write(&mut frame);
        // A put fails only for a caller that has gone, or has given up on a laneful of requests.
        _ = self.callers.with(head.caller, |caller| match caller.put_at(Line::NONE, frame) {
            Err(PutError { error: Error::WrongPool, buffer }) => {
                caller.send_for(Origin::RUNTIME, &buffer)
            }
            put => Ok(put?),
        });
    }
}
