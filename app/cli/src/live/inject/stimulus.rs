//! The messages of a recording, to be sent again at their own pace.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ipcscope_model::{ChannelId, Event, Kind, Payload, counted, printable};
use ipcscope_trace::{State, Unsendable};
use ipcscope_values::{Type, Value};
use ipcscope_wire::vocabulary::ChannelKind;

use super::sending::Sending;
use crate::live::probe::Probe;
use crate::playback::Recording;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Send a recording's messages again, at their recorded pace
    #[arg(long, value_name = "FILE", requires = "stimulus_channel")]
    pub stimulus: Option<PathBuf>,

    /// A channel of that recording to send them from, into the channel of the same name
    #[arg(long, value_name = "NAME", requires = "stimulus")]
    stimulus_channel: Vec<String>,
}

pub struct Stimulus {
    /// Each channel's name and type in the recording.
    channels: HashMap<ChannelId, (String, Option<Type>)>,
    names: Vec<String>,
    /// Not empty.
    puts: Vec<Put>,
    /// How many more the channels carried, in a gap or before the recording began.
    missing: u64,
}

struct Put {
    time_ns: u64,
    channel: ChannelId,
    core: u8,
    /// `None` if it was not captured whole.
    bytes: Option<Payload>,
}

impl Stimulus {
    pub fn read(Options { stimulus, stimulus_channel: names }: Options) -> Result<Option<Self>> {
        let Some(path) = stimulus else { return Ok(None) };
        let names = Vec::from_iter(names.iter().map(|name| printable(name)));
        let mut puts = Vec::new();
        let keep = |puts: &mut _, state: &State, event: &Event| keep(puts, &names, state, event);
        let trace = Recording::open(&path)?.analyse(&mut puts, keep, |_| Ok(()))?;
        let state = trace.state();
        for name in &names {
            check(name, state, &puts)
                .with_context(|| format!("cannot replay `{name}` from {}", path.display()))?;
        }
        let named =
            (0..).map(ChannelId).zip(&state.channels).filter(|it| names.contains(&it.1.name));
        let sent: u64 = named.clone().map(|(_, channel)| channel.sent).sum();
        let missing = sent.saturating_sub(puts.len() as u64);
        let channels =
            named.map(|(id, it)| (id, (it.name.clone(), state.channel_type(id).cloned())));
        Ok(Some(Self { channels: channels.collect(), names, puts, missing }))
    }

    /// As they stand between backticks in a sentence.
    pub fn channels(&self) -> String {
        self.names.join("`, `")
    }

    /// What the replay cannot have.
    pub fn shortfall(&self) -> Option<String> {
        let (missing, name) = (counted(self.missing, "message"), self.channels());
        let when = "from before it began or from its gaps";
        (self.missing != 0).then(|| format!("The stimulus lacks {missing} of `{name}`, {when}."))
    }

    /// Every message is checked before the first is sent.
    pub fn start(&self, state: &State, probe: &Probe) -> Result<Sending, Unsendable> {
        self.names.iter().try_for_each(|name| state.channel_named(name).map(drop))?;
        let command = |put: &Put| {
            let (name, recorded) = &self.channels[&put.channel];
            let ((id, _), bytes) =
                (state.channel_named(name)?, put.bytes.as_deref().unwrap_or(&[]));
            let body = match (recorded, state.channel_type(id)) {
                // Another build may lay the type out anew.
                (Some(old), Some(new)) if old != new => {
                    ipcscope_values::parse(new, &Value::new(old, bytes).to_string())?
                }
                _ => bytes.to_vec(),
            };
            let due = Duration::from_nanos(put.time_ns - self.puts[0].time_ns);
            Ok((due, state.put_injection(id, body)?))
        };
        let schedule = self.puts.iter().map(command).collect::<Result<_, Unsendable>>()?;
        Ok(Sending::stimulus(self.channels(), schedule, probe))
    }
}

fn keep(puts: &mut Vec<Put>, names: &[String], state: &State, event: &Event) {
    let is_wanted = |id: &ChannelId| names.contains(&state.channels[id.index()].name);
    let Event { time_ns, core, len, .. } = *event;
    match (event.kind, event.channel) {
        (Kind::Put, Some(channel)) if is_wanted(&channel) => {
            let bytes = event.payload.clone().unwrap_or_default();
            let bytes = Some(bytes).filter(|bytes| Some(bytes.len() as u32) == len);
            puts.push(Put { time_ns, channel, core, bytes });
        }
        (Kind::Retract, Some(channel)) if is_wanted(&channel) => {
            let latest = puts.iter().rposition(|put| (put.channel, put.core) == (channel, core));
            latest.map(|latest| puts.remove(latest));
        }
        _ => {}
    }
}

fn check(name: &str, state: &State, puts: &[Put]) -> Result<()> {
    let mut namesakes = state.channels.iter().filter(|channel| channel.name == name);
    let Some(channel) = namesakes.next() else {
        let names = state.channels.iter().map(|channel| &*channel.name);
        match ipcscope_values::closest(name, names) {
            Some(nearest) => bail!("it has no such channel; the nearest is `{nearest}`"),
            None => bail!("it has no such channel; `ipcscope report` lists those that it has"),
        }
    };
    ensure!(namesakes.next().is_none(), "several of its channels have that name");
    ensure!(
        channel.kind != Some(ChannelKind::Port),
        "that is a port; use --inject with ask: or tell:"
    );
    let own = || puts.iter().filter(|put| state.channels[put.channel.index()].name == name);
    let (all, cut) = (own().count(), own().filter(|put| put.bytes.is_none()).count());
    ensure!(all != 0, "it has no message on that channel");
    ensure!(
        cut == 0,
        "{cut} of its {all} messages were not captured whole; record again with --capture {name}=all"
    );
    Ok(())
}
