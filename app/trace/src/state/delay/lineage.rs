//! Cause and effect: from a get to the puts that its handler made.

use std::collections::BTreeMap;

use ipcscope_model::{ChannelId, ContextId, Event, Kind, MessageId, Nanos};
use ipcscope_wire::vocabulary::{Class, Op};

use crate::state::{Blindness, State, Subject};

/// Messages whose numbers are further from the one in question are not kept.
const REACH: u64 = 100_000;

/// A loop of messages has no end, so this many steps are followed each way.
const STEPS: usize = 4;

const MAX_EFFECTS: usize = 12;

/// More than this cannot be nested, so their exits must have been missed.
const MAX_NESTING: usize = 32;

/// A message, as one step in a chain of causes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    /// Its number in the trace.
    pub message: MessageId,
    /// What carried it.
    pub channel: ChannelId,
    /// The index of the core that put it, and when.
    pub put: (usize, u64),
    /// The same for its get, if that was seen.
    pub get: Option<(usize, u64)>,
    /// The message whose handler put it.
    pub cause: Option<MessageId>,
}

/// How a hop stands to the message in question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// It led to it.
    Cause,
    /// It is it.
    Itself,
    /// It followed from it, in this many steps.
    Effect(usize),
}

/// A message that is being handled, and when it was got.
type Handled = Option<(MessageId, u64)>;

#[derive(Clone, Default)]
struct Handling {
    /// By code outside any task or interrupt.
    main: Handled,
    /// Outermost first.
    nested: Vec<(ContextId, Handled)>,
    /// The task that the core's latest event stopped.
    left: Option<(ContextId, Handled)>,
    preempted: BTreeMap<ContextId, Handled>,
}

impl Handling {
    fn innermost(&mut self) -> &mut Handled {
        self.nested.last_mut().map_or(&mut self.main, |(_, handled)| handled)
    }
}

/// What led to one message, and what it led to, among the events that it is shown.
pub struct Lineage {
    message: MessageId,
    hops: BTreeMap<MessageId, Hop>,
    /// By core.
    cores: Vec<Handling>,
}

impl Lineage {
    /// That of `message`.
    pub fn of(message: MessageId) -> Self {
        Self { message, hops: BTreeMap::new(), cores: Vec::new() }
    }

    /// Takes in the next event. `state` is from then or later.
    pub fn observe(&mut self, state: &State, event: &Event) {
        let (index, now_ns) = (usize::from(event.core), event.time_ns);
        self.cores.resize_with(self.cores.len().max(index + 1), Handling::default);
        let core = &mut self.cores[index];
        let left = core.left.take();
        // A handler or an atomic section is part of what it runs in.
        let context = event.context.filter(|id| {
            matches!(state.contexts[id.index()].class, Class::Task | Class::Interrupt)
        });
        let near = event.message.filter(|it| it.get().abs_diff(self.message.get()) <= REACH);
        match (event.kind, context, near.zip(event.channel)) {
            (Kind::Enter, Some(context), _) if core.nested.len() < MAX_NESTING => {
                core.nested.push((context, core.preempted.remove(&context).flatten()));
            }
            (Kind::Exit, Some(context), _) => {
                match core.nested.iter().rposition(|(other, _)| *other == context) {
                    Some(place) => core.left = Some(core.nested.remove(place)),
                    // It began before the first event, so it passed for the main code.
                    None => core.main = None,
                }
            }
            // A task that is still ready as it stops was preempted, and will carry on.
            (Kind::Post, Some(context), _) => {
                core.preempted.extend(left.filter(|(task, _)| *task == context));
            }
            (Kind::Get, _, near) => {
                *core.innermost() = event.message.map(|message| (message, now_ns));
                if let Some(hop) = near.and_then(|(message, _)| self.hops.get_mut(&message)) {
                    hop.get = Some((index, now_ns));
                }
            }
            (Kind::Put, _, Some((message, channel))) => {
                let cause = core.innermost().filter(|&(_, got_ns)| {
                    !event.injected && !may_hide_cause(state, index, got_ns, now_ns)
                });
                let (put, cause) = ((index, now_ns), cause.map(|(cause, _)| cause));
                self.hops.insert(message, Hop { message, channel, put, get: None, cause });
            }
            (Kind::Retract, _, Some((message, _))) => _ = self.hops.remove(&message),
            (Kind::Wait, ..) => {
                let channel = event.channel.map(|id| &state.channels[id.index()]);
                if channel.is_some_and(|it| !it.is_only_written_by(index)) {
                    *core.innermost() = None;
                }
            }
            (Kind::Idle, ..) => core.main = None,
            (Kind::Gap(_) | Kind::Boot, ..) => *core = Handling::default(),
            _ => {}
        }
    }

