//! ipcscope's terminal interface.
//!
//! A key goes through the `keymap` to an [`Action`], which updates the [`Dashboard`] with no I/O.
//! Drawing borrows the dashboard: a `view` or a `layout_file` places `panels`
//! between the header and the footer.
//! Panels read a `Moment`, which is a copy of the [`Scene`], so they hold up nothing that feeds it.

mod action;
mod armed;
mod chrome;
mod clue;
mod copy;
#[cfg(test)]
mod crowd_tests;
mod dashboard;
mod flow;
mod frame;
mod inquiry;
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
mod payload;
mod picker;
mod preferences;
mod prompt;
mod round;
mod scene;
mod scope;
mod search;
mod selection;
mod show;
mod sift;
mod slot;
mod snapshot;
mod tables;
mod terminal;
mod theme;
mod tile;
mod timeline;
mod tracker;
mod transcript;
mod travel;
mod update;
mod view;
mod widgets;
mod words;
mod words_in_toml;

pub use action::{Action, Control, Effect, Step};
pub use armed::Armed;
pub use dashboard::Dashboard;
pub use ipcscope_history::At;
pub use judge::is_violated;
pub use keymap::{Keymap, Keys};
pub use layout_file::Layout;
pub use panels::named::panels_in_markdown;
pub use preferences::Preferences;
pub use prompt::travel::parse_at;
pub use scene::{Mode, Notice, Opening, Request, Scene};
pub use show::show;
pub use theme::Theme;
pub use travel::state_at;
pub use view::View;
