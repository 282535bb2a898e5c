//! An agent's refusals in words.

use ipcscope_model::CommandError;
use ipcscope_wire::command::Request;
use ipcscope_wire::setting::{MAX_BREAKPOINTS, MAX_FAULTS, MAX_TESTS, MAX_TUNINGS};
use ipcscope_wire::vocabulary::Refusal;

/// Why an agent did not take a tuning, a breakpoint or a fault, and what to do about it.
pub fn explain(request: Request, error: &CommandError) -> String {
    let CommandError::Refused(Some(refusal)) = error else { return error.to_string() };
    match (refusal, request) {
        (Refusal::Unsupported, _) => {
            "the firmware's agent is too old for this; rebuild it with this version's ipcscope-agent".into()
        }
        (Refusal::NoFaults, _) => {
            "the firmware cannot inject faults; turn on the `faults` feature of ipcscope-agent".into()
        }
        (Refusal::NeverStrikes, _) => {
            "it would never strike: FreeRTOS and the shims carry out no faults, and a C channel or pool of your own only those that it names to ipcscope_allow_faults".into()
        }
        (Refusal::TooMany, Request::Tune | Request::TuneClass) => {
            format!("a core holds those of at most {MAX_TUNINGS} things; name fewer")
        }
        (Refusal::TooMany, Request::Break) => {
            format!("a core holds at most {MAX_BREAKPOINTS} breakpoints of {MAX_TESTS} tests each")
        }
        (Refusal::TooMany, _) => {
            format!("at most {MAX_FAULTS} faults can wait on a core; take one back with a count of 0")
        }
        _ => error.to_string(),
    }
}
