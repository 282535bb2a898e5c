//! What a user may say about a diff, on the command line or in a file.

mod file;
mod tolerance;

use ipcscope_query::{Error, Span, parse_time};
use ipcscope_values::suggestion;
use ipcscope_verdict::{Quote, Source};
use wildmatch::WildMatch;

pub(crate) use self::tolerance::{Aspect, Tolerance};

/// Tolerances, and what to leave out. Whatever is said later wins, unless it is said of all
/// channels and the earlier of some.
#[derive(Debug, Default)]
pub struct Settings {
    /// How much of each run's start is not measured.
    pub skip_ns: u64,
    ignored: Vec<Glob>,
    tolerances: Vec<(Option<Glob>, Aspect, Tolerance)>,
}

#[derive(Clone, Debug)]
struct Glob {
    pattern: WildMatch,
    place: Quote,
}

/// A word or a value, and where it is written.
struct Written<'a> {
    text: &'a str,
    place: Quote,
}

impl<'a> Written<'a> {
    /// Part of an option's value.
    fn within(option: &'a str, span: Span) -> Self {
        Self { text: option[span.clone()].trim(), place: Source::new("", option).quote(span) }
    }

    fn whole(option: &'a str) -> Self {
        Self::within(option, 0..option.len())
    }

    fn mistake(&self, message: impl AsRef<str>, help: impl AsRef<str>) -> Error {
        Error::new(&self.place.span, message, help).in_file(&self.place.source)
    }

    fn is_none_of(&self, what: &str, known: &[&str]) -> Error {
        let help = suggestion(self.text, known.iter().copied()).unwrap_or("there are none".into());
        self.mistake(format!("`{}` is not {what}", self.text), help)
    }

    fn time(&self) -> Result<u64, Error> {
        parse_time(self.text).map_err(|error| self.mistake(error.message, error.help))
    }

    fn glob(self) -> Glob {
        Glob { pattern: WildMatch::new(self.text), place: self.place }
    }
}

impl Settings {
    /// Takes the value of `--skip`.
    pub fn skip(&mut self, time: &str) -> Result<(), Error> {
        self.skip_ns = Written::whole(time).time()?;
        Ok(())
    }

    /// Takes a value of `--ignore`.
    pub fn ignore(&mut self, glob: &str) {
        self.ignored.push(Written::whole(glob).glob());
    }

    /// Takes a value of `--tolerance`, such as `latency=50%` or `audio:rate=5%`.
    pub fn tolerate(&mut self, option: &str) -> Result<(), Error> {
        let part = |span| Written::within(option, span);
        let equals = option.rfind('=').ok_or_else(|| {
            let help = "write it as in `latency=50%` or `audio:rate=5%`";
            Written::whole(option).mistake("a tolerance needs a measure and a value", help)
        })?;
        // A channel's name may have colons of its own.
        let colon = option[..equals].rfind(':');
        let glob = colon.map(|colon| part(0..colon).glob());
        self.set(glob, &part(colon.map_or(0, |it| it + 1)..equals), &part(equals + 1..option.len()))
    }

    fn set(
        &mut self,
        glob: Option<Glob>,
        key: &Written<'_>,
        value: &Written<'_>,
    ) -> Result<(), Error> {
        for &aspect in Aspect::named(key)? {
            self.tolerances.push((glob.clone(), aspect, Tolerance::parse(aspect, value)?));
        }
        Ok(())
    }

    pub(crate) fn ignores(&self, name: &str) -> bool {
        self.ignored.iter().any(|glob| glob.pattern.matches(name))
    }

    pub(crate) fn tolerance(&self, name: &str, aspect: Aspect) -> Tolerance {
        let fitting = self.tolerances.iter().filter(|(glob, of, _)| {
            *of == aspect && glob.as_ref().is_none_or(|glob| glob.pattern.matches(name))
        });
        fitting.max_by_key(|(glob, ..)| glob.is_some()).map_or(Tolerance::DEFAULT, |it| it.2)
    }

    /// A misspelt name must not quietly do nothing.
    pub(crate) fn check_names(&self, known: &[&str]) -> Result<(), Error> {
        let mut globs = self.ignored.iter().chain(self.tolerances.iter().flat_map(|it| &it.0));
        match globs.find(|glob| !known.iter().any(|name| glob.pattern.matches(name))) {
            Some(Glob { pattern, place }) => {
                let written = Written { text: &pattern.to_string(), place: place.clone() };
                Err(written.is_none_of("a channel, a port or a call of either run", known))
            }
            None => Ok(()),
        }
    }
}
