//! What the user says of a run, which its recording keeps.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

const MAX_LABELS: usize = 100;
const MAX_KEY_CHARS: usize = 100;
const MAX_VALUE_BYTES: usize = 4096;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Keep this in the recording and its report, such as commit=1a2b3c
    #[arg(long = "label", value_name = "KEY=VALUE")]
    labels: Vec<String>,
}

impl Options {
    pub fn any_given(&self) -> Option<&'static str> {
        self.labels.first().map(|_| "--label")
    }

    /// Bad labels are found here, before the target is touched.
    pub fn parse(&self) -> Result<BTreeMap<String, String>> {
        ensure!(
            self.labels.len() <= MAX_LABELS,
            "there are too many labels; give up to {MAX_LABELS}"
        );
        let mut labels = BTreeMap::new();
        for label in &self.labels {
            let (key, value) = label.split_once('=').with_context(|| {
                format!("the label `{label}` has no value; write KEY=VALUE, such as commit=1a2b3c")
            })?;
            ensure!(
                (1..=MAX_KEY_CHARS).contains(&key.chars().count())
                    && key.chars().all(|it| it.is_alphanumeric() || "_-./".contains(it)),
                "`{key}` cannot be a label's key; use 1 to {MAX_KEY_CHARS} letters, digits and _ - . /"
            );
            ensure!(
                value.len() <= MAX_VALUE_BYTES,
                "the label `{key}` is too long; keep its value within {MAX_VALUE_BYTES} bytes"
            );
            ensure!(
                labels.insert(key.to_owned(), value.to_owned()).is_none(),
                "the label `{key}` is given twice; give each key once"
            );
        }
        Ok(labels)
    }
}
