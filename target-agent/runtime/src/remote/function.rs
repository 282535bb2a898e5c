//! Remote calls.

use core::marker::PhantomData;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use core::time::Duration;

use ipcscope_agent::{CallKind, Class, Id, Line, Object, Tracer, TypeAnchor};

use super::frame::signature;
use super::router::{Request, Router};
use super::server::{Handler, handler};
use crate::trace::Label;
use crate::wait::Timeout;
use crate::{Board, Error, Message};

/// A function from `A` to `R` that one core runs for another. Every image declares it in a
/// `static`, with the same name.
pub struct Function<A, R> {
    /// The call, and the running of its handler, are each traced as a thing of its own.
    call: Label,
    pub(super) handler: Label,
    kind: CallKind,
    capture: u16,
    /// Of its types, once it has been worked out, which stable Rust cannot do in a constant.
    signature: AtomicU32,
    types: PhantomData<fn(A) -> R>,
}

impl<A: Message, R: Message> Function<A, R> {
    /// For a `static`.
    pub const fn new(name: &'static str) -> Self {
        Self::of_kind(name, CallKind::Function)
    }

    pub(super) const fn of_kind(name: &'static str, kind: CallKind) -> Self {
        let (call, handler) = (Label::new(name), Label::new(name));
        Self { call, handler, kind, capture: 0, signature: AtomicU32::new(0), types: PhantomData }
    }

    /// Has the calling image record the first `bytes` of the arguments and of the result, until the
    /// debugger says otherwise. The default is none.
    pub const fn capture(mut self, bytes: u16) -> Self {
        self.capture = bytes;
        self
    }

    /// Registers `body` as the function, for [`Router::server`].
    pub fn handler<B: Board>(&'static self, mut body: impl FnMut(A) -> R) -> impl Handler<B> {
        handler(self, move |_, arguments| Ok(body(arguments)))
    }

    fn call_id<B: Board>(&self, tracer: Tracer) -> Id {
        let object = |key, name| Object::call(key, name, self.kind).of_type(Self::anchor());
        self.call.id::<B>(tracer, Class::Call, object)
    }

    pub(super) fn handler_id<B: Board>(&self, tracer: Tracer) -> Id {
        let object = |key, name| Object::served(key, name, self.kind).of_type(Self::anchor());
        self.handler.id::<B>(tracer, Class::Handler, object)
    }

    fn anchor() -> TypeAnchor {
        TypeAnchor::of::<(A, R)>()
    }

    pub(super) fn start<'r, B: Board>(
        &'static self,
        router: &'r Router<B>,
        line: Line,
        core: u8,
        arguments: &A,
    ) -> Result<Request<'r, B>, Error> {
        if self.signature.load(Relaxed) == 0 {
            self.signature.store(signature::<A, R>(), Relaxed);
        }
        let function = (self.call.digest, self.signature.load(Relaxed));
        let traced = Tracer::current().map(|tracer| (self.call_id::<B>(tracer), self.capture));
        router.start(line, core, function, traced, bytemuck::bytes_of(arguments))
    }
}

impl<B: Board> Router<B> {
    /// Runs `function` on `core`, and sleeps until its result comes. This core's tasks wait
    /// meanwhile, its own server among them.
    ///
    /// | Fails with | When |
    /// |---|---|
    /// | [`Error::NotFound`] | That core has no router, or no such function |
    /// | [`Error::WrongType`] | It declares the function with other types |
    /// | [`Error::TimedOut`] | `limit` has passed. It may still run, and its result is then dropped. |
    /// | [`Error::Busy`] | This core has 8 requests under way, or as many as a channel's depth |
    /// | The errors of an alloc and a put | |
    #[track_caller]
    pub fn call<A: Message, R: Message>(
        &self,
        core: u8,
        function: &'static Function<A, R>,
        arguments: &A,
        limit: Duration,
    ) -> Result<R, Error> {
        let request = function.start(self, Line::caller(), core, arguments)?;
        self.waiting(Line::caller())
            .block::<B>(&mut Timeout::start::<B>(limit), || request.has_returned())?;
        request.finish()
    }

    /// As [`Router::call`], as a future. Several may be under way.
    #[track_caller]
    pub fn call_async<A: Message, R: Message>(
        &self,
        core: u8,
        function: &'static Function<A, R>,
        arguments: &A,
        limit: Duration,
    ) -> impl Future<Output = Result<R, Error>> {
        let line = Line::caller();
        async move {
            let request = function.start(self, line, core, arguments)?;
            self.waiting(line)
                .until::<B>(Timeout::start::<B>(limit), || request.has_returned())
                .await?;
            request.finish()
        }
    }
}
