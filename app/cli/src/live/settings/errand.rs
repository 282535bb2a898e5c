//! A setting whose result the user has yet to hear.

use std::sync::mpsc::Receiver;

use anyhow::{Result, bail};
use ipcscope_drain::Outcome;
use ipcscope_model::printable;
use ipcscope_model::setting::Setting;

use crate::live::service::Bench;

/// Who has asked for a setting or a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A refusal ends the trace.
    CommandLine,
    Prompt,
    /// It hears how it went.
    Script,
}

pub struct Errand {
    pub setting: Setting,
    pub origin: Origin,
    /// Once it is sent, the answers to a fault that are still to come.
    pub awaited: Option<Vec<Receiver<Outcome>>>,
}

impl Errand {
    pub fn new(setting: Setting, origin: Origin) -> Self {
        Self { setting, origin, awaited: None }
    }

    pub fn conclude(&self, bench: &mut Bench<'_>, result: Result<(), String>) -> Result<()> {
        let setting = printable(&self.setting.to_string());
        if let (Setting::Fault(fault), Some(_), Err(_)) = (&self.setting, &self.awaited, &result) {
            bench.scene().armed.withdraw(fault);
        }
        let refusal = |cause| format!("cannot set `{setting}`: {cause}");
        match (result, self.origin) {
            (result, Origin::Script) => {
                bench.desk.answer = Some(result.map(|()| None).map_err(refusal))
            }
            (Ok(()), _) => bench.notify(format!("Set `{setting}`."), false),
            (Err(cause), Origin::CommandLine) => bail!(refusal(cause)),
            (Err(cause), Origin::Prompt) => {
                bench.notify(format!("Nothing was changed: {cause}."), true)
            }
        }
        Ok(())
    }
}
