//! Files that users write, and places in them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use ipcscope_model::printable;

/// A rules file, a script or a configuration. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// As the user gave it. Empty for text that is not from a file.
    pub path: Arc<str>,
    /// All of it.
    pub text: Arc<str>,
}

impl Source {
    /// `text`, which was read from `path`.
    pub fn new(path: &str, text: &str) -> Self {
        Self { path: printable(path).into(), text: text.into() }
    }

    /// These bytes of it.
    pub fn quote(&self, span: Range<usize>) -> Quote {
        Quote { source: self.clone(), span }
    }
}

/// A stretch of a [`Source`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quote {
    /// What it is from.
    pub source: Source,
    /// In bytes, on the bounds of characters.
    pub span: Range<usize>,
}

impl Quote {
    fn line(&self) -> usize {
        self.source.text[..self.span.start].bytes().filter(|&byte| byte == b'\n').count() + 1
    }

    /// What is written there, on one line and safe to print.
    pub fn words(&self) -> String {
        let words = self.source.text[self.span.clone()].split_whitespace();
        printable(&Vec::from_iter(words).join(" "))
    }

    /// Several lines, safe to print, that begin with `label: title`, point at it, and end with
    /// `notes`, each of which has a label too.
    pub fn drawn(&self, label: &str, title: &str, notes: &[(&str, String)]) -> String {
        let Source { path, text } = &self.source;
        // Only its own lines, or many failures in a long file would take quadratic time.
        let start = text[..self.span.start].rfind('\n').map_or(0, |at| at + 1);
        let end = text[self.span.end..].find('\n').map_or(text.len(), |at| self.span.end + at);
        let snippet = Snippet::source(&text[start..end])
            .line_start(self.line())
            .path(Some(&**path).filter(|path| !path.is_empty()))
            .annotation(
                AnnotationKind::Primary.span(self.span.start - start..self.span.end - start),
            );
        let notes = notes.iter().map(|(label, note)| Level::NOTE.with_name(*label).message(note));
        let report =
            Level::ERROR.with_name(label).primary_title(title).element(snippet).elements(notes);
        Renderer::plain().render(&[report]).lines().map(printable).collect::<Vec<_>>().join("\n")
    }
}

/// `file:line:column`, where it starts.
impl fmt::Display for Quote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before = &self.source.text[..self.span.start];
        let column = before.chars().rev().take_while(|&it| it != '\n').count() + 1;
        write!(f, "{}:{}:{column}", self.source.path, self.line())
    }
}
