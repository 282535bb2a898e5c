//! A snapshot's cores, and the selected one's registers.

use ipcscope_inspect::Core;

use super::list;
use crate::panels::finding::figure_row;
use crate::panels::{self, name_column};
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, View};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(browser) = &dashboard.browser else { return };
    let cores = &browser.inspection.cores;
    pane.title("Cores");
    if cores.is_empty() {
        return pane.explain("A dump of memory says nothing of the cores.");
    }
    let columns = [
        name_column("core", cores, |core: &Core| core.name.clone()),
        Column::text("state", 10, Core::state_name).filling(),
    ];
    list(dashboard, pane, columns, cores);
}

pub fn registers(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(browser) = &dashboard.browser else { return };
    let Some(core) = browser.inspection.cores.get(browser.row(View::Cores)) else { return };
    pane.title(format!("Registers of {}", core.name));
    if core.registers.is_empty() {
        return pane.explain("Only a halted core shows its registers, and inspect halts none.");
    }
    let lines = panels::registers::grid(&core.registers, pane.inner().width);
    dashboard.draw_detail(pane, lines, 0);
}

/// What became of the CPU whose registers came with the dumps.
pub fn tricore(dashboard: &Dashboard, pane: &mut Pane) {
    let report = dashboard.browser.as_ref().and_then(|it| it.inspection.tricore.as_ref());
    let lines = report.iter().flat_map(|report| report.lines());
    let lines = lines.flat_map(|line| figure_row(&line, pane.inner().width)).collect();
    dashboard.draw_detail(pane.title("TriCore"), lines, 0);
}
