//! The messages that wait in one of a channel's queues.

use std::collections::VecDeque;

use ipcscope_model::{MessageId, Payload, PoolId};
use serde::{Deserialize, Serialize};

/// One queue of a channel, in which the get of a number takes the put of that number.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lane {
    pub waiting: VecDeque<(u32, Waiting)>,
    /// The number of the next put.
    pub next: u32,
    /// Puts may have been missed since `next` was known.
    pub doubtful: bool,
    pub has_writer: bool,
}

/// A message that has been put and not yet got.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waiting {
    /// Its number in the trace.
    pub message: MessageId,
    /// When it was put.
    pub since_ns: u64,
    /// The index of the core that put it.
    pub writer: u8,
    /// Its length.
    pub len: Option<u32>,
    /// Its buffer.
    pub descriptor: Option<(PoolId, u16)>,
    /// The bytes that were captured.
    #[serde(with = "crate::stored")]
    pub payload: Option<Payload>,
    /// Whether it came from the host.
    pub injected: bool,
    /// What its writer's clock had been moved by.
    pub(crate) offset_ns: i64,
}

impl Lane {
    /// Forgets the messages before `number`, whose gets were not seen.
    #[cold]
    pub fn skip_to(&mut self, number: u32) {
        while self
            .waiting
            .pop_front_if(|(first, _)| (first.wrapping_sub(number) as i32) < 0)
            .is_some()
        {}
    }

    /// Removes the put of `number` by `writer`. Another core may have used the number again.
    pub fn withdraw(&mut self, number: u32, writer: usize) -> Option<Waiting> {
        let is_it = |(put, message): &(u32, Waiting)| {
            (*put, usize::from(message.writer)) == (number, writer)
        };
        let index = self.waiting.iter().rposition(is_it)?;
        self.waiting.remove(index).map(|(_, message)| message)
    }

    #[inline(always)]
    pub fn take(&mut self, number: u32) -> Option<Waiting> {
        if self.waiting.front()?.0 != number {
            std::hint::cold_path();
            self.skip_to(number);
            self.waiting.front().filter(|(first, _)| *first == number)?;
        }
        let (_, message) = self.waiting.pop_front()?;
        if self.waiting.is_empty() {
            // The next put then takes the first place again, which is likelier to be in the cache.
            self.waiting.clear();
        }
        Some(message)
    }
}
