//! Standard error by way of a thread of its own, so that a reader who stalls holds up no trace.

use std::io::{self, Write};
use std::mem::take;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;

use ipcscope_model::counted;

use crate::screen::lock;

/// How much may wait. Further lines are counted and left out.
const MOST_BYTES: usize = 8 << 20;

/// There is one standard error, so there is one queue.
static QUEUE: Mutex<Queue> = Mutex::new(Queue::CLOSED);
static CHANGED: Condvar = Condvar::new();

struct Queue {
    is_open: bool,
    text: String,
    left_out: u64,
}

impl Queue {
    const CLOSED: Self = Self { is_open: false, text: String::new(), left_out: 0 };

    fn push(&mut self, line: &str) {
        if self.text.len() < MOST_BYTES {
            self.text.push_str(line);
        } else {
            self.left_out += 1;
        }
    }

    fn take(&mut self) -> String {
        if self.left_out != 0 {
            let lines = counted(take(&mut self.left_out), "line");
            self.text
                .push_str(&format!("Left out {lines} here, since nothing was reading them.\n"));
        }
        take(&mut self.text)
    }
}

/// While it lasts, [`tell`](super::tell) never waits. Dropping it waits for all to be written.
pub struct Relay(Option<JoinHandle<()>>);

impl Relay {
    pub fn start() -> Self {
        lock(&QUEUE).is_open = true;
        Self(Some(std::thread::spawn(|| std::iter::from_fn(next_text).for_each(|it| write(&it)))))
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        lock(&QUEUE).is_open = false;
        CHANGED.notify_one();
        _ = self.0.take().map(JoinHandle::join);
    }
}

/// Writes `line`, or leaves it for the relay if there is one.
pub(super) fn send(line: &str) {
    let mut queue = lock(&QUEUE);
    if queue.is_open {
        queue.push(line);
        return CHANGED.notify_one();
    }
    drop(queue);
    write(line);
}

fn next_text() -> Option<String> {
    let queue = CHANGED.wait_while(lock(&QUEUE), |queue| queue.is_open && queue.text.is_empty());
    Some(queue.unwrap_or_else(PoisonError::into_inner).take()).filter(|text| !text.is_empty())
}

fn write(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_beyond_the_limit_are_counted_in_their_place() {
        let (mut queue, line) = (Queue::CLOSED, "x".repeat(MOST_BYTES / 4));
        (0..7).for_each(|_| queue.push(&line));
        assert!(queue.take()[MOST_BYTES..].starts_with("Left out 3 lines here"));
        queue.push("next\n");
        assert_eq!(queue.take(), "next\n");
    }
}
