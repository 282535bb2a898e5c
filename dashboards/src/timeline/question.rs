//! Asks the history for a picture.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use ipcscope_history::overview::{Artist, Picture, Track, Window};
use ipcscope_history::{Error, History};

use crate::Dashboard;
use crate::inquiry::{Errand, Question};
use crate::travel::Position;

/// What lasts from one picture to the next, off the drawing thread.
#[derive(Clone, Default)]
pub struct Studio(Arc<Mutex<(Artist, HashSet<Track>)>>);

impl PartialEq for Studio {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone, PartialEq)]
pub struct Commission {
    canvas: Window,
    /// While the canvas reaches past the end of the trace, that end and the host's time in quarters
    /// of a second, as the newest summary comes a little after its events.
    edge: Option<(Position, u128)>,
    studio: Studio,
}

pub struct Answer {
    pub picture: Picture,
    /// The tracks of all pictures so far, so that rows keep their places from zoom to zoom.
    pub known: HashSet<Track>,
}

impl Question for Commission {
    type Answer = Answer;

    fn answer(&self, history: &History, errand: &Errand) -> Result<Answer, Error> {
        let (artist, known) = &mut *self.studio.0.lock().unwrap_or_else(PoisonError::into_inner);
        let picture = artist.paint(history, self.canvas, errand.cancel())?;
        known.extend(picture.tracks.keys());
        Ok(Answer { picture, known: known.clone() })
    }
}

/// The newest picture, which may still be of an earlier window.
pub fn ask(dashboard: &Dashboard, window: Window) -> Option<Rc<Answer>> {
    let canvas = if dashboard.timeline.column_ns.is_some() { around(window) } else { window };
    let (end, host_time) = (dashboard.extent().1, dashboard.latest.state.link.host_time);
    let edge = (end.time_ns < canvas.until_ns()).then_some((end, host_time.as_millis() / 250));
    let studio = dashboard.timeline.studio.clone();
    dashboard.consult(Commission { canvas, edge, studio }).answer
}

/// `window` with a margin on each side, which stays the same while it moves by half its width.
fn around(window: Window) -> Window {
    let half = window.columns / 2 + 1;
    let first = (window.first - window.first % half as u64).saturating_sub(half as u64 / 2);
    Window { first, columns: window.columns + 2 * half, ..window }
}
