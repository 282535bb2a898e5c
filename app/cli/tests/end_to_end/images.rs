//! What images hold, and addresses that mean something else on each core.

use std::path::Path;
use std::process::Command;

use ipcscope_symbols::Elf;
use ipcscope_symbols::types::Types;
use serde_json::{Value, json};

use crate::logs::{line_of, logs, texts};
use crate::support::{Board, CHIP, Recording, Report, elf, failure, ipcscope, repository, success};

/// Runs one of GNU's tools for Arm in `folder`. No argument in `words` has a space.
fn gnu(folder: &Path, words: &str, paths: &[&str]) -> String {
    let mut words = words.split_whitespace();
    let mut tool = Command::new(format!("arm-none-eabi-{}", words.next().unwrap()));
    success(tool.args(paths).args(words).current_dir(folder)).0
}

fn images(files: &[&str]) -> Vec<Value> {
    let (json, _) = success(ipcscope(&["images", "--json"]).args(files));
    serde_json::from_str::<Value>(&json).unwrap()["images"].as_array().unwrap().clone()
}

/// The `keys` of each entry of a list.
fn table(list: &Value, keys: &[&str]) -> Value {
    let entries = list.get("items").unwrap_or(list).as_array().unwrap().iter();
    entries.map(|entry| Value::from_iter(keys.iter().map(|&key| entry[key].clone()))).collect()
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let mut entries = list.get("items").unwrap_or(list).as_array().unwrap().iter();
    entries.find(|entry| entry["name"] == name).unwrap_or_else(|| panic!("no {name} in {list}"))
}

/// Builds two C programs that both run from address 0x1000 and keep their data at 0x8000: `radio`
/// and `motor`, each by itself, and `both`, in which they are `.CPU0.` and `.CPU1.`.
fn link_overlapping(folder: &Path, flags: &str) {
    let source = |name| format!("{}/tests/end_to_end/images/{name}.c", env!("CARGO_MANIFEST_DIR"));
    let version = ipcscope_wire::VERSION;
    let script = |prefix: &str, at: u32| {
        format!(
            "{prefix}.text 0x1000 : AT({at}) {{ *({prefix}.text*) }}
             {prefix}.rodata : {{ *({prefix}.rodata*) }}
             {prefix}.data 0x8000 : AT({at} + 0x800) {{ *({prefix}.data*) }}
             {prefix}.bss (NOLOAD) : {{ *({prefix}.bss*) }}
             {prefix}.shared 0x9000 (NOLOAD) : {{ *({prefix}.shared) }}\n"
        )
    };
    let link = |name: &str, sections: String, objects: &str| {
        std::fs::write(folder.join("link.x"), format!("SECTIONS {{ {sections} }}")).unwrap();
        gnu(folder, &format!("ld --no-check-sections -T link.x {objects} -o {name}"), &[]);
    };
    for (cpu, name) in ["radio", "motor"].into_iter().enumerate() {
        let options = format!("-mcpu=cortex-m33 -O2 {flags} -DWIRE_VERSION={version} -nostdlib");
        gnu(folder, &format!("gcc {options} -r -o {name}.o"), &[&source(name), &source("agent")]);
        link(name, script("", 0x1000), &format!("{name}.o"));
        let assign = format!("--prefix-alloc-sections=.CPU{cpu} --localize-hidden -L mailbox");
        gnu(folder, &format!("objcopy {assign} {name}.o {cpu}.o"), &[]);
    }
    link("both", script(".CPU0", 0x10_0000) + &script(".CPU1", 0x20_0000), "0.o 1.o");
}

