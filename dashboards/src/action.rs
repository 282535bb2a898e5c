//! What a key means, and what comes of it.

use crate::{Dashboard, Request, View};

/// The rows that a page key moves by.
const PAGE: isize = 16;

/// Something that the user does.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Go to this view.
    Show(View),
    /// Go to the view on the right.
    NextView,
    /// Go to the view on the left.
    PreviousView,
    /// Open the list of views and dashboards.
    PickView,
    /// Open that of dashboards alone.
    PickLayout,
    /// Give the focused panel the whole screen, or take it back.
    FullScreen,
    /// Give the focus to the next panel.
    NextPanel,
    /// Give it to the previous one.
    PreviousPanel,
    /// Move the selection.
    Move(Step),
    /// Move through the selected row's value, backtrace or source.
    Scroll(Step),
    /// Give the screen to the selected row's detail, or take it back. At the console, type.
    Detail,
    /// Undo the innermost thing that is open or held.
    Back,
    /// Show or hide idle and wake events.
    ToggleSleep,
    /// Open the injection prompt.
    Inject,
    /// Open it with the selected message.
    Resend,
    /// Open the prompt for a command, which begins so.
    Command(&'static str),
    /// Open it for a filter to search the log by.
    Search,
    /// Select the match before the selected event.
    OlderMatch,
    /// Select the one after it.
    NewerMatch,
    /// Show only the matches, or every event.
    ToggleMatches,
    /// Go to the event that the selected rule blames.
    ShowBlamed,
    /// Give the debugger an order.
    Debug(Control),
    /// Leave the mouse to the terminal, or take it again.
    ToggleMouse,
    /// Do what only one key does.
    Run(fn(&mut Dashboard) -> Option<Effect>),
    /// Open or close the help.
    Help,
    /// Leave.
    Quit,
}

/// An order to the debugger that has a key of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// Resume the halted cores, or if there are none, halt them all.
    HaltOrResume,
    /// Have the selected core execute one instruction.
    Step,
    /// Have it run to its next source line.
    Next,
    /// Remove the selected breakpoint or watch.
    Remove,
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
    /// To this row, as a click does.
    To(usize),
}

impl Step {
    /// How many rows down it goes, unless it goes to a place.
    pub(crate) fn rows(self) -> Option<isize> {
        match self {
            Self::Up => Some(-1),
            Self::Down => Some(1),
            Self::PageUp => Some(-PAGE),
            Self::PageDown => Some(PAGE),
            Self::First | Self::Last | Self::To(_) => None,
        }
    }

    /// Where it leads from `row`, in a list of `len` rows.
    pub(crate) fn from(self, row: usize, len: usize) -> usize {
        let last = len.saturating_sub(1);
        let end = match self {
            Self::First => 0,
            Self::To(row) => row.min(last),
            _ => last,
        };
        self.rows().map_or(end, |rows| row.min(last).saturating_add_signed(rows).min(last))
    }
}

/// What an update leaves to its caller, because it takes I/O.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Pass this to whoever feeds the scene.
    Request(Request),
    /// Put this on the terminal's clipboard.
    Copy(String),
    /// Leave.
    Quit,
}
