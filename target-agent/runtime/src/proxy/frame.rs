//! What two proxies say to each other. `docs/proxy.md` has the same for other programs.

use crate::{Error, MAX_NAME};

const HELLO: u8 = 1;
const WELCOME: u8 = 2;
const MESSAGE: u8 = 3;
const ANSWER: u8 = 4;

/// By their codes in an answer.
const VERDICTS: [Verdict; 4] =
    [Ok(()), Err(Error::NotFound), Err(Error::TooLong), Err(Error::WrongType)];

/// The most bytes that come before a message's payload.
pub(super) const MAX_HEAD: usize = 8 + MAX_NAME;

/// Tells a message from the one before it on its channel, and from others that are under way.
pub(super) type MessageId = [u8; 2];

/// Whether a message was delivered, or why it never will be. One of [`VERDICTS`].
pub(super) type Verdict = Result<(), Error>;

/// All of a frame but a message's payload.
#[derive(Clone, Copy)]
pub(super) enum Head<'a> {
    /// The sender has started afresh, so its earlier ids mean nothing.
    Hello,
    /// Those ids are forgotten.
    Welcome,
    Message(Envelope<'a>),
    Answer(MessageId, Verdict),
}

#[derive(Clone, Copy)]
pub(super) struct Envelope<'a> {
    pub(super) id: MessageId,
    /// Of the name of its type. 0 for bytes.
    pub(super) digest: u32,
    /// The channel on the receiving device.
    pub(super) name: &'a str,
}

impl<'a> Head<'a> {
    /// The head of `frame`, and what follows it.
    pub(super) fn parse(frame: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let head = match *frame {
            [HELLO] => Self::Hello,
            [WELCOME] => Self::Welcome,
            [ANSWER, a, b, code] => Self::Answer([a, b], *VERDICTS.get(usize::from(code))?),
            [MESSAGE, a, b, ref rest @ ..] => {
                let (digest, rest) = rest.split_first_chunk()?;
                let (&len, rest) = rest.split_first()?;
                let (name, payload) = rest.split_at_checked(len.into())?;
                let name = str::from_utf8(name).ok().filter(|name| name.len() <= MAX_NAME)?;
                let envelope = Envelope { id: [a, b], digest: u32::from_le_bytes(*digest), name };
                return Some((Self::Message(envelope), payload));
            }
            _ => return None,
        };
        Some((head, &[]))
    }

    pub(super) fn write(self, mut put: impl FnMut(&[u8])) {
        match self {
            Self::Hello => put(&[HELLO]),
            Self::Welcome => put(&[WELCOME]),
            Self::Answer([a, b], verdict) => {
                let code = VERDICTS.iter().take_while(|other| **other != verdict).count();
                put(&[ANSWER, a, b, code as u8]);
            }
            Self::Message(Envelope { id: [a, b], digest, name }) => {
                put(&[MESSAGE, a, b]);
                put(&digest.to_le_bytes());
                put(&[name.len() as u8]);
                put(name.as_bytes());
            }
        }
    }
}
