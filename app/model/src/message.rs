//! A message to inject, as a user writes it.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use ipcscope_wire::vocabulary::PortLane;

const FORMS: &str =
    "write CHANNEL=VALUE, where VALUE is a value of its type, hex:c0ffee, text:hello or file:PATH";

/// `NAME=`, any options such as `times:10`, and the value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The name of a channel, a port or a call.
    pub channel: String,
    /// What it says.
    pub body: Body,
    /// For a port, whether it is an ask or a tell.
    pub role: Option<PortLane>,
    /// The id of the core that a call or a port's message goes to.
    pub to: Option<u8>,
    /// How often to send it. `None` is until the trace ends.
    pub times: Option<u32>,
    /// The target's time from each to the next. Zero is as fast as they are taken.
    pub period: Duration,
}

/// What a message says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// These bytes.
    Bytes(Vec<u8>),
    /// The bytes of this file.
    File(PathBuf),
    /// A value of its channel's type.
    Typed(String),
}

impl Message {
    /// The words that may come before a value, each followed by a colon.
    pub const WORDS: [&str; 9] =
        ["hex", "text", "file", "times", "every", "rate", "ask", "tell", "to"];

    /// Splits `NAME=OPTIONS VALUE` before its value, which may be unfinished.
    pub fn before_value(written: &str) -> Option<(Self, &str)> {
        Self::options(written).ok()
    }

    fn options(written: &str) -> Result<(Self, &str), String> {
        let (channel, mut rest) = written.split_once('=').ok_or(FORMS)?;
        let (mut role, mut to, mut times, mut period) = (None, None, None, None);
        while let Some((word, after)) = keyword(rest) {
            let after = after.trim_start();
            let (argument, next) = after.split_once(char::is_whitespace).unwrap_or((after, ""));
            rest = match word {
                "ask" | "tell" => {
                    role = Some(if word == "ask" { PortLane::Ask } else { PortLane::Tell });
                    after
                }
                "to" => {
                    to = Some(argument.parse().map_err(|_| "`to:` takes a core's id, as in to:1")?);
                    next
                }
                "times" => {
                    let count = argument.replace('_', "").parse().ok().filter(|&count| count > 0);
                    times = Some(count.ok_or("`times:` takes a count from 1, as in times:10")?);
                    next
                }
                "every" => {
                    let every = humantime::parse_duration(argument).ok().filter(is_period);
                    period = Some(every.ok_or("`every:` takes 1us to 24h, as in every:10ms")?);
                    next
                }
                "rate" => {
                    period =
                        Some(period_of(argument).ok_or("`rate:` takes a rate, as in rate:50Hz")?);
                    next
                }
                _ => break,
            };
        }
        let times = if period.is_some() { times } else { times.or(Some(1)) };
        let (channel, body) = (channel.trim().to_owned(), Body::Bytes(Vec::new()));
        Ok((Self { channel, body, role, to, times, period: period.unwrap_or_default() }, rest))
    }
}

impl FromStr for Message {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let (message, value) = Self::options(written)?;
        let body = match keyword(value) {
            Some(("text", text)) => Body::Bytes(text.into()),
            Some(("file", path)) => Body::File(path.trim().into()),
            _ if let Some(word) = late_option(value) => {
                return Err(format!(
                    "options go before the value; move `{word}:` to just after the `=`"
                ));
            }
            Some((_, digits)) => Body::Bytes(hex_bytes(digits)?),
            None if value.trim().is_empty() => return Err(FORMS.into()),
            None => Body::Typed(value.trim_start().into()),
        };
        Ok(Self { body, ..message })
    }
}

/// The word of [`Message::WORDS`] that `text` starts with, and what follows its colon.
fn keyword(text: &str) -> Option<(&'static str, &str)> {
    let (word, rest) = text.split_once(':')?;
    let word = Message::WORDS.into_iter().find(|known| known.eq_ignore_ascii_case(word.trim()))?;
    // `Rate::Fast` is a value, and `text::-)` is not.
    let is_path = rest.starts_with(':') && !text.trim_start().starts_with(word);
    (!is_path).then_some((word, rest))
}

