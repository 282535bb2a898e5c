//! The task that runs a core's handlers.

use core::marker::PhantomData;

use super::frame::{self, Head};
use super::router::{Peers, RETURNS, Router};
use crate::trace::{self, Label};
use crate::{Board, Buffer, Error, Message, PutError, Service, Task};

/// What a core does for a [`Function`](crate::Function) or an
/// [`ActiveMessage`](crate::ActiveMessage), for [`Router::server`].
pub trait Handler<B: Board>: sealed::Handler<B> {}

impl<B: Board, H: sealed::Handler<B>> Handler<B> for H {}

mod sealed {
    use crate::{Board, Buffer, Error};

    pub trait Handler<B: Board> {
        fn digest(&self) -> u32;
        fn signature(&self) -> u32;
        /// Replaces the arguments in `frame` with the result.
        fn handle(&mut self, caller: u8, frame: &mut Buffer<B>) -> Result<(), Error>;
    }
}

pub(super) fn handler<B: Board, A: Message, R: Message>(
    label: &Label,
    body: impl FnMut(u8, A) -> Result<R, Error>,
) -> impl Handler<B> {
    Typed { label, signature: frame::signature::<A, R>(), body, arguments: PhantomData }
}

struct Typed<'a, A, F> {
    label: &'a Label,
    signature: u32,
    body: F,
    arguments: PhantomData<fn(A)>,
}

impl<B: Board, A: Message, R: Message, F> sealed::Handler<B> for Typed<'_, A, F>
where
    F: FnMut(u8, A) -> Result<R, Error>,
{
    fn digest(&self) -> u32 {
        self.label.digest
    }

    fn signature(&self) -> u32 {
        self.signature
    }

    fn handle(&mut self, caller: u8, frame: &mut Buffer<B>) -> Result<(), Error> {
        let arguments = frame::body(frame)?;
        // First, so that it does not run if its result cannot go back.
        frame.resize(Head::SIZE + size_of::<R>())?;
        let result = trace::during(self.label.handler::<B>(), || (self.body)(caller, arguments))?;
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
        let Some(mut frame) = self.router.calls.borrow_mut().try_get() else { return };
        let Some(head) = Head::of(&frame).filter(|head| head.caller < B::memory().cores) else {
            return;
        };
        let handler = self.handlers.iter_mut().find(|handler| handler.digest() == head.handler);
        let outcome = match handler {
            Some(it) if it.signature() == head.signature => it.handle(head.caller, &mut frame),
            Some(_) => Err(Error::WrongType),
            None => Err(Error::NotFound),
        };
        head.with_outcome(outcome).write(&mut frame);
        // A put fails only for a caller that has gone, or has given up on a laneful of requests.
        _ = self.callers.with(head.caller, |caller| match caller.put(frame) {
            Err(PutError { error: Error::WrongPool, buffer }) => caller.send(&buffer),
            put => Ok(put?),
        });
    }
}
