//! The host's side: the shipped drain, and the shipped trace over what it gave.

use std::sync::mpsc;
use std::time::Duration;

use ipcscope_drain::{Agent, Drain, Outcome};
use ipcscope_model::{Command, Event, Image, Manifest, Outage, Round};
use ipcscope_trace::{Decoder, State, Trace};
use ipcscope_wire::layout::Layout;

use crate::{Board, Chip, Firmware};

/// The time between two attempts to reach a probe that is away.
const RECONNECTING: Duration = Duration::from_millis(10);

/// A host that keeps every round.
pub struct Host {
    /// What is traced.
    pub manifest: Manifest,
    /// What has been drained.
    pub rounds: Vec<Round>,
    drain: Drain,
    began: Duration,
}

impl Host {
    /// Attaches to `board`. If no time has passed on it, that is from reset, as `run` does.
    pub fn attach(board: &Board<impl Firmware>) -> Self {
        Self::attach_with(board, board.chip.layout)
    }

    /// The same, for an ELF that states `layout`.
    pub fn attach_with(board: &Board<impl Firmware>, layout: Layout) -> Self {
        let agent =
            Agent::new(Chip::ADDRESS, layout, |_| true).expect("the layout is the agent's own");
        let mut drain = Drain::new(vec![agent]).expect("so many cores are allowed");
        let from_reset = board.now().is_zero();
        if from_reset {
            drain.prepare_for_reset(&mut board.memory()).expect("the link never fails");
        }
        let cores = board.chip.counters.len() as _;
        let images = vec![Image { name: "simulated".into(), cores, build: None }];
        Self {
            manifest: Manifest { images, from_reset, ..Manifest::default() },
            rounds: Vec::new(),
            drain,
            began: board.now(),
        }
    }

    /// Drains until the board's time reaches `end`.
    pub fn drain_until(&mut self, board: &mut Board<impl Firmware>, end: Duration) {
        let clock = board.clock_from(self.began);
        while board.now() < end {
            let since = clock();
            let pause = self.drain.visit(board, &clock).unwrap_or_else(|error| {
                assert!(board.unplugged.contains(&board.now()), "{error}");
                self.drain.interrupt();
                self.drain.note_outage(Outage::Probe, since);
                RECONNECTING
            });
            self.collect();
            board.wait(pause);
        }
    }

    /// Has an agent carry out `command`, and drains until it has.
    pub fn command(&mut self, board: &mut Board<impl Firmware>, command: Command) -> Outcome {
        let (send, outcome) = mpsc::channel();
        self.drain.send(command, send);
        loop {
            self.drain_until(board, board.now() + Duration::from_millis(1));
            if let Ok(outcome) = outcome.try_recv() {
                return outcome;
            }
        }
    }

    /// Ends the trace as quitting does.
    pub fn detach(&mut self, board: &mut Board<impl Firmware>) {
        let clock = board.clock_from(self.began);
        self.drain.finish(board, &clock).expect("the link never fails");
        self.collect();
    }

    fn collect(&mut self) {
        self.rounds.extend(std::iter::from_fn(|| self.drain.next_round()));
    }
}

/// The events and the final state of a trace.
pub fn replay(manifest: &Manifest, rounds: impl IntoIterator<Item = Round>) -> (Vec<Event>, State) {
    let (mut trace, mut events) = (Trace::new(manifest), Vec::new());
    let mut decoder = Decoder::new(manifest);
    for round in rounds {
        trace.push(decoder.decode(round), |_, event| events.push(event.clone()));
    }
    trace.finish(&mut decoder, |_, event| events.push(event.clone()));
    (events, trace.state().clone())
}
