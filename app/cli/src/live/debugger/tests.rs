//! Orders as the prompt gives them, carried out on real firmware on the emulated boards.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use ipcscope_dashboards::{Mode, Request, Scene};
use ipcscope_link::{ControlError, ProbeOptions};
use ipcscope_model::control::{Cause, Evaluator, Halted};
use ipcscope_model::{Kind, Message};
use ipcscope_trace::Activity;

use super::inspect::register;
use super::{Debugger, Options};
use crate::firmware::{Connection, Firmware};
use crate::live::deadline::Deadline;
use crate::live::probe::Probe;
use crate::live::service::Bench;
use crate::live::session::Session;
use crate::screen::lock;
use crate::stop::Stop;

const SOURCE: &str =
    include_str!("../../../../../target-agent/firmware/fixtures/src/bin/debuggee.rs");

const ARM: &str = "thumbv8m.main-none-eabi";
const RISCV: &str = "riscv32imac-unknown-none-elf";

/// What `debuggee` waits for.
const GO: &str = "go=hex:00";

thread_local! {
    /// Parts of the names of the jobs that are to fail, in turn. `--mishap` cannot aim that well.
    static GLITCHES: RefCell<VecDeque<&'static str>> = RefCell::default();
}

pub(super) fn glitch(job: &str) -> Result<(), ControlError> {
    match GLITCHES.with_borrow_mut(|all| all.pop_front_if(|name| job.contains(*name))) {
        Some(_) => Err(ControlError::Probe("a glitch".into())),
        None => Ok(()),
    }
}

struct User<'a> {
    scene: &'a Mutex<Scene>,
    requests: mpsc::Sender<Request>,
    injects: Box<dyn Fn(&str) + 'a>,
}

fn fixture(name: &str, target: &str) -> Firmware {
    // Even with nothing to do, cargo takes a while.
    static BUILT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target-agent/firmware");
    let build = ["build", "--release", "--target-dir=target", "--bin", name, "--target", target];
    let path = workspace.join(format!("target/{target}/release/{name}"));
    let mut all = lock(&BUILT);
    if !all.contains(&path) {
        let built =
            Command::new(env!("CARGO")).args(build).current_dir(&workspace).output().unwrap();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        all.insert(path.clone());
    }
    Firmware::open(&[path]).unwrap()
}

