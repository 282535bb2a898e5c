//! The statics that are read while the cores run.

use ipcscope_model::control::Watch;
use ipcscope_model::stack::Address;
use ratatui::text::{Line, Span};

use crate::part::Part;
use crate::widgets::pane::Pane;
use crate::widgets::{entries, wrap};
use crate::{Dashboard, theme, words};

/// The selected one is shown whole, and the others have a line each.
pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (latest, width) = (&dashboard.latest, pane.inner().width);
    let (all, selected) = (&latest.sight.watches, dashboard.focused_row(Part::Watches));
    Part::Watches.frame(dashboard, pane);
    if all.is_empty() {
        let key = dashboard.key("watch");
        return pane
            .explain(&format!("Nothing is watched. Press {key}, and write the name of a static."));
    }
    // A static that several images have is watched in each.
    let name = |watch: &Watch| match all.iter().filter(|it| it.name == watch.name).count() {
        1 => watch.name.clone(),
        _ => format!("{} on {}", watch.name, latest.state.cores[watch.core].name),
    };
    let widths = all.iter().map(|watch| Span::raw(name(watch)).width());
    let indent = widths.max().unwrap_or(0).min(usize::from(width) / 2);
    entries::draw(pane, all.len(), selected, |index| {
        let watch = &all[index];
        let name = words::padded(&words::end_of(&name(watch), indent), indent + 2);
        let name = Span::styled(name, theme::core(watch.core));
        let (value, style) = match &watch.value {
            Ok(value) => (value, theme::PLAIN),
            Err(why) => (why, theme::ERROR),
        };
        if selected != Some(index) {
            return vec![Line::from(vec![name, Span::styled(value, style)])];
        }
        let (core, address) = (latest.state.core_label(watch.core), Address(watch.address));
        let about = format!("{} at {address} on {core}", watch.type_name);
        let mut lines = wrap::hanging(name, value, style, width);
        lines.extend(wrap::hanging("  ", &about, theme::MUTED, width));
        lines
    });
}

/// The height that shows them all, with none selected.
pub fn height(dashboard: &Dashboard) -> u16 {
    dashboard.latest.sight.watches.len() as u16 + 2
}
