//! Finds the channel that a user's message or the host's reply is for, and a core that can put it.

use ipcscope_model::{ChannelId, Command, Message, printable};
use ipcscope_wire::command::Request;

use super::{Activity, Channel, State};

/// Why a message cannot be sent to the target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsendable {
    /// No channel has the name, or none yet.
    #[error("no channel is called `{name}`; {hint}")]
    NoChannel {
        /// The name that was asked for.
        name: String,
        /// What to try.
        hint: String,
    },
    /// Names are labels, and may clash.
    #[error("several channels are called `{0}`; give each its own name in the firmware")]
    Ambiguous(String),
    /// Every core that uses the channel has stopped.
    #[error("every core that uses `{0}` has stopped, so none can put the message")]
    NoCore(String),
    /// It is larger than the channel's items.
    #[error("`{0}` takes at most {1} bytes")]
    TooLong(String, u32),
}

impl State {
    /// The one channel that has `name` now.
    pub fn channel_named(&self, name: &str) -> Result<(ChannelId, &Channel), Unsendable> {
        let name = printable(name);
        let existing = || (0..).map(ChannelId).zip(&self.channels).filter(|(_, it)| !it.deleted);
        match existing().filter(|(_, channel)| channel.name == name).collect::<Vec<_>>()[..] {
            [channel] => Ok(channel),
            [] => {
                let names = existing().map(|(_, channel)| &channel.name);
                let nearest = names.min_by_key(|other| strsim::levenshtein(other, &name));
                let hint = nearest.map_or("the firmware has made none".into(), |nearest| {
                    format!("the nearest is `{nearest}`")
                });
                Err(Unsendable::NoChannel { name, hint })
            }
            _ => Err(Unsendable::Ambiguous(name)),
        }
    }

    /// Whether the core at `index` runs its agent, and so can carry out a command.
    pub fn can_answer(&self, index: usize) -> bool {
        use Activity::{Exited, Halted, LockedUp, NotStarted, Trapped};
        let activity = self.cores[index].activity();
        !matches!(activity, NotStarted | Exited(_) | Halted | LockedUp | Trapped(_))
    }

    /// The command that injects `message`. A core that already writes to the channel is preferred.
    pub fn injection(&self, message: &Message) -> Result<Command, Unsendable> {
        let (_, channel) = self.channel_named(&message.channel)?;
        let name = channel.name.clone();
        let item_size = channel.item_size;
        if item_size != 0 && message.bytes.len() > item_size as usize {
            return Err(Unsendable::TooLong(name, item_size));
        }
        let empty = self.empty_injection(channel).ok_or(Unsendable::NoCore(name))?;
        Ok(Command { body: message.bytes.clone(), ..empty })
    }

    /// The channel that answers the file and console requests on `requests`, and the command that
    /// injects an empty message there. `None` also if no core could carry that out.
    pub fn reply_route(&self, requests: ChannelId) -> Option<(&Channel, Command)> {
        let answers = |channel: &&Channel| !channel.deleted && channel.requests == Some(requests);
        let replies = self.channels.iter().find(answers)?;
        Some((replies, self.empty_injection(replies)?))
    }

    fn empty_injection(&self, channel: &Channel) -> Option<Command> {
        let Channel { writers, creator, readers, key, instance, .. } = *channel;
        let mut users = writers.iter().chain(creator).chain(readers.iter());
        let core = users.find(|&core| self.can_answer(core))?;
        Some(Command { core, request: Request::Inject, key, instance, body: Vec::new() })
    }
}
