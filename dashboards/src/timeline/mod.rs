//! The Timeline view: what each core did, and what waited in each channel, against time.
//!
//! `zoom` chooses a window, and `question` asks the history for a picture of it. A `sheet` reads that
//! picture by the screen's columns. `rows` chooses what there is room for, each row becomes a
//! `strip` of `ink`, and the `ruler`, the selected `message` and the `caption` go around and over them.

mod caption;
mod ink;
mod keys;
mod lanes;
mod marks;
mod message;
mod question;
mod queues;
mod rows;
mod ruler;
mod sheet;
mod stops;
mod strip;
mod zoom;

use std::cell::{Cell, RefCell};

use ipcscope_history::overview::Window;
use ipcscope_model::{MessageId, Nanos};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::flow::READING;
use crate::panels::events;
use crate::tile::Tile;
use crate::view::Page;
use crate::widgets::pane::{Pane, write};
use crate::{Dashboard, round, theme, words};
use ink::Legend;
use question::Studio;
use rows::Row;
use sheet::Sheet;
use strip::Strip;

pub const PAGE: Page = Page::new(|_, _| Tile::Panel(draw)).keys(keys::KEYS).update(keys::update);

/// The rows of the ruler.
const RULER: u16 = 2;

/// What the user has chosen to see.
#[derive(Default)]
pub(crate) struct Timeline {
    /// The time in a column. `None` fits the whole trace, however it grows.
    column_ns: Option<u64>,
    /// `None` is the first core's lane.
    row: Option<Row>,
    /// The columns as last drawn, as only drawing knows how many fit.
    shown: Cell<Option<Window>>,
    /// Likewise, the rows that could be selected.
    listed: RefCell<Vec<Row>>,
    /// Likewise, the message that was selected.
    pub message: Cell<Option<MessageId>>,
    studio: Studio,
}

/// The parts of the panel.
struct Plan {
    /// For the rows' names, on the left.
    gutter: Rect,
    /// The columns of time, from the ruler to the last row.
    plot: Rect,
    caption: Rect,
}

impl Plan {
    fn of(area: Rect) -> Self {
        let lines = u16::from(area.height >= 8) + u16::from(area.height >= 14);
        let (width, height) = ((area.width / 4).clamp(9, 28).min(area.width), area.height - lines);
        Self {
            gutter: Rect { width, height, ..area },
            plot: Rect { x: area.x + width, width: area.width - width, height, ..area },
            caption: Rect { y: area.y + height, height: lines, ..area },
        }
    }
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Plan { gutter, plot, caption } = Plan::of(pane.title("Timeline").inner());
    if dashboard.extent().1.event == 0 {
        return pane.explain(events::NO_EVENTS);
    } else if plot.width < 2 || plot.height <= RULER {
        return;
    }
    let window = zoom::window(dashboard, plot.width.into());
    dashboard.timeline.shown.set(Some(window));
    let Some(answer) = question::ask(dashboard, window) else {
        return pane.explain(READING);
    };
    let mut sheet = Sheet::new(dashboard, &answer.picture, window);
    let listed = rows::listed(&sheet, &answer.known, pane.scope);
    let selected = rows::selected(dashboard, &listed);
    sheet.message = message::selected(&sheet, selected);
    dashboard.timeline.message.set(sheet.message.map(|flight| flight.message));
    let placed = rows::place(&sheet, &listed, selected, plot.height - RULER);

    let mut legend = Legend::default();
    let (mut places, mut strips) = (Vec::new(), Vec::new());
    for &(row, top, height) in &placed {
        let (y, strip) = (plot.y + RULER + top, row.strip(&sheet, height));
        strip.paint(pane.buffer, Rect { y, height, ..plot }, &mut legend);
        name(pane, Rect { y, height, ..gutter }, row.name(&sheet), &strip, Some(row) == selected);
        places.push((row, Rect { y, height, ..gutter.union(plot) }));
        strips.push((strip, Rect { y, height, ..plot }));
    }
    ruler::draw(&sheet, pane.buffer, gutter, plot);
    strips.iter().for_each(|(strip, area)| strip.inscribe(pane.buffer, *area));
    sheet
        .message
        .iter()
        .for_each(|flight| message::join(&sheet, flight, pane.buffer, plot, &places));
    caption::draw(&sheet, selected, pane.buffer, caption);

    let hidden = listed.len() - placed.len();
    pane.status(status(&sheet, hidden, pane.area.width));
    match dashboard.shown_search() {
        Some(search) => {
            let here = dashboard.log_row(dashboard.cursor().event);
            events::tell_of_matches(dashboard, pane, search, here);
        }
        None => _ = pane.legend(legend.line(pane.area.width.saturating_sub(4).into())),
    }
    keys::take_mouse(pane, plot, window, places);
    dashboard.timeline.listed.replace(listed);
}

/// Writes a row's name, and on the right its figure, where there is room for both.
fn name(pane: &mut Pane, area: Rect, mut name: Span, strip: &Strip, is_selected: bool) {
    if let Some(scale) = &strip.scale {
        write(pane.buffer, area, &Line::styled(scale, theme::MUTED).right_aligned());
    }
    if strip.figure.is_empty() {
        name.style = theme::MUTED;
    }
    let figure = Span::styled(if area.width >= 16 { &*strip.figure } else { "" }, theme::MUTED);
    let area = Rect::new(area.x, area.bottom() - 1, area.width - 1, 1);
    let room = area.width.saturating_sub(figure.width() as u16 + u16::from(figure.width() > 0));
    if is_selected {
        name.style = theme::SELECTED;
        write(
            pane.buffer,
            Rect { x: area.x - 1, width: 1, ..area },
            &Line::styled("▸", theme::ACCENT),
        );
    }
    write(pane.buffer, Rect { width: room, ..area }, &name.into());
    write(pane.buffer, area, &Line::from(figure).right_aligned());
}

/// The scale, and what is not shown, as far as the top edge has room.
fn status(sheet: &Sheet, hidden: usize, width: u16) -> Line<'static> {
    let window = sheet.window;
    let across = match sheet.dashboard.timeline.column_ns {
        None => format!("all {}", Nanos(zoom::length(&zoom::extent(sheet.dashboard)))),
        Some(_) => format!("{} across", Nanos(window.until_ns() - window.since_ns())),
    };
    let parts = [
        sheet.is_stand_in().then(|| "reading…".to_owned()),
        Some(across),
        (hidden > 0).then(|| format!("{} hidden", words::counted(hidden as u64, "row"))),
        Some(format!("{} a column", round::time(window.column_ns))),
    ];
    let mut text = String::new();
    for part in parts.into_iter().flatten() {
        if text.chars().count() + part.chars().count() + 18 <= width.into() {
            text += &format!("{}{part}", if text.is_empty() { "" } else { ", " });
        }
    }
    Line::styled(text, theme::MUTED)
}
