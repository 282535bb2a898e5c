//! The panels below the graph, which are about its selected arrow.

use ipcscope_model::ChannelId;
use ipcscope_trace::{Channel, State};
use ratatui::style::Style;

use super::graph::route;
use super::label;
use super::trouble::Trouble;
use crate::panels::{self, channel, channels, charts, queues, series};
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::widgets::wrap;
use crate::{Dashboard, theme, words};

const NO_ARROW: &str = "No arrow is selected.";

type Row<'a> = (&'a Channel, Option<Trouble>);

/// Its channel, or those of its bundle, worst first.
pub fn channels(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let Some(link) = dashboard.flow.topology.link() else {
        return pane.title("Channel").explain(NO_ARROW);
    };
    if let [id] = link.channels[..] {
        return channel::facts(dashboard, pane, id);
    }
    let troubles = Trouble::of_channels(state);
    let row = |id: &ChannelId| (&state.channels[id.index()], troubles[id.index()].clone());
    let rows: Vec<Row> = link.channels.iter().map(row).collect();
    let columns = [
        Column::text("name", 16, |row: &Row| row.0.name.clone())
            .holding(rows.iter().map(|row| row.0.name.as_str().into())),
        Column::figure("rate", 7, |row: &Row| words::rate(row.0.rate(state.now_ns))),
        Column::figure("depth", 7, |row: &Row| queues::depth(row.0)),
        Column::figure("lat. p99", 8, |row: &Row| channels::latency(row.0, 99.0)).optional(1),
        Column::text("trouble", 20, |row: &Row| {
            row.1.as_ref().map(Trouble::span).unwrap_or_default()
        }),
    ];
    Table::new(columns).draw(pane.title(route(state, link.ends)), &rows);
}

/// Those about its channels, or if there are none, all of them.
pub fn findings(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, link) = (dashboard.state(), dashboard.flow.topology.link());
    let is_its = |id| link.as_ref().is_some_and(|link| link.channels.contains(&id));
    let own = Vec::from_iter(state.findings.iter().filter(|it| it.channel.is_some_and(is_its)));
    let Some(link) = link.as_ref().filter(|_| !own.is_empty()) else {
        return panels::findings::draw(dashboard, pane);
    };
    let width = pane.inner().width;
    let lines = own.into_iter().take(pane.area.height.into()).flat_map(|finding| {
        let margin = vec![panels::findings::badge(finding.severity), " ".into()];
        wrap::hanging(margin, &finding.message, theme::PLAIN, width)
    });
    pane.title(format!("Findings of {}", label::name(state, link))).lines(lines);
}

pub fn rate(dashboard: &Dashboard, pane: &mut Pane) {
    chart(dashboard, pane, ("Rate", theme::TRAFFIC), series::traffic, words::rate);
}

pub fn depth(dashboard: &Dashboard, pane: &mut Pane) {
    chart(dashboard, pane, ("Depth", theme::BACKLOG), series::depth, |top| top.to_string());
}

fn chart(
    dashboard: &Dashboard,
    pane: &mut Pane,
    (figure, style): (&str, Style),
    series: fn(&State, &Channel) -> Vec<f64>,
    label: fn(f64) -> String,
) {
    let state = dashboard.state();
    let Some(link) = dashboard.flow.topology.link() else {
        return pane.title(figure).explain(NO_ARROW);
    };
    let sum = series::sum(link.summands(state).map(|channel| series(state, channel)));
    pane.title(format!("{figure} of {}", label::name(state, &link)));
    charts::history(pane, &sum, style, label);
}
