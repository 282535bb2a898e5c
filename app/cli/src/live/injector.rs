//! Sends the messages of `--inject` and of the prompt, one at a time and in order.

use std::collections::VecDeque;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::{Result, bail};
use ipcscope_dashboards::Request;
use ipcscope_drain::Outcome;
use ipcscope_model::{Message, printable};
use ipcscope_trace::Unsendable;

use super::service::{Bench, Service};

/// How much of the target's time `--inject` waits for its channel to be made.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Injector {
    /// With whether each is from the command line, whose failure ends the trace.
    queue: VecDeque<(Message, bool)>,
    /// Of the first in the queue, once it is with the probe.
    outcome: Option<Receiver<Outcome>>,
}

impl Injector {
    pub fn new(arguments: Vec<Message>) -> Self {
        Self {
            queue: arguments.into_iter().map(|message| (message, true)).collect(),
            outcome: None,
        }
    }

    fn conclude(&mut self, bench: &Bench<'_>, result: Result<(), String>) -> Result<()> {
        self.outcome = None;
        let Some((message, is_argument)) = self.queue.pop_front() else { return Ok(()) };
        let (channel, len) = (printable(&message.channel), message.bytes.len());
        let text = match &result {
            Ok(()) => {
                format!("Injected {len} byte{} into `{channel}`.", if len == 1 { "" } else { "s" })
            }
            Err(cause) if is_argument => bail!("cannot inject into `{channel}`: {cause}"),
            Err(cause) => format!("Nothing was sent: {cause}."),
        };
        bench.notify(text, result.is_err());
        Ok(())
    }
}

impl Service for Injector {
    fn request(&mut self, _: &mut Bench<'_>, request: &Request) -> Result<()> {
        if let Request::Inject(message) = request {
            self.queue.push_back((message.clone(), false));
        }
        Ok(())
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        if let Some(outcome) = &self.outcome {
            let Ok(outcome) = outcome.try_recv() else { return Ok(()) };
            self.conclude(bench, outcome.map_err(|error| error.to_string()))?;
        }
        let Some((message, is_argument)) = self.queue.front() else { return Ok(()) };
        let scene = bench.scene();
        let may_wait = *is_argument && !bench.is_overdue && scene.trace().watched() < PATIENCE;
        let command = scene.trace().state().injection(message);
        drop(scene);
        match command {
            Ok(command) => self.outcome = Some(bench.probe.send(command)),
            Err(Unsendable::NoChannel { .. }) if may_wait => {}
            Err(error) => self.conclude(bench, Err(error.to_string()))?,
        }
        Ok(())
    }

    fn is_busy(&self) -> bool {
        !self.queue.is_empty()
    }
}
