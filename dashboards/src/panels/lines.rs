//! How many lines each panel has to show, for a layout that fits it.

use super::{finding, trap};
use crate::list::List;
use crate::scope::Scope;
use crate::{Dashboard, slot};

/// With its heading, unless it is empty.
pub fn table(rows: usize) -> usize {
    rows + rows.min(1)
}

pub fn list(dashboard: &Dashboard, list: List) -> usize {
    table(list.len(dashboard.state()))
}

pub fn cores(dashboard: &Dashboard, scope: &Scope, _: u16) -> usize {
    let state = dashboard.state();
    table((0..state.cores.len()).filter(|&core| scope.has_core(state, core)).count())
}

pub fn channels(dashboard: &Dashboard, scope: &Scope, _: u16) -> usize {
    let state = dashboard.state();
    table(state.channel_order().iter().filter(|&&id| scope.has_channel(state, id)).count())
}

pub fn descriptors(dashboard: &Dashboard, scope: &Scope, _: u16) -> usize {
    let pools = slot::pools(dashboard.state());
    let pools = pools.filter(|(id, _)| scope.has_pool(dashboard.state(), *id));
    table(pools.map(|(_, pool)| pool.capacity()).sum())
}

pub fn trap(dashboard: &Dashboard, _: &Scope, width: u16) -> usize {
    unframed(!dashboard.state().traps.is_empty(), || trap::height(dashboard, width))
}

pub fn trap_backtrace(dashboard: &Dashboard, _: &Scope, _: u16) -> usize {
    let trap = dashboard.state().traps.get(dashboard.selection.trap);
    trap.and_then(|trap| trap.backtrace.as_ref()).map_or(0, |calls| calls.lines().len())
}

pub fn trap_events(dashboard: &Dashboard, _: &Scope, _: u16) -> usize {
    // How many there are is known only once the history has been asked.
    if dashboard.state().traps.is_empty() { table(0) } else { table(u8::MAX.into()) }
}

pub fn finding(dashboard: &Dashboard, _: &Scope, width: u16) -> usize {
    unframed(dashboard.finding().is_some(), || finding::height(dashboard, width))
}

fn unframed(has_any: bool, height: impl Fn() -> u16) -> usize {
    if has_any { usize::from(height()).saturating_sub(2) } else { 0 }
}
