//! Which rows there are, and which of them there is room for.

use std::cmp::Reverse;
use std::collections::HashSet;

use ipcscope_history::overview::Track;
use ipcscope_model::{ChannelId, ContextId, PoolId};
use ipcscope_trace::{Subject, Usage};
use ratatui::text::Span;

use super::sheet::{Sheet, number};
use super::strip::Strip;
use super::{lanes, marks, queues};
use crate::scope::Scope;
use crate::{Dashboard, theme, words};

/// So many of the fullest queues come before any task.
const FEW_QUEUES: usize = 3;

/// So many are shown even if they are empty.
const SOME_QUEUES: usize = 8;

/// The worth of the rows that only fill spare room, of those with nothing in the window, and of those
/// that show only when selected.
const LESSER: u8 = 10;
const EMPTY: u8 = 20;
const UNWANTED: u8 = u8::MAX;

/// The most lines that a lane grows to, and a channel's row.
const TALLEST_LANE: u16 = 4;
const TALLEST: u16 = 7;

/// Cores are by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Findings,
    Lane(u8),
    Messages(u8),
    Work(u8, ContextId),
    Atomic(u8),
    Wait(u8, Subject),
    /// Of a channel or a pool.
    Depth(Subject),
    Latency(ChannelId),
}

impl Row {
    pub fn core(self) -> Option<u8> {
        match self {
            Self::Lane(core) | Self::Messages(core) | Self::Atomic(core) => Some(core),
            Self::Work(core, _) | Self::Wait(core, _) => Some(core),
            Self::Findings | Self::Depth(_) | Self::Latency(_) => None,
        }
    }

    pub fn channel(self) -> Option<ChannelId> {
        if let Self::Depth(Subject::Channel(id)) | Self::Latency(id) = self {
            Some(id)
        } else {
            None
        }
    }

    /// The one that it draws, if it draws just one.
    pub fn track(self) -> Option<Track> {
        match self {
            Self::Work(core, id) => Some(Track::Inside(core, id)),
            Self::Atomic(core) => Some(Track::Atomic(core)),
            Self::Wait(core, subject) => Some(Track::Awaits(core, subject)),
            Self::Depth(id) => Some(Track::Depth(id)),
            Self::Latency(id) => Some(Track::Latency(id)),
            Self::Findings | Self::Lane(_) | Self::Messages(_) => None,
        }
    }

    pub fn name(self, sheet: &Sheet) -> Span<'static> {
        match self {
            Self::Findings => Span::styled("findings", theme::STRONG),
            Self::Lane(core) => words::core(sheet.state, core.into()).patch_style(theme::STRONG),
            Self::Messages(_) => " messages".into(),
            Self::Work(_, id) if lanes::usage(sheet, id) == Usage::Interrupt => {
                format!(" ↯{}", sheet.name(Subject::Context(id))).into()
            }
            Self::Work(_, id) => format!(" {}", sheet.name(Subject::Context(id))).into(),
            Self::Atomic(_) => " atomic".into(),
            Self::Wait(_, subject) => format!(" wait {}", sheet.name(subject)).into(),
            Self::Depth(pool @ Subject::Pool(_)) => {
                Span::styled(format!("pool {}", sheet.name(pool)), theme::BACKLOG)
            }
            Self::Depth(channel) => Span::styled(sheet.name(channel).to_owned(), theme::BACKLOG),
            Self::Latency(_) => " latency".into(),
        }
    }

    pub fn strip(self, sheet: &Sheet, height: u16) -> Strip {
        match self {
            Self::Findings => marks::findings(sheet),
            Self::Lane(core) => lanes::lane(sheet, core, height),
            Self::Messages(core) => marks::messages(sheet, core),
            Self::Work(core, id) => lanes::work(sheet, core, id),
            Self::Atomic(core) => lanes::atomic(sheet, core),
            Self::Wait(core, subject) => lanes::wait(sheet, core, subject),
            Self::Depth(id) => queues::depth(sheet, id, height),
            Self::Latency(id) => queues::latency(sheet, id, height),
        }
    }
}

