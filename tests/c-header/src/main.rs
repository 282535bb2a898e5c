//! Prints `ipcscope_api.h`, which `cargo xtask c-header` formats and saves.

use std::error::Error;

use cbindgen::{Builder, Config};

const CRATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target-agent/adapters/c");

fn main() -> Result<(), Box<dyn Error>> {
    let config = Config::from_file(format!("{CRATE}/cbindgen.toml"))?;
    let builder = Builder::new().with_config(config).with_src(format!("{CRATE}/src/api/mod.rs"));
    let mut header = Vec::new();
    builder.generate()?.write(&mut header);
    let header = String::from_utf8(header)?;

    println!("{header}\n#if !IPCSCOPE_ENABLED");
    for (result, name) in header.lines().filter_map(function) {
        let nothing = if result == "void" { "(void)0" } else { "0" };
        println!("#define {name}(...) __extension__({{ 0 ? {name}(__VA_ARGS__) : {nothing}; }})");
    }
    println!("#endif\n\n#endif");
    Ok(())
}

/// The result and the name of the function that `line` declares.
fn function(line: &str) -> Option<(&str, &str)> {
    let (result, name) = line.split_once('(')?.0.split_once(' ')?;
    (name.starts_with("ipcscope_") && !name.contains(' ')).then_some((result, name))
}
