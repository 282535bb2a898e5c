//! The `[keys]` table of a configuration.

use std::collections::BTreeMap;

use ipcscope_query::{Error, Span};
use ipcscope_verdict::Source;
use serde::Deserialize;
use toml::Spanned;

use super::{Keymap, Stroke, all_keys};
use crate::words_in_toml::Words;

/// Actions by name, each with a key or a list of keys in place of its own.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Keys(BTreeMap<Spanned<String>, Spanned<Words>>);

impl Keymap {
    /// Applies `keys`, which were read from `source`. After an error, nothing has changed.
    pub fn rebind(&mut self, source: &Source, keys: &Keys) -> Result<(), Error> {
        *self = self.clone().with(keys).map_err(|error| error.in_file(source))?;
        Ok(())
    }

    fn with(mut self, keys: &Keys) -> Result<Self, Error> {
        let names: Vec<_> = all_keys().map(|(_, key)| key.name()).collect();
        let mut written = Vec::new();
        for (name, words) in &keys.0 {
            if !names.contains(name.get_ref()) {
                let near = ipcscope_values::closest(name.get_ref(), names.iter().map(|it| &**it));
                let help = near.map_or("docs/keys.md lists their names".into(), |near| {
                    format!("did you mean `{near}`?")
                });
                return Err(Error::new(&name.span(), format!("`{name}` is not an action"), help));
            }
            let mut strokes = Vec::new();
            for (word, span) in Words::each(words) {
                let mistake = |help| Error::new(&span, format!("`{word}` is not a key"), help);
                let stroke = word.parse().map_err(mistake)?;
                strokes.push(stroke);
                written.push((name.get_ref(), stroke, span));
            }
            self.rebound.insert(name.to_string(), strokes);
        }
        written.iter().try_for_each(|(name, stroke, span)| self.check(name, *stroke, span))?;
        Ok(self)
    }

    /// Refuses a key that another action has in the same view, unless they share it by default.
    fn check(&self, name: &str, stroke: Stroke, span: &Span) -> Result<(), Error> {
        if stroke == Stroke::INTERRUPT && name != "quit" {
            return Err(Error::new(span, "`Ctrl-C` always quits", "choose another key"));
        }
        for (view, key) in all_keys().filter(|(_, key)| key.name() == name) {
            let rival = all_keys().find(|(other_view, other)| {
                let meet = view.is_none() || other_view.is_none() || view == *other_view;
                let by_default = [key, other].iter().all(|it| it.defaults().contains(&stroke));
                meet && !by_default && other.name() != name && self.strokes(other).contains(&stroke)
            });
            if let Some(rival) = rival.map(|(_, rival)| rival.name()) {
                let help = format!("give `{rival}` another key too, or none with `{rival} = []`");
                return Err(Error::new(span, format!("`{stroke}` is the key of `{rival}`"), help));
            }
        }
        Ok(())
    }
}
