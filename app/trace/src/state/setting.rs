//! The settings that each core has said it holds, and the commands that change them.

use bytemuck::{bytes_of, cast_slice};
use ipcscope_model::setting::{Capture, Fault, Group, MessageBreak};
use ipcscope_model::{ChannelId, Command};
use ipcscope_wire::command::Request;
use ipcscope_wire::setting::{Arming, Breakpoint, MAX_TUNINGS, Tuning};
use ipcscope_wire::vocabulary::{ChannelKind, Class, Op};
use serde::{Deserialize, Serialize};

use super::{Channel, Context, State, Subject};
use crate::stream::Identity;

/// What one core holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Held {
    /// With their keys.
    tunings: Vec<(u32, Tuning)>,
    era: u32,
}

impl Held {
    pub fn tune(&mut self, key: u32, tuning: Tuning) {
        self.tunings.retain(|old| (old.0, old.1.class) != (key, tuning.class));
        if tuning.flags != 0 && self.tunings.len() < MAX_TUNINGS {
            self.tunings.push((key, tuning));
        }
    }

    fn find(&self, class: u8, key: u32) -> Option<Tuning> {
        self.tunings.iter().find(|it| (it.1.class, it.0) == (class, key)).map(|it| it.1)
    }

    pub fn forget(&mut self) {
        *self = Self { tunings: Vec::new(), era: self.era.wrapping_add(1) };
    }
}

impl Channel {
    /// Whether files and the console are read from its messages, so that none may be cut or muted.
    pub fn needs_whole_messages(&self) -> bool {
        matches!(self.kind, Some(ChannelKind::Io | ChannelKind::Host)) || self.requests.is_some()
    }
}

impl State {
    /// What is recorded of `subject`'s messages. `None` while the firmware decides.
    pub fn capture(&self, subject: Subject) -> Option<Capture> {
        let tuning = self.tunings(subject).find(|tuning| tuning.flags & Tuning::CAPTURES != 0)?;
        let sums = tuning.flags & Tuning::CHECKSUMS != 0;
        Some(if sums { Capture::Checksum } else { Capture::of_bytes(tuning.bytes) })
    }

    /// Whether the host has any core count `subject`'s events without recording them.
    pub fn is_muted(&self, subject: Subject) -> bool {
        self.tunings(subject).any(|tuning| tuning.flags & Tuning::MUTES != 0)
    }

    /// Changes whenever `core` loses its tunings, breakpoints and faults: at a reset, or with its
    /// lease. Whatever is still wanted must then be sent again.
    pub fn settings_era(&self, core: usize) -> u32 {
        self.settings[core].era
    }

    /// All that `core` holds, with their keys.
    pub(crate) fn tunings_of(&self, core: usize) -> &[(u32, Tuning)] {
        &self.settings[core].tunings
    }

    fn tunings(&self, subject: Subject) -> impl Iterator<Item = Tuning> {
        let wanted = self.identity(subject).map(|it| (it.class as u8, it.key));
        let cores = (0..self.settings.len()).filter(move |&core| self.shares_key(core, subject));
        cores.filter_map(move |core| {
            let ((class, key), held) = (wanted?, &self.settings[core]);
            held.find(class, key).or_else(|| held.find(class | Tuning::WHOLE_CLASS, 0))
        })
    }

    /// On another core than its own, the key of a task or a call means something else.
    fn shares_key(&self, core: usize, subject: Subject) -> bool {
        let Subject::Context(id) = subject else { return true };
        let Context { class, creator, .. } = self.contexts[id.index()];
        class == Class::Variable || creator.is_none_or(|creator| creator == core)
    }

    pub(super) fn count_fault(&mut self, identity: Identity) -> Subject {
        self.note_meddling();
        let subject = self.subject(identity);
        match subject {
            Subject::Channel(id) => {
                let channel = &mut self.channels[id.index()];
                (channel.faults, channel.pace.struck) = (channel.faults + 1, channel.sent + 1);
            }
            Subject::Pool(id) => self.pools[id.index()].faults += 1,
            Subject::Context(_) | Subject::None => {}
        }
        subject
    }

