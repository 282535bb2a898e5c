//! Telling the debugger of names that could not be found or made, which are in no other event.

use core::time::Duration;

use ipcscope_agent::{Namespace, Object, Outcome, Tracer, TypeAnchor};

use crate::wait::{Timeout, Wait, Waking};
use crate::{Board, Error};

/// The use of a name, at the line that called the runtime.
#[derive(Clone, Copy)]
pub(crate) struct Attempt<'a> {
    among: Namespace,
    name: &'a str,
    anchor: TypeAnchor,
}

impl<'a> Attempt<'a> {
    pub(crate) fn new(among: Namespace, name: &'a str) -> Self {
        Self { among, name, anchor: TypeAnchor::NONE }
    }

    pub(crate) fn channel(name: &'a str) -> Self {
        Self::new(Namespace::Channels, name)
    }

    /// By a core that takes the channel's messages to be of this type.
    pub(crate) fn typed(self, anchor: TypeAnchor) -> Self {
        Self { anchor, ..self }
    }

    #[track_caller]
    pub(crate) fn note(self, outcome: Outcome, detail: u32) {
        if let Some(tracer) = Tracer::current() {
            let attempt = Object::attempt(self.among, self.name, outcome, detail);
            tracer.attempt(attempt.of_type(self.anchor));
        }
    }

    /// Notes how it went, if that is down to the name.
    #[track_caller]
    pub(crate) fn ended<T>(self, result: Result<T, Error>) -> Result<T, Error> {
        self.end(result.as_ref().map(|_| 0));
        result
    }

    #[track_caller]
    fn end(self, instance: Result<u32, &Error>) {
        let outcome = match instance {
            Err(Error::NotFound | Error::TimedOut) => Outcome::Missing,
            Err(Error::Duplicate) => Outcome::Taken,
            Err(Error::WrongType | Error::Incompatible) => Outcome::Mismatched,
            _ => Outcome::Done,
        };
        self.note(outcome, instance.unwrap_or(0));
    }

    /// Polls for what another core has yet to create. Fails as `find` does, or with
    /// [`Error::TimedOut`].
    #[track_caller]
    pub(crate) fn find_within<B: Board, T>(
        self,
        timeout: Duration,
        mut find: impl FnMut() -> Result<T, Error>,
        instance: impl FnOnce(&T) -> u32,
    ) -> Result<T, Error> {
        let is_missing = |found: &Result<T, Error>| matches!(found, Err(Error::NotFound));
        let mut found = find();
        if is_missing(&found) {
            if !timeout.is_zero() {
                self.note(Outcome::Awaited, 0);
            }
            let mut timeout = Timeout::start::<B>(timeout);
            let waited = Wait::untraced(Waking::Never).block::<B>(&mut timeout, || {
                found = find();
                !is_missing(&found)
            });
            found = waited.and(found);
        }
        self.end(found.as_ref().map(instance));
        found
    }
}
