//! Each image's use of flash and RAM: in all, by crate and by section.

use ipcscope_model::image::{Contents, Crate, Section, Size};
use ratatui::text::{Line, Span};

use super::{address_column, name_column, note_omitted};
use crate::part::Part;
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::{Dashboard, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let rows: Vec<_> = state.images.iter().collect();
    Part::Images.frame(dashboard, pane);
    if rows.is_empty() {
        return pane.explain(match dashboard.latest.is_growing() || !dashboard.is_following() {
            true => "The images have not been read yet. They come once the ELFs have been parsed.",
            false => "This recording says nothing of its images. Run: ipcscope images FIRMWARE.elf",
        });
    }
    let cores = |image: &&Contents| {
        let names = image.cores.iter().map(|&index| words::core(state, index.into()));
        Line::from_iter(names.flat_map(|name| [Span::raw(", "), name]).skip(1))
    };
    let count = |title, count: fn(&Contents) -> usize| {
        Column::figure(title, 6, move |image: &&Contents| words::total(count(image) as u64))
    };
    let [flash, ram] = size_columns(|image: &&Contents| image.size);
    let columns = [
        name_column("image", &rows, |image: &&Contents| image.label()),
        Column::text("cores", 14, cores).up_to(30),
        flash,
        ram,
        count("shared", |image| image.shared.count()).optional(1),
        count("exported", |image| image.exported.count()).optional(2),
        count("hidden", |image| image.hidden.count()).optional(2),
    ];
    Table::new(columns)
        .select(Some(dashboard.row(Part::Images)))
        .sortable(dashboard, Part::Images.title())
        .draw(pane, &rows);
}

pub fn crates(dashboard: &Dashboard, pane: &mut Pane) {
    Part::Crates.frame(dashboard, pane);
    let Some(image) = dashboard.image() else { return };
    let share = |bytes: fn(Size) -> u64, style| {
        let gauge = move |row: &Crate, width| {
            chart::gauge(bytes(row.size) as f64 / bytes(image.size).max(1) as f64, width, style)
        };
        Column::fitted("", 6, gauge).up_to(24).optional(1)
    };
    let [flash, ram] = size_columns(|row: &Crate| row.size);
    let columns = [
        name_column("crate or file", &image.crates, |row: &Crate| row.name.clone()).at_least(18),
        flash,
        share(|size| size.flash, theme::LATENCY),
        ram,
        share(|size| size.ram, theme::TRAFFIC),
    ];
    table(dashboard, Part::Crates, columns).draw(pane, &image.crates);
}

pub fn sections(dashboard: &Dashboard, pane: &mut Pane) {
    Part::Sections.frame(dashboard, pane);
    let Some(Contents { sections, .. }) = dashboard.image() else { return };
    let [flash, ram] = size_columns(|row: &Section| row.size);
    let columns = [
        name_column("section", &sections.items, |row: &Section| row.name.clone()),
        address_column("address", |row: &Section| Some(row.address)),
        address_column("loaded at", |row: &Section| row.load_address).optional(1),
        flash,
        ram,
    ];
    note_omitted(pane, sections.omitted);
    table(dashboard, Part::Sections, columns).draw(pane, &sections.items);
}

pub(super) fn table<'a, T>(
    dashboard: &'a Dashboard,
    part: Part,
    columns: impl IntoIterator<Item = Column<'a, T>>,
) -> Table<'a, T> {
    Table::new(columns).select(dashboard.focused_row(part)).sortable(dashboard, part.title())
}

fn size_columns<'a, T: 'a>(size: fn(&T) -> Size) -> [Column<'a, T>; 2] {
    let bytes = |count| if count == 0 { words::nothing() } else { words::grouped(count).into() };
    [
        Column::figure("flash, B", 9, move |row| bytes(size(row).flash)),
        Column::figure("RAM, B", 9, move |row| bytes(size(row).ram)),
    ]
}
