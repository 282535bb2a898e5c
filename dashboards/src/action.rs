//! What a key means, and what comes of it.

use crate::{Request, View};

/// The rows that a page key moves by.
const PAGE: usize = 16;

/// Something that the user does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Go to this view.
    Show(View),
    /// Go to the view on the right.
    NextView,
    /// Go to the view on the left.
    PreviousView,
    /// Move the selection.
    Move(Step),
    /// Give the screen to the selected row's detail, or take it back. At the console, type.
    Detail,
    /// Undo the innermost thing that is open or held.
    Back,
    /// Stop or resume updating the view.
    Freeze,
    /// Show or hide idle and wake events.
    ToggleSleep,
    /// Open the injection prompt.
    Inject,
    /// Play the rest of a recording at once.
    SkipToEnd,
    /// Open or close the help.
    Help,
    /// Leave.
    Quit,
}

/// A move in a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// One row up.
    Up,
    /// One row down.
    Down,
    /// A page up.
    PageUp,
    /// A page down.
    PageDown,
    /// To the top.
    First,
    /// To the bottom.
    Last,
}

impl Step {
    /// Where it leads from `row`, in a list of `len` rows.
    pub(crate) fn from(self, row: usize, len: usize) -> usize {
        let last = len.saturating_sub(1);
        let row = row.min(last);
        match self {
            Self::Up => row.saturating_sub(1),
            Self::Down => last.min(row + 1),
            Self::PageUp => row.saturating_sub(PAGE),
            Self::PageDown => last.min(row + PAGE),
            Self::First => 0,
            Self::Last => last,
        }
    }
}

/// What an update leaves to its caller, because it takes I/O.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Pass this to whoever feeds the scene.
    Request(Request),
    /// Leave.
    Quit,
}
