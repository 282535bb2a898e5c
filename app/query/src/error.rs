//! A mistake in what a user wrote, and where it is.

use std::fmt;
use std::ops::Range;

use ipcscope_model::printable;
use ipcscope_verdict::Source;

/// A stretch of the text, in bytes.
pub type Span = Range<usize>;

/// A mistake in a filter or a file. It is shown on one line, unless it is [`drawn`](Self::drawn).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What is wrong. Safe to print.
    pub message: String,
    /// What to write instead. Safe to print.
    pub help: String,
    /// The part of `source` that is wrong.
    pub span: Span,
    /// All that was written.
    pub source: Source,
}

impl Error {
    /// One that has yet to be given its text, by [`in_file`](Self::in_file).
    pub fn new(span: &Span, message: impl AsRef<str>, help: impl AsRef<str>) -> Self {
        let (message, help) = (printable(message.as_ref()), printable(help.as_ref()));
        Self { message, help, span: span.clone(), source: Source::new("", "") }
    }

    /// For a word that is not `what`, as it is none of `known`.
    pub fn unknown(
        span: &Span,
        written: &str,
        what: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let help = suggestion(written, &Vec::from_iter(known));
        Self::new(span, format!("`{written}` is not {what}"), help)
    }

    /// Says what its span is of.
    pub fn in_file(self, source: &Source) -> Self {
        Self { source: source.clone(), ..self }
    }

    /// Says which recording showed it.
    pub fn about(self, recording: &str) -> Self {
        Self { message: format!("in {}, {}", printable(recording), self.message), ..self }
    }

    /// Whether something that exists is spelt nearly so.
    pub(crate) fn is_near_miss(&self) -> bool {
        self.help.starts_with("did you mean")
    }

    pub(crate) fn within(self, text: &str) -> Self {
        self.in_file(&Source::new("", text))
    }

    /// Several lines, safe to print, that begin with `error: ` and point at the mistake.
    pub fn drawn(&self) -> String {
        let help = [("help", self.help.clone())];
        self.source.quote(self.span.clone()).drawn("error", &self.message, &help)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.message, self.help)
    }
}

impl std::error::Error for Error {}

/// Help for a name that is not among `known`.
pub(crate) fn suggestion(written: &str, known: &[impl AsRef<str>]) -> String {
    let help = ipcscope_values::suggestion(written, known.iter().map(AsRef::as_ref));
    help.unwrap_or("there are none".into())
}
