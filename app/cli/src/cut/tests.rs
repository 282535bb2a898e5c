//! Random ranges of recordings of real firmware, against the recordings themselves.

use std::collections::BTreeSet;
use std::path::Path;

use ipcscope_history::{At, Cancel, Options, Scribe, Source, Spacing, Spill};
use ipcscope_model::{Event, Kind};
use ipcscope_trace::{Finding, FindingKind, Severity, Subject};

use super::reel::Reel;
use super::*;

/// For each recording. `IPCSCOPE_TEST_CUTS` asks for a longer search.
const CUTS: u64 = 2;

/// What must not change of an event, by names, as ids depend on what a trace has seen first.
#[derive(Clone, Debug, PartialEq)]
struct Seen {
    time_ns: u64,
    core: u8,
    kind: &'static str,
    facts: String,
    latency_ns: Option<u64>,
    /// Its channel's depth after it, if that is known.
    depth: Option<u64>,
}

/// Short stretches, so that ranges and what they reach back to lie across checkpoints.
fn options() -> Options {
    Options { spacing: Spacing::events(30_000), ..Options::default() }
}

fn history(path: &Path, options: Options) -> History {
    History::open(Source::bytes(std::fs::read(path).unwrap()), options).unwrap()
}

fn open(path: &Path) -> Reel {
    let history = history(path, Options::default());
    Reel::new(&history, &history.kept()[0]).unwrap()
}

fn see(state: &State, event: &Event) -> Seen {
    let subjects = [
        event.channel.map(Subject::Channel),
        event.pool.map(Subject::Pool),
        event.context.map(Subject::Context),
    ];
    let names = subjects.map(|subject| subject.map(|it| state.name(it)));
    let source = event.source.map(|id| &state.sources[id.index()]);
    let is_typed = event.channel.is_some_and(|id| state.channel_type(id).is_some());
    let Event { descriptor, len, payload, injected, checksum, .. } = event;
    let facts = (event.kind.name(), names, descriptor, len, payload, injected, checksum);
    let moves = event.channel.filter(|_| matches!(event.kind, Kind::Put | Kind::Get));
    Seen {
        time_ns: event.time_ns,
        core: event.core,
        kind: event.kind.name(),
        facts: format!("{facts:?} {source:?} {is_typed}"),
        latency_ns: event.latency.map(|latency| latency.ns),
        depth: moves.and_then(|id| state.channels[id.index()].depth()),
    }
}

/// A recording that has been played to its end.
struct Played {
    seen: Vec<Seen>,
    state: State,
}

fn play(path: &Path) -> Played {
    let (mut reel, mut seen) = (open(path), Vec::new());
    while reel.play(|state, event| seen.push(see(state, event))).unwrap().is_some() {}
    Played { seen, state: reel.state().clone() }
}

fn indexed(path: &Path, options: Options) -> History {
    let history = history(path, options);
    history.wait(&Cancel::default()).unwrap();
    history
}

fn cut(history: &History, range: RangeInclusive<u64>, output: &Path) -> Saved {
    save(history, range, &Destination::check(output, true, &[]).unwrap(), |_| Ok(())).unwrap()
}

fn findings(state: &State) -> BTreeSet<(FindingKind, Severity, &str)> {
    state.findings.iter().map(|it| (it.kind, it.severity, state.name(it.subject))).collect()
}

