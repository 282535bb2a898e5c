//! The task that talks to the user, through ipcscope.

use core::fmt::Write;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use an521::ipc::{An521, Runtime, Task};
use ipcscope_runtime::io::{self, Client, Failure};
use ipcscope_runtime::{Error, Names, Service};
use tour_shared::{LIMIT, board};

pub static TASK: Task = Task::new("console");

/// It reports alarms once in this many runs.
const RUNS_A_REPORT: u32 = 8;

pub fn task(runtime: Runtime, names: &Names<'_, An521, 4>) -> Result<impl Service<An521>, Error> {
    let host = Client::of_host(runtime, "host", "io", io::PATIENCE).map_err(|_| Error::NoRoom)?;
    let (lock, words) = (runtime.semaphore("board")?, runtime.region("board")?);
    let (mut runs, mut has_input) = (0_u32, true);
    Ok(TASK.runs(move || {
        if runs == 0 {
            _ = writeln!(host.console(), "type a number to set the alarm limit");
        }
        runs = runs.wrapping_add(1);
        has_input = has_input && read_limit(&host, names);
        if runs.is_multiple_of(RUNS_A_REPORT)
            && let Ok(permit) = lock.acquire(LIMIT)
        {
            let alarms = words[board::ALARMS].load(Relaxed);
            words[board::ALARMS].store(0, Relaxed);
            drop(permit);
            if alarms != 0 {
                defmt::warn!("the vibration passed its limit {=u32} times", alarms);
            }
            _ = writeln!(host.console(), "{alarms} alarms; the peak is {}", crate::PEAK.get());
        }
    }))
}

/// Says whether more may be typed.
fn read_limit(host: &Client<An521>, names: &Names<'_, An521, 4>) -> bool {
    let mut line = [0; 32];
    let len = match host.read_line(&mut line, Duration::ZERO) {
        Ok(len @ 1..) => len,
        other => return other == Err(io::Error::Failed(Failure::Later)),
    };
    _ = match str::from_utf8(&line[..len]).unwrap_or_default().trim().parse::<u16>() {
        Ok(limit) if names.modify("limit", limit.into()).is_ok() => {
            writeln!(host.console(), "the limit is now {limit}")
        }
        _ => writeln!(host.errors(), "the limit is a number from 0 to 65535"),
    };
    true
}
