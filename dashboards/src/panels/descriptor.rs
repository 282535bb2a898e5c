//! The selected descriptor.

use ipcscope_trace::Custody;

use super::{descriptors, event, pools};
use crate::widgets::facts::Facts;
use crate::widgets::pane::Pane;
use crate::{Dashboard, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let Some(slot) = dashboard.slot() else {
        return pane.title("Descriptor").explain(pools::NO_POOLS);
    };
    let (pool, known) = (&state.pools[slot.pool.index()], slot.known);
    let doubt = "it has not been seen since the trace began, or since the last gap";
    let (allocs, frees) =
        (words::counted(pool.allocs, "alloc"), words::counted(pool.frees, "free"));
    let before = state.chained_after(slot.pool, slot.index);
    let chain = before.map(|(pool, at)| format!(", after {}", event::descriptor(state, pool, at)));
    Facts::default()
        .add("state", descriptors::standing(slot))
        .add("because", if known.custody == Custody::Unknown { doubt } else { "" })
        .add("owner", descriptors::owner(state, slot))
        .add("message", words::message(known.message) + &chain.unwrap_or_default())
        .add("age", descriptors::age(state, slot))
        .add("allocated at", words::source(state, known.source, usize::MAX))
        .add("its pool", format!("{allocs}, {frees}, {} refused", words::grouped(pool.refused)))
        .draw(pane.title(descriptors::name(state, slot)));
}
