//! The interrupt that samples, and the task that sends each block to the DSP.

use core::time::Duration;

use an521::ipc::{An521, Runtime, Task, Writer};
use ipcscope_runtime::{Error, Guarded, Pool, Racy, Service, atomic};
use tour_shared::{Block, LIMIT};

use crate::{console, control};

const PERIOD: Duration = Duration::from_millis(2);
const BLOCK: u32 = (size_of::<Block>() / 2) as u32;

pub static SAMPLES: Racy<An521> = Racy::new("samples", 0);
pub static NEWEST: Guarded<An521, Block> = Guarded::new("newest block", 0, [0; _]);
static PACK: Task = Task::new("pack").priority(2);

pub fn start(runtime: Runtime) -> Result<impl Service<An521>, Error> {
    let (blocks, pool) = (runtime.find_timeout("blocks", LIMIT)?, runtime.pool("samples")?);
    an521::metronome::start("sensor", PERIOD, sample);
    // A block that finds no room is skipped, since the sensor cannot wait.
    Ok(PACK.runs(move || _ = blocks.has_room().then(|| pack(&blocks, &pool))))
}

fn sample() {
    let count = SAMPLES.get().wrapping_add(1);
    SAMPLES.set(count);
    if count.is_multiple_of(BLOCK) {
        let block = core::array::from_fn(|index| vibration(count + index as u32));
        atomic(|section| NEWEST.set(section, block));
        PACK.post();
    }
    for (task, period) in [(&control::TASK, 3 * BLOCK), (&console::TASK, 8 * BLOCK)] {
        if count.is_multiple_of(period) {
            task.post();
        }
    }
}

/// A hum that swells and fades about once a second.
fn vibration(time: u32) -> i16 {
    let triangle = |period: u32| (time % period).abs_diff(period / 2) as i32;
    ((triangle(12) - 3) * triangle(560) * 5) as i16
}

fn pack(blocks: &Writer, pool: &Pool<An521>) -> Result<(), Error> {
    let mut message = blocks.alloc(2)?;
    message.copy_from_slice(&((SAMPLES.get() / BLOCK) as u16).to_le_bytes());
    message.append(pool.alloc_with(atomic(|section| NEWEST.get(section)))?.into_bytes());
    Ok(blocks.put(message)?)
}