#[test]
fn each_core_of_an_overlapping_elf_sees_what_it_would_if_linked_alone() {
    for flags in ["-gdwarf-4", "-gdwarf-5 -ffunction-sections -fdata-sections", "-g -gz", "-g0"] {
        let folder = tempfile::tempdir().unwrap();
        link_overlapping(folder.path(), flags);
        let read = |name| std::fs::read(folder.path().join(name)).unwrap();
        let views: Vec<_> = Elf::parse_all(&read("both")).unwrap().into_iter().flatten().collect();
        let alone = ["radio", "motor"].map(|name| Elf::parse(&read(name)).unwrap());
        assert_eq!(views.len(), 2);
        for (view, alone) in views.iter().zip(&alone) {
            assert_eq!(view.agent, alone.agent);
            for address in (0x1000..0x1100).chain(0x8000..0x8100) {
                assert_eq!(view.frames(address), alone.frames(address), "{flags} {address:#x}");
                assert_eq!(view.bytes_at(address, 1), alone.bytes_at(address, 1));
                assert_eq!(view.symbol_at(address), alone.symbol_at(address));
            }
        }
        for name in ["count", "steps", "mailbox"] {
            let found = |elf: &Elf| Types::new(elf).find_static(name).ok().map(|it| it.address);
            let [in_view, by_itself] = [&views[..], &alone].map(|it| [0, 1].map(|n| found(&it[n])));
            assert_eq!(in_view, by_itself, "{flags} {name}");
            assert_eq!(in_view[1].is_some(), flags != "-g0", "{flags} {name}");
        }
        // Both begin with a function of one name and size, which only its unit tells apart.
        let [first, second] = [0, 1].map(|core| views[core].frames(0x1000).remove(0).place);
        assert_eq!([&first, &second].map(|place| place.function.as_deref()), [Some("scale"); 2]);
        if flags != "-g0" {
            assert!(
                first.to_string().ends_with("radio.c:5")
                    && second.to_string().ends_with("motor.c:7")
            );
        }
    }
}

#[test]
fn c_images_are_divided_by_file_and_say_what_they_export_hide_and_share() {
    let folder = tempfile::tempdir().unwrap();
    link_overlapping(folder.path(), "-g");
    let path = |name| folder.path().join(name).display().to_string();
    let (apart, both) = (images(&[&path("radio"), &path("motor")]), images(&[&path("both")]));
    assert_eq!(table(&json!(both), &["cpu", "cores"]), json!([[0, [0]], [1, [1]]]));
    for (images, evidence) in [(&apart, "linked"), (&both, "section")] {
        assert_eq!(named(&images[0]["exported"], "transmit")["aliases"]["items"], json!(["send"]));
        let hidden = table(&images[0]["hidden"], &["name"]);
        assert_eq!(hidden, json!([["tune"], ["_IPCSCOPE_LAYOUT"], ["_IPCSCOPE_RTT"]]));
        // Not `count`, though both images have one in their own data.
        assert_eq!(
            table(&images[1]["shared"], &["name", "evidence"]),
            json!([["mailbox", evidence]])
        );
    }
    let sizes = gnu(folder.path(), "nm --print-size motor", &[]);
    let size = |name: &str| {
        let line = sizes.lines().find(|line| line.ends_with(&format!(" {name}"))).unwrap();
        u64::from_str_radix(line.split(' ').nth(1).unwrap(), 16).unwrap()
    };
    let (code, data, zeros) =
        (size("scale") + size("turn"), size("steps"), size("count") + size("mailbox"));
    assert_eq!(
        named(&apart[1]["crates"], "motor.c")["size"],
        json!({"flash": code + data, "ram": data + zeros})
    );
    // Here the code is copied to RAM as well.
    assert_eq!(named(&both[1]["crates"], "motor.c")["size"]["ram"], code + data + zeros);
}

#[test]
fn sizes_agree_with_binutils_and_crates_add_up() {
    let firmware = elf("with-defmt");
    let sizes = gnu(repository(), "size", &[&firmware]);
    let sizes: Vec<u64> = sizes.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    let (text, data, bss) = (sizes[0], sizes[1], sizes[2]);
    let image = images(&[&firmware]).remove(0);
    assert_eq!(image["size"], json!({"flash": text + data, "ram": data + bss}));
    for memory in ["flash", "ram"] {
        let shares = image["crates"].as_array().unwrap().iter();
        let sum: u64 = shares.map(|share| share["size"][memory].as_u64().unwrap()).sum();
        assert_eq!(image["size"][memory], sum);
    }
    // Its buffer, and a control block whose symbol does not name the crate.
    let ram = named(&image["crates"], "defmt_rtt")["size"]["ram"].as_u64().unwrap();
    assert!((1024 + 48..1024 + 80).contains(&ram), "{ram}");

    let (text, _) = success(&mut ipcscope(&["images", &firmware]));
    assert!(text.contains("ipcscope_runtime") && text.contains("several cores run the image"));
    failure(&mut ipcscope(&["images", &firmware, "Cargo.toml"]), &["Cargo.toml", "not an ELF"]);
}

