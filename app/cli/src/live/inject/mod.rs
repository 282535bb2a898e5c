//! Sends the messages of `--inject`, of the prompt, of a script and of a stimulus.

mod sending;
mod stimulus;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use ipcscope_dashboards::Request;
use ipcscope_model::{Body, Event, Message, printable, sentence};
use ipcscope_script::Action;
use ipcscope_trace::{State, Unsendable};
use sending::Sending;
use stimulus::Stimulus;

use super::service::{Bench, Service};
use super::settings::{Origin, Prelude};
use crate::input::read_head;
use crate::screen::lock;

/// Time for the further rounds that give out the events of one.
const CONFIRMATION: Duration = Duration::from_millis(50);

/// No agent takes a longer message.
const MAX_FILE_BYTES: u64 = 32 << 10;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Send a message once its channel exists: a value such as 'control=SetGain { db: -6 }', or
    /// hex:c0ffee, text:hello or file:PATH, after any times:N, every:10ms, ask: or tell:
    #[arg(long, value_name = "CHANNEL=VALUE")]
    inject: Vec<Message>,

    #[command(flatten)]
    stimulus: stimulus::Options,
}

impl Options {
    pub fn any_given(&self) -> Option<&'static str> {
        self.inject.first().map(|_| "--inject").or(self.stimulus().map(|_| "--stimulus"))
    }

    pub fn stimulus(&self) -> Option<&Path> {
        self.stimulus.stimulus.as_deref()
    }
}

pub struct Injector {
    /// Each waits for those before it that have no pace.
    waiting: VecDeque<(Message, Origin)>,
    /// It follows the messages.
    stimulus: Option<Stimulus>,
    under_way: Vec<Sending>,
    /// It ends a headless trace once that has reached the host's time here, since its cause may be
    /// what `--until` waits for.
    failure: Option<(String, Duration)>,
    prelude: Arc<Mutex<Prelude>>,
}

impl Injector {
    pub fn new(options: Options, prelude: Arc<Mutex<Prelude>>) -> Result<Self> {
        let argument = |message| Ok((with_file_read(message)?, Origin::CommandLine));
        let injector = Self {
            waiting: options.inject.into_iter().map(argument).collect::<Result<_>>()?,
            stimulus: Stimulus::read(options.stimulus)?,
            under_way: Vec::new(),
            failure: None,
            prelude,
        };
        lock(&injector.prelude).expect(injector.unsent().cloned());
        Ok(injector)
    }

    /// The names that the command line has yet to send to, in order.
    fn unsent(&self) -> impl Iterator<Item = &String> {
        let arguments = self.waiting.iter().filter(|(_, origin)| *origin == Origin::CommandLine);
        let replayed = self.stimulus.iter().flat_map(|stimulus| &stimulus.names);
        arguments.map(|(message, _)| &message.channel).chain(replayed)
    }

    /// Fails if one of those has never been the name of anything.
    fn check_names(&self, state: &State) -> Result<()> {
        let channels = state.channels.iter().map(|channel| &*channel.name);
        let known = Vec::from_iter(channels.chain(state.recipient_names()));
        for name in self.unsent().map(|name| printable(name)) {
            if !known.contains(&&*name) {
                let cause = Unsendable::no_channel(name.clone(), state.recipient_names());
                bail!("cannot inject into `{name}`: {cause}");
            }
        }
        Ok(())
    }

    fn is_held_up(&self) -> bool {
        self.failure.is_some() || self.under_way.iter().any(Sending::holds_others_up)
    }

    fn start_next(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        let scene = bench.scene();
        let (state, probe) = (scene.trace().state(), &bench.probe);
        let prelude = lock(&self.prelude);
        let (name, origin, started) = match (self.waiting.front(), &self.stimulus) {
            (Some((message, origin)), _) => {
                let (name, is_argument) = (&message.channel, *origin == Origin::CommandLine);
                if is_argument && prelude.holds_up(name) && state.injection(message).is_ok() {
                    return Ok(());
                }
                let from = prelude.core(name).filter(|_| *origin != Origin::Prompt);
                let bytes = as_bytes(message, state).filter(|_| *origin == Origin::Script);
                let message = bytes.as_ref().unwrap_or(message);
                (
                    name.clone(),
                    *origin,
                    Sending::message(message, from, state, probe, &self.under_way),
                )
            }
            (None, Some(it)) if it.names.iter().any(|name| prelude.holds_up(name)) => return Ok(()),
            (None, Some(stimulus)) => {
                (stimulus.channels(), Origin::CommandLine, stimulus.start(state, probe, &prelude))
            }
            (None, None) => return Ok(()),
        };
        drop((prelude, scene));
        let may_pass = started.as_ref().is_err_and(|why| why.may_pass());
        if may_pass && origin != Origin::Prompt && bench.may_wait() {
            return Ok(());
        }
        let message = self.waiting.pop_front().map(|(message, _)| message);
        if message.is_none() {
            self.stimulus = None;
        }
        match started {
            Ok(mut sending) => {
                sending.is_awaited = origin == Origin::Script;
                self.under_way.push(sending);
            }
            Err(cause) => {
                let place = message.and_then(|it| place(&it, &cause)).unwrap_or_default();
                fail(bench, origin, format!("cannot inject into `{name}`: {place}{cause}"))?;
            }
        }
        Ok(())
    }
}

