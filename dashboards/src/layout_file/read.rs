//! Reading a layout file, and saying what is wrong with one.

use ipcscope_model::printable;
use ipcscope_query::{Error, Filter, Span, from_toml};
use ipcscope_verdict::Source;
use ratatui::layout::Direction::{self, Horizontal, Vertical};
use serde::Deserialize;
use toml::Spanned;
use wildmatch::WildMatch;

use super::size::{Extent, Size, Terminal};
use super::{Content, Layout, Node, Placed};
use crate::panels::named::{CHANNELS, CORES, EVENTS, Named, PANELS, POOLS};
use crate::scope::Scope;
use crate::words_in_toml::Words;

const MAX_PANELS: usize = 64;
const MAX_DEPTH: usize = 8;
const MAX_SHARE: u16 = 100;
const HELP: &str = "docs/dashboards.md describes layout files";

/// The file, or a row or column in it.
#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table such as { panel = \"cores\" }"
)]
struct Written {
    about: Option<Spanned<String>>,
    rows: Option<Spanned<Vec<Spanned<Written>>>>,
    columns: Option<Spanned<Vec<Spanned<Written>>>>,
    panel: Option<Spanned<String>>,
    size: Option<Spanned<Size>>,
    share: Option<Spanned<u16>>,
    max: Option<Spanned<Extent>>,
    from: Option<Spanned<Terminal>>,
    below: Option<Spanned<Terminal>>,
    title: Option<Spanned<String>>,
    focus: Option<Spanned<bool>>,
    hide_if_empty: Option<Spanned<bool>>,
    filter: Option<Spanned<String>>,
    cores: Option<Spanned<Words>>,
    channels: Option<Spanned<Words>>,
    pools: Option<Spanned<Words>>,
}

/// The first of these keys that is given, with its span.
macro_rules! given {
    ($written:ident: $($key:ident),*) => {
        None$(.or($written.$key.as_ref().map(|it| (stringify!($key).replace('_', "-"), it.span()))))*
    };
}

struct Reader<'a> {
    text: &'a str,
    panels: Vec<Placed>,
    focus: Option<usize>,
}

impl Layout {
    /// The size of the largest file.
    pub const MAX_BYTES: usize = 64 << 10;

    /// Reads the layout called `name`.
    pub fn parse(name: &str, source: &Source) -> Result<Self, Error> {
        if source.text.len() > Self::MAX_BYTES {
            let message = format!("a layout has at most {} KiB", Self::MAX_BYTES >> 10);
            let error = Error::new(&(0..0), message, "check that this is the right file");
            return Err(error.in_file(&Source::new(&source.path, "")));
        }
        let written: Written = from_toml(source, HELP)?;
        let mut reader = Reader { text: &source.text, panels: Vec::new(), focus: None };
        let root =
            reader.node(&written, &(0..0), None, 0).map_err(|error| error.in_file(source))?;
        let about = written.about.map(|about| printable(about.get_ref())).unwrap_or_default();
        let Reader { panels, focus, .. } = reader;
        Ok(Self { name: printable(name), about, panels, focus: focus.unwrap_or(0), root })
    }
}

