//! How the terminal interface looks and is worked: flags, variables, and the tables `interface` and
//! `keys`.

use std::path::Path;

use anyhow::{Result, anyhow};
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use ipcscope_dashboards::{Preferences, Theme};
use ipcscope_query::Error;
use serde::Deserialize;
use toml::Spanned;

use super::Project;
use super::file::File;
use crate::input::read_source;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Open with this dashboard: a name, or a .toml file
    #[arg(long, env = "IPCSCOPE_LAYOUT", value_name = "NAME|FILE")]
    layout: Option<String>,

    /// The colours. NO_COLOR means mono
    #[arg(long, env = "IPCSCOPE_THEME", value_parser = theme())]
    theme: Option<Theme>,

    /// Draw with nothing but ASCII
    #[arg(long, env = "IPCSCOPE_ASCII", value_name = "YES|NO", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "yes")]
    #[arg(hide_possible_values = true)]
    ascii: Option<bool>,

    /// Whether to take the mouse. With --mouse=no the terminal selects text with it
    #[arg(long, env = "IPCSCOPE_MOUSE", value_name = "YES|NO", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "yes")]
    #[arg(hide_possible_values = true)]
    mouse: Option<bool>,
}

fn theme() -> impl TypedValueParser<Value = Theme> {
    PossibleValuesParser::new(Theme::NAMES).try_map(|name| name.parse::<Theme>())
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table, written `[interface]`")]
pub struct Written {
    layout: Option<Spanned<String>>,
    layouts: Vec<Spanned<String>>,
    theme: Option<Spanned<String>>,
    ascii: Option<bool>,
    mouse: Option<bool>,
}

impl Project {
    /// What the options say, and under them the files.
    pub fn preferences(&self, options: &Options) -> Result<Preferences> {
        let mut preferences = Preferences::default();
        for file in self.files().rev() {
            preferences.keymap.rebind(&file.source, &file.written.keys)?;
            preferences.theme = file.theme()?.unwrap_or(preferences.theme);
            for path in &file.written.interface.layouts {
                add_layout(&mut preferences, &file.input(path)?)?;
            }
        }
        let written =
            self.files().find_map(|file| Some((file, file.written.interface.layout.as_ref()?)));
        match (options.layout.as_deref().filter(|given| !given.is_empty()), written) {
            (Some(given), _) => open_given(&mut preferences, given)?,
            (None, Some((file, layout))) => file.open_with(&mut preferences, layout)?,
            (None, None) => {}
        }
        let says = |key: fn(&Written) -> Option<bool>| {
            self.files().find_map(|file| key(&file.written.interface))
        };
        let has_no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let theme = options.theme.or(has_no_colour.then_some(Theme::Mono));
        preferences.theme = theme.unwrap_or(preferences.theme);
        preferences.is_ascii = options.ascii.or(says(|it| it.ascii)) == Some(true);
        preferences.ignores_mouse = options.mouse.or(says(|it| it.mouse)) == Some(false);
        Ok(preferences)
    }

    /// Leaves out its own dashboards, which are about its own firmware.
    pub fn without_layouts(mut self) -> Self {
        if let Some(file) = &mut self.own {
            (file.written.interface.layout, file.written.interface.layouts) = Default::default();
        }
        self
    }
}

impl File {
    fn theme(&self) -> Result<Option<Theme>, Error> {
        let parse = |name: &Spanned<String>| {
            let unknown = |_| Error::unknown(&name.span(), name.get_ref(), "a theme", Theme::NAMES);
            name.get_ref().parse().map_err(unknown).map_err(|error| error.in_file(&self.source))
        };
        self.written.interface.theme.as_ref().map(parse).transpose()
    }

    fn open_with(&self, preferences: &mut Preferences, layout: &Spanned<String>) -> Result<()> {
        let name = match layout.get_ref() {
            path if is_path(path) => add_layout(preferences, &self.input(layout)?)?,
            name => name.clone(),
        };
        let mistake = |help| self.mistake(layout.span(), format!("`{name}` is not a layout"), help);
        Ok(preferences.open_with(&name).map_err(mistake)?)
    }
}

fn open_given(preferences: &mut Preferences, given: &str) -> Result<()> {
    let name = if is_path(given) { add_layout(preferences, given.as_ref())? } else { given.into() };
    preferences.open_with(&name).map_err(|help| anyhow!("`{name}` is not a layout; {help}"))
}

fn is_path(layout: &str) -> bool {
    Path::new(layout).extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
        || layout.contains(std::path::is_separator)
}

/// Gives its name.
fn add_layout(preferences: &mut Preferences, path: &Path) -> Result<String> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    preferences.add_layout(&name, &read_source(path)?)?;
    Ok(name)
}