fn debug(script: impl Fn(&User<'_>)) {
    debug_on("qemu-an521", fixture("debuggee", ARM), &[], &script);
    debug_on("qemu-riscv", fixture("debuggee", RISCV), &[], &script);
}

/// Runs the firmware with a debugger, as for the terminal interface, until `script` returns.
fn debug_on(
    chip: &str,
    firmware: Firmware,
    glitches: &[&'static str],
    script: impl FnOnce(&User<'_>),
) {
    println!("On {chip}:");
    let options = Options { breaks: vec![], break_when: vec![], watch: vec![] };
    let mut debugger = Debugger::new(options, &firmware).unwrap();
    let Connection { link, drain, manifest } =
        firmware.load(&ProbeOptions::for_chip(chip)).unwrap();
    let (probe, owner) = Probe::new(link, drain, std::time::Duration::ZERO);
    let (scene, stop) = (&Mutex::new(Scene::new(manifest, Mode::Live(None))), &Stop::default());
    let (conclusions, mailbox) = (&Mutex::default(), probe.mailbox());
    let ((send_update, updates), (requests, heard)) = (mpsc::sync_channel(1024), mpsc::channel());
    let (is_headless, is_overdue, is_paused) = (false, false, false);
    let bench = Bench {
        firmware,
        probe,
        scene,
        stop,
        is_headless,
        is_overdue,
        is_paused,
        is_resuming: false,
        is_away: false,
        asked: vec![],
        desk: Default::default(),
        conclusions,
    };
    let (services, deadline) = (vec![&mut debugger as _], Deadline::new(None));
    let session = Session { bench, services, recorder: None, spill: None, scribe: None, deadline };
    std::thread::scope(|scope| {
        let _stop = stop.when_dropped();
        scope.spawn(|| owner.run(send_update, stop));
        scope.spawn(|| {
            GLITCHES.set(glitches.iter().copied().collect());
            session.run(updates, heard).unwrap();
            assert_eq!(GLITCHES.take().front(), None, "that job never came");
        });
        let injects = Box::new(|message: &str| {
            let message: Message = message.parse().unwrap();
            mailbox.post(wait(scene, |scene| scene.trace().state().injection(&message).ok()));
        });
        script(&User { scene, requests, injects });
    });
    let scene = lock(scene);
    assert_eq!((scene.trace().state().lost(), &scene.trace().state().findings[..]), (0, &[][..]));
}

#[track_caller]
fn wait<T>(scene: &Mutex<Scene>, mut condition: impl FnMut(&Scene) -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        let scene = lock(scene);
        if let Some(result) = condition(&scene) {
            return result;
        }
        assert!(began.elapsed().as_secs() < 240, "{:?} {:?}", scene.notice, scene.sight.halted);
        drop(scene);
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl User<'_> {
    fn types(&self, order: &str) {
        self.requests.send(Request::Debug(order.parse().unwrap())).unwrap();
    }

    #[track_caller]
    fn sees(&self, condition: impl Fn(&Scene) -> bool) {
        wait(self.scene, |scene| condition(scene).then_some(()));
    }

    #[track_caller]
    fn is_refused(&self, order: &str, words: &str) {
        self.types(order);
        self.sees(|scene| scene.notice.iter().any(|it| it.is_error && it.text.contains(words)));
    }

    /// Gives an order, and waits until `core` is halted somewhere new.
    #[track_caller]
    fn halts(&self, core: usize, order: &str) -> Halted {
        let halted = |scene: &Scene| scene.sight.halted.iter().find(|it| it.core == core).cloned();
        let before = halted(&lock(self.scene));
        self.types(order);
        wait(self.scene, |scene| halted(scene).filter(|now| Some(now) != before.as_ref()))
    }
}

fn line(remark: &str) -> u32 {
    SOURCE.lines().position(|line| line.ends_with(&format!("// {remark}"))).unwrap() as u32 + 1
}

/// The innermost function's own name and its line, which must be the one in the source view.
fn place(halted: &Halted) -> (&str, u32) {
    let (frame, source) = (halted.backtrace.frames().next().unwrap(), &halted.sources[0]);
    let text = SOURCE.lines().nth(frame.line as usize - 1).unwrap_or_default();
    assert!(source.lines.contains(&(source.line, text.to_owned())), "{halted:#?}");
    (frame.function.as_deref().unwrap().trim_start_matches("debuggee::"), frame.line)
}

fn count(scene: &Scene, core: u8, kind: Kind) -> usize {
    scene.log().iter().filter(|event| (event.core, event.kind) == (core, kind)).count()
}

#[test]
fn one_core_halts_steps_and_resumes_while_the_other_is_traced() {
    debug(|user| {
        (user.injects)(GO);
        user.types("watch PROGRESS.done");
        user.sees(|scene| count(scene, 1, Kind::Get) > 0);
        user.is_refused("step", "no core is halted");
        user.is_refused("halt dsp", "choose from core 0 (boss), core 1 (worker)");

        let halted = user.halts(1, "halt worker");
        assert_eq!(halted.stop.cause, Cause::Asked);
        user.sees(|scene| scene.trace().state().cores[1].activity() == Activity::Halted);
        let events = |scene: &Scene| [0, 1].map(|core| scene.trace().state().cores[core].events);
        let before = events(&lock(user.scene));
        user.sees(|scene| events(scene)[0] > before[0] + 100);
        assert_eq!(events(&lock(user.scene))[1], before[1]);

        let stepped = user.halts(1, "step 1");
        assert_eq!(stepped.stop.cause, Cause::Step);
        assert_ne!(register(&stepped.registers, "pc"), register(&halted.registers, "pc"));

        let done = |scene: &Scene| scene.sight.watches[0].value.clone().unwrap();
        let stuck = done(&lock(user.scene));
        user.types("resume");
        user.sees(|scene| scene.sight.halted.is_empty() && done(scene) != stuck);
        user.sees(|scene| [Kind::Halt, Kind::Continue].map(|kind| count(scene, 1, kind)) == [2, 1]);
    });
}

#[test]
fn next_goes_over_calls_inlined_code_and_recursion() {
    debug(|user| {
        (user.injects)(GO);
        let first = user.halts(1, &format!("break debuggee.rs:{}", line("the first line") - 1));
        assert_eq!(place(&first), ("work", line("the first line")));
        for remark in ["the second line", "the third line", "the fourth line"] {
            assert_eq!(place(&user.halts(1, "next")), ("work", line(remark)));
        }
        user.types(&format!("break debuggee.rs:{} on worker", line("the recursion")));
        let outer = user.halts(1, "resume");
        assert_eq!(place(&outer), ("triangle", line("the recursion")));
        user.types("delete all");
        let after = user.halts(1, "next");
        assert_eq!(
            after.stop.place.unwrap().rsplit(':').next().unwrap().parse(),
            Ok(line("after the recursion"))
        );
        assert_eq!(register(&after.registers, "sp"), register(&outer.registers, "sp"));
    });
}

#[test]
fn every_copy_of_a_function_is_stopped_at_until_the_comparators_run_out() {
    debug(|user| {
        user.types("break widen");
        user.types("break debuggee::note");
        user.is_refused("break Point::record", "hardware breakpoints in all, and it has 8");
        user.is_refused("break wrok", "did you mean `work`?");
        (user.injects)(GO);
        let mut stops = vec![wait(user.scene, |scene| scene.sight.halted.first().cloned())];
        stops.extend((0..3).map(|_| user.halts(1, "resume")));
        let stops = stops.iter().map(|it| (it.stop.cause.clone(), register(&it.registers, "pc")));
        let (causes, mut addresses): (Vec<_>, Vec<_>) = stops.unzip();
        assert_eq!(causes, [1, 1, 2, 2].map(Cause::Breakpoint));
        addresses.dedup();
        assert_eq!(addresses.len(), 4);
        user.sees(|scene| scene.sight.breakpoints.iter().map(|it| it.hits).eq([2, 2]));
    });
}

#[test]
fn breakpoints_and_the_trace_outlast_a_reset() {
    debug(|user| {
        user.types("break when get and channel == \"jobs\" and payload[0] == 200");
        user.is_refused("reset 1", "cannot reset one core alone");
        for boots in 1..=2 {
            user.sees(|scene| count(scene, 1, Kind::Boot) == boots);
            for name in ["go", "jobs"] {
                user.sees(|scene| {
                    let creates = scene.log().iter().filter(|it| it.kind == Kind::Create);
                    let channels = creates.filter_map(|it| it.channel);
                    let channels = channels.map(|id| &scene.trace().state().channels[id.index()]);
                    channels.filter(|it| it.name == name).count() == boots
                });
            }
            // Once this shows, so does what the debugger has made of that boot.
            user.types(["watch PROGRESS.sent", "watch PROGRESS.done"][boots - 1]);
            user.sees(|scene| {
                let evaluators = scene.sight.breakpoints.iter().map(|it| it.evaluator);
                scene.sight.watches.len() == boots && evaluators.eq([Evaluator::Agent])
            });
            (user.injects)(GO);
            let halted = wait(user.scene, |scene| scene.sight.halted.first().cloned());
            assert!(
                matches!(halted.stop.cause, Cause::Message { late: None, .. }),
                "{}",
                halted.stop
            );
            assert_eq!(place(&halted), ("serve", line("the get")));
            if boots == 1 {
                assert!(place(&user.halts(1, "next")).1 > line("the get"));
                user.types("reset");
            }
        }
    });
}

#[test]
fn a_glitch_leaves_no_hart_halted_and_counts_no_hit_twice() {
    debug_on("qemu-riscv", fixture("debuggee", RISCV), &["::run_on", "::resume"], |user| {
        (user.injects)(GO);
        user.sees(|scene| count(scene, 1, Kind::Get) > 0);
        user.is_refused("break work", "a glitch");
        // Only if core 0 was let go does core 1 get more work.
        let hit = user.halts(1, "break work");
        assert_eq!(hit.stop.cause, Cause::Breakpoint(2));
        user.is_refused("resume worker", "cannot resume");
        assert_eq!(user.halts(1, "step worker").stop.cause, Cause::Step);
        let sight = &lock(user.scene).sight;
        assert_eq!((sight.halted.len(), sight.breakpoints[0].hits), (1, 1));
    });
}

#[test]
fn a_glitch_repeats_no_semihosting_call_and_leaves_no_core_at_its_exit() {
    // The registers are first read at the exit.
    let glitches = ["::let_go", "::run_on", "::registers", "::let_go"];
    debug_on("qemu-an521", fixture("semihosted", ARM), &glitches, |user| {
        user.sees(|scene| count(scene, 0, Kind::Create) > 0);
        let lines = wait(user.scene, |scene| {
            let logs = scene.log().iter().filter(|event| matches!(event.kind, Kind::Log(_)));
            Some(logs.count()).filter(|&lines| lines >= 2)
        });
        assert_eq!(lines, 2);
        (user.injects)("how=hex:00");
        // A halt is shown only once nothing is owed to the core.
        user.sees(|scene| scene.sight.halted.iter().any(|it| it.stop.cause == Cause::Exit(0)));
    });
}

#[test]
fn the_memory_window_marks_what_cannot_be_read() {
    debug(|user| {
        let window = |focus: u32| {
            wait(user.scene, |scene| scene.sight.memory.clone().filter(|it| it.focus == focus))
        };
        user.types("memory 0x80ff_ffe4");
        let edge = window(0x80FF_FFE4);
        assert_eq!((edge.address, edge.bytes.len()), (0x80FF_FFE0, 256));
        assert_eq!(edge.bytes.iter().position(Option::is_none), Some(32));
        // A doorbell's status, which the board itself would give.
        user.types("memory 0x5000_3010");
        assert!(window(0x5000_3010).bytes.iter().all(Option::is_none));
        user.is_refused("memory 0xzz", "hex digits");
        user.types("memory 0xffffffff 1");
        assert!(window(u32::MAX).bytes.iter().all(Option::is_none));

        user.types("watch PROGRESS");
        let address = wait(user.scene, |scene| Some(scene.sight.watches.first()?.address));
        user.types("memory PROGRESS");
        window(address);
        user.sees(|scene| scene.sight.names.functions.contains(&"debuggee::note".into()));
    });
}