    /// The message itself, if its put was seen.
    pub fn hop(&self) -> Option<&Hop> {
        self.hops.get(&self.message)
    }

    /// Its causes from the earliest, then itself, then each effect followed by that one's effects.
    pub fn hops(&self) -> Vec<(Relation, Hop)> {
        let cause = |hop: &&Hop| self.hops.get(&hop.cause?);
        let causes = std::iter::successors(self.hop(), cause).skip(1).take(STEPS);
        let mut hops = Vec::from_iter(causes.map(|hop| (Relation::Cause, *hop)));
        hops.reverse();
        hops.extend(self.hop().map(|hop| (Relation::Itself, *hop)));
        let most = hops.len() + MAX_EFFECTS;
        self.add_effects(self.message, 1, most, &mut hops);
        hops
    }

    fn add_effects(
        &self,
        of: MessageId,
        step: usize,
        most: usize,
        hops: &mut Vec<(Relation, Hop)>,
    ) {
        for effect in self.hops.values().filter(|hop| hop.cause == Some(of)) {
            if step > STEPS || hops.len() == most {
                return;
            }
            hops.push((Relation::Effect(step), *effect));
            self.add_effects(effect.message, step + 1, most, hops);
        }
    }

    /// A label and a line for each of [`hops`](Self::hops), with times from the message's own put.
    /// There are none if it stands alone.
    pub fn lines(&self, state: &State) -> Vec<(&'static str, String)> {
        let hops = self.hops();
        let Some(origin_ns) = self.hop().map(|hop| hop.put.1).filter(|_| hops.len() > 1) else {
            return Vec::new();
        };
        let end = |(core, ns): (usize, u64)| {
            let sign = if ns < origin_ns { '-' } else { '+' };
            format!("{} at {sign}{}", state.cores[core].name, Nanos(ns.abs_diff(origin_ns)))
        };
        let line = |(relation, hop): (Relation, Hop)| {
            let (label, indent) = match relation {
                Relation::Cause => ("cause", 0),
                Relation::Itself => ("this", 0),
                Relation::Effect(step) => ("effect", 2 * (step - 1)),
            };
            let (message, channel) = (hop.message, state.name(Subject::Channel(hop.channel)));
            let get = hop.get.map_or("no get seen".into(), |get| format!("got by {}", end(get)));
            (
                label,
                format!("{:indent$}#{message} on `{channel}`: put by {}, {get}", "", end(hop.put)),
            )
        };
        hops.into_iter().map(line).collect()
    }
}

impl State {
    /// How many messages have begun, which is the number of the newest.
    #[inline]
    pub fn messages(&self) -> u64 {
        self.next_message.0.get() - 1
    }
}

/// Whether the core may have begun to handle something else unseen.
fn may_hide_cause(state: &State, core: usize, since_ns: u64, until_ns: u64) -> bool {
    let mut spots = state.blind_spots.between(since_ns, until_ns);
    spots.any(|spot| {
        let is_harmless = match spot.cause {
            Blindness::Muted(op, _) => !matches!(op, Op::Get | Op::Run),
            cause => matches!(cause, Blindness::Halt | Blindness::Unread),
        };
        spot.core == core && !is_harmless
    })
}
