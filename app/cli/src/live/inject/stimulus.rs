//! The messages of a recording, to be sent again at their own pace.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ipcscope_model::{ChannelId, Event, Kind, MessageId, Payload, counted, printable};
use ipcscope_trace::{State, Unsendable};
use ipcscope_values::{Type, Value, parse, suggestion};
use ipcscope_wire::vocabulary::ChannelKind;

use super::sending::{Sending, sent_from};
use crate::live::probe::Probe;
use crate::live::settings::Prelude;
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
    channels: BTreeMap<ChannelId, (String, Option<Type>)>,
    pub names: Vec<String>,
    /// Not empty.
    puts: Vec<Put>,
    /// How many more the channels carried, in a gap or before the capture began.
    missing: u64,
}

struct Put {
    time_ns: u64,
    channel: ChannelId,
    message: Option<MessageId>,
    /// `None` if it was not captured whole.
    bytes: Option<Payload>,
}

impl Stimulus {
    pub fn read(Options { stimulus, stimulus_channel: names }: Options) -> Result<Option<Self>> {
        let Some(path) = stimulus else { return Ok(None) };
        let names = Vec::from_iter(names.iter().map(|name| printable(name)));
        let mut puts = Vec::new();
        let keep = |puts: &mut _, state: &State, event: &Event| {
            let wanted =
                event.channel.filter(|id| names.contains(&state.channels[id.index()].name));
            wanted.into_iter().for_each(|channel| keep(puts, channel, event));
        };
        let trace = Recording::open(&path)?.analyse(&mut puts, keep, |_| Ok(()))?;
        let state = trace.state();
        for name in &names {
            check(name, state, &puts)
                .with_context(|| format!("cannot replay `{name}` from {}", path.display()))?;
        }
        // The host's capture begins only some time after a channel does.
        puts.drain(..puts.iter().rposition(|put| put.bytes.is_none()).map_or(0, |last| last + 1));
        let named = ChannelId::all().zip(&state.channels).filter(|it| names.contains(&it.1.name));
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
        let when = "from before the capture began or from gaps";
        (self.missing != 0).then(|| format!("The stimulus lacks {missing} of `{name}`, {when}."))
    }

    /// Every message is checked before the first is sent.
    pub fn start(
        &self,
        state: &State,
        probe: &Probe,
        prelude: &Prelude,
    ) -> Result<Sending, Unsendable> {
        let mut routes = BTreeMap::new();
        for (recorded, (name, old)) in &self.channels {
            let (id, _) = state.channel_named(name)?;
            // Another build may lay the type out anew.
            let types = old.as_ref().zip(state.channel_type(id)).filter(|(old, new)| old != new);
            routes.insert(*recorded, (id, types, prelude.core(name)));
        }
        let command = |(put, number): (&Put, u64)| {
            let ((id, types, from), bytes) =
                (routes[&put.channel], put.bytes.as_deref().unwrap_or(&[]));
            let body = match types {
                Some((old, new)) => convert(bytes, old, new).map_err(|why| {
                    let message = format!(
                        "message {number} of the stimulus does not fit this build's `{new}` ({why}); replay it on the build that it was recorded with"
                    );
                    ipcscope_values::Error { span: 0..0, message }
                })?,
                None => bytes.to_vec(),
            };
            let due = Duration::from_nanos(put.time_ns - self.puts[0].time_ns);
            Ok((due, sent_from(state.put_injection(id, body)?, from, state)))
        };
        let schedule = self.puts.iter().zip(1..).map(command).collect::<Result<_, Unsendable>>()?;
        Ok(Sending::stimulus(self.channels(), schedule, probe))
    }
}

/// The same value in another layout, by the names of its fields and variants.
fn convert(bytes: &[u8], old: &Type, new: &Type) -> Result<Vec<u8>, String> {
    let value = Value::new(old, bytes);
    if !old.can_be(bytes.len()) || !value.is_valid() {
        return Err(format!("it is no valid `{old}` in the recording"));
    }
    // The advice after the semicolon is for typed values.
    let cause =
        |error: ipcscope_values::Error| error.message.replace("; end with `..` for zeros", "");
    parse(new, &value.to_string()).map_err(cause)
}

fn keep(puts: &mut Vec<Put>, channel: ChannelId, event: &Event) {
    let Event { time_ns, message, len, .. } = *event;
    match event.kind {
        Kind::Put => {
            let bytes = event.payload.clone().unwrap_or_default();
            let bytes = Some(bytes).filter(|bytes| Some(bytes.len() as u32) == len);
            puts.push(Put { time_ns, channel, message, bytes });
        }
        // Its put need not be the latest, and may be in a gap.
        Kind::Retract if message.is_some() => {
            let failed = puts.iter().rposition(|put| put.message == message);
            failed.map(|failed| puts.remove(failed));
        }
        _ => {}
    }
}

fn check(name: &str, state: &State, puts: &[Put]) -> Result<()> {
    let mut namesakes = state.channels.iter().filter(|channel| channel.name == name);
    let Some(channel) = namesakes.next() else {
        let names = state.channels.iter().map(|channel| &*channel.name);
        bail!("it has no such channel; {}", suggestion(name, names).unwrap_or("it has none".into()))
    };
    ensure!(namesakes.next().is_none(), "several of its channels have that name");
    ensure!(
        channel.kind != Some(ChannelKind::Port),
        "that is a port; use --inject with ask: or tell:"
    );
    let own = || puts.iter().filter(|put| state.channels[put.channel.index()].name == name);
    let (all, cut) = (own().count(), own().filter(|put| put.bytes.is_none()).count());
    ensure!(all != 0, "it has no message on that channel");
    let mut captured = own().skip_while(|put| put.bytes.is_none());
    ensure!(
        cut < all && captured.all(|put| put.bytes.is_some()),
        "{cut} of its {all} messages were not captured whole; record again with --capture {name}=all"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_put_that_failed_is_left_out() {
        let (put, retract, mut puts) = (Kind::Put, Kind::Retract, Vec::new());
        for (kind, number) in [(put, 1), (put, 2), (put, 3), (retract, 2), (retract, 0)] {
            let event = Event { message: MessageId::new(number), ..Event::new(number, 0, kind) };
            keep(&mut puts, ChannelId::at(0), &event);
        }
        assert_eq!(Vec::from_iter(puts.iter().map(|put| put.time_ns)), [1, 3]);
    }
}
