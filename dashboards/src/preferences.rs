//! How the user wants the interface.

use ipcscope_query::Error;
use ipcscope_verdict::Source;

use crate::{Keymap, Layout, Theme, layout_file};

/// What flags and configuration files say of the interface.
#[derive(Clone, Debug)]
pub struct Preferences {
    /// Which keys do what.
    pub keymap: Keymap,
    /// Whether to leave the mouse to the terminal, which selects text with it.
    pub ignores_mouse: bool,
    /// The colours.
    pub theme: Theme,
    /// Whether to draw with nothing but ASCII.
    pub is_ascii: bool,
    /// The shipped ones, of which the overview is the first, and then the user's.
    pub(crate) layouts: Vec<Layout>,
    /// The one to open with, if the user has named one.
    pub(crate) first_layout: Option<usize>,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            keymap: Keymap::default(),
            ignores_mouse: false,
            theme: Theme::default(),
            is_ascii: false,
            layouts: layout_file::shipped(),
            first_layout: None,
        }
    }
}

impl Preferences {
    /// Every dashboard, in the order that they are offered in.
    pub fn layouts(&self) -> &[Layout] {
        &self.layouts
    }

    /// Adds the dashboard that `source` describes, in place of any other called `name`.
    pub fn add_layout(&mut self, name: &str, source: &Source) -> Result<(), Error> {
        let layout = Layout::parse(name, source)?;
        match self.layouts.iter_mut().find(|it| it.name() == layout.name()) {
            Some(namesake) => *namesake = layout,
            None => self.layouts.push(layout),
        }
        Ok(())
    }

    /// Has the interface open with the dashboard called `name`. The error suggests another.
    pub fn open_with(&mut self, name: &str) -> Result<(), String> {
        let (name, names) =
            (ipcscope_model::printable(name), self.layouts.iter().map(Layout::name));
        let place = names.clone().position(|it| it == name);
        let help = || ipcscope_values::suggestion(&name, names).unwrap_or_default();
        self.first_layout = Some(place.ok_or_else(help)?);
        Ok(())
    }
}
