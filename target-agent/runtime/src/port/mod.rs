//! Ports: asks and tells of three words, both ways between two cores, with no buffers.

mod asking;
mod end;
mod inject;
mod mailbox;
mod side;

use core::time::Duration;

use ipcscope_agent::{Line, PortLane, Spec};

use crate::attempt::Attempt;
use crate::wait::{Timeout, Wait, Waking, sleep_until};
use crate::{Board, Error, Runtime};
use asking::Asking;
pub(crate) use asking::follow_injected_asks;
use end::End;
pub(crate) use end::close_ports_of;
pub(crate) use inject::inject;
use mailbox::Letter;
pub(crate) use mailbox::Mailboxes;

/// What an ask, an answer or a tell says.
pub type Words = [u32; 3];

/// What has come from the other end of a [`Port`].
#[derive(Debug, PartialEq, Eq)]
pub enum Incoming {
    /// It waits for an [answer](Port::answer).
    Ask(Ask),
    /// The newest tell.
    Tell {
        /// How many tells came before it, seen or not.
        sequence: u32,
        /// What it says.
        words: Words,
    },
}

/// An ask, which can be answered once.
#[derive(Debug, PartialEq, Eq)]
pub struct Ask {
    sequence: u32,
    /// What it says.
    pub words: Words,
}

impl Ask {
    /// How many asks came before it, seen or not.
    pub fn sequence(&self) -> u32 {
        self.sequence
    }
}

/// One end of a port. Both ends can ask and tell, and dropping either closes it.
pub struct Port<B: Board>(End<B>);

impl<B: Board> Runtime<B> {
    /// Declares a port that this core serves. It shares its names with channels.
    ///
    /// Fails with [`Error::Duplicate`], [`Error::TooFewPorts`] or [`Error::NameTooLong`].
    #[track_caller]
    pub fn serve_port(self, name: &str) -> Result<Port<B>, Error> {
        End::serve(name).map(Port)
    }

    /// The other end of the port called `name`, which it polls for until `timeout`.
    ///
    /// Fails with [`Error::TimedOut`], [`Error::WrongType`] if that is a channel, or [`Error::Busy`]
    /// if the port has had a peer already.
    #[track_caller]
    pub fn open_port(self, name: &str, timeout: Duration) -> Result<Port<B>, Error> {
        Attempt::channel(name).find_within::<B, _>(timeout, || End::open(name), |_| 0).map(Port)
    }
}

impl<B: Board> Port<B> {
    /// Replaces any tell that the other end has not looked at. Fails with [`Error::Closed`].
    #[track_caller]
    pub fn tell(&mut self, words: Words) -> Result<(), Error> {
        self.0.send(Line::caller(), PortLane::Tell, 0, words).map(drop)
    }

    /// Asks, and sleeps until that ask's own answer comes. Not for interrupt handlers.
    ///
    /// Fails with [`Error::TimedOut`] or [`Error::Closed`].
    #[track_caller]
    pub fn ask(&mut self, words: Words, limit: Duration) -> Result<Words, Error> {
        if !self.0.is_owners_turn() {
            sleep_until::<B>(|| self.0.is_owners_turn());
        }
        let mut asking = Asking::begin(&self.0, Line::caller(), words)?;
        let mut timeout = Timeout::start::<B>(limit);
        waiting(Spec::wait(self.0.id()).for_answer(), Line::caller())
            .block::<B>(&mut timeout, || asking.is_over())?;
        asking.answer.ok_or(Error::Closed)
    }

    /// As [`Port::ask`], as a future.
    #[track_caller]
    pub fn ask_async(
        &mut self,
        words: Words,
        limit: Duration,
    ) -> impl Future<Output = Result<Words, Error>> {
        let line = Line::caller();
        async move {
            if !self.0.is_owners_turn() {
                let wait = Wait::untraced(Waking::ByDoorbellOrTick);
                wait.until::<B>(Timeout::NEVER, || self.0.is_owners_turn()).await?;
            }
            let mut asking = Asking::begin(&self.0, line, words)?;
            waiting(Spec::wait(self.0.id()).for_answer(), line)
                .until::<B>(Timeout::start::<B>(limit), || asking.is_over())
                .await?;
            asking.answer.ok_or(Error::Closed)
        }
    }

    /// Answers `ask`. Fails with [`Error::Closed`], or with [`Error::TimedOut`] if a later ask has
    /// been received, since the asker no longer waits for this one.
    #[track_caller]
    pub fn answer(&mut self, ask: Ask, words: Words) -> Result<(), Error> {
        if ask.sequence != self.0.latest(PortLane::Ask) {
            return Err(Error::TimedOut);
        }
        self.0.send(Line::caller(), PortLane::Answer, ask.sequence, words).map(drop)
    }

    /// Whether [`Port::receive`] would return now.
    pub fn is_ready(&self) -> bool {
        self.0.is_closed() || self.peek().is_some()
    }

    /// A tell comes first, since it may have been sent before an ask that also waits.
    fn peek(&self) -> Option<(PortLane, Letter)> {
        let [ask, tell] =
            [PortLane::Ask, PortLane::Tell].map(|lane| Some((lane, self.0.peek(lane)?)));
        tell.or(ask)
    }

    /// What is new from the other end, if anything. It fails with [`Error::Closed`] only once all
    /// that was sent before the close has been given.
    #[track_caller]
    pub fn try_receive(&mut self) -> Result<Option<Incoming>, Error> {
        self.try_receive_at(Line::caller())
    }

    fn try_receive_at(&mut self, line: Line) -> Result<Option<Incoming>, Error> {
        let was_closed = self.0.is_closed();
        let Some((lane, letter @ Letter { number: sequence, words, .. })) = self.peek() else {
            return if was_closed { Err(Error::Closed) } else { Ok(None) };
        };
        self.0.accept(line, lane, letter);
        Ok(Some(match lane {
            PortLane::Ask => Incoming::Ask(Ask { sequence, words }),
            _ => Incoming::Tell { sequence, words },
        }))
    }

    /// As [`Port::try_receive`], but sleeps until there is something or `timeout` has passed.
    #[track_caller]
    pub fn receive(&mut self, timeout: Duration) -> Result<Incoming, Error> {
        let mut timeout = Timeout::start::<B>(timeout);
        loop {
            match self.try_receive()? {
                Some(incoming) => return Ok(incoming),
                None => waiting(Spec::wait(self.0.id()), Line::caller())
                    .block::<B>(&mut timeout, || self.is_ready())?,
            }
        }
    }

    /// As [`Port::receive`], as a future with no limit.
    #[track_caller]
    pub fn receive_async(&mut self) -> impl Future<Output = Result<Incoming, Error>> {
        let line = Line::caller();
        async move {
            loop {
                match self.try_receive_at(line)? {
                    Some(incoming) => return Ok(incoming),
                    None => {
                        waiting(Spec::wait(self.0.id()), line)
                            .until::<B>(Timeout::NEVER, || self.is_ready())
                            .await?
                    }
                }
            }
        }
    }

    /// Closes it. The other end still sees what was sent.
    pub fn close(self) {}
}

fn waiting(spec: Spec, line: Line) -> Wait {
    Wait::on(spec, line, Waking::ByDoorbell)
}
