//! The task that steers the DSP, in each way that there is.

use an521::ipc::{An521, Runtime, Task};
use ipcscope_runtime::{Address, Error, Local, Names, Router, Sender, Service, atomic};
use tour_shared::{DSP, LIMIT, Mode, POWER};

use crate::sensor;

pub static TASK: Task = Task::new("control").priority(1);

pub fn task(
    runtime: Runtime,
    router: &Router<An521>,
    names: &Names<'_, An521, 4>,
    heartbeat: &Sender<'_, An521, u32>,
) -> Result<impl Service<An521>, Error> {
    let modes = runtime.find_typed::<Mode>("mode", LIMIT)?;
    let limits = runtime.find_typed::<u16>("limit", LIMIT)?;
    let mut status = runtime.open_port("status", LIMIT)?;
    let rounds = Local::<An521, u32>::new("rounds", 0);
    names.create("limit", 3600)?;
    names.create("power", 0)?;

    let mut steer = move || {
        let round = rounds.get();
        rounds.set(round.wrapping_add(1));
        // Of the tells since the last round, only the newest is left.
        status.try_receive()?;
        let [peak, ..] = status.ask([round, 0, 0], LIMIT)?;
        if round.is_multiple_of(4) {
            modes.send(&if peak > 3000 { Mode::Filtered } else { Mode::Raw })?;
            limits.send(&(names.get("limit").ok_or(Error::NotFound)? as u16))?;
            let block = atomic(|section| sensor::NEWEST.get(section));
            names.modify("power", router.call(DSP, &POWER, &block, LIMIT)?)?;
        }
        heartbeat.send(Address::Broadcast, &sensor::SAMPLES.get())
    };
    // Whatever fails shows in the trace, and the next round tries again.
    Ok(TASK.runs(move || _ = steer()))
}
