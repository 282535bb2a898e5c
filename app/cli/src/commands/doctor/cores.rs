//! What each core's agent does while it is watched for a moment.

use std::time::{Duration, Instant};

use anyhow::Result;
use ipcscope_drain::{Monitor, Ring, Vitals};
use ipcscope_link::Link;
use ipcscope_model::{Absence, Memory, RunState, Target, grouped};
use ipcscope_symbols::Elf;
use ipcscope_wire::tables::{Status, join};

use super::checkup::{Checkup, Level};
use super::image::is_cacheable;
use crate::absence::{diagnose, other_programs};
use crate::firmware::Firmware;

/// How long a core's time is followed, and the longest that it is given to move at all.
const WATCH: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(5);
const LOOK_PERIOD: Duration = Duration::from_millis(5);
const HALTING_LOOK_PERIOD: Duration = Duration::from_millis(50);

/// How far a clock may be from its stated rate. An RC oscillator is off by a few percent.
const RATE_TOLERANCE: f64 = 1.25;

/// The Configuration and Control Register, and its bit for the data cache.
const CCR: (u32, u32) = (0xE000_ED14, 1 << 16);

/// What bears on the link.
#[derive(Default)]
pub struct Activity {
    pub rings: Vec<Ring>,
    /// The rate of the fastest clock.
    pub hz: Option<u32>,
    /// What the agents write, for all cores together.
    pub bytes_per_second: f64,
}

struct Watched<'a> {
    elf: &'a Elf,
    monitor: Monitor,
    /// Its memory did not answer at the latest look.
    is_unreachable: bool,
    /// The latest look, and when it began.
    seen: Option<(Vitals, Instant)>,
    /// The first and the latest time that its clock was seen to have moved.
    moves: Option<[Move; 2]>,
}

#[derive(Clone, Copy)]
struct Move {
    vitals: Vitals,
    after: Instant,
    before: Instant,
}

pub fn check(
    checkup: &mut Checkup,
    link: &mut Link,
    firmware: &Firmware,
    keeps_host_time: bool,
) -> Activity {
    let mut cores = Vec::new();
    for (_, first_core, elf) in firmware.agents() {
        let monitors = Monitor::all(elf.agent, &elf.layout, first_core).into_iter().flatten();
        cores.extend(monitors.map(|monitor| Watched {
            elf,
            monitor,
            is_unreachable: false,
            seen: None,
            moves: None,
        }));
    }
    let mut activity = Activity::default();
    let is_running = firmware.check_running(link);
    if checkup.attempt("target", is_running.and_then(|()| watch(link, &mut cores))).is_none() {
        return activity;
    }
    for (index, core) in cores.iter().enumerate() {
        let subject = format!("core {index}");
        if let Some((level, message)) = core.verdict(link, index, &cores[..index], keeps_host_time)
        {
            checkup.add(level, &subject, message);
        } else {
            let drained = core.is_unreachable.then_some(Absence::Unreachable);
            let absence = diagnose(link, index, firmware.later_image(index), drained);
            checkup.add(Level::Warning, &subject, absence);
        }
        if core.status().is_some_and(|it| it.id != 0 && usize::from(it.id) >= link.core_count()) {
            let cost = "so it is read through core 0 and cannot be halted";
            checkup.add(Level::Note, &subject, format!("the chip's description lacks it, {cost}"));
        }
        activity.rings.extend((!core.is_unreachable).then(|| core.monitor.ring()));
        activity.hz = activity.hz.max(core.status().map(|status| status.hz));
        activity.bytes_per_second += core.bytes_per_second().unwrap_or_default();
    }
    let ids = cores.iter().enumerate().map(|(at, it)| it.status().map_or(at, |it| it.id.into()));
    check_others(checkup, link, &Vec::from_iter(ids));
    activity
}

/// Looks at the chip's cores whose numbers are not among the `traced`.
pub fn check_others(checkup: &mut Checkup, link: &mut Link, traced: &[usize]) {
    let programs = if traced.is_empty() { Vec::new() } else { other_programs(link, traced) };
    for id in (0..link.core_count()).filter(|id| !traced.contains(id)) {
        let subject = format!("core {id}");
        if programs.contains(&id) {
            let message = "runs an image whose ELF was not given, or has no agent; pass one that has, to trace it";
            checkup.add(Level::Warning, &subject, message);
        } else if link.run_state(id).unwrap_or_default() == RunState::Unknown {
            checkup.add(Level::Note, &subject, "is powered off or held in reset");
        }
    }
}

fn watch(link: &mut Link, cores: &mut [Watched<'_>]) -> Result<()> {
    let began = Instant::now();
    let is_followed = |core: &Watched<'_>| {
        core.moves.is_some_and(|[first, last]| last.after > first.before + WATCH)
    };
    while began.elapsed() < PATIENCE && !cores.iter().all(is_followed) {
        for core in &mut *cores {
            let looked = core.look(link);
            core.is_unreachable = looked.is_err();
            // Only the first image must be there.
            if core.monitor.ring().via == 0 {
                looked?;
            }
        }
        std::thread::sleep(if link.halts_to_read() { HALTING_LOOK_PERIOD } else { LOOK_PERIOD });
    }
    Ok(())
}

