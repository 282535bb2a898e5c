//! Which panels each view has, and where, for the room that there is.

use ipcscope_trace::Custody;
use ratatui::layout::Constraint::{self, Fill, Length};
use ratatui::layout::Rect;

use crate::panels::{
    Panel, accumulators, backtrace, channel, channels, charts, console, contents, core, cores,
    descriptor, descriptors, event, events, finding, findings, latency, pools, queues, rule, rules,
    trap, traps, waiting, why,
};
use crate::scope::EVERYTHING;
use crate::tile::{Tile, beside, panel, stack};
use crate::{Dashboard, View, slot};

/// A body at least this large has room for charts beside the tables.
const ROOMY: (u16, u16) = (120, 30);

/// The height of a table of `rows`, with its frame and heading, but no more than `most`.
pub fn table_height(rows: usize, most: u16) -> Constraint {
    Length((rows.max(1) + 3).min(most.max(4).into()) as u16)
}

pub fn is_roomy(area: Rect) -> bool {
    area.width >= ROOMY.0 && area.height >= ROOMY.1
}

/// The overview is a layout file, which takes the place of this.
pub fn overview(_: &Dashboard, _: Rect) -> Tile {
    stack([])
}

/// A list of `rows` at the top of `area`.
fn list(rows: usize, area: Rect, list: Panel) -> (Constraint, Tile) {
    panel(table_height(rows, area.height * 11 / 20), list)
}

pub fn cores(dashboard: &Dashboard, area: Rect) -> Tile {
    if dashboard.is_expanded {
        return detail(View::Cores, is_roomy(area));
    }
    above_detail(
        list(dashboard.state().cores.len(), area, cores::draw),
        View::Cores,
        is_roomy(area),
    )
}

pub fn channels(dashboard: &Dashboard, area: Rect) -> Tile {
    match dashboard.state().channels.len() {
        // With nothing to select, every panel would give the same explanation.
        0 => Tile::Panel(channels::draw),
        _ if dashboard.is_expanded => detail(View::Channels, is_roomy(area)),
        _ if !is_roomy(area) => small_channels(dashboard, area),
        count => {
            // The facts, the slowest message and a few events fit below.
            let most = (area.height * 11 / 20).min(area.height - channel::HEIGHT - 11);
            above_detail(panel(table_height(count, most), channels::draw), View::Channels, true)
        }
    }
}

pub fn queues(dashboard: &Dashboard, area: Rect) -> Tile {
    let is_roomy = is_roomy(area);
    let list = match dashboard.state().channels.len() {
        0 => return Tile::Panel(queues::draw),
        _ if dashboard.is_expanded => return detail(View::Queues, is_roomy),
        count => list(count, area, queues::draw),
    };
    let count = accumulators::shown(dashboard, is_roomy).len();
    let height = if count == 0 { Length(0) } else { table_height(count, area.height / 5) };
    stack([
        list,
        panel(height, if is_roomy { accumulators::all } else { accumulators::selected }),
        (Fill(1), queue(dashboard, area)),
    ])
}

pub fn descriptors(dashboard: &Dashboard, area: Rect) -> Tile {
    let lists = |width| {
        let map =
            (pools::lines(dashboard, &EVERYTHING, width).max(2) + 2).min((area.height / 2).into());
        stack([panel(Length(map as u16), pools::draw), panel(Fill(1), descriptors::draw)])
    };
    if slot::pools(dashboard.state()).next().is_none() {
        Tile::Panel(pools::draw)
    } else if dashboard.is_expanded {
        one_descriptor(dashboard)
    } else if is_roomy(area) {
        beside([(Fill(11), lists(area.width * 11 / 20)), (Fill(9), one_descriptor(dashboard))])
    } else {
        lists(area.width)
    }
}

/// One that holds no message has only its state and its events to show.
fn one_descriptor(dashboard: &Dashboard) -> Tile {
    let is_free = dashboard.slot().is_some_and(|it| matches!(it.known.custody, Custody::Free));
    // While the cursor moves, panels that came and went would be hard to read.
    let is_bare = is_free && !dashboard.is_playing();
    let (facts, payload) = if is_bare { (Length(4), Length(0)) } else { (Length(8), Fill(1)) };
    stack([
        panel(facts, descriptor::draw),
        panel(payload, contents::draw),
        panel(Fill(1), events::of_descriptor),
    ])
}

