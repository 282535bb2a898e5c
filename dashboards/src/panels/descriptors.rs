//! Every descriptor: where it is, for how long, and which line allocated it.

use ipcscope_trace::{Custody, State, Subject};
use ratatui::text::{Line, Span};

use super::{event, pools, source_column};
use crate::slot::{self, Slot};
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Role, Table};
use crate::{Dashboard, payload, theme, words};

const NAME: &str = "descriptors";

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, scope) = (dashboard.state(), pane.scope);
    let rows = slot::listed(state);
    pane.title("Descriptors");
    if rows.is_empty() {
        return pane.explain(pools::NO_POOLS);
    }
    let names = state.pools.iter().map(|pool| format!("{}[{}]", pool.name, pool.capacity()).into());
    let columns = [
        Column::text("descriptor", 14, |&slot: &Slot| name(state, slot)).holding(names),
        Column::text("state", 9, |&slot: &Slot| standing(slot)),
        Column::text("owner", 12, |&slot: &Slot| owner(state, slot)).up_to(20),
        Column::figure("message", 8, |&slot: &Slot| words::message(slot.known.message)).optional(1),
        Column::figure("age", 7, |&slot: &Slot| age(state, slot)),
        source_column("allocated at", state, |&slot: &Slot| slot.known.source),
        Column::fitted("payload", 24, |&slot: &Slot, width| {
            let event = dashboard.moment().kept.message_in(slot);
            event.and_then(|event| payload::line(state, event, width)).unwrap_or_default()
        })
        .role(Role::Detail)
        .up_to(60)
        .optional(2),
    ];
    if dashboard.tables.arrangement(NAME).is_plain() {
        pane.status(Line::styled("in use first, by age", theme::MUTED));
    }
    Table::new(columns)
        .select(Some(dashboard.slot_row(&rows)))
        .sortable(dashboard, NAME)
        .only(|row| scope.has_pool(state, rows[row].pool))
        .draw(pane, &rows);
}

pub(super) fn name(state: &State, slot: Slot) -> String {
    event::descriptor(state, slot.pool, slot.index)
}

pub(super) fn standing(slot: Slot) -> Span<'static> {
    match slot.known.custody {
        Custody::Unknown => words::unknown(),
        Custody::Free => Span::styled("free", theme::MUTED),
        Custody::Allocated(_) => Span::raw("allocated"),
        Custody::Queued(_) => Span::styled("queued", theme::BACKLOG),
        Custody::Received(..) => Span::raw("received"),
    }
}

pub(super) fn owner(state: &State, slot: Slot) -> Line<'static> {
    let name = |channel| state.name(Subject::Channel(channel));
    match slot.known.custody {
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
    slot.known.allocated_ns.map(|since| words::age(state, since)).unwrap_or_default()
}