/// Says how a cut of `range` differs from the whole, if it does.
fn compare(
    history: &History,
    Played { seen: all, state: whole }: &Played,
    range: RangeInclusive<u64>,
    output: &Path,
) -> Result<()> {
    let saved = cut(history, range.clone(), output);
    let Played { seen: mut kept, state: part } = play(output);
    kept.iter_mut().for_each(|event| event.time_ns += saved.offset_ns);
    let has_restarted = all.iter().filter(|it| it.kind == "boot").count() > whole.cores.len();
    let has_board_restarted =
        whole.findings.iter().any(|it| it.kind == FindingKind::UnexpectedReset);
    let is_made_anew = all.iter().any(|it| it.kind == "delete");
    for core in 0..whole.cores.len() as u8 {
        let wanted = all.iter().filter(|it| it.core == core && range.contains(&it.time_ns));
        let kept = kept.iter().filter(|it| it.core == core);
        // A halt is timed by when the host heard of it, unless that was before any event came out.
        let is_halt = |it: &&Seen| matches!(it.kind, "halt" | "continue");
        let mut halts = kept.clone().filter(is_halt);
        let has_halts =
            wanted.clone().filter(is_halt).all(|it| halts.any(|own| own.facts == it.facts));
        ensure!(has_halts, "core {core} has lost a halt");
        let (wanted, kept) = (wanted.filter(|it| !is_halt(it)), kept.filter(|it| !is_halt(it)));
        if whole.skew_ns != 0 || has_board_restarted {
            // Separate clocks are aligned anew, as is a counter that restarts, so only the order of
            // each core's events holds.
            let wanted = Vec::from_iter(wanted.map(|it| &it.facts));
            let kept = Vec::from_iter(kept.map(|it| &it.facts));
            let is_kept = wanted.is_empty() || kept.windows(wanted.len()).any(|it| it == wanted);
            ensure!(is_kept, "core {core} has other events");
            continue;
        }
        let mut kept = kept.filter(|it| range.contains(&it.time_ns));
        for wanted in wanted {
            let found = kept.next();
            // Just after a restart or a gap, a depth may be unknown until the counters are read.
            let may_be_unknown = has_restarted || whole.lost() != 0;
            let is_unknown = may_be_unknown && found.is_some_and(|it| it.depth.is_none());
            let wanted = Seen { depth: wanted.depth.filter(|_| !is_unknown), ..wanted.clone() };
            ensure!(found == Some(&wanted), "{wanted:?} became {found:?}");
        }
        ensure!(kept.next().is_none(), "core {core} has gained events");
    }
    let (known, found) = (findings(whole), findings(&part));
    for &(kind, severity, name) in &found {
        let is_known = known.iter().any(|it| (it.0, it.2) == (kind, name) && it.1 <= severity);
        ensure!(is_known, "{severity:?} {kind:?} on `{name}` is not among {known:?}");
    }
    for finding in whole.findings.iter().filter(|it| range.contains(&it.time_ns)) {
        let is_found = found.iter().any(|it| it.0 == finding.kind);
        ensure!(is_found || finding.recalled(whole, 0).is_none(), "{} is gone", finding.message);
    }
    for channel in part.channels.iter().filter(|it| !it.deleted) {
        let Some(own) = whole.channels.iter().find(|it| it.name == channel.name) else { continue };
        let (name, most) = (&channel.name, channel.depth_max);
        ensure!(most <= own.depth_max, "{name} is {most} deep, and was {}", own.depth_max);
        let [totals, own] = [channel, own].map(|it| (it.sent, it.received, it.depth()));
        let is_comparable = *range.end() == u64::MAX && !has_restarted && !is_made_anew;
        ensure!(!is_comparable || totals == own, "{name} has {totals:?}, and had {own:?}");
    }
    Ok(())
}

/// The committed recordings, and the gallery's, which are unpacked into `folder`.
fn recordings(folder: &Path) -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let archive = std::fs::read(root.join("assets/gallery.tar.zst")).unwrap();
    tar::Archive::new(zstd::Decoder::new(&archive[..]).unwrap()).unpack(folder).unwrap();
    let committed = ["../../tests/recordings/v2", "../../dashboards/tests/recordings", "assets"];
    let folders = committed.map(|it| root.join(it)).into_iter().chain([folder.into()]);
    let files = folders.flat_map(|it| it.read_dir().unwrap()).map(|entry| entry.unwrap().path());
    let recordings = files.filter(|path| path.extension().is_some_and(|it| it == "mcap"));
    BTreeSet::from_iter(recordings).into_iter().collect()
}

