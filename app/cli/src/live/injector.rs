//! Sends the messages of `--inject` and of the prompt, one at a time and in order.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;

use anyhow::{Result, bail};
use ipcscope_dashboards::{Notice, Scene};
use ipcscope_model::{InjectError, Message, printable};
use ipcscope_trace::Unsendable;

use super::probe::Order;

/// How much of the target's time `--inject` waits for its channel to be made.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Injector {
    /// With whether each is from the command line, whose failure ends the trace.
    queue: VecDeque<(Message, bool)>,
    typed: Receiver<Message>,
    orders: Sender<Order>,
    /// Whether the first in the queue is with the probe.
    in_flight: bool,
}

impl Injector {
    pub fn new(arguments: Vec<Message>, typed: Receiver<Message>, orders: Sender<Order>) -> Self {
        let queue = arguments.into_iter().map(|message| (message, true)).collect();
        Self { queue, typed, orders, in_flight: false }
    }

    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    /// Sends the next message if it can. With `last_chance`, its channel is waited for no longer.
    pub fn advance(&mut self, scene: &mut Scene, last_chance: bool) -> Result<()> {
        self.queue.extend(self.typed.try_iter().map(|message| (message, false)));
        let Some((message, is_argument)) = self.queue.front().filter(|_| !self.in_flight) else {
            return Ok(());
        };
        let may_wait = *is_argument && !last_chance && scene.trace().watched() < PATIENCE;
        match scene.trace().state().injection(message) {
            Ok(injection) => self.in_flight = self.orders.send(Order::Inject(injection)).is_ok(),
            Err(Unsendable::NoChannel { .. }) if may_wait => {}
            Err(error) => self.conclude(scene, Err(error.to_string()))?,
        }
        Ok(())
    }

    pub fn answered(&mut self, scene: &mut Scene, result: Result<(), InjectError>) -> Result<()> {
        self.in_flight = false;
        self.conclude(scene, result.map_err(|error| error.to_string()))
    }

    fn conclude(&mut self, scene: &mut Scene, result: Result<(), String>) -> Result<()> {
        let Some((message, is_argument)) = self.queue.pop_front() else { return Ok(()) };
        let (channel, len) = (printable(&message.channel), message.bytes.len());
        let text = match &result {
            Ok(()) => {
                format!("Injected {len} byte{} into `{channel}`.", if len == 1 { "" } else { "s" })
            }
            Err(cause) if is_argument => bail!("cannot inject into `{channel}`: {cause}"),
            Err(cause) => format!("Nothing was sent: {cause}."),
        };
        scene.notice = Some(Notice { text, is_error: result.is_err() });
        Ok(())
    }
}