/// Every row, from the top. The channels with most backlog in the window come first.
pub fn listed(sheet: &Sheet, known: &HashSet<Track>, scope: &Scope) -> Vec<Row> {
    let state = sheet.state;
    let of_track = |track: &Track| match *track {
        Track::Inside(core, id) => Some(Row::Work(core, id)),
        Track::Atomic(core) => Some(Row::Atomic(core)),
        Track::Awaits(core, subject) => Some(Row::Wait(core, subject)),
        _ => None,
    };
    let lanes = (0..state.cores.len() as u8).flat_map(|it| [Row::Lane(it), Row::Messages(it)]);
    let mut of_cores: Vec<_> = lanes.chain(known.iter().filter_map(of_track)).collect();
    of_cores.retain(|row| row.core().is_some_and(|core| scope.has_core(state, core.into())));
    of_cores.sort_by_key(|&row| match row {
        Row::Work(core, id) if lanes::usage(sheet, id) == Usage::Interrupt => {
            (core, 2, (0, id.index()))
        }
        Row::Work(core, id) => (core, 1, (0, id.index())),
        Row::Atomic(core) => (core, 3, (0, 0)),
        Row::Wait(core, subject) => (core, 4, number(subject)),
        _ => (row.core().unwrap_or(0), 0, (0, 0)),
    });

    let mut channels: Vec<_> = ChannelId::all().take(state.channels.len()).collect();
    channels.retain(|&id| scope.has_channel(state, id));
    // Only a backlog twice as large changes the order, or rows would swap at every move.
    channels.sort_by_cached_key(|&id| {
        Reverse(sheet.total(Track::Depth(Subject::Channel(id))).checked_ilog2())
    });
    let of_channels = channels.into_iter().flat_map(|id| {
        let latency = known.contains(&Track::Latency(id)).then_some(Row::Latency(id));
        [Row::Depth(Subject::Channel(id))].into_iter().chain(latency)
    });
    let pools = PoolId::all().take(state.pools.len()).filter(|&id| scope.has_pool(state, id));
    let of_pools = pools.map(|id| Row::Depth(Subject::Pool(id)));
    let findings = (!state.findings.is_empty()).then_some(Row::Findings);
    findings.into_iter().chain(of_cores).chain(of_pools).chain(of_channels).collect()
}

pub fn selected(dashboard: &Dashboard, listed: &[Row]) -> Option<Row> {
    let first_lane = listed.iter().find(|row| matches!(row, Row::Lane(_))).or(listed.first());
    dashboard.timeline.row.filter(|row| listed.contains(row)).or(first_lane.copied())
}