#[test]
fn a_range_has_the_events_depths_and_findings_of_the_whole() {
    let folder = tempfile::tempdir().unwrap();
    let cuts = std::env::var("IPCSCOPE_TEST_CUTS").map_or(CUTS, |it| it.parse().unwrap());
    let (output, mut differences) = (folder.path().join("cut"), Vec::new());
    for path in recordings(folder.path()) {
        let (whole, history) = (play(&path), indexed(&path, options()));
        let end_ns = whole.state.now_ns;
        // By the recording alone, since their order depends on where the folders are.
        let mut random = fastrand::Rng::with_seed(end_ns);
        let draw = |turn: u64| {
            // Times that are near an event find the bursts, and others the silences.
            let near = whole.seen[random.usize(..whole.seen.len())].time_ns;
            let from = if random.bool() { near } else { random.u64(..end_ns) };
            (from, if turn.is_multiple_of(2) { random.u64(from..=end_ns) } else { u64::MAX })
        };
        // A restart's tables replace those that the start of such a range needs.
        let reboot = whole.seen.iter().filter(|it| (it.kind, it.core) == ("boot", 0)).nth(1);
        let before_it = reboot.map(|it| (it.time_ns.saturating_sub(30_000_000), it.time_ns));
        for (from, to) in (0..cuts).map(draw).chain(before_it) {
            if let Err(difference) = compare(&history, &whole, from..=to, &output) {
                let name = crate::output::file_name(&path);
                differences.push(format!("{name} {from}..={to}: {difference}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn damage_stays_a_gap_and_a_cut_can_be_cut_again() {
    let folder = tempfile::tempdir().unwrap();
    let [damaged, first, second] = ["damaged", "first", "second"].map(|it| folder.path().join(it));
    let whole =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/recordings/v2/pipeline.mcap");
    let mut bytes = std::fs::read(whole).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0xff;
    std::fs::write(&damaged, bytes).unwrap();
    let played = play(&damaged);
    assert!(played.state.blind_spots.is_damaged());
    compare(&indexed(&damaged, options()), &played, 200_000_000..=u64::MAX, &first).unwrap();
    let part = play(&first);
    assert!(part.state.blind_spots.is_damaged());
    assert_eq!(part.state.lost(), played.state.lost());
    let end_ns = part.state.now_ns;
    compare(&indexed(&first, options()), &part, end_ns - 50_000_000..=u64::MAX, &second).unwrap();
}

/// A recording of a leak, played until that has been found, and an excerpt that begins there.
fn after_a_leak(output: &Path) -> (Reel, Excerpt) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let history = history(&root.join("../../dashboards/tests/recordings/leak.mcap"), options());
    let mut reel = Reel::new(&history, &history.kept()[0]).unwrap();
    while leak(reel.state()).is_none() {
        reel.play(|_, _| {}).unwrap().unwrap();
    }
    reel.play(|_, _| {}).unwrap();
    let file = std::fs::File::create(output).unwrap();
    let excerpt = Excerpt::new(file, history.manifest(), reel.opening(), 0).unwrap();
    (reel, excerpt)
}

fn leak(state: &State) -> Option<&Finding> {
    state.findings.iter().find(|it| it.kind == FindingKind::Leak)
}

#[test]
fn a_finding_is_as_grave_as_the_whole_trace_last_had_it() {
    let output = tempfile::NamedTempFile::new().unwrap();
    for grades in [[Severity::Error, Severity::Note], [Severity::Warning, Severity::Error]] {
        let (mut reel, mut excerpt) = after_a_leak(output.path());
        let mut grade = grades[0];
        while let Some(round) = reel.play(|_, _| {}).unwrap() {
            let mut state = reel.state().clone();
            state.findings.iter_mut().for_each(|finding| finding.severity = grade);
            excerpt.push(&round).unwrap();
            excerpt.note_findings(&state);
            grade = grades[1];
        }
        excerpt.finish(false).unwrap();
        assert_eq!(leak(&play(output.path()).state).unwrap().severity, grades[1]);
    }
}

#[test]
fn a_noted_findings_evidence_keeps_its_time_in_a_cut_of_a_cut() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["first", "second"].map(|it| folder.path().join(it));
    let (mut reel, mut excerpt) = after_a_leak(&first);
    while let Some(round) = reel.play(|_, _| {}).unwrap() {
        excerpt.push(&round).unwrap();
        if reel.state().now_ns > excerpt.start_ns().unwrap().0 + 140_000_000 {
            excerpt.note_findings(reel.state());
        }
    }
    excerpt.finish(false).unwrap();
    let offset_ns = cut(&indexed(&first, options()), 125_000_000..=165_000_000, &second).offset_ns;
    let evidence_ns = |path| leak(&play(path).state).unwrap().evidence[0].time_ns;
    assert!(offset_ns != 0 && evidence_ns(&second) + offset_ns as i64 == evidence_ns(&first));
}

#[test]
fn a_range_in_the_start_up_has_its_depths() {
    let output = tempfile::NamedTempFile::new().unwrap();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/recordings/v2/trap.mcap");
    let (whole, history) = (play(&path), indexed(&path, options()));
    for from_ns in [1_210_000, 3_000_000, 20_000_000] {
        compare(&history, &whole, from_ns..=50_000_000, output.path()).unwrap();
    }
}

#[test]
fn where_the_checkpoints_lie_changes_no_byte() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(3));
    let [one, other] = ["one", "other"].map(|it| folder.path().join(it));
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/recordings/v2/pipeline.mcap");
    let often = Options { spacing: Spacing::events(300), ..Options::default() };
    let (whole, split) = (indexed(&path, Options::default()), indexed(&path, often));
    assert!(whole.kept().len() == 1 && split.kept().len() > 20);
    for _ in 0..8 {
        // Just after a checkpoint, a buffer that is freed was sent before it.
        let from_ns = split.kept()[random.usize(1..20)].start.now_ns + 1;
        cut(&whole, from_ns..=from_ns + 20_000_000, &one);
        cut(&split, from_ns..=from_ns + 20_000_000, &other);
        assert!(std::fs::read(&one).unwrap() == std::fs::read(&other).unwrap(), "from {from_ns}");
    }
}

#[test]
fn the_first_events_that_a_live_history_still_shows_can_be_saved() {
    let output = tempfile::NamedTempFile::new().unwrap();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/pipeline.mcap");
    let (mut reel, manifest) = (open(&path), history(&path, options()).manifest().clone());
    let often = Options { spacing: Spacing::events(3000), ..Options::default() };
    let mut scribe = Scribe::new(&manifest, often, Some(Spill { cap: 200_000 }));
    while let Some(round) = reel.player.peek().unwrap() {
        scribe.push(round);
        reel.play(|state, event| scribe.observe(state, event)).unwrap();
        scribe.end_round(reel.player.decoder(), reel.player.trace(), || None);
    }
    let live = scribe.history().unwrap();
    let dropped = live.extent().start.events;
    let first = live.seek(At::Event(dropped + 1), &Cancel::default()).unwrap().unwrap().event;
    assert_ne!(dropped, 0);
    compare(&live, &play(&path), first.time_ns..=first.time_ns + 1, output.path()).unwrap();
}