impl Service for Injector {
    fn begin(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        self.stimulus.iter().flat_map(Stimulus::shortfall).for_each(|text| bench.conclude(text));
        Ok(())
    }

    fn overhear(&mut self, state: &State, event: &Event) {
        if event.injected {
            self.under_way.iter_mut().for_each(|sending| sending.overhear(state, event));
        }
    }

    fn request(&mut self, bench: &mut Bench<'_>, request: &Request) -> Result<()> {
        match request {
            Request::Inject(message) => match with_file_read(message.clone()) {
                Ok(message) => self.waiting.push_back((message, Origin::Prompt)),
                Err(error) => fail(bench, Origin::Prompt, format!("{error:#}"))?,
            },
            Request::StopInjecting => {
                (self.waiting, self.stimulus) = Default::default();
                let stopped = Vec::from_iter(self.under_way.drain(..).map(|it| it.so_far()));
                let text = stopped.join(" ");
                bench.notify(
                    if text.is_empty() { "Nothing was being injected." } else { &text },
                    false,
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        let reached = bench.scene().trace().state().link.host_time;
        if let Some((cause, _)) = self.failure.take_if(|(_, due)| *due <= reached) {
            bail!(cause);
        }
        match bench.desk.action.take() {
            Some(Action::Inject(message)) => self.waiting.push_back((message, Origin::Script)),
            other => bench.desk.action = other,
        }
        for mut sending in std::mem::take(&mut self.under_way) {
            match sending.advance(bench) {
                Some(result) if sending.is_awaited => {
                    bench.desk.answer = Some(result.map(|()| None).map_err(|it| printable(&it)));
                }
                // What has a pace goes on beside the script.
                None if sending.is_awaited && !sending.holds_others_up() => {
                    (sending.is_awaited, bench.desk.answer) = (false, Some(Ok(None)));
                    self.under_way.push(sending);
                }
                None => self.under_way.push(sending),
                Some(Ok(())) => {}
                Some(Err(cause)) if bench.is_headless => {
                    self.failure.get_or_insert((cause, bench.probe.now() + CONFIRMATION));
                }
                // The screen stays, since this may be the very fault that was to be reproduced.
                Some(Err(cause)) => bench.notify(sentence(cause), true),
            }
        }
        // A core that seems halted would be refused the message.
        let must_wait = self.is_held_up() || bench.is_resuming && !bench.is_overdue;
        if must_wait { Ok(()) } else { self.start_next(bench) }
    }

    fn is_busy(&self) -> bool {
        !self.waiting.is_empty() || self.stimulus.is_some() || self.is_held_up()
    }

    fn finish(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        if bench.has_run_its_course() {
            self.check_names(bench.scene().trace().state())?;
        }
        let under_way = self.under_way.drain(..).flat_map(Sending::last_words);
        for words in under_way.chain(self.failure.take().map(|(cause, _)| Err(cause))) {
            bench.conclude(words.unwrap_or_else(sentence));
        }
        let unsent = self.waiting.iter().map(|(message, _)| printable(&message.channel));
        let mut unsent = Vec::from_iter(unsent.chain(self.stimulus.iter().map(Stimulus::channels)));
        unsent.dedup();
        if !unsent.is_empty() {
            let names = unsent.join("`, `");
            bench.conclude(format!("The trace ended with messages for `{names}` still unsent."));
        }
        Ok(())
    }
}

/// Where in a typed value the mistake is, as the start of a clause.
fn place(message: &Message, cause: &Unsendable) -> Option<String> {
    let (Body::Typed(text), Unsendable::Value(error)) = (&message.body, cause) else { return None };
    let column = text.get(..error.span.start)?.chars().count() + 1;
    Some(format!("at column {column} of `{}`, ", printable(text)))
}

/// A script has arrays for bytes, which is what they are to a channel with no type.
fn as_bytes(message: &Message, state: &State) -> Option<Message> {
    let Body::Typed(text) = &message.body else { return None };
    let is_untyped = state.recipient_type(state.recipient(message).ok()?).is_none();
    let bytes = serde_json::from_str(text).ok().filter(|_| is_untyped)?;
    Some(Message { body: Body::Bytes(bytes), ..message.clone() })
}

fn fail(bench: &mut Bench<'_>, origin: Origin, cause: String) -> Result<()> {
    match origin {
        Origin::CommandLine => bail!(cause),
        Origin::Prompt => bench.notify(sentence(cause), true),
        Origin::Script => bench.desk.answer = Some(Err(printable(&cause))),
    }
    Ok(())
}

fn with_file_read(message: Message) -> Result<Message> {
    let Body::File(path) = &message.body else { return Ok(message) };
    let shown = path.display();
    ensure!(path.is_file(), "cannot inject {shown}, which is no file; check the path");
    let bytes = read_head(path, MAX_FILE_BYTES + 1)?;
    ensure!(
        bytes.len() as u64 <= MAX_FILE_BYTES,
        "cannot inject {shown}: a message has at most 32 KiB"
    );
    Ok(Message { body: Body::Bytes(bytes), ..message })
}
