//! The examples in `target-agent/boards`. One runs, and the others are held to their chips.

use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};

use object::elf::PT_LOAD;
use object::read::elf::{ElfFile32, ProgramHeader};
use object::{LittleEndian as Le, Object, ObjectSection, ObjectSymbol};
use probe_rs::config::Registry;
use serde_json::Value;

use crate::support::{Recording, Running, ipcscope, repository, success};

/// That probe is nowhere, whatever this machine has plugged in.
const NO_PROBE: &str = "--probe=ffff:ffff";

const RP_FLASH: u32 = 0x1000_0000;

/// Cargo in an example's folder, with this `ipcscope` installed.
fn cargo(example: &str, arguments: &[&str]) -> Command {
    let folder = repository().join("target-agent");
    let installed = Path::new(env!("CARGO_BIN_EXE_ipcscope")).parent().unwrap().display();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments).arg("--release").stdin(Stdio::null());
    // The other firmware has built the same libraries there.
    cargo.arg("--target-dir").arg(folder.join("firmware/target"));
    cargo.env("PATH", format!("{installed}:{}", std::env::var("PATH").unwrap()));
    cargo.current_dir(folder.join("boards").join(example));
    cargo
}

/// A real board's ELF files, once `cargo run` has got as far as looking for the probe.
fn build<const N: usize>(example: &str, options: &[&str]) -> [Image; N] {
    let mut run = cargo(example, &["run"]);
    let (_, error) = Running::new(run.args(options).args(["--", NO_PROBE])).wait(2);
    assert!(error.contains("no connected probe matches"), "{error}");

    let mut build = cargo(example, &["build", "--message-format=json-render-diagnostics"]);
    let (messages, _) = success(build.args(options));
    let messages = messages.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut paths: Vec<_> =
        messages.filter_map(|it| it["executable"].as_str().map(str::to_owned)).collect();
    paths.sort();
    let paths: [String; N] = paths.try_into().unwrap();
    paths.map(|path| Image { bytes: std::fs::read(&path).unwrap(), path })
}

struct Image {
    path: String,
    bytes: Vec<u8>,
}

impl Image {
    fn elf(&self) -> ElfFile32<'_, Le> {
        ElfFile32::parse(&*self.bytes).unwrap()
    }

    fn symbol(&self, name: &str) -> Range<u32> {
        let elf = self.elf();
        let symbol = elf.symbol_by_name(name).unwrap_or_else(|| panic!("no {name}"));
        symbol.address() as u32..(symbol.address() + symbol.size()) as u32
    }

    /// From `address` to the end of its section.
    fn bytes_at(&self, address: u32) -> &[u8] {
        let (elf, address) = (self.elf(), u64::from(address));
        let mut sections = elf.sections();
        let section =
            sections.find(|it| (it.address()..it.address() + it.size()).contains(&address));
        let section = section.unwrap_or_else(|| panic!("nothing is at {address:#x}"));
        &section.data().unwrap()[(address - section.address()) as usize..]
    }

    fn words_at<const N: usize>(&self, address: u32) -> [u32; N] {
        let words = self.bytes_at(address).as_chunks().0;
        std::array::from_fn(|index| u32::from_le_bytes(words[index]))
    }

    /// Checks that the core that starts from `vectors` has a stack and enters this image, and that
    /// probe-rs can write all of it to flash.
    fn assert_boots(&self, target: &probe_rs::Target, core: usize, vectors: u32) {
        let [stack, reset] = self.words_at(vectors);
        assert_eq!(u64::from(reset), self.elf().entry());
        let ram = target.memory_region_by_address(u64::from(stack) - 1).unwrap();
        assert!(ram.is_ram() && ram.cores().contains(&target.cores[core].name));

        let elf = self.elf();
        let segments = elf.elf_program_headers().iter();
        for segment in segments.filter(|it| it.p_type(Le) == PT_LOAD && it.p_filesz(Le) != 0) {
            let start = u64::from(segment.p_paddr(Le));
            let ends = [start, start + u64::from(segment.p_filesz(Le)) - 1];
            let algorithms = target.flash_algorithms.iter().filter(|algorithm| {
                ends.iter().all(|end| algorithm.flash_properties.address_range.contains(end))
            });
            assert_eq!(algorithms.count(), 1, "for {ends:#x?}");
        }
    }
}

/// The chip that an example's runner names.
fn described(example: &str, file: &str) -> probe_rs::Target {
    let file = repository().join("target-agent/boards").join(example).join(file);
    let runner = std::fs::read_to_string(file).unwrap();
    let chip = runner.split_once("--chip ").unwrap().1.split(['"', ' ']).next().unwrap();
    Registry::from_builtin_families().get_target_by_name(chip).unwrap()
}

/// All that `doctor` has against these files, which is said whether or not a probe is there.
fn remarks(target: &probe_rs::Target, images: &[&Image]) -> Vec<String> {
    let mut doctor = ipcscope(&["doctor", "--json", NO_PROBE, "--chip", &target.name]);
    let (checkup, _) = Running::new(doctor.args(images.iter().map(|it| &it.path))).wait(1);
    let checkup: Value = serde_json::from_str(&checkup).unwrap();
    let checks = checkup["checks"].as_array().unwrap().iter().map(|check| {
        ["level", "subject", "message"].map(|key| check[key].as_str().unwrap().to_owned())
    });
    let checks = checks.filter(|[_, subject, _]| !["probe", "target"].contains(&&**subject));
    let (fine, others): (Vec<_>, Vec<_>) = checks.partition(|[level, ..]| level == "ok");
    let agents = fine.iter().filter(|[.., message]| message.starts_with("an agent of"));
    assert_eq!(agents.count(), images.len(), "{checkup:#}");
    others.iter().map(|check| check.join(" ")).collect()
}

