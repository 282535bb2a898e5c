//! The panels of the Debug and Images views. One of a view's has the arrow keys.

use ratatui::text::{Line, Span};

use crate::panels::{Panel, backtrace, breakpoints, halts, images, memory, registers};
use crate::panels::{symbols, watches};
use crate::widgets::pane::Pane;
use crate::{Dashboard, View, theme};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Cores,
    Backtrace,
    Registers,
    Breakpoints,
    Watches,
    Memory,
    Images,
    Crates,
    Sections,
    Shared,
    Symbols,
}

impl View {
    /// The first chooses what the others show. On a small screen, those take turns in one place.
    pub(crate) fn parts(self) -> &'static [Part] {
        use Part::*;
        match self {
            Self::Debug => &[Cores, Backtrace, Registers, Breakpoints, Watches, Memory],
            Self::Images => &[Images, Crates, Sections, Shared, Symbols],
            _ => &[],
        }
    }
}

impl Part {
    pub const COUNT: usize = Self::Symbols as usize + 1;

    pub fn title(self) -> &'static str {
        match self {
            Self::Cores => "Cores",
            Self::Backtrace => "Backtrace",
            Self::Registers => "Registers",
            Self::Breakpoints => "Breakpoints",
            Self::Watches => "Watches",
            Self::Memory => "Memory",
            Self::Images => "Images",
            Self::Crates => "Crates",
            Self::Sections => "Sections",
            Self::Shared => "Shared statics",
            Self::Symbols => "Symbols",
        }
    }

    pub fn panel(self) -> Panel {
        match self {
            Self::Cores => halts::draw,
            Self::Backtrace => backtrace::of_halt,
            Self::Registers => registers::draw,
            Self::Breakpoints => breakpoints::draw,
            Self::Watches => watches::draw,
            Self::Memory => memory::draw,
            Self::Images => images::draw,
            Self::Crates => images::crates,
            Self::Sections => images::sections,
            Self::Shared => symbols::shared,
            Self::Symbols => symbols::linked,
        }
    }

    /// How many rows it has to select from.
    pub fn len(self, dashboard: &Dashboard) -> usize {
        let (latest, image) = (&dashboard.latest, dashboard.image());
        match self {
            Self::Cores => latest.state.cores.len(),
            Self::Backtrace => dashboard.halted().map_or(0, |it| it.backtrace.rows.len()),
            Self::Registers | Self::Memory => 0,
            Self::Breakpoints => latest.sight.breakpoints.len(),
            Self::Watches => latest.sight.watches.len(),
            Self::Images => dashboard.state().images.iter().count(),
            Self::Crates => image.map_or(0, |it| it.crates.len()),
            Self::Sections => image.map_or(0, |it| it.sections.items.len()),
            Self::Shared => image.map_or(0, |it| it.shared.items.len()),
            Self::Symbols => image.map_or(0, |it| it.exported.items.len() + it.hidden.items.len()),
        }
    }

    /// Draws its frame.
    pub fn frame(self, dashboard: &Dashboard, pane: &mut Pane) {
        pane.heading(self.label(dashboard, theme::TITLE.not_dim()).into());
    }

    fn label(self, dashboard: &Dashboard, style: ratatui::style::Style) -> Span<'static> {
        let count = match (self, self.len(dashboard)) {
            (Self::Breakpoints | Self::Watches, count @ 1..) => format!(" {count}"),
            _ => String::new(),
        };
        let style = if dashboard.part() == Some(self) { theme::SELECTED } else { style };
        Span::styled(format!(" {}{count} ", self.title()), style)
    }
}

/// The part whose turn it is.
pub fn shown(dashboard: &Dashboard) -> Part {
    let parts = &dashboard.view.parts()[1..];
    dashboard.part().filter(|part| parts.contains(part)).unwrap_or(parts[0])
}

/// That part, under the names of all that take turns.
pub fn in_turn(dashboard: &Dashboard, pane: &mut Pane) {
    let (parts, shown) = (&dashboard.view.parts()[1..], shown(dashboard));
    shown.panel()(dashboard, pane);
    let style = |part| if part == shown { theme::TITLE.not_dim() } else { theme::MUTED };
    let labels = parts.iter().map(|&part| part.label(dashboard, style(part)));
    let rule = Span::styled("─", theme::MUTED);
    pane.retitle(Line::from_iter(labels.flat_map(|label| [rule.clone(), label]).skip(1)));
}
