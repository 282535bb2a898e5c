//! A snapshot's registry: its rings, and their endpoints.

use ipcscope_inspect::Endpoint;
use ratatui::text::Line;

use super::list;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Role};
use crate::widgets::wrap;
use crate::{Dashboard, theme};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(browser) = &dashboard.browser else { return };
    let (inspection, width) = (&browser.inspection, pane.inner().width);
    pane.title("Rings");
    if inspection.rings.is_empty() {
        return pane.explain("No rpmsg or icmsg ring was found. Name one with --ring.");
    }
    let mut lines = Vec::new();
    for (place, located) in inspection.rings.iter().enumerate() {
        let own = inspection.queues.iter().filter(|queue| queue.ring == Some(place));
        let names = Vec::from_iter(own.map(|queue| &*queue.name)).join(", ");
        lines.push(Line::styled(format!("{}  {names}", place + 1), theme::STRONG));
        lines.extend(wrap::hanging("   ", &located.ring.to_string(), theme::ACCENT, width));
        lines.extend(wrap::hanging("   ", &located.grounds(), theme::PLAIN, width));
    }
    dashboard.draw_detail(pane, lines, 0);
}

pub fn endpoints(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(browser) = &dashboard.browser else { return };
    let columns = [
        Column::text("endpoint", 14, |it: &Endpoint| format!("{} {}", it.side.name(), it.address)),
        Column::figure("ring", 4, |it: &Endpoint| (it.ring + 1).to_string()),
        Column::figure("waiting", 7, |it: &Endpoint| it.waiting.to_string()),
        Column::text("announced name", 20, Endpoint::label).role(Role::Name).filling(),
    ];
    pane.title("Endpoints").legend(Line::styled("as far as the buffers still tell", theme::MUTED));
    list(dashboard, pane, columns, &browser.inspection.endpoints);
}