impl Watched<'_> {
    fn look(&mut self, link: &mut Link) -> Result<()> {
        let began = Instant::now();
        let Some(vitals) = self.monitor.read(link)? else { return Ok(()) };
        match self.seen.replace((vitals, began)) {
            Some((old, _)) if old.status.boot != vitals.status.boot => self.moves = None,
            Some((old, after)) if old.status.time != vitals.status.time => {
                let latest = Move { vitals, after, before: Instant::now() };
                self.moves = Some([self.moves.map_or(latest, |[first, _]| first), latest]);
            }
            _ => {}
        }
        Ok(())
    }

    /// `None` unless it is of the ELF's build, since another may have left its memory behind.
    fn status(&self) -> Option<Status> {
        let status = self.seen?.0.status;
        self.elf.constants.have_identity(&status.identity).then_some(status)
    }

    fn bytes_per_second(&self) -> Option<f64> {
        let [first, last] = self.moves.filter(|[first, last]| first.before < last.before)?;
        let bytes = last.vitals.bytes_since(&first.vitals);
        Some(bytes as f64 / (last.before - first.before).as_secs_f64())
    }

    /// The clock's rate, if it cannot be near the stated one however late each look was.
    fn wrong_rate(&self, hz: u32) -> Option<f64> {
        let [first, last] = self.moves.filter(|[first, last]| first.before < last.after)?;
        let ticks = join(last.vitals.status.time).checked_sub(join(first.vitals.status.time))?;
        let rate = |time: Duration| ticks as f64 / time.as_secs_f64();
        let (least, most) = (rate(last.before - first.after), rate(last.after - first.before));
        let hz = f64::from(hz);
        (least > hz * RATE_TOLERANCE || most < hz / RATE_TOLERANCE).then(|| least.midpoint(most))
    }

    /// `None` if no agent has started there, and nothing else is amiss.
    fn verdict(
        &self,
        link: &mut Link,
        index: usize,
        earlier: &[Self],
        keeps_host_time: bool,
    ) -> Option<(Level, String)> {
        let status = self.status();
        let Some(Status { id, hz, clock_bits, .. }) = status.filter(|_| self.moves.is_some())
        else {
            let (level, message) = self.why_still(link, status.map_or(index, |it| it.id.into()))?;
            return Some((level, message.into()));
        };
        let stated = grouped(hz.into());
        let twin = earlier.iter().position(|it| it.status().is_some_and(|it| it.id == id));
        Some(if let Some(twin) = twin {
            let advice = "give each core its own as it starts the agent";
            (Level::Error, format!("has the id {id}, as core {twin} has; {advice}"))
        } else if let Some(rate) = self.wrong_rate(hz).filter(|_| keeps_host_time) {
            let advice =
                "every time would be wrong, so check its rate, its width and its direction";
            let rate = grouped(rounded(rate));
            (
                Level::Error,
                format!("its clock states {stated} Hz but counts about {rate}; {advice}"),
            )
        } else if status.is_some_and(|status| status.overflows != 0) {
            (Level::Warning, "has run out of points or objects; give its agent more".into())
        } else {
            (Level::Ok, format!("its agent runs, on a clock of {stated} Hz and {clock_bits} bits"))
        })
    }

    fn why_still(&self, link: &mut Link, core: usize) -> Option<(Level, &'static str)> {
        let mut ccr = [0];
        let is_cached = is_cacheable(self.elf.agent)
            && link.read(core, CCR.0, &mut ccr).is_ok()
            && ccr[0] & CCR.1 != 0;
        Some(match link.run_state(core).unwrap_or_default() {
            RunState::LockedUp => (Level::Warning, "is locked up; `ipcscope attach` shows why"),
            RunState::Halted => (Level::Warning, "is halted, so its agent cannot be checked"),
            _ if self.moves.is_some() => {
                (Level::Error, "runs the agent of another build; pass the ELF that it does run")
            }
            _ if is_cached => (
                Level::Error,
                "its agent seems still, and its data cache is on; make the agent's memory non-cacheable with the MPU, or move it to DTCM",
            ),
            _ if self.status().is_some_and(|status| status.traps != 0) => {
                (Level::Warning, "has trapped; `ipcscope attach` shows where")
            }
            _ if self.status().is_some() => (
                Level::Warning,
                "its agent has started, but its time stands still; call the agent's tick from a timer, and check that its counter counts",
            ),
            RunState::Unknown | RunState::Running => return None,
        })
    }
}

/// To two figures, which is all that a short measurement gives.
pub fn rounded(number: f64) -> u64 {
    let number = number as u64;
    let unit = 10_u64.pow(number.max(10).ilog10() - 1);
    (number + unit / 2) / unit * unit
}
