//! The settings as a TOML file.

use ipcscope_query::Error;
use ipcscope_verdict::Source;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Glob, Settings, Written};

type Value<'a> = Spanned<DeValue<'a>>;

impl Settings {
    /// Reads the `[diff]` table of a file.
    pub fn parse(source: &Source) -> Result<Self, Error> {
        let root = DeTable::parse(&source.text).map_err(|error| {
            let help =
                "this file is TOML: quote values such as \"30%\", and names such as \"ctl.*\"";
            Error::new(&error.span().unwrap_or(0..0), error.message(), help).in_file(source)
        })?;
        let (file, mut settings) = (File(source), Self::default());
        for (key, value) in file.entries(root.get_ref()) {
            if !key.text.eq_ignore_ascii_case("diff") {
                let message = format!("`{}` is not a table of this file", key.text);
                return Err(key.mistake(message, "put the settings under `[diff]`"));
            }
            for (key, value) in file.table(value, "[diff]")? {
                settings.read(file, &key, value)?;
            }
        }
        Ok(settings)
    }

    fn read(&mut self, file: File<'_>, key: &Written<'_>, value: &Value<'_>) -> Result<(), Error> {
        match &*key.text.to_ascii_lowercase() {
            "skip" => self.skip_ns = file.scalar(value).time()?,
            "ignore" => {
                let names = value.get_ref().as_array().map_or(std::slice::from_ref(value), |it| it);
                self.ignored.extend(names.iter().map(|name| file.scalar(name).glob()));
            }
            "tolerance" => self.read_tolerances(file, None, value)?,
            "channel" => {
                for (name, value) in file.table(value, "[diff.channel.\"audio\"]")? {
                    self.read_tolerances(file, Some(name.glob()), value)?;
                }
            }
            _ => {
                return Err(key
                    .is_none_of("a key of `[diff]`", &["skip", "ignore", "tolerance", "channel"]));
            }
        }
        Ok(())
    }

    fn read_tolerances(
        &mut self,
        file: File<'_>,
        glob: Option<Glob>,
        table: &Value<'_>,
    ) -> Result<(), Error> {
        let header = if glob.is_some() { "[diff.channel.\"audio\"]" } else { "[diff.tolerance]" };
        for (key, value) in file.table(table, header)? {
            if value.get_ref().is_table() {
                let help = "name a channel in quotes, as in `[diff.channel.\"echo.reply\"]`";
                return Err(key.mistake(
                    format!("`{}` is a table, where a measure is expected", key.text),
                    help,
                ));
            }
            self.set(glob.clone(), &key, &file.scalar(value))?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct File<'a>(&'a Source);

type Entries<'a> = Vec<(Written<'a>, &'a Value<'a>)>;

impl<'a> File<'a> {
    /// In the order that they are written, since the later of two globs wins.
    fn entries(self, table: &'a DeTable<'a>) -> Entries<'a> {
        let mut entries = Vec::from_iter(table.iter().map(|(key, value)| {
            (Written { text: key.get_ref(), place: self.0.quote(key.span()) }, value)
        }));
        entries.sort_by_key(|(key, _)| key.place.span.start);
        entries
    }

    fn table(self, value: &'a Value<'a>, header: &str) -> Result<Entries<'a>, Error> {
        let table = value.get_ref().as_table().ok_or_else(|| {
            let help = format!("write `{header}` on a line, and its keys below it");
            self.scalar(value).mistake("a table is expected here", help)
        });
        Ok(self.entries(table?))
    }

    /// A string's contents, and any other value as it is written.
    fn scalar(self, value: &'a Value<'a>) -> Written<'a> {
        let text = value.get_ref().as_str().unwrap_or(&self.0.text[value.span()]);
        Written { text, place: self.0.quote(value.span()) }
    }
}
