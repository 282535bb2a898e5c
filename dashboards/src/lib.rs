//! ipcscope's terminal interface.
//!
//! A key goes through the `keymap` to an [`Action`], which updates the [`Dashboard`] with no I/O.
//! Drawing borrows the dashboard: a `view` or a `layout_file` places `panels`
//! between the header and the footer.
//! Panels read a `Moment`, which is a copy of the [`Scene`], so they hold up nothing that feeds it.

mod action;
mod armed;
mod chrome;
mod copy;
#[cfg(test)]
mod crowd_tests;
mod dashboard;
mod exhibit;
mod frame;
mod judge;
mod kept;
mod keymap;
mod layout;
mod layout_file;
mod list;
mod list_layout;
mod log;
mod moment;
mod mouse;
mod panels;
mod part;
mod part_layout;
mod pause;
mod payload;
mod picker;
mod preferences;
mod prompt;
mod scene;
mod scope;
mod selection;
mod show;
mod slot;
mod tables;
mod terminal;
mod theme;
mod tile;
mod transcript;
mod update;
mod view;
mod widgets;
mod words;
mod words_in_toml;

pub use action::{Action, Control, Effect, Step};
pub use armed::Armed;
pub use dashboard::Dashboard;
pub use judge::is_violated;
pub use keymap::{Keymap, Keys};
pub use layout_file::Layout;
pub use panels::named::panels_in_markdown;
pub use pause::At;
pub use preferences::Preferences;
pub use scene::{Mode, Notice, Request, Scene};
pub use show::show;
pub use theme::Theme;
pub use view::View;
