//! Whether the `--wrap` shims of other IPC libraries are in the path of their calls, and why not.
//!
//! A shim and its file of linker options each leave an absolute symbol, which outlasts the removal
//! of unused code.

mod libraries;
mod program;

use ipcscope_model::image::{Hooks, Standing};

use crate::Elf;
use libraries::{LIBRARIES, Library, Role, Source};
use program::Program;

/// How the names begin of the wrappers, of the linker's veneers, and of a shim's tables.
const SHIMS_OWN: [&str; 2] = ["__", "ipcscope_"];

/// The hooks of each library that `elf` uses, if it has a shim.
pub fn check(elf: &Elf) -> Vec<Hooks> {
    of(&elf.file())
}

pub(crate) fn of(file: &object::File<'_>) -> Vec<Hooks> {
    let wrapped = LIBRARIES.iter().flat_map(|it| it.files).flat_map(|it| it.operations.concat());
    let signs = LIBRARIES.iter().flat_map(|it| it.signs).map(|&sign| sign.to_owned());
    let names = wrapped.flat_map(|function| [function.to_owned(), wrapper(function)]).chain(signs);
    let program = Program::new(file, &Vec::from_iter(names));
    LIBRARIES.iter().filter_map(|library| judge(&program, library)).collect()
}

fn wrapper(function: &str) -> String {
    format!("__wrap_{function}")
}

/// The functions of `file` whose calls should reach a wrapper, and do not.
fn unhooked(program: &Program<'_>, file: &Source) -> Option<Vec<&'static str>> {
    if file.role == Role::Optional && !program.was_optimised_with_others(file.name()) {
        return None;
    }
    let mut direct = if file.role == Role::Inner { file.operations.concat() } else { Vec::new() };
    direct.retain(|function| program.is_used(function, &SHIMS_OWN));
    let is_hooked = |function: &&str| program.is_used(&wrapper(function), &[]);
    let unreached = || file.operations.iter().find(|forms| !forms.iter().any(is_hooked));
    if direct.is_empty() { unreached().map(|forms| forms.to_vec()) } else { Some(direct) }
}

fn judge(program: &Program<'_>, library: &Library) -> Option<Hooks> {
    let Library { name, shim, files, .. } = *library;
    let say = |standing, message| Some(Hooks { standing, message });
    let own = [&SHIMS_OWN, library.internal.as_slice()].concat();
    let is_used = library.signs.iter().any(|sign| program.is_used(sign, &own));
    if !program.has(&format!("ipcscope_shim_{shim}")) {
        let cure = format!("compile ipcscope_{shim}.c and link with -Wl,@ipcscope_{shim}.wrap");
        let message = format!("{name} is not traced, since its shim is not linked; {cure}");
        return say(Standing::Absent, message).filter(|_| is_used);
    }
    let silent = Vec::from_iter(files.iter().filter_map(|it| Some((it, unhooked(program, it)?))));
    let Some((_, functions)) = silent.first() else {
        return say(Standing::Live, format!("calls into {name} reach its shim"));
    };
    let mut optimised = Vec::from_iter(silent.iter().map(|&(file, _)| file));
    optimised.retain(|file| program.was_optimised_with_others(file.name()));
    // LTO may leave nothing of a small library but its source lines.
    if !is_used && !optimised.iter().any(|file| program.has_code_from(file.path)) {
        return None;
    }
    let exempt = Vec::from_iter(optimised.iter().map(|file| file.name())).join(" and ");
    let cause = if !program.has(&format!("ipcscope_wrap_{shim}")) && is_all_unhooked(program, files)
    {
        let also = format!(", and compile {exempt} with -fno-lto");
        let also = if exempt.is_empty() { "" } else { &also };
        format!(
            "the linker was not given their --wrap options; link with -Wl,@ipcscope_{shim}.wrap{also}"
        )
    } else if !exempt.is_empty() {
        format!("link-time optimisation has bypassed --wrap; compile {exempt} with -fno-lto")
    } else if let Some(function) = functions.iter().find(|function| program.has(function)) {
        format!(
            "calls to {function} go past its wrapper; link with --wrap={function}, and compile its file apart from its callers"
        )
    } else {
        let names = functions.join(" or ");
        format!("this version has no {names}; use one that docs/shims.md lists")
    };
    say(Standing::Silent, format!("hooks on {name} never fire, since {cause}"))
}

fn is_all_unhooked(program: &Program<'_>, files: &[Source]) -> bool {
    let mut functions = files.iter().flat_map(|file| file.operations.concat());
    !functions.any(|function| program.is_used(&wrapper(function), &[]))
}
