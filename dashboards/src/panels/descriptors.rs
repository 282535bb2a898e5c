//! Every descriptor: where it is, for how long, and which line allocated it.

use ipcscope_trace::{Custody, Descriptor, State, Subject};
use ratatui::text::{Line, Span};

use super::{event, pools, source_column};
use crate::dashboard::Slot;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::{Dashboard, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let rows: Vec<_> = dashboard.slots().collect();
    pane.title("Descriptors");
    if rows.is_empty() {
        return pane.explain(pools::NO_POOLS);
    }
    let names = state.pools.iter().map(|pool| format!("{}[{}]", pool.name, pool.capacity()).into());
    let columns = [
        Column::text("descriptor", 14, |&slot: &Slot| name(state, slot)).holding(names),
        Column::text("state", 9, |&slot: &Slot| standing(state, slot)),
        Column::text("owner", 12, |&slot: &Slot| owner(state, slot)).up_to(24),
        Column::figure("message", 8, |&slot: &Slot| words::message(known(state, slot).message))
            .optional(1),
        Column::figure("age", 7, |&slot: &Slot| age(state, slot)),
        source_column("allocated at", state, |&slot: &Slot| known(state, slot).source),
    ];
    Table::new(columns).select(Some(dashboard.selection.descriptor)).draw(pane, &rows);
}

/// What is known of it, which is nothing if a gap has come since it was last seen.
pub(super) fn known(state: &State, slot: Slot) -> Descriptor {
    let is_followed = state.is_followed(&state.pools[slot.pool.index()], slot.descriptor);
    if is_followed { *slot.descriptor } else { Descriptor::default() }
}

pub(super) fn custody(state: &State, slot: Slot) -> Custody {
    known(state, slot).custody
}

pub(super) fn name(state: &State, slot: Slot) -> String {
    event::descriptor(state, slot.pool, slot.index as u16)
}

pub(super) fn standing(state: &State, slot: Slot) -> Span<'static> {
    match custody(state, slot) {
        Custody::Unknown => words::unknown(),
        Custody::Free => Span::styled("free", theme::MUTED),
        Custody::Allocated(_) => Span::raw("allocated"),
        Custody::Queued(_) => Span::styled("queued", theme::BACKLOG),
        Custody::Received(..) => Span::raw("received"),
    }
}

pub(super) fn owner(state: &State, slot: Slot) -> Line<'static> {
    let name = |channel| state.name(Subject::Channel(channel));
    match custody(state, slot) {
        Custody::Unknown | Custody::Free => Line::default(),
        Custody::Allocated(core) => words::core(state, core.into()).into(),
        Custody::Queued(channel) => name(channel).to_owned().into(),
        Custody::Received(core, channel) => {
            let from = Span::styled(format!(" via {}", name(channel)), theme::MUTED);
            Line::from(vec![words::core(state, core.into()), from])
        }
    }
}

pub(super) fn age(state: &State, slot: Slot) -> String {
    known(state, slot).allocated_ns.map(|since| words::age(state, since)).unwrap_or_default()
}