pub fn events(dashboard: &Dashboard, area: Rect) -> Tile {
    match (dashboard.is_expanded, is_roomy(area)) {
        (true, is_roomy) => detail(View::Events, is_roomy),
        (false, true) => {
            let own = [panel(Fill(3), event::draw), panel(Fill(4), contents::draw)];
            let related =
                panel(if area.width >= 160 { Fill(6) } else { Length(0) }, events::related);
            let below = beside(Vec::from_iter(own.into_iter().chain([related])));
            stack([panel(Fill(1), events::log), (Length(12), below)])
        }
        (false, false) => {
            let below = beside([panel(Fill(1), event::draw), panel(Length(44), contents::draw)]);
            stack([panel(Fill(1), events::log), (Length(7), below)])
        }
    }
}

fn above_detail(list: (Constraint, Tile), view: View, is_roomy: bool) -> Tile {
    let below = match view {
        View::Cores if !is_roomy => {
            stack([panel(Length(7), core::draw), panel(Fill(1), events::of_core)])
        }
        _ => detail(view, is_roomy),
    };
    stack([list, (Fill(1), below)])
}

/// All about the selected row.
fn detail(view: View, is_roomy: bool) -> Tile {
    let columns = |left, right| beside([(Fill(2), left), panel(Fill(3), right)]);
    match (view, is_roomy) {
        (View::Cores, true) => {
            let charts = [panel(Fill(1), charts::load), panel(Fill(1), charts::core_events)];
            let left = stack([panel(Length(11), core::draw), (Fill(1), stack(charts))]);
            columns(left, events::of_core)
        }
        (View::Cores, false) => stack([
            panel(Length(7), core::draw),
            panel(Fill(1), charts::load),
            panel(Fill(1), charts::core_events),
        ]),
        (View::Channels, true) => {
            let figures = [panel(Fill(3), channel::draw), panel(Fill(2), latency::draw)];
            let charts = [panel(Fill(1), charts::traffic), panel(Fill(1), charts::latency)];
            let story = [panel(Length(6), why::of_channel), panel(Fill(1), events::of_channel)];
            stack([
                (Length(channel::HEIGHT), beside(figures)),
                (Fill(1), beside([(Fill(2), stack(charts)), (Fill(3), stack(story))])),
            ])
        }
        (View::Channels, false) => stack([
            panel(Length(channel::HEIGHT), channel::draw),
            (Fill(1), beside([panel(Fill(1), latency::draw), panel(Length(44), contents::draw)])),
            panel(Length(4), why::of_channel),
        ]),
        (View::Queues, _) => stack([panel(Fill(1), waiting::draw), panel(Fill(1), contents::draw)]),
        (View::Events, true) => {
            let own = stack([panel(Length(10), event::draw), panel(Fill(1), contents::draw)]);
            columns(own, events::related)
        }
        (View::Events, false) => stack([
            panel(Length(6), event::draw),
            panel(Fill(4), contents::draw),
            panel(Fill(3), events::related),
        ]),
        // The others lay out their own.
        _ => Tile::Panel(events::of_row),
    }
}

pub fn traps(dashboard: &Dashboard, area: Rect) -> Tile {
    let state = dashboard.state();
    if state.traps.is_empty() {
        return no_traps(dashboard, area);
    }
    let rows = state.traps.get(dashboard.selection.trap).and_then(|trap| trap.backtrace.as_ref());
    let rows = rows.map(|backtrace| backtrace.lines().len() as u16);
    let story =
        |width| panel(Length(trap::height(dashboard, width).min(area.height * 2 / 3)), trap::draw);
    let lead_up = |size| panel(size, events::before_trap);
    let detail = if is_roomy(area) {
        let calls =
            panel(Length(rows.map_or(0, |it| (it + 2).min(area.height / 2))), backtrace::of_trap);
        let left = stack([story(area.width / 2), calls, panel(Fill(1), findings::draw)]);
        beside([(Fill(1), left), lead_up(Fill(1))])
    } else {
        let calls = panel(Fill(1), backtrace::of_trap);
        match (rows, dashboard.is_expanded) {
            (Some(_), true) => stack([story(area.width), calls, lead_up(Fill(1))]),
            (Some(_), false) => stack([story(area.width), calls]),
            (None, _) => stack([story(area.width), lead_up(Fill(1))]),
        }
    };
    let list = table_height(state.traps.len(), area.height / 4);
    stack([
        panel(if dashboard.is_expanded { Length(0) } else { list }, traps::draw),
        (Fill(1), detail),
    ])
}

