//! Carries out what a script asks.

use anyhow::Result;
use ipcscope_model::printable;
use ipcscope_script::{Action, Static};

use super::core::{Core, chosen};
use super::{Debugger, watches};
use crate::live::service::Bench;

impl Debugger {
    pub(super) fn run_errand(&mut self, bench: &mut Bench<'_>) {
        if self.cores.iter().any(Core::is_unsettled) {
            return;
        }
        let answer = match bench.desk.action.take() {
            Some(Action::Debug(order)) => {
                self.poll = Default::default();
                self.obey(bench, order).map(|()| None)
            }
            Some(Action::Read { name, core }) => self.read_static(bench, &name, core).map(Some),
            other => return bench.desk.action = other,
        };
        bench.desk.answer = Some(answer.map_err(|error| printable(&format!("{error:#}"))));
    }

    fn read_static(
        &mut self,
        bench: &mut Bench<'_>,
        name: &str,
        core: Option<String>,
    ) -> Result<Static> {
        let cores = chosen(core.as_deref(), self.cores.len(), Some(bench.scene().trace().state()))?;
        let found = watches::find(name, &cores, &mut self.images, &bench.firmware)?;
        watches::read_once(found, &mut bench.probe, |index| self.cores[index].id)
    }
}
