//! Types and statics in what real compilers make.

mod program;

use ipcscope_symbols::Elf;
use ipcscope_symbols::types::{Error, Types};
use ipcscope_values::{Value, parse, template};
use object::{Object, ObjectSection};
use program::Program;

const OPTIMISED: &str = "-Copt-level=s -Clto -Ccodegen-units=1 -Cembed-bitcode";

fn check_rust(options: &str) {
    let program = Program::rust(options);
    program.check_statics("program.rs", "#[used]", |it| it.split(':').next()?.rsplit(' ').next());
    let shown = ["FIRST", "program::SECOND", "left::TWIN", "library::right::TWIN"];
    assert_eq!(shown.map(|name| program.show(name)), ["11", "22", "Twin(1)", "Twin(2)"]);

    let Program { elf, types, .. } = &program;
    let anchors = elf.symbols().iter().filter(|it| it.demangled().contains("anchor::anchor"));
    let mut anchored: Vec<_> =
        anchors.map(|anchor| types.of_anchor(anchor.address | 1).unwrap().to_string()).collect();
    anchored.sort();
    assert_eq!(anchored, ["([u32; 3], ())", "Mode", "Option<Control>", "i32", "u32"]);
    let bystander = elf.symbols().iter().find(|it| it.demangled().contains("bystander")).unwrap();
    assert_eq!(types.of_anchor(bystander.address), Err(Error::MergedAnchors));
    assert_eq!(types.named(&("[".repeat(50_000) + &"]".repeat(50_000))), Err(Error::Endless));

    let sizes = ["Control", "library::Mode", "Option<Control>", "right::Twin", "[Reordered; 3]"];
    assert_eq!(sizes.map(|name| types.named(name).unwrap().size), [8, 1, 8, 2, 24]);
}

#[test]
fn rust_unoptimised_with_dwarf_4() {
    check_rust("-g -Cdwarf-version=4");
}

#[test]
fn rust_unoptimised_with_dwarf_5() {
    check_rust("-g -Cdwarf-version=5");
}

#[test]
fn rust_with_lto_and_dwarf_4() {
    check_rust(&format!("-g -Cdwarf-version=4 {OPTIMISED}"));
}

#[test]
fn rust_with_lto_dwarf_5_and_a_linker_that_folds_functions() {
    check_rust(&format!("-g -Cdwarf-version=5 {OPTIMISED} -Clink-arg=--icf=all"));
}

#[test]
fn c_in_each_version_of_dwarf_and_with_lto() {
    let lto = ["-gdwarf-4 -O2 -flto", "-gdwarf-5 -O2 -flto"];
    let type_units = "-gdwarf-5 -fdebug-types-section";
    for options in ["-gdwarf-2", "-gdwarf-4", "-gdwarf-5", type_units].into_iter().chain(lto) {
        let program = Program::c(options);
        program.check_statics("program.c", "KEEP", |it| it.split('[').next()?.rsplit(' ').next());
        let shown = ["program.c::twin", "other.c::twin", "count::calls"];
        assert_eq!(shown.map(|name| program.show(name)), ["1", "2", "41"], "{options}");

        let Program { elf, types, .. } = &program;
        let anchored = |name| types.of_anchor(elf.symbol(name).unwrap().address).unwrap();
        assert_eq!(anchored("message_anchor"), types.named("message_t").unwrap());
        assert_eq!(anchored("packet_anchor"), types.named("struct packet").unwrap());
        for (anchor, text) in [
            ("packet_anchor", "{ .len = 2, .samples = {-1, 3} }"),
            ("old_packet_anchor", "{ .len = 2, .bytes = {255, 255, 3, 0} }"),
        ] {
            let (ty, bytes) = (anchored(anchor), [2, 0, 0xff, 0xff, 3, 0]);
            assert_eq!(Value::new(&ty, &bytes).to_string(), text, "{options}");
            assert_eq!(parse(&ty, text).unwrap(), bytes);
        }
    }
}

#[test]
fn a_name_that_finds_no_one_thing_gets_advice() {
    let Program { types, .. } = Program::rust("-g");
    let errors = [
        types.find_static("TWIN").err(),
        types.find_static("COUNTR").err(),
        types.named("Twin").err(),
        types.named("Contorl").err(),
        types.named("right::Mode").err(),
    ];
    assert_eq!(
        errors.map(|error| error.unwrap().to_string()),
        [
            "`TWIN` is ambiguous; write one of `library::left::TWIN`, `library::right::TWIN`",
            "the ELF has no static called `COUNTR`; did you mean `COUNTER`?",
            "`Twin` is ambiguous; write one of `library::left::Twin`, `library::right::Twin`",
            "the ELF has no type called `Contorl`; did you mean `Control`?",
            "the ELF has no type called `right::Mode`; did you mean `Mode`?",
        ]
    );
    let names = types.static_names();
    assert!(names.contains(&"COUNTER") && names.contains(&"library::left::TWIN"), "{names:?}");
    for name in names {
        let ty = types.find_static(name).unwrap().ty;
        parse(&ty, &template(&ty)).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

#[test]
fn line_tables_alone_give_no_types() {
    let Program { elf, types, .. } = Program::rust("-Cdebuginfo=line-tables-only");
    let anchor = elf.symbols().iter().find(|it| it.demangled().contains("anchor::anchor")).unwrap();
    let errors = [
        types.of_anchor(anchor.address).err(),
        types.named("Mode").err(),
        types.find_static("COUNTER").err(),
    ];
    for error in errors.map(Option::unwrap) {
        assert!(error.to_string().contains("`debug = true`"), "{error}");
    }
}

#[test]
fn damaged_debug_information_gives_errors_or_sound_types() {
    for program in [Program::c("-gdwarf-4"), Program::rust(&format!("-g {OPTIMISED}"))] {
        let file = object::File::parse(&*program.bytes).unwrap();
        let (start, len) = file.section_by_name(".debug_info").unwrap().file_range().unwrap();
        let (mut random, mut errors) = (1_u64, Vec::<Error>::new());
        for _ in 0..150 {
            let mut bytes = program.bytes.clone();
            for _ in 0..len / 200 {
                random = random.wrapping_mul(6364136223846793005).wrapping_add(1);
                bytes[(start + (random >> 40) % len) as usize] = (random >> 32) as u8;
            }
            let types = Types::new(&Elf::parse(&bytes).unwrap());
            for name in types.static_names() {
                match types.find_static(name) {
                    Ok(found) => _ = Value::new(&found.ty, &bytes).rows(80, 100),
                    Err(error) => errors.push(error),
                }
            }
        }
        assert!(errors.iter().any(|error| matches!(error, Error::Unsound(_))));
    }
}