pub fn rules(dashboard: &Dashboard, area: Rect) -> Tile {
    let list = match dashboard.moment().standings.len() {
        0 => return Tile::Panel(rules::draw),
        _ if dashboard.is_expanded => return Tile::Panel(rule::draw),
        count => panel(table_height(count, area.height * 11 / 20), rules::draw),
    };
    if !is_roomy(area) {
        return stack([list, panel(Fill(1), rule::draw)]);
    }
    let height = Length(rule::height(dashboard, area.width).max(8).min(area.height / 3));
    stack([list, panel(height, rule::draw), panel(Fill(1), events::before_blamed)])
}

pub fn findings(dashboard: &Dashboard, area: Rect) -> Tile {
    let list = match dashboard.latest.state.findings.len() {
        0 => return Tile::Panel(findings::list),
        count => panel(table_height(count, area.height / 3), findings::list),
    };
    let height = finding::height(dashboard, area.width).max(8);
    if !is_roomy(area) && height > area.height * 2 / 5 {
        return stack([list, panel(Fill(1), finding::draw)]);
    }
    let height = Length(height.min(area.height / 2));
    stack([list, panel(height, finding::draw), panel(Fill(1), events::before_clue)])
}

pub fn console(dashboard: &Dashboard, area: Rect) -> Tile {
    let text = panel(Fill(2), console::draw);
    match dashboard.state().console.file_requests().len() {
        0 => text.1,
        _ if is_roomy(area) => beside([text, panel(Fill(1), console::file_requests)]),
        count => stack([text, panel(Length(count.min(4) as u16 + 2), console::file_requests)]),
    }
}

/// What is below the list of queues.
fn queue(dashboard: &Dashboard, area: Rect) -> Tile {
    if !is_roomy(area) {
        return beside([panel(Fill(3), waiting::draw), panel(Fill(2), charts::depth)]);
    }
    // The high-water mark, unlike the depth, does not make the panel jump about.
    let most = dashboard.channel().map_or(0, |(_, channel)| channel.depth_max as usize);
    let waiting = panel(table_height(most.max(4), area.height * 2 / 5), waiting::draw);
    let charts = stack([panel(Fill(1), charts::depth), panel(Fill(1), charts::latency)]);
    beside([(Fill(2), charts), (Fill(3), stack([waiting, panel(Fill(1), events::of_channel)]))])
}

/// With no trap to show, the room goes to other signs of trouble.
fn no_traps(dashboard: &Dashboard, area: Rect) -> Tile {
    let state = dashboard.state();
    let (traps, findings) = (
        panel(Length(5), traps::draw),
        panel(table_height(state.findings.len() * 2, area.height / 3), findings::draw),
    );
    if !is_roomy(area) {
        return stack([traps, findings, panel(Fill(1), events::of_trouble)]);
    }
    let left = stack([traps, findings, panel(Fill(1), charts::all_traffic)]);
    let right = stack([panel(Length(8), events::of_trouble), panel(Fill(1), events::newest)]);
    stack([
        panel(table_height(state.cores.len(), area.height / 4), cores::draw),
        (Fill(1), beside([(Fill(2), left), (Fill(3), right)])),
    ])
}

fn small_channels(dashboard: &Dashboard, area: Rect) -> Tile {
    let count = dashboard.state().channels.len();
    let height = if area.height >= 16 { channel::HEIGHT } else { 0 };
    let facts = panel(Length(height), channel::draw);
    // Three rows frame and head the table, and a chart needs four.
    if count + 3 + 4 > usize::from(area.height - height) {
        return stack([panel(Fill(1), channels::draw), facts]);
    }
    let charts = beside([panel(Fill(1), charts::traffic), panel(Fill(1), charts::latency)]);
    stack([panel(table_height(count, area.height), channels::draw), facts, (Fill(1), charts)])
}
