//! Dashboards that TOML files describe: named panels in nested rows and columns.

mod arrange;
mod read;
mod size;

use ipcscope_verdict::Source;
use ratatui::layout::Direction;
use ratatui::text::Line;

use self::size::{Extent, Size, Terminal};
use crate::panels::named::Named;
use crate::scope::Scope;
use crate::widgets::pane::Pane;
use crate::{Dashboard, theme};

/// The overview's place among the layouts.
pub const OVERVIEW: usize = 0;

const SHIPPED: &[(&str, &str)] = &[
    ("overview", include_str!("../../layouts/overview.toml")),
    ("flow", include_str!("../../layouts/flow.toml")),
    ("memory", include_str!("../../layouts/memory.toml")),
    ("faults", include_str!("../../layouts/faults.toml")),
    ("timing", include_str!("../../layouts/timing.toml")),
];

pub fn shipped() -> Vec<Layout> {
    let parse = |&(name, text)| Layout::parse(name, &Source::new(name, text));
    SHIPPED.iter().map(|file| parse(file).expect("a shipped layout")).collect()
}

/// A dashboard of the user's, or a shipped one.
#[derive(Clone, Debug)]
pub struct Layout {
    name: String,
    pub(crate) about: String,
    /// In the order of the file.
    pub(crate) panels: Vec<Placed>,
    /// The one that has the focus at first.
    pub(crate) focus: usize,
    root: Node,
}

/// A panel, as one layout has it.
#[derive(Clone, Debug)]
pub(crate) struct Placed {
    pub named: &'static Named,
    title: Option<String>,
    pub scope: Scope,
    hides_if_empty: bool,
}

/// A row or a column, and how it shares the room with those next to it.
#[derive(Clone, Debug)]
struct Node {
    size: Size,
    max: Option<Extent>,
    /// It is only on terminals of at least this size.
    from: Option<Terminal>,
    /// It is only on those that are not.
    below: Option<Terminal>,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Panel(usize),
    Split(Direction, Vec<Node>),
}

impl Layout {
    /// What the picker and `--layout` call it.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Placed {
    pub fn draw<'a>(&'a self, dashboard: &Dashboard, mut pane: Pane<'a>) {
        // An untitled panel says what it leaves out.
        let note =
            (self.title.is_none() && !self.scope.is_everything()).then(|| self.scope.words());
        (pane.scope, pane.name, pane.note) = (&self.scope, self.title.as_deref(), note);
        (self.named.draw)(dashboard, &mut pane);
        pane.or_say_that_nothing_is_selected(self.named.name);
        if !self.scope.is_everything()
            && let Some(stray) = self.scope.stray(&dashboard.latest.state)
        {
            pane.legend(Line::styled(format!("▲ {stray}"), theme::WARNING));
        }
    }
}
