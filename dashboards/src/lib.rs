//! ipcscope's terminal interface.
//!
//! A key goes through the `keymap` to an [`Action`], which updates the [`Dashboard`] with no I/O.
//! Drawing borrows the dashboard: `layout` places `panels` between the header and the footer.
//! Panels read a `Moment`, which is a copy of the [`Scene`], so they hold up nothing that feeds it.

mod action;
mod armed;
mod chrome;
#[cfg(test)]
mod crowd_tests;
mod dashboard;
mod exhibit;
mod judge;
mod kept;
mod keymap;
mod layout;
mod list;
mod list_layout;
mod log;
mod moment;
mod panels;
mod part;
mod part_layout;
mod pause;
mod payload;
mod prompt;
mod scene;
mod selection;
mod show;
mod slot;
mod terminal;
mod theme;
mod tile;
mod transcript;
mod update;
mod view;
mod widgets;
mod words;

pub use action::{Action, Control, Effect, Step};
pub use armed::Armed;
pub use dashboard::Dashboard;
pub use judge::is_violated;
pub use keymap::{BINDINGS, Binding};
pub use pause::At;
pub use scene::{Mode, Notice, Request, Scene};
pub use show::show;
pub use view::View;
