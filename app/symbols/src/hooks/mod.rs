//! Whether the `--wrap` shims of other IPC libraries are in the path of their calls, and why not.
//!
//! A shim and its file of linker options each leave an absolute symbol, which outlasts the removal
//! of unused code.

mod libraries;
mod program;

use ipcscope_model::image::{Hooks, Standing};

use crate::Elf;
use libraries::{LIBRARIES, Library, Source};
use program::Program;

/// The hooks of each library that `elf` uses, if it has a shim.
pub fn check(elf: &Elf) -> Vec<Hooks> {
    of(&elf.file())
}

pub(crate) fn of(file: &object::File<'_>) -> Vec<Hooks> {
    let needed = LIBRARIES.iter().flat_map(|it| it.files).flat_map(|it| it.needed.concat());
    let signs = LIBRARIES.iter().flat_map(|it| it.signs).map(|&sign| sign.to_owned());
    let program = Program::new(file, &Vec::from_iter(needed.map(wrapper).chain(signs)));
    LIBRARIES.iter().filter_map(|library| judge(&program, library)).collect()
}

fn wrapper(function: &str) -> String {
    format!("__wrap_{function}")
}

fn judge(program: &Program<'_>, library: &Library) -> Option<Hooks> {
    let Library { name, shim, files, .. } = *library;
    let say = |standing, message| Some(Hooks { standing, message });
    let is_used = library.signs.iter().any(|sign| program.is_used(sign, library.internal));
    if !program.has(&format!("ipcscope_shim_{shim}")) {
        let cure = format!("compile ipcscope_{shim}.c and link with -Wl,@ipcscope_{shim}.wrap");
        let message = format!("{name} is not traced, since its shim is not linked; {cure}");
        return say(Standing::Absent, message).filter(|_| is_used);
    }
    let is_unhooked =
        |list: &&&[&str]| !list.iter().any(|function| program.is_used(&wrapper(function), None));
    let unhooked = |file: &Source| file.needed.iter().find(is_unhooked).copied();
    let Some(functions) = files.iter().find_map(unhooked) else {
        return say(Standing::Live, format!("calls into {name} reach its shim"));
    };
    let mut optimised = Vec::from_iter(files.iter().filter(|file| unhooked(file).is_some()));
    optimised.retain(|file| program.was_optimised_with_others(file.name()));
    // LTO may leave nothing of a small library but its source lines.
    if !is_used && !optimised.iter().any(|file| program.has_code_from(file.path)) {
        return None;
    }
    let exempt = Vec::from_iter(optimised.iter().map(|file| file.name())).join(" and ");
    let cause = if !program.has(&format!("ipcscope_wrap_{shim}")) {
        let also = format!(", and compile {exempt} with -fno-lto");
        let also = if exempt.is_empty() { "" } else { &also };
        format!(
            "the linker was not given their --wrap options; link with -Wl,@ipcscope_{shim}.wrap{also}"
        )
    } else if !exempt.is_empty() {
        format!("link-time optimisation has bypassed --wrap; compile {exempt} with -fno-lto")
    } else if !functions.iter().any(|function| program.has(function)) {
        let names = functions.join(" or ");
        format!("this version has no {names}; use one that docs/shims.md lists")
    } else {
        let names = functions.join(" or ");
        format!(
            "--wrap cannot reach a call to {names} from inside its own object file; compile and link the library's files one by one"
        )
    };
    say(Standing::Silent, format!("hooks on {name} never fire, since {cause}"))
}
