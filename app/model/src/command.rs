//! What the host asks of the target.

use std::str::FromStr;

use ipcscope_wire::command::Request;
use ipcscope_wire::vocabulary::Refusal;

use crate::refusal_text;

/// A message as a user writes it: `CHANNEL=hex:0102` or `CHANNEL=text:hello`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The name of its channel.
    pub channel: String,
    /// Its bytes.
    pub bytes: Vec<u8>,
}

impl FromStr for Message {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        const FORMS: &str = "write CHANNEL=hex:c0ffee or CHANNEL=text:hello";
        let (channel, value) = written.split_once('=').ok_or(FORMS)?;
        let (form, value) = value.split_once(':').ok_or(FORMS)?;
        let bytes = match form.trim().to_ascii_lowercase().as_str() {
            "text" => value.into(),
            "hex" => {
                let groups = value
                    .split([' ', '_', ':', ','])
                    .map(|group| group.trim().trim_start_matches("0x"));
                let bytes: Result<Vec<_>, _> = groups.map(hex::decode).collect();
                bytes.map_err(|_| "hex needs two digits, 0-9 or a-f, for each byte")?.concat()
            }
            _ => return Err(FORMS.into()),
        };
        Ok(Self { channel: channel.trim().to_owned(), bytes })
    }
}

/// Something for a core's agent to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// The index of the core.
    pub core: usize,
    /// What to do.
    pub request: Request,
    /// The key of the object that it is about.
    pub key: u32,
    /// That object's instance.
    pub instance: u32,
    /// As the request defines it, such as the message to inject.
    pub body: Vec<u8>,
}

/// Why a command was not carried out. In every case, none of it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommandError {
    /// The firmware's own put or alloc failed.
    #[error("the firmware refused it: {}", refusal_text(*.0))]
    Refused(Option<Refusal>),
    /// It is longer than the agent's down-channel holds.
    #[error("the agent takes at most {0} bytes at once; raise COMMANDS in its Agent type")]
    TooLong(usize),
    /// The core did not pick it up.
    #[error("the core does not answer; check that it runs, and that a timer calls Tracer::tick")]
    NoAnswer,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(written: &str) -> Result<Vec<u8>, String> {
        written.parse().map(|message: Message| message.bytes)
    }

    #[test]
    fn hex_is_read_as_people_type_it() {
        for written in
            ["a=hex:c0ffee", "a = HEX: C0 FF EE ", "a=hex:0xc0,0xff,0xee", "a=hex:c0:ff_ee"]
        {
            assert_eq!(bytes(written), Ok(vec![0xc0, 0xff, 0xee]), "{written}");
        }
        assert_eq!(bytes("a=text:x=1: y"), Ok(b"x=1: y".to_vec()));
    }

    #[test]
    fn half_a_byte_is_not_guessed_at() {
        for written in ["a=hex:c0f", "a=hex:1 2", "a=hex:zz", "a=c0ffee", "hex:00"] {
            assert!(bytes(written).is_err(), "{written}");
        }
    }
}
