//! Active messages: each names its handler, and no core waits for one.

use core::cell::RefCell;
use core::time::Duration;

use ipcscope_agent::{CallKind, Line};

use super::router::{Request, Router};
use super::server::{Handler, handler};
use crate::wait::Timeout;
use crate::{Board, Error, Function, MAX_CORES, Message, Service, Task};

/// A message of type `T`, and the name of its handler. Every image declares it in a `static`.
pub struct ActiveMessage<T>(Function<T, ()>);

/// Where an active message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    /// To one core, which may be the sender's.
    Core(u8),
    /// To every other core that has a router.
    Broadcast,
}

impl<T: Message> ActiveMessage<T> {
    /// For a `static`.
    pub const fn new(name: &'static str) -> Self {
        Self(Function::of_kind(name, CallKind::Message))
    }

    /// As [`Function::capture`].
    pub const fn capture(self, bytes: u16) -> Self {
        Self(self.0.capture(bytes))
    }

    /// Registers `body`, which is given the sending core and the message, for [`Router::server`].
    pub fn handler<B: Board>(&'static self, mut body: impl FnMut(u8, T)) -> impl Handler<B> {
        handler(&self.0, move |sender, message| {
            body(sender, message);
            Ok(())
        })
    }

    /// A way to send it, in which a send that is not handled within `limit` has failed.
    pub fn sender<'r, B: Board>(
        &'static self,
        router: &'r Router<B>,
        limit: Duration,
    ) -> Sender<'r, B, T> {
        Sender {
            message: self,
            router,
            limit: Timeout::start::<B>(limit),
            sending: RefCell::new(None),
        }
    }
}

/// Sends in two phases: [`Sender::send`] returns at once, and [`Sender::on_done`] hears how it went.
pub struct Sender<'r, B: Board, T: 'static> {
    message: &'static ActiveMessage<T>,
    router: &'r Router<B>,
    limit: Timeout,
    sending: RefCell<Option<Sending<'r, B>>>,
}

struct Sending<'r, B: Board> {
    /// By core.
    requests: [Option<Result<Request<'r, B>, Error>>; MAX_CORES],
    timeout: Timeout,
}

impl<B: Board, T: Message> Sender<'_, B, T> {
    /// Starts sending a copy of `message`. Unless this fails, one send-done follows.
    ///
    /// Fails with [`Error::Busy`] until the previous send is done, and as [`Router::call`] does if
    /// it can be sent to no core.
    #[track_caller]
    pub fn send(&self, to: Address, message: &T) -> Result<(), Error> {
        let line = Line::caller();
        let mut sending = self.sending.borrow_mut();
        if sending.is_some() {
            return Err(Error::Busy);
        }
        let requests = core::array::from_fn(|core| {
            let core = core as u8;
            let is_wanted = match to {
                Address::Core(wanted) => core == wanted,
                Address::Broadcast => core != B::core() && core < B::memory().cores,
            };
            let request = is_wanted.then(|| self.message.0.start(self.router, line, core, message));
            request.filter(|request| !matches!(request, Err(Error::NotFound)))
        });
        if !requests.iter().flatten().any(Result::is_ok) {
            return Err(requests
                .into_iter()
                .flatten()
                .find_map(Result::err)
                .unwrap_or(Error::NotFound));
        }
        *sending = Some(Sending { requests, timeout: self.limit.restarted::<B>() });
        Ok(())
    }

    /// The task `send-done`, which calls `done` once every core's handler has run. That is given
    /// the first failure, if there was one, and may send again.
    pub fn on_done(&self, done: impl FnMut(Result<(), Error>)) -> impl Service<B> {
        SendDone { task: Task::new("send-done"), sender: self, done }
    }
}

struct SendDone<'a, 'r, B: Board, T: 'static, F> {
    task: Task<B>,
    sender: &'a Sender<'r, B, T>,
    done: F,
}

impl<B: Board, T, F: FnMut(Result<(), Error>)> Service<B> for SendDone<'_, '_, B, T, F> {
    fn task(&self) -> &Task<B> {
        &self.task
    }

    fn is_ready(&mut self) -> bool {
        self.sender.sending.borrow_mut().as_mut().is_some_and(|Sending { requests, timeout }| {
            requests.iter().flatten().flatten().all(|request| request.is_over(timeout))
        })
    }

    fn run(&mut self) {
        let Some(Sending { requests, .. }) = self.sender.sending.take() else { return };
        let outcomes = requests.into_iter().flatten().map(|request| request?.finish());
        (self.done)(outcomes.fold(Ok(()), Result::and));
    }
}
