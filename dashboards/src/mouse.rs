//! What each place on the screen does. Drawing notes it, so the two cannot disagree.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use crate::{Action, Dashboard, Effect};

/// Two presses on one row within this time open it.
const DOUBLE_CLICK: Duration = Duration::from_millis(400);

/// Is given the pointer's place, and how far the wheel has turned down.
pub type Handler = Rc<dyn Fn(&mut Dashboard, Position, isize) -> Option<Effect>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gesture {
    /// Comes before any other in the same place.
    Focus,
    Click,
    /// A click, but a second one is Enter.
    Row,
    /// A click, and then each move until the button is let go.
    Drag,
    Wheel,
}

#[derive(Default)]
pub struct Mouse {
    /// Of the last frame. Later ones lie on top.
    spots: RefCell<Vec<(Rect, Gesture, Handler)>>,
    dragged: Option<(Rect, Handler)>,
    last_row: Option<(Position, Instant)>,
}

impl Mouse {
    pub fn note(&self, area: Rect, gesture: Gesture, handler: Handler) {
        self.spots.borrow_mut().push((area, gesture, handler));
    }

    /// Forgets all that was noted, for a new frame or beneath an overlay.
    pub fn clear(&self) {
        self.spots.borrow_mut().clear();
    }

    fn find(&self, at: Position, gestures: &[Gesture]) -> Option<(Rect, Gesture, Handler)> {
        let spots = self.spots.borrow();
        spots.iter().rfind(|spot| spot.0.contains(at) && gestures.contains(&spot.1)).cloned()
    }
}

impl Dashboard {
    /// Takes what the mouse did at `time`, on the screen as it was last drawn.
    pub fn point(&mut self, event: MouseEvent, time: Instant) -> Option<Effect> {
        let at = Position::new(event.column, event.row);
        match event.kind {
            _ if self.preferences.ignores_mouse || self.prompt.is_some() => None,
            MouseEventKind::Down(MouseButton::Left) => self.click(at, time),
            MouseEventKind::Drag(MouseButton::Left) => {
                let (area, handler) = self.mouse.dragged.clone()?;
                let x = at.x.clamp(area.x, area.right() - 1);
                handler(self, Position::new(x, at.y.clamp(area.y, area.bottom() - 1)), 0)
            }
            MouseEventKind::Up(_) => {
                self.mouse.dragged = None;
                None
            }
            MouseEventKind::ScrollUp => self.gesture(at, &[Gesture::Wheel], -1),
            MouseEventKind::ScrollDown => self.gesture(at, &[Gesture::Wheel], 1),
            _ => None,
        }
    }

    fn click(&mut self, at: Position, time: Instant) -> Option<Effect> {
        const PRESSES: [Gesture; 3] = [Gesture::Click, Gesture::Row, Gesture::Drag];
        // The first press may have scrolled another row under the pointer.
        if self.mouse.last_row.take().is_some_and(|it| it.0 == at && time - it.1 < DOUBLE_CLICK) {
            return self.update(Action::Detail);
        }
        self.mouse.dragged = None;
        match self.mouse.find(at, &PRESSES) {
            Some((_, Gesture::Row, _)) => self.mouse.last_row = Some((at, time)),
            Some((area, Gesture::Drag, handler)) => self.mouse.dragged = Some((area, handler)),
            _ => {}
        }
        self.gesture(at, &PRESSES, 0)
    }

    fn gesture(&mut self, at: Position, gestures: &[Gesture], notches: isize) -> Option<Effect> {
        if let Some((.., focus)) = self.mouse.find(at, &[Gesture::Focus]) {
            focus(self, at, notches);
        }
        let (.., handler) = self.mouse.find(at, gestures)?;
        handler(self, at, notches)
    }
}
