//! Carrying commands to one core, one at a time, and fetching its answers.

use std::collections::VecDeque;
use std::mem::offset_of;
use std::sync::mpsc::Sender;
use std::time::Duration;

use ipcscope_model::{Command, CommandError, LinkError, Memory};
use ipcscope_wire::command::{Answer, Head, Request};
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
    /// How far the first in the queue has got.
    stage: Option<Stage>,
    /// Since when it has waited there.
    since: Option<Duration>,
    /// The id of one that was withdrawn with no answer. The core may have stopped in the middle of it.
    withdrawn: Option<u8>,
}

#[derive(Clone, Copy)]
enum Stage {
    /// Waiting for the agent to go back to the start of the buffer.
    Rewinding,
    /// In the buffer with this id, which a write offset of so many bytes shows to the agent. A write
    /// that has failed may have done so.
    Written(u8, u32),
    /// Waiting for the answer to this id.
    Sent(u8),
    /// Its write offset is being taken back.
    Withdrawing(u8),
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

    /// Gives the core its full time to answer again.
    pub fn be_patient(&mut self) {
        self.since = None;
    }

    /// The agent has started afresh, and knows nothing of the command under way.
    pub fn begin_again(&mut self) {
        if self.may_have_delivered() {
            self.give_up();
        }
        self.enter(None);
        self.withdrawn = None;
    }

    /// Ends the first command, whose answer cannot be had.
    pub fn give_up(&mut self) {
        let is_unknown = self.may_have_delivered();
        self.conclude(Err(if is_unknown {
            CommandError::FateUnknown
        } else {
            CommandError::NoAnswer
        }));
    }