    /// `None` if it is gone. A deleted channel may be made anew, and so is not gone until another
    /// takes its key.
    fn identity(&self, subject: Subject) -> Option<Identity> {
        let (is_gone, class, key, instance) = match subject {
            Subject::None => return None,
            Subject::Channel(id) => {
                let channel = &self.channels[id.index()];
                (
                    self.channel_with_key(channel.key) != Some(id),
                    Class::Channel,
                    channel.key,
                    channel.instance,
                )
            }
            Subject::Pool(id) => {
                let pool = &self.pools[id.index()];
                (pool.deleted, Class::Pool, self.key_of_pool(id)?, pool.instance)
            }
            Subject::Context(id) => {
                let context = &self.contexts[id.index()];
                let Identity { class, key, instance } = context.identity;
                // One that has no instance is the same when it is spawned again.
                (context.deleted && instance != 0, class, key, instance)
            }
        };
        (!is_gone).then_some(Identity { class, key, instance })
    }

    /// The commands that have every core which may use `subject` trace it so. There are none if it
    /// is gone.
    pub fn tuning(&self, subject: Subject, capture: Option<Capture>, muted: bool) -> Vec<Command> {
        let flag = |is_set: bool, flag| if is_set { flag } else { 0 };
        let flags = flag(muted, Tuning::MUTES)
            | flag(capture.is_some(), Tuning::CAPTURES)
            | flag(capture == Some(Capture::Checksum), Tuning::CHECKSUMS);
        self.tune(subject, flags, capture.map_or(0, Capture::bytes))
    }

    /// Likewise, those that have `subject` recorded although its group is muted.
    pub fn exempting(&self, subject: Subject) -> Vec<Command> {
        self.tune(subject, Tuning::EXEMPTS, 0)
    }

    /// A command for each core, which mutes all of `group`.
    pub fn muting(&self, group: Group) -> Vec<Command> {
        let class = group.class() as u8 | Tuning::WHOLE_CLASS;
        let tuning = Tuning { class, flags: Tuning::MUTES, bytes: 0 };
        self.for_each_core(Request::TuneClass, 0, bytes_of(&tuning))
    }

    fn tune(&self, subject: Subject, flags: u8, bytes: u16) -> Vec<Command> {
        let Some(Identity { class, key, .. }) = self.identity(subject) else { return Vec::new() };
        let tuning = Tuning { class: class as u8, flags, bytes };
        let mut commands = self.for_each_core(Request::Tune, key, bytes_of(&tuning));
        commands.retain(|command| self.shares_key(command.core, subject));
        commands
    }

    /// A command for each core, which sets its agent's breakpoint `number`, below
    /// [`MAX_BREAKPOINTS`](ipcscope_model::setting::MAX_BREAKPOINTS). There are none if the channel
    /// is gone. The breakpoint is on the channel's key, so it holds if that is made anew.
    pub fn breaking(&self, number: u8, channel: ChannelId, at: &MessageBreak) -> Vec<Command> {
        let Some(channel) = self.identity(Subject::Channel(channel)) else { return Vec::new() };
        let ops = u8::from(at.at_put) * Breakpoint::PUT + u8::from(at.at_get) * Breakpoint::GET;
        let body =
            [bytes_of(&Breakpoint { number, ops, spare: 0 }), cast_slice(&at.tests)].concat();
        self.for_each_core(Request::Break, channel.key, &body)
    }

    /// A command for each core, which has `fault` strike `subject` there that many `times`. There
    /// are none if it is gone.
    pub fn arming(&self, subject: Subject, fault: Fault, times: u32) -> Vec<Command> {
        let Some(Identity { key, instance, .. }) = self.identity(subject) else {
            return Vec::new();
        };
        let arming = Arming { fault: fault.to_word(), times };
        let commands = self.for_each_core(Request::Arm, key, bytes_of(&arming));
        commands.into_iter().map(|command| Command { instance, ..command }).collect()
    }

    /// The running core that has done `op` to `subject` most often.
    pub fn busiest_user(&self, subject: Subject, op: Op) -> Option<usize> {
        let uses = |core: usize| {
            let points = self.points[core]
                .iter()
                .filter(|point| point.subject == Some(subject) && point.op == Some(op));
            Some((points.map(|point| u64::from(point.count)).reduce(|a, b| a + b)?, core))
        };
        let running = (0..self.cores.len()).filter(|&core| self.can_answer(core));
        running.filter_map(uses).max().map(|(_, core)| core)
    }

    fn for_each_core(&self, request: Request, key: u32, body: &[u8]) -> Vec<Command> {
        let command = |core| Command { core, request, key, instance: 0, body: body.into() };
        (0..self.cores.len()).map(command).collect()
    }
}
