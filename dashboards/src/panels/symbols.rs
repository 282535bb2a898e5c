//! The selected image's statics in shared memory, and what it exports, hides and aliases.

use ipcscope_model::image::{Contents, Linked, SharedStatic};
use ratatui::text::Span;

use super::images::table;
use super::{address_column, note_omitted};
use crate::part::Part;
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, theme, words};

/// A symbol, and whether it is exported.
type Row<'a> = (&'a Linked, bool);

pub fn shared(dashboard: &Dashboard, pane: &mut Pane) {
    Part::Shared.frame(dashboard, pane);
    let Some(Contents { shared, .. }) = dashboard.image() else { return };
    if shared.items.is_empty() {
        return pane.explain(
            "None of its statics is known to lie in memory that cores share. Select another image.",
        );
    }
    let columns = [
        Column::fitted("static", 18, |row: &SharedStatic, width| words::end_of(&row.name, width))
            .holding(shared.items.iter().map(|row| Span::raw(&row.name))),
        address_column("address", |row: &SharedStatic| Some(row.address)).optional(1),
        Column::figure("bytes", 7, |row: &SharedStatic| words::total(row.bytes.into())),
        Column::text("how it is known", 27, |row: &SharedStatic| row.evidence.text()).up_to(30),
    ];
    note_omitted(pane, shared.omitted);
    table(dashboard, Part::Shared, columns).draw(pane, &shared.items);
}

pub fn linked(dashboard: &Dashboard, pane: &mut Pane) {
    Part::Symbols.frame(dashboard, pane);
    let Some(Contents { exported, hidden, .. }) = dashboard.image() else { return };
    let rows = exported.items.iter().map(|symbol| (symbol, true));
    let rows: Vec<Row> = rows.chain(hidden.items.iter().map(|symbol| (symbol, false))).collect();
    if rows.is_empty() {
        return pane.explain("It exports and hides no symbols. Select another image.");
    }
    let columns = [
        Column::fitted("symbol", 18, |row: &Row, width| words::end_of(&row.0.name, width))
            .holding(rows.iter().map(|row| Span::raw(&row.0.name))),
        Column::text("is", 8, |row: &Row| match row.1 {
            true => Span::styled("exported", theme::GOOD),
            false => Span::styled("hidden", theme::MUTED),
        }),
        Column::text("kind", 8, |row: &Row| if row.0.is_function { "function" } else { "static" })
            .optional(2),
        address_column("address", |row: &Row| Some(row.0.address)).optional(1),
        Column::text("also as", 22, |row: &Row| aliases(row.0)).up_to(60),
    ];
    note_omitted(pane, exported.omitted.saturating_add(hidden.omitted));
    table(dashboard, Part::Symbols, columns).draw(pane, &rows);
}

/// The count comes first, as the names may not all fit.
fn aliases(symbol: &Linked) -> String {
    let names = symbol.aliases.items.join(", ");
    match symbol.aliases.count() {
        ..=1 => names,
        count => format!("{count}: {names}"),
    }
}