#[test]
fn cores_that_fault_at_overlapping_addresses_each_get_their_own_function_line_and_name() {
    let firmware = elf("overlays");
    let is_over =
        |report: &Report| report.findings.iter().filter(|it| it.kind == "trap").count() == 2;
    let run = Recording::until(&mut ipcscope(&["run", CHIP, &firmware]), is_over);
    let board = Board::new(&[&firmware]);
    for recording in [&run, &Recording::until(&mut board.attach(&[&firmware]), is_over)] {
        let report = recording.report();
        for (core, function, name) in [(0, "store_mixed", "left"), (1, "store_filtered", "rite")] {
            let trap =
                report.findings.iter().find(|it| it.kind == "trap" && it.core == core).unwrap();
            assert!(trap.message.contains(function), "{trap:?}");
            assert_eq!(trap.source, Some(line_of("overlays", &format!("// core {core} faults"))));
            report.channel(name);
        }
    }
    // Only each core's own unwinding rules lead out of its two functions.
    let traps = run.report().findings.into_iter().filter(|it| it.kind == "trap");
    for (trap, caller) in traps.zip(["overlays::mix", "overlays::filter"]) {
        let calls = trap.rest["backtrace"].to_string();
        assert!(
            calls.split_once(caller).is_some_and(|(_, rest)| rest.contains("enter")),
            "{calls}"
        );
    }
    let noted = images(&[&run.path]);
    assert_eq!(
        table(&json!(noted), &["cpu", "cores"]),
        json!([[null, [0, 1]], [0, [0]], [1, [1]]])
    );
    let shared = table(&noted[0]["shared"], &["name", "evidence"]);
    assert_eq!(
        shared.as_array().unwrap()[..3],
        [
            json!(["overlays::QUEUE", "traced"]),
            json!(["overlays::MAILBOX", "section"]),
            json!(["_IPCSCOPE_RTT", "image"])
        ]
    );
    assert!(!json!(noted).to_string().contains(repository().to_str().unwrap()));
}

#[test]
fn two_programs_in_one_elf_load_attach_trace_and_log() {
    let folder = tempfile::tempdir().unwrap();
    for cpu in 0..2 {
        let assign = format!(
            "objcopy {cpu}.o --prefix-alloc-sections=.CPU{cpu} --rename-section=.defmt=.CPU{cpu}.defmt
             --redefine-sym=__sidata=CPU{cpu}_data --keep-global-symbol=CPU{cpu}_data -R .llvm*"
        );
        gnu(folder.path(), &assign, &[&elf(&format!("prelinked-core{cpu}"))]);
    }
    let script = repository().join("target-agent/firmware/fixtures/combined.x");
    gnu(folder.path(), "ld 0.o 1.o -o combined", &["-T", script.to_str().unwrap()]);
    let firmware = folder.path().join("combined").display().to_string();
    let views = Elf::parse_all(&std::fs::read(&firmware).unwrap()).unwrap();
    let stacks = views.iter().flatten().map(|view| view.symbol("_stack_start").unwrap().address);
    assert_eq!(Vec::from_iter(stacks), [0x8040_0000, 0x8080_0000]);

    let board = Board::new(&[&firmware]);
    for mut command in [ipcscope(&["run", CHIP, &firmware]), board.attach(&[&firmware])] {
        let recording = Recording::until(&mut command, |report| report.has_received("pong", 20));
        let report = recording.report();
        assert_eq!(
            Vec::from_iter(report.cores.iter().map(|core| &*core.name)),
            ["first", "second"]
        );
        let logs = logs(&recording);
        assert_eq!(texts(&logs), ["ping starts", "pong starts on core 1"]);
        let sources =
            [0, 1].map(|core| json!([core, line_of(&format!("prelinked-core{core}"), "defmt::")]));
        assert_eq!(table(&json!(logs), &["core", "source"]), json!(sources));
    }
}