/// An option that follows a whole value. Among fields, it is the name of one.
fn late_option(value: &str) -> Option<&'static str> {
    let tail = value.rsplit([')', ']', '}', '"', '\'']).next()?;
    let words = tail.split_whitespace().filter_map(|word| Some(keyword(word)?.0));
    let mut options = words.filter(|word| ["times", "every", "rate", "to"].contains(word));
    options.next().filter(|_| !tail.contains(['{', ',']))
}

fn hex_bytes(digits: &str) -> Result<Vec<u8>, &'static str> {
    let groups = digits.split([' ', '_', ':', ',']);
    let groups = groups.map(|group| hex::decode(group.trim().trim_start_matches("0x")));
    let bytes: Result<Vec<_>, _> = groups.collect();
    Ok(bytes.map_err(|_| "hex needs two digits, 0-9 or a-f, for each byte")?.concat())
}

/// From `50`, `50Hz`, `50/s` or `1kHz`.
fn period_of(rate: &str) -> Option<Duration> {
    let rate = rate.to_ascii_lowercase();
    let digits = rate.replace("khz", "e3");
    let each_second: f64 = digits.trim_end_matches("hz").trim_end_matches("/s").parse().ok()?;
    Duration::try_from_secs_f64(each_second.recip()).ok().filter(is_period)
}

fn is_period(period: &Duration) -> bool {
    (Duration::from_micros(1)..=Duration::from_hours(24)).contains(period)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(written: &str) -> Result<Body, String> {
        written.parse().map(|message: Message| message.body)
    }

    #[test]
    fn hex_is_read_as_people_type_it() {
        for written in
            ["a=hex:c0ffee", "a = HEX: C0 FF EE ", "a=hex:0xc0,0xff,0xee", "a=hex:c0:ff_ee"]
        {
            assert_eq!(body(written), Ok(Body::Bytes(vec![0xc0, 0xff, 0xee])), "{written}");
        }
        assert_eq!(body("a=text:x=1: y"), Ok(Body::Bytes(b"x=1: y".to_vec())));
        assert_eq!(body("a=text::-)"), Ok(Body::Bytes(b":-)".to_vec())));
    }

    #[test]
    fn nothing_is_guessed_at() {
        let bad_bytes = ["a=hex:c0f", "a=hex:1 2", "a=hex:zz", "hex:00", "a=", "a=times:3"];
        let bad_options = ["a=times:0 1", "a=every:5 1", "a=rate:0 1", "a=rate:-1 1", "a=to:x 1"];
        for written in bad_bytes.into_iter().chain(bad_options) {
            assert!(body(written).is_err(), "{written}");
        }
    }

    #[test]
    fn options_come_before_the_value() {
        let parsed = |written: &str| {
            let Message { body, times, period, .. } = written.parse().unwrap();
            (body, times, period.as_millis())
        };
        let typed = |text: &str| Body::Typed(text.into());
        assert_eq!(parsed("a=Rate::Fast { to: 1 }"), (typed("Rate::Fast { to: 1 }"), Some(1), 0));
        assert_eq!(parsed("a=times:1_000 7"), (typed("7"), Some(1000), 0));
        assert_eq!(parsed("a= rate: 50Hz times:2 7"), (typed("7"), Some(2), 20));
        assert_eq!(parsed("a=rate:0.25kHz 7"), (typed("7"), None, 4));
        assert_eq!(parsed("a=every:5ms file: x y"), (Body::File("x y".into()), None, 5));
        for late in ["a=SetGain(1) times:3", "a=hex:ff every: 1ms", "a=7 rate:5"] {
            assert!(body(late).unwrap_err().contains("options go before"), "{late}");
        }
        assert_eq!(body(r#"a="up to:3""#), Ok(typed(r#""up to:3""#)));
        let ask: Message = "p=to:1 ask:[1, 2, 3]".parse().unwrap();
        assert_eq!(
            (ask.role, ask.to, ask.body),
            (Some(PortLane::Ask), Some(1), typed("[1, 2, 3]"))
        );
    }
}