    /// Whether the firmware may have had a message of the first command's. A setting is none: it is
    /// lost with the agent's memory, and harmless to repeat.
    fn may_have_delivered(&self) -> bool {
        let request = self.queue.front().map(|(command, _)| command.request);
        matches!(request, Some(Request::Inject | Request::Call))
            && !matches!(self.stage, None | Some(Stage::Rewinding))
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
                self.enter(Some(Stage::Rewinding));
            }
            Some(Stage::Rewinding) if map.read::<u32>(memory, map.down + READ)? == 0 => {
                let next = answer(memory, map)?.id.wrapping_add(1);
                let id = next.wrapping_add((Some(next) == self.withdrawn).into());
                let len = write(memory, map, id, command)?;
                self.enter(Some(Stage::Written(id, len)));
                self.advance(memory, map, now)?;
            }
            Some(Stage::Written(id, len)) => {
                map.write(memory, map.down + WRITE, len)?;
                self.enter(Some(Stage::Sent(id)));
            }
            Some(Stage::Withdrawing(_)) => self.withdraw(memory, map)?,
            Some(Stage::Sent(_)) if map.read::<u32>(memory, map.down + READ)? != 0 => {
                // The core may only now have finished that one, and so never have seen this one.
                let is_late = match self.withdrawn {
                    Some(id) => id == answer(memory, map)?.id,
                    None => false,
                };
                self.withdrawn = None;
                if is_late { self.enter(None) } else { self.withdraw(memory, map)? }
            }
            Some(_) if now > *self.since.get_or_insert(now) + PATIENCE => {
                self.withdraw(memory, map)?
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn enter(&mut self, stage: Option<Stage>) {
        (self.stage, self.since) = (stage, None);
    }

    /// Takes the first command out of the target, so that the core cannot begin it later.
    pub fn withdraw(&mut self, memory: &mut impl Memory, map: &CoreMap) -> Result<(), LinkError> {
        let mut result = Err(CommandError::NoAnswer);
        if let Some(Stage::Written(id, _) | Stage::Sent(id) | Stage::Withdrawing(id)) = self.stage {
            self.enter(Some(Stage::Withdrawing(id)));
            map.write(memory, map.down + WRITE, 0)?;
            match answer(memory, map)? {
                answer if answer.id != id => _ = self.withdrawn.get_or_insert(id),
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
    fn conclude(&mut self, result: Outcome) {
        self.enter(None);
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

/// Gives its length in the buffer.
fn write(
    memory: &mut impl Memory,
    map: &CoreMap,
    id: u8,
    command: &Command,
) -> Result<u32, LinkError> {
    let Command { request, key, instance, ref body, .. } = *command;
    let head = Head { id, request: request as u8, len: body.len() as u16, key, instance };
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(&[bytemuck::bytes_of(&head), body].concat());
    memory.write(map.via, map.commands.offset, &words)?;
    Ok(4 * words.len() as u32)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, Receiver};

    use super::*;
    use crate::fake::{MAP, Ram};

    impl Ram {
        fn head(&mut self) -> Head {
            MAP.read(self, MAP.commands.offset).unwrap()
        }

        fn finish(&mut self, Head { id, .. }: Head) {
            let answer = bytemuck::cast(Answer { id, refusal: 0, spare: 0 });
            MAP.write(self, MAP.status + offset_of!(Status, answer) as u32, answer).unwrap();
            MAP.write(self, MAP.down + READ, 4).unwrap();
        }
    }

    fn push(outbox: &mut Outbox) -> Receiver<Outcome> {
        let (send, outcome) = mpsc::channel();
        let request = Request::Inject;
        outbox.push(Command { core: 0, request, key: 1, instance: 0, body: vec![7] }, send);
        outcome
    }

    fn visit(outbox: &mut Outbox, ram: &mut Ram, second: u64) {
        (0..3).for_each(|_| outbox.advance(ram, &MAP, Duration::from_secs(second)).unwrap());
    }

    #[test]
    fn a_command_waits_out_a_halt() {
        let (outbox, ram) = (&mut Outbox::default(), &mut Ram([0; _]));
        let outcome = push(outbox);
        for second in 0..20 {
            outbox.be_patient();
            visit(outbox, ram, second);
        }
        let head = ram.head();
        ram.finish(head);
        visit(outbox, ram, 20);
        assert_eq!(outcome.try_recv(), Ok(Ok(())));
    }

    #[test]
    fn a_message_that_does_not_fit_is_refused_whole() {
        let (outbox, ram) = (&mut Outbox::default(), &mut Ram([0; _]));
        let (outcome, most) = (push(outbox), largest_message(&MAP));
        outbox.queue[0].0.body = vec![7; most + 1];
        visit(outbox, ram, 0);
        assert_eq!((outcome.try_recv(), ram.0), (Ok(Err(CommandError::TooLong(most))), [0; _]));
    }

    #[test]
    fn a_loss_of_memory_repeats_a_setting_but_no_message() {
        for (request, expected) in
            [(Request::Inject, Err(CommandError::FateUnknown)), (Request::Tune, Ok(()))]
        {
            let (outbox, ram) = (&mut Outbox::default(), &mut Ram([0; _]));
            let outcome = push(outbox);
            outbox.queue[0].0.request = request;
            visit(outbox, ram, 0);
            *ram = Ram([0; _]);
            outbox.begin_again();
            visit(outbox, ram, 0);
            let head = ram.head();
            assert_eq!(head.len != 0, expected.is_ok());
            ram.finish(head);
            visit(outbox, ram, 0);
            assert_eq!(outcome.try_recv(), Ok(expected));
        }
    }

    #[test]
    fn a_late_answer_is_not_taken_for_that_of_the_next_command() {
        let (outbox, ram) = (&mut Outbox::default(), &mut Ram([0; _]));
        let (first, second) = (push(outbox), push(outbox));
        visit(outbox, ram, 0);
        let begun = ram.head();
        visit(outbox, ram, 6);
        assert_eq!(first.try_recv(), Ok(Err(CommandError::NoAnswer)));
        ram.finish(begun);
        visit(outbox, ram, 6);
        assert!(second.try_recv().is_err());

        MAP.write(ram, MAP.down + READ, 0).unwrap();
        visit(outbox, ram, 6);
        let head = ram.head();
        ram.finish(head);
        visit(outbox, ram, 6);
        assert_eq!(second.try_recv(), Ok(Ok(())));
    }
}
