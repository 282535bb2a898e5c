//! A mistake in a filter, and where it is.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use ipcscope_model::printable;

/// A stretch of the text, in bytes.
pub type Span = Range<usize>;

/// A mistake in a filter. It is shown on one line, unless it is [`drawn`](Self::drawn).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What is wrong. Safe to print.
    pub message: String,
    /// What to write instead. Safe to print.
    pub help: String,
    /// The part of `text` that is wrong.
    pub span: Span,
    /// All that was written.
    pub text: String,
}

impl Error {
    pub(crate) fn new(span: &Span, message: impl AsRef<str>, help: impl AsRef<str>) -> Self {
        let (message, help) = (printable(message.as_ref()), printable(help.as_ref()));
        Self { message, help, span: span.clone(), text: String::new() }
    }

    pub(crate) fn within(self, text: &str) -> Self {
        Self { text: text.to_owned(), ..self }
    }

    /// Several lines, safe to print, that begin with `error: ` and point at the mistake.
    pub fn drawn(&self) -> String {
        let snippet =
            Snippet::source(&self.text).annotation(AnnotationKind::Primary.span(self.span.clone()));
        let report = Level::ERROR
            .primary_title(&self.message)
            .element(snippet)
            .element(Level::HELP.message(&self.help));
        Renderer::plain().render(&[report]).lines().map(printable).collect::<Vec<_>>().join("\n")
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
