//! The panels, one file each. A plural name lists things, and its singular details the selected one.

pub mod accumulators;
pub mod backtrace;
pub mod breakpoints;
pub mod calls;
pub mod channel;
pub mod channels;
pub mod charts;
pub mod console;
pub mod contents;
pub mod core;
pub mod cores;
pub mod descriptor;
pub mod descriptors;
pub mod event;
pub mod events;
pub mod finding;
pub mod findings;
pub mod halts;
pub mod images;
pub mod latency;
mod lines;
pub mod memory;
pub mod named;
pub mod names;
pub mod pools;
pub mod ports;
pub mod queues;
pub mod registers;
pub mod resources;
pub mod rule;
pub mod rules;
pub mod sections;
pub mod series;
pub mod source;
pub mod starts;
pub mod symbols;
pub mod task_queue;
pub mod time;
pub mod trap;
pub mod traps;
pub mod variables;
pub mod waiting;
pub mod watches;
pub mod why;

use ipcscope_model::SourceId;
use ipcscope_trace::State;
use ratatui::text::{Line, Span};

use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Role};
use crate::{Dashboard, theme, words};

/// Draws one panel, in whatever room it is given.
pub type Panel = fn(&Dashboard, &mut Pane);

pub fn time_column<'a, T>(time_ns: impl Fn(&T) -> u64 + 'a) -> Column<'a, T> {
    Column::figure("time, s", 10, move |row| words::instant(time_ns(row))).up_to(11)
}

/// As wide as the longest name among `rows`.
pub fn name_column<'a, T>(
    title: &'a str,
    rows: &[T],
    name: impl Fn(&T) -> String + 'a,
) -> Column<'a, T> {
    let names: Vec<_> = rows.iter().map(|row| Span::raw(name(row))).collect();
    Column::text(title, 12, name).role(Role::Name).holding(names.into_iter())
}

pub fn core_column<'a, T>(
    title: &'a str,
    state: &'a State,
    index: impl Fn(&T) -> usize + 'a,
) -> Column<'a, T> {
    let names = (0..state.cores.len()).map(|index| words::core(state, index));
    Column::text(title, 11, move |row| words::core(state, index(row))).holding(names)
}

fn address_column<'a, T>(
    title: &'a str,
    address: impl Fn(&T) -> Option<u32> + 'a,
) -> Column<'a, T> {
    Column::text(title, 10, move |row| {
        address(row).map_or(String::new(), |it| format!("{it:#010x}"))
    })
}

/// Says that a list of an image's is not whole.
fn note_omitted(pane: &mut Pane, count: usize) {
    if count != 0 {
        let text = format!("{} more: ipcscope images --all", words::grouped(count as u64));
        pane.legend(Line::styled(text, theme::MUTED));
    }
}

pub fn source_column<'a, T>(
    title: &'a str,
    state: &'a State,
    source: impl Fn(&T) -> Option<SourceId> + 'a,
) -> Column<'a, T> {
    let places = state.sources.iter().map(|place| place.to_string().into());
    Column::fitted(title, 14, move |row, width| words::source(state, source(row), width))
        .holding(places)
        .unless(state.sources.is_empty())
}
