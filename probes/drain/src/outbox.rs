//! Carrying commands to one core, one at a time, and fetching its answers.

use std::collections::VecDeque;
use std::mem::offset_of;
use std::sync::mpsc::Sender;
use std::time::Duration;

use ipcscope_model::{Command, CommandError, LinkError, Memory};
use ipcscope_wire::command::{Answer, Head};
use ipcscope_wire::tables::Status;
use ipcscope_wire::vocabulary::Refusal;

use crate::map::{CoreMap, READ, WRITE};

/// How long a core has to pick a command up, in the host's time.
const PATIENCE: Duration = Duration::from_secs(5);

/// How a command ended.
pub type Outcome = Result<(), CommandError>;

#[derive(Default)]
pub(crate) struct Outbox {
    /// With whoever wants the outcome of each.
    queue: VecDeque<(Command, Option<Sender<Outcome>>)>,
    /// How far the first in the queue has got, and since when.
    stage: Option<(Stage, Duration)>,
}

#[derive(Clone, Copy)]
enum Stage {
    /// Waiting for the agent to go back to the start of the buffer.
    Rewinding,
    /// Waiting for the answer to this id.
    Sent(u8),
}

impl Outbox {
    pub fn push(&mut self, command: Command, outcome: Sender<Outcome>) {
        self.queue.push_back((command, Some(outcome)));
    }

    /// As [`Outbox::push`], with no outcome, and in place of any such that waits for that channel.
    pub fn post(&mut self, command: Command) {
        let mut waiting = self.queue.iter_mut().skip(self.stage.is_some().into());
        match waiting.find(|(other, outcome)| outcome.is_none() && other.key == command.key) {
            Some((other, _)) => *other = command,
            None => self.queue.push_back((command, None)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Takes the first command one step further.
    pub fn advance(
        &mut self,
        memory: &mut impl Memory,
        map: &CoreMap,
        now: Duration,
    ) -> Result<(), LinkError> {
        let Some((command, _)) = self.queue.front() else { return Ok(()) };
        let most = largest_message(map);
        match self.stage {
            None if command.body.len() > most => self.conclude(Err(CommandError::TooLong(most))),
            None => {
                map.write(memory, map.down + WRITE, 0)?;
                self.stage = Some((Stage::Rewinding, now));
            }
            Some((_, since)) if now > since + PATIENCE => return self.withdraw(memory, map),
            Some((Stage::Rewinding, _)) if map.read::<u32>(memory, map.down + READ)? == 0 => {
                let id = answer(memory, map)?.id.wrapping_add(1);
                send(memory, map, id, command)?;
                self.stage = Some((Stage::Sent(id), now));
            }
            Some((Stage::Sent(_), _)) if map.read::<u32>(memory, map.down + READ)? != 0 => {
                return self.withdraw(memory, map);
            }
            Some(_) => {}
        }
        Ok(())
    }

    /// Takes the first command out of the target, so that it cannot be carried out later.
    pub fn withdraw(&mut self, memory: &mut impl Memory, map: &CoreMap) -> Result<(), LinkError> {
        let mut result = Err(CommandError::NoAnswer);
        if let Some((Stage::Sent(id), _)) = self.stage {
            map.write(memory, map.down + WRITE, 0)?;
            match answer(memory, map)? {
                answer if answer.id != id => {}
                Answer { refusal: 0, .. } => result = Ok(()),
                Answer { refusal, .. } => {
                    result = Err(CommandError::Refused(Refusal::from_code(refusal)))
                }
            }
        }
        self.conclude(result);
        Ok(())
    }

    /// Ends the first command, whatever the target is doing.
    pub fn conclude(&mut self, result: Outcome) {
        self.stage = None;
        if let Some((_, Some(outcome))) = self.queue.pop_front() {
            _ = outcome.send(result);
        }
    }
}

/// The write offset must stay below the buffer's size.
pub(crate) fn largest_message(map: &CoreMap) -> usize {
    map.commands.len as usize - size_of::<Head>() - 4
}

fn answer(memory: &mut impl Memory, map: &CoreMap) -> Result<Answer, LinkError> {
    map.read(memory, map.status + offset_of!(Status, answer) as u32)
}

fn send(
    memory: &mut impl Memory,
    map: &CoreMap,
    id: u8,
    command: &Command,
) -> Result<(), LinkError> {
    let Command { request, key, instance, ref body, .. } = *command;
    let head = Head { id, request: request as u8, len: body.len() as u16, key, instance };
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(&[bytemuck::bytes_of(&head), body].concat());
    memory.write(map.via, map.commands.offset, &words)?;
    map.write(memory, map.down + WRITE, 4 * words.len() as u32)
}