/// The rows that matter most, each with its top and its height, in `room` lines.
pub fn place(
    sheet: &Sheet,
    listed: &[Row],
    selected: Option<Row>,
    room: u16,
) -> Vec<(Row, u16, u16)> {
    let mut queues = 0;
    let mut chosen: Vec<_> = (listed.iter().enumerate())
        .map(|(index, &row)| {
            queues += usize::from(matches!(row, Row::Depth(Subject::Channel(_))));
            (worth(sheet, row, selected, queues), index)
        })
        .collect();
    chosen.retain(|(worth, _)| worth.0 != UNWANTED);
    chosen.sort();
    // Space between the groups, and a second line for each lane, come before the lesser rows.
    let lanes = listed.iter().filter(|row| matches!(row, Row::Lane(_))).count();
    let needed = chosen.partition_point(|(worth, _)| worth.0 < LESSER);
    let most = needed.max(usize::from(room).saturating_sub(2 * lanes + 1)).min(room.into());
    // Empty rows keep the others in their places from zoom to zoom, but only if all of them fit.
    if chosen.len() > most {
        chosen.retain(|(worth, _)| worth.0 != EMPTY);
    }
    chosen.truncate(most);
    chosen.sort_by_key(|(_, index)| *index);
    let mut rows: Vec<_> = chosen.into_iter().map(|(_, index)| (listed[index], 0, 1)).collect();

    let mut spare = room - rows.len() as u16;
    let is_start =
        |&at: &usize| rows[at].0.core() != rows[at - 1].0.core() && rows[at - 1].0 != Row::Findings;
    let starts: Vec<_> = (1..rows.len()).filter(is_start).collect();
    if let Some(left) = spare.checked_sub(starts.len() as u16) {
        starts.into_iter().for_each(|at| rows[at].1 = 1);
        spare = left;
    }
    for height in 2..=TALLEST {
        let sorts: [fn(&Row) -> bool; 3] = [
            |row| matches!(row, Row::Lane(_)),
            |row| matches!(row, Row::Depth(_)),
            |row| matches!(row, Row::Latency(_)),
        ];
        for is_it in sorts.iter().skip((height > TALLEST_LANE).into()) {
            let count = rows.iter().filter(|(row, ..)| is_it(row)).count() as u16;
            if let Some(left) = spare.checked_sub(count) {
                rows.iter_mut().filter(|(row, ..)| is_it(row)).for_each(|row| row.2 += 1);
                spare = left;
            }
        }
    }
    let mut bottom = 0;
    for (_, top, height) in &mut rows {
        *top += bottom;
        bottom = *top + *height;
    }
    rows
}

/// The least comes first. `queue` is how many channels are listed down to this row.
fn worth(sheet: &Sheet, row: Row, selected: Option<Row>, queue: usize) -> (u8, Reverse<u64>) {
    let is_near =
        selected.is_some_and(|it| (it.core(), it.channel()) == (row.core(), row.channel()));
    let is_chosen = row.channel().is_some_and(|id| id.index() == sheet.dashboard.selection.channel);
    let amount = row.track().filter(|_| row.core().is_some()).map_or(0, |track| sheet.total(track));
    let has_any = || row.track().is_some_and(|track| sheet.figures(track).any(|it| it != 0));
    let class = match row {
        _ if Some(row) == selected => 0,
        Row::Depth(pool @ Subject::Pool(_)) => {
            let most = sheet.figures(Track::Depth(pool)).max().unwrap_or(0);
            match queues::capacity(sheet, pool) {
                Some(capacity @ 2..) if most >= capacity - capacity / 4 => 5,
                _ if most != 0 => LESSER + 1,
                _ => EMPTY,
            }
        }
        Row::Lane(_) | Row::Depth(_) if is_near => 1,
        Row::Lane(_) => 2,
        Row::Depth(_) if is_chosen => 3,
        Row::Findings if sheet.landmarks().any(|(_, it)| it.sign.is_finding()) => 3,
        Row::Depth(_) if queue == 1 => 4,
        Row::Messages(_) if is_near => 4,
        Row::Messages(_) => 5,
        Row::Depth(_) if queue <= FEW_QUEUES && has_any() => 6,
        Row::Latency(_) if is_chosen && has_any() => 6,
        Row::Work(..) | Row::Atomic(_) if amount != 0 => 7,
        Row::Wait(..) if amount != 0 => 8,
        Row::Findings => 9,
        Row::Depth(_) if queue <= SOME_QUEUES && has_any() => LESSER,
        Row::Depth(_) if has_any() => LESSER + 1,
        Row::Latency(_) if queue <= SOME_QUEUES && has_any() => LESSER + 2,
        Row::Work(..) | Row::Atomic(_) | Row::Wait(..) => EMPTY,
        Row::Depth(_) if queue <= SOME_QUEUES => EMPTY,
        Row::Latency(_) if queue <= FEW_QUEUES => EMPTY,
        Row::Depth(_) | Row::Latency(_) => UNWANTED,
    };
    (class, Reverse(amount))
}
