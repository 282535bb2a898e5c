//! Keeps the agents holding a set of tunings or breakpoints, through halts, resets and lapses.

use std::sync::mpsc::Receiver;

use ipcscope_drain::Outcome;
use ipcscope_model::{Command, CommandError};
use ipcscope_wire::command::Request;

use crate::live::service::Bench;

#[derive(Default)]
pub struct Standing {
    /// The latest command for each place in an agent's tables.
    sent: Vec<Sent>,
    /// The cores whose latest command went unanswered, which are tried again but not waited for.
    deaf: Vec<usize>,
}

struct Sent {
    command: Command,
    /// Its core's `settings_era`.
    era: u32,
    stage: Stage,
}

enum Stage {
    Waiting(Receiver<Outcome>),
    Held,
    Refused,
}

impl Standing {
    /// Sends what is new in `wanted`, takes back what is no longer there, and gives what has failed
    /// since the last call. A core that is not running gets its commands once it is.
    pub fn keep(
        &mut self,
        bench: &Bench<'_>,
        wanted: Vec<Command>,
    ) -> Vec<(Command, CommandError)> {
        if wanted.is_empty() && self.sent.is_empty() {
            return Vec::new();
        }
        let scene = bench.scene();
        let state = scene.trace().state();
        let core = |core| (state.can_answer(core), state.settings_era(core));
        let (runs, eras): (Vec<_>, Vec<_>) = (0..state.cores.len()).map(core).unzip();
        drop(scene);

        let failures = self.hear(&runs);
        let unwanted = self
            .sent
            .iter()
            .map(|sent| &sent.command)
            .filter(|command| wanted.iter().all(|other| place(other) != place(command)));
        let undoings: Vec<_> = unwanted.map(undoing).collect();
        // What is taken back goes first, to make room.
        for command in undoings.into_iter().chain(wanted).filter(|command| runs[command.core]) {
            let era = eras[command.core];
            if self.sent.iter().all(|sent| (sent.era, &sent.command) != (era, &command)) {
                self.send(bench, command, era);
            }
        }
        failures
    }

    /// Whether every core that answers has answered all that it was sent.
    pub fn is_settled(&self) -> bool {
        let mut heeded = self.sent.iter().filter(|sent| !self.deaf.contains(&sent.command.core));
        !heeded.any(|sent| matches!(sent.stage, Stage::Waiting(_)))
    }

    fn send(&mut self, bench: &Bench<'_>, command: Command, era: u32) {
        self.sent.retain(|sent| place(&sent.command) != place(&command));
        let stage = Stage::Waiting(bench.probe.send(command.clone()));
        self.sent.push(Sent { command, era, stage });
    }

    fn hear(&mut self, runs: &[bool]) -> Vec<(Command, CommandError)> {
        let (mut failures, mut has_room) = (Vec::new(), false);
        self.sent.retain_mut(|Sent { command, era, stage }| {
            let Stage::Waiting(outcome) = stage else { return true };
            let Ok(outcome) = outcome.try_recv() else { return true };
            let was_deaf = self.deaf.contains(&command.core);
            self.deaf.retain(|&core| core != command.core);
            match outcome {
                Err(CommandError::NoAnswer) => {
                    self.deaf.push(command.core);
                    if runs[command.core] && !was_deaf {
                        failures.push((command.clone(), CommandError::NoAnswer));
                    }
                    // As of an earlier era, so that it is sent again.
                    (*stage, *era) = (Stage::Held, era.wrapping_sub(1));
                }
                _ if *command == undoing(command) => {
                    has_room = true;
                    return false;
                }
                Ok(()) => *stage = Stage::Held,
                Err(error) => {
                    failures.push((command.clone(), error));
                    *stage = Stage::Refused;
                }
            }
            true
        });
        self.sent.retain(|sent| !(has_room && matches!(sent.stage, Stage::Refused)));
        failures
    }
}

/// A tuning's body starts with its class, and a breakpoint's with its number.
fn place(command: &Command) -> (usize, Option<u32>, Option<u8>) {
    let key = (command.request != Request::Break).then_some(command.key);
    (command.core, key, command.body.first().copied())
}

/// In both, zeros after that byte ask for nothing.
fn undoing(command: &Command) -> Command {
    Command { body: vec![place(command).2.unwrap_or(0), 0, 0, 0], ..*command }
}
