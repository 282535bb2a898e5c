//! Compiles the programs in `sources`, and reads their statics as a target would hold them.

use std::path::{Path, PathBuf};
use std::process::Command;

use ipcscope_symbols::Elf;
use ipcscope_symbols::types::Types;
use ipcscope_values::{Value, parse};
use ipcscope_wire::VERSION;
use object::{Object, ObjectSection};

pub struct Program {
    pub bytes: Vec<u8>,
    pub elf: Elf,
    pub types: Types,
    pub options: String,
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/types/sources").join(name)
}

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

impl Program {
    pub fn rust(options: &str) -> Self {
        Self::made(options, |folder| {
            let rustc = || {
                let mut rustc = Command::new("rustc");
                rustc.args(["--edition=2024", "--target=thumbv7em-none-eabi", "-Awarnings"]);
                rustc.args(options.split(' ')).env("WIRE_VERSION", VERSION.to_string());
                rustc.arg("--out-dir").arg(folder).arg("-L").arg(folder);
                rustc
            };
            run(rustc().arg("--crate-type=rlib").arg(source("library.rs")));
            run(rustc().args(["--extern", "library"]).arg(source("program.rs")));
        })
    }

    pub fn c(options: &str) -> Self {
        Self::made(options, |folder| {
            let mut gcc = Command::new("arm-none-eabi-gcc");
            gcc.args(["-mcpu=cortex-m4", "-nostdlib", &format!("-DWIRE_VERSION={VERSION}")]);
            gcc.args(options.split(' ')).args(["program.c", "other.c"].map(source));
            run(gcc.arg("-o").arg(folder.join("program")));
        })
    }

    fn made(options: &str, make: impl FnOnce(&Path)) -> Self {
        let test = std::thread::current().name().unwrap().replace(':', "_");
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
        std::fs::create_dir_all(&folder).unwrap();
        make(&folder);
        let bytes = std::fs::read(folder.join("program")).unwrap();
        let elf = Elf::parse(&bytes).unwrap();
        Self { types: Types::new(&elf), elf, bytes, options: options.into() }
    }

    /// The static's initial value, which must also parse back.
    pub fn show(&self, name: &str) -> String {
        let found = self.types.find_static(name);
        let found = found.unwrap_or_else(|error| panic!("{name} with {}: {error}", self.options));
        let file = object::File::parse(&*self.bytes).unwrap();
        let loaded = file.sections().filter(|section| section.address() != 0);
        let mut held = loaded.map(|it| it.data_range(found.address.into(), found.size.into()));
        let bytes = held.find_map(Result::unwrap).unwrap();
        let shown = Value::new(&found.ty, bytes).to_string();
        let parsed = parse(&found.ty, &shown).unwrap_or_else(|error| panic!("{shown}: {error}"));
        assert_eq!(parsed, bytes, "{shown} with {}", self.options);
        shown
    }

    /// Checks each static that a line of `file` starts with `marker`.
    pub fn check_statics(&self, file: &str, marker: &str, name_of: fn(&str) -> Option<&str>) {
        let text = std::fs::read_to_string(source(file)).unwrap();
        let lines = text.lines().filter(|it| it.starts_with(marker) && !it.ends_with("// skip"));
        let statics = lines.filter_map(|line| line.split_once(" = "));
        let checked = statics.filter(|(declaration, _)| !declaration.contains("_IPCSCOPE")).map(
            |(declaration, value)| {
                let expected = value.split_once("; // ").map_or(value, |(_, comment)| comment);
                let shown = self.show(name_of(declaration).unwrap());
                assert_eq!(shown, expected.trim_end_matches(';'), "with {}", self.options);
            },
        );
        assert!(checked.count() > 10);
    }
}