/// An example's one image, which boots from `vectors` and which `doctor` has nothing against.
fn bootable_rp_image(example: &str, vectors: u32) -> Image {
    let ([image], target) = (build(example, &[]), described(example, ".cargo/config.toml"));
    assert_eq!(remarks(&target, &[&image]), [""; 0]);
    image.assert_boots(&target, 0, vectors);
    image
}

#[test]
fn the_application_runs_and_one_core_outlives_the_others_panic() {
    success(&mut cargo("qemu-an521", &["build"]));
    let run = || cargo("qemu-an521", &["run", "--quiet"]);
    let steady = Recording::until(run().arg("--"), |report| report.has_received("means", 20));
    let report = steady.report();
    assert!(report.findings.is_empty(), "{report:?}");
    assert_eq!(Vec::from_iter(report.cores.iter().map(|core| &core.name)), ["sensor", "filter"]);
    for channel in ["readings", "means"] {
        // A reader that only its tick woke would take up to a millisecond.
        assert!(
            report.channel(channel).latency_ns.as_ref().unwrap()["p50"] < 200_000,
            "{report:?}"
        );
    }
    let events = steady.events();
    let means = events.iter().filter(|event| event.is("put", "means")).map(|put| put.words());
    assert_eq!(Vec::from_iter(means.take(4)), [[0, 0], [1, 25], [2, 68], [3, 126]]);

    let inject = ["--", "--inject=readings=Level { sequence: 0, millivolts: 5000 }"];
    let report = Recording::until(run().args(inject), |report| {
        let readings = report.channels.iter().find(|channel| channel.name == "readings");
        readings.is_some_and(|it| it.sent > it.received + 3) && !report.findings.is_empty()
    })
    .report();
    let is_panic = |message: &str| message.contains("a reading of 5000 mV");
    assert!(report.findings.iter().any(|it| it.core == 1 && is_panic(&it.message)), "{report:?}");
}

#[test]
fn the_rp2040_image_begins_with_a_second_stage_that_its_rom_accepts() {
    let image = bootable_rp_image("rp2040", RP_FLASH + 256);
    let crc32_mpeg2 = image.bytes_at(RP_FLASH)[..252].iter().fold(u32::MAX, |crc, &byte| {
        (0..8).fold(crc ^ u32::from(byte) << 24, |crc, _| (crc << 1) ^ ((crc >> 31) * 0x04c1_1db7))
    });
    assert_eq!(image.words_at(RP_FLASH + 252), [crc32_mpeg2]);
}

#[test]
fn the_rp2350_image_has_a_definition_where_its_rom_looks() {
    let image = bootable_rp_image("rp2350", RP_FLASH);
    let block = image.elf().section_by_name(".image_def").unwrap().address() as u32;
    assert!(block.is_multiple_of(4) && (RP_FLASH..RP_FLASH + 4096).contains(&block));
    assert_eq!(image.words_at(block), [0xffff_ded3, 0x1021_0142, 0x0000_01ff, 0, 0xab12_3579]);
}

#[test]
fn the_stm32h755_images_agree_on_memory_that_is_not_cached() {
    let [cm4, cm7] = build("stm32h755", &["--features=smps"]);
    let target = described("stm32h755", "run.sh");
    // `doctor` cannot know of the MPU, which is checked below.
    let remarks = remarks(&target, &[&cm7, &cm4]);
    let is_of_cache =
        |remark: &str| remark.starts_with("note cm7") && remark.contains("data cache");
    assert!(matches!(&remarks[..], [only] if is_of_cache(only)), "{remarks:?}");
    cm7.assert_boots(&target, 0, 0x0800_0000);
    cm4.assert_boots(&target, 1, 0x0810_0000);

    assert_eq!(cm7.symbol("SHARED"), cm4.symbol("SHARED"));
    let used = [cm7.symbol("SHARED"), cm7.symbol("_IPCSCOPE_RTT"), cm4.symbol("_IPCSCOPE_RTT")];
    assert!(used.is_sorted_by(|lower, higher| lower.end <= higher.start), "{used:#x?}");

    // The last region overrides the others.
    let [base, attributes] = cm7.words_at(cm7.symbol("MPU_REGIONS").end - 8);
    let field = |lowest: u32, bits: u32| attributes >> lowest & ((1 << bits) - 1);
    let size = 2 << field(1, 5);
    assert!(base.is_multiple_of(size) && base <= used[0].start && used[2].end <= base + size);
    let (enabled, holes, access) = (field(0, 1), field(8, 8), field(24, 3));
    assert_eq!((enabled, holes, access), (1, 0, 0b011));
    let (tex, cacheable, bufferable) = (field(19, 3), field(17, 1), field(16, 1));
    assert_eq!((tex, cacheable, bufferable), (1, 0, 0), "it must be normal memory, and uncached");
}
