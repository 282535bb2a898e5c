//! The table `findings`: what is silenced, and the lints' limits.

use std::collections::BTreeMap;
use std::time::Duration;

use ipcscope_query::{Error, parse_time};
use ipcscope_trace::{Config, FindingKind, Limits, Silence};
use serde::Deserialize;
use toml::{Spanned, Value};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table, written `[findings]`")]
pub struct Written {
    silence: Vec<WrittenSilence>,
    limits: BTreeMap<Spanned<String>, Spanned<Value>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a `kind`, under `[[findings.silence]]`")]
struct WrittenSilence {
    kind: Spanned<String>,
    channel: Option<String>,
    pool: Option<Spanned<String>>,
    name: Option<Spanned<String>>,
    reason: Option<String>,
}

impl Written {
    pub fn config(self, file: &str) -> Result<Config, Error> {
        let mut limits = Limits::default();
        for (key, value) in &self.limits {
            let mut named = limits.named();
            let Some(place) = named.iter().position(|(name, _)| name == key.get_ref()) else {
                let known = named.iter().map(|(name, _)| *name);
                return Err(Error::unknown(&key.span(), key.get_ref(), "a limit", known));
            };
            *named[place].1 = time(value)?;
        }
        let silences = self.silence.into_iter().map(WrittenSilence::silence);
        Ok(Config {
            file: Some(file.into()),
            limits,
            silences: silences.collect::<Result<_, _>>()?,
        })
    }
}

impl WrittenSilence {
    fn silence(self) -> Result<Silence, Error> {
        let Self { kind, channel, pool, name, reason } = self;
        let mut kinds = FindingKind::ALL.iter().copied();
        let known = kinds.clone().map(FindingKind::name);
        let kind = (kinds.find(|it| it.name() == kind.get_ref())).ok_or_else(|| {
            Error::unknown(&kind.span(), kind.get_ref(), "a kind of finding", known)
        })?;
        if let (Some(_), Some(name)) = (&pool, &name) {
            let help = "give each its own `[[findings.silence]]`";
            return Err(Error::new(&name.span(), "no finding has both a pool and a name", help));
        }
        let [pool, name] = [pool, name].map(|it| it.map(Spanned::into_inner));
        Ok(Silence { kind, channel, pool, name, reason })
    }
}

fn time(value: &Spanned<Value>) -> Result<Duration, Error> {
    let span = value.span();
    let text = value.get_ref().as_str().ok_or_else(|| {
        Error::new(
            &span,
            "a limit is a time, in quotes",
            "write it as in `\"1.5ms\"` or `\"200us\"`",
        )
    })?;
    parse_time(text).map(Duration::from_nanos).map_err(|error| Error { span, ..error })
}