impl Reader<'_> {
    /// `within` is the direction of what it is in, if it is not the whole file.
    fn node(
        &mut self,
        written: &Written,
        span: &Span,
        within: Option<Direction>,
        depth: usize,
    ) -> Result<Node, Error> {
        let misplaced = match within {
            None => given!(written: size, share, max, from, below).zip(Some("a row or a column")),
            Some(_) => given!(written: about).zip(Some("the top of the file")),
        };
        let of_panel = given!(written: title, focus, hide_if_empty, filter, cores, channels, pools);
        let of_panel = of_panel.filter(|_| written.panel.is_none()).zip(Some("a `panel`"));
        if let Some(((key, span), place)) = misplaced.or(of_panel) {
            let help = format!("it goes with {place}");
            return Err(Error::new(&span, format!("`{key}` means nothing here"), help));
        }
        let content = match (&written.panel, &written.rows, &written.columns) {
            (Some(name), None, None) => self.panel(written, name)?,
            (None, Some(rows), None) => self.split(Vertical, rows, depth)?,
            (None, None, Some(columns)) => self.split(Horizontal, columns, depth)?,
            _ => {
                let span = given!(written: columns, rows).map_or(span.clone(), |(_, span)| span);
                let message = "this needs exactly one of `panel`, `rows` and `columns`";
                return Err(Error::new(&span, message, "write rows = [{ panel = \"cores\" }]"));
            }
        };
        let size = self.size(written, &content, within)?;
        let (max, from, below) = (value(&written.max), value(&written.from), value(&written.below));
        Ok(Node { size, max, from, below, content })
    }

    fn split(
        &mut self,
        direction: Direction,
        parts: &Spanned<Vec<Spanned<Written>>>,
        depth: usize,
    ) -> Result<Content, Error> {
        let opening = parts.span().start..parts.span().start + 1;
        if depth == MAX_DEPTH {
            let message = format!("rows and columns nest at most {MAX_DEPTH} deep");
            return Err(Error::new(&opening, message, "make two layouts of it"));
        } else if parts.get_ref().is_empty() {
            return Err(Error::new(&opening, "this list is empty", "add { panel = \"cores\" }"));
        }
        let parts = parts.get_ref().iter();
        let nodes = parts.map(|it| self.node(it.get_ref(), &it.span(), Some(direction), depth + 1));
        Ok(Content::Split(direction, nodes.collect::<Result<_, _>>()?))
    }

    fn size(
        &self,
        written: &Written,
        content: &Content,
        within: Option<Direction>,
    ) -> Result<Size, Error> {
        match (&written.size, &written.share) {
            (Some(_), Some(share)) => {
                Err(Error::new(&share.span(), "this has a `size` already", "give only one of them"))
            }
            (None, Some(share)) if !(1..=MAX_SHARE).contains(share.get_ref()) => {
                let help = format!("give a number from 1 to {MAX_SHARE}");
                Err(Error::new(&share.span(), "this is not a share", help))
            }
            (Some(size), None) if matches!(size.get_ref(), Size::Fit) => {
                let help = "give it cells, a percentage or a `share`";
                match within {
                    Some(Vertical) if self.can_fit(content) => Ok(Size::Fit),
                    Some(Vertical) => Err("nothing here has a height of its own to fit"),
                    _ => Err("only a row can fit what it shows"),
                }
                .map_err(|message| Error::new(&size.span(), message, help))
            }
            (size, share) => Ok(value(size).unwrap_or(Size::Share(value(share).unwrap_or(1)))),
        }
    }

    fn can_fit(&self, content: &Content) -> bool {
        match content {
            Content::Panel(place) => self.panels[*place].named.lines.is_some(),
            Content::Split(_, nodes) => nodes.iter().any(|node| self.can_fit(&node.content)),
        }
    }

    fn panel(&mut self, written: &Written, name: &Spanned<String>) -> Result<Content, Error> {
        let known = PANELS.iter().map(|it| it.name);
        let Some(named) = PANELS.iter().find(|it| it.name == name.get_ref()) else {
            return Err(Error::unknown(&name.span(), name.get_ref(), "a panel", known));
        };
        if self.panels.len() == MAX_PANELS {
            let message = format!("a layout has at most {MAX_PANELS} panels");
            return Err(Error::new(&name.span(), message, "make two layouts of it"));
        }
        if let Some(focus) = written.focus.as_ref().filter(|focus| *focus.get_ref())
            && self.focus.replace(self.panels.len()).is_some()
        {
            return Err(Error::new(&focus.span(), "an earlier panel has the focus", "remove one"));
        }
        let hides = written.hide_if_empty.as_ref().filter(|hides| *hides.get_ref());
        if let Some(hides) = hides.filter(|_| named.lines.is_none()) {
            let message = format!("`{name}` is never counted as empty");
            return Err(Error::new(&hides.span(), message, "remove `hide-if-empty`"));
        }
        let (title, scope) = (value(&written.title), self.scope(written, named)?);
        let title = title.map(|title| printable(&title));
        self.panels.push(Placed { named, title, scope, hides_if_empty: hides.is_some() });
        Ok(Content::Panel(self.panels.len() - 1))
    }

    fn scope(&self, written: &Written, named: &Named) -> Result<Scope, Error> {
        let narrowings = [
            (EVENTS, given!(written: filter)),
            (CORES, given!(written: cores)),
            (CHANNELS, given!(written: channels)),
            (POOLS, given!(written: pools)),
        ];
        let mut refused = narrowings.into_iter().filter(|(kind, _)| named.takes & kind == 0);
        if let Some((key, span)) = refused.find_map(|(_, given)| given) {
            let help = match named.narrowings() {
                keys if keys.is_empty() => "it cannot be narrowed".into(),
                keys => format!("it takes {keys}"),
            };
            return Err(Error::new(&span, format!("`{}` takes no `{key}`", named.name), help));
        }
        Ok(Scope {
            cores: globs(&written.cores)?,
            channels: globs(&written.channels)?,
            pools: globs(&written.pools)?,
            filter: written.filter.as_ref().map(|it| self.filter(it)).transpose()?.map(Into::into),
        })
    }

    fn filter(&self, text: &Spanned<String>) -> Result<Filter, Error> {
        text.get_ref().parse().map_err(|error: Error| {
            // With escapes in it, the filter is not in the file as it is.
            let start =
                self.text[text.span()].find(text.get_ref()).map(|at| text.span().start + at);
            let within = |start| start + error.span.start..start + error.span.end;
            Error { span: start.map_or(text.span(), within), ..error.clone() }
        })
    }
}

fn value<T: Clone>(written: &Option<Spanned<T>>) -> Option<T> {
    written.as_ref().map(|it| it.get_ref().clone())
}

fn globs(written: &Option<Spanned<Words>>) -> Result<Vec<WildMatch>, Error> {
    let Some(words) = written else { return Ok(Vec::new()) };
    match Words::each(words) {
        names if names.is_empty() => Err(Error::new(
            &words.span(),
            "this list is empty",
            "name some, or leave it out for all",
        )),
        names => Ok(names.iter().map(|(name, _)| WildMatch::new(name)).collect()),
    }
}
