//! Tries each way in which users get ipcscope, from outside the checkout. It publishes nothing.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::assets::AN521;
use crate::targets::BOARD_TARGET;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The most that crates.io takes.
const MAX_PACKAGE_BYTES: u64 = 10_000_000;

/// The examples for boards, which users copy.
const EXAMPLES: &str = "target-agent/boards";

/// Where a user's cargo finds ipcscope's crates.
struct Source {
    name: &'static str,
    /// For `cargo install`.
    install: Vec<String>,
    /// What takes the place of `path = …` in a firmware's manifest.
    dependency: String,
    /// For every cargo command.
    options: Vec<String>,
}

/// Unless it is `quick`, each package is also built alone, which builds most dependencies again.
pub fn try_out(sh: &Shell, quick: bool) -> Result<()> {
    let changes = cmd!(sh, "git status --porcelain").read()?;
    ensure!(changes.is_empty(), "an install from git sees only commits; commit these:\n{changes}");
    let target = sh.current_dir().join("target/trial");
    sh.set_var("CARGO_TARGET_DIR", &target);
    sh.set_var("CARGO_INCREMENTAL", "0");
    let outside = sh.create_temp_dir()?;
    for source in [packages(sh, &target, outside.path(), quick)?, git(sh)?] {
        let home = sh.create_dir(outside.path().join(source.name))?;
        // Cargo takes its git checkouts for unchanging, and would reuse what another commit built.
        cmd!(sh, "cargo clean --workspace --release").run()?;
        copy_examples(sh, &source, &home)?;
        let _inside = sh.push_dir(&home);
        use_it(sh, &source, &target).with_context(|| format!("installed from {}", source.name))?;
    }
    println!("Both installs work. The packages are in {}.", target.join("package").display());
    Ok(())
}

/// Makes the packages, and unpacks them `outside` to stand in for crates.io.
fn packages(sh: &Shell, target: &Path, outside: &Path, quick: bool) -> Result<Source> {
    let made = target.join("package");
    sh.remove_path(&made)?;
    let excluded = tools(sh)?.into_iter().map(|tool| format!("--exclude={tool}"));
    cmd!(sh, "cargo package --workspace --locked {excluded...}")
        .args(quick.then_some("--no-verify"))
        .run()?;
    let mut patches = String::from("[patch.crates-io]\n");
    for file in sh.read_dir(made)? {
        let shown = file.file_name().unwrap_or_default().to_string_lossy();
        let Some(name) = shown.strip_suffix(&format!("-{VERSION}.crate")) else { continue };
        ensure!(file.metadata()?.len() <= MAX_PACKAGE_BYTES, "{shown} is too large for crates.io");
        cmd!(sh, "tar -xzf {file} -C {outside}").quiet().run()?;
        let folder = outside.join(format!("{name}-{VERSION}"));
        for needed in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            let whole = sh.read_file(folder.join(needed)).ok() == Some(sh.read_file(needed)?);
            ensure!(whole, "{shown} lacks the repository's {needed}");
        }
        patches += &format!("{name}.path = '{}'\n", folder.display());
    }
    let config = outside.join("patches.toml");
    sh.write_file(&config, patches)?;
    Ok(Source {
        name: "packages",
        install: vec![format!("--path={}", outside.join(format!("ipcscope-{VERSION}")).display())],
        dependency: format!("version = '{VERSION}'"),
        options: vec![format!("--config={}", config.display())],
    })
}

/// The crates in `tests`. Unlike `cargo publish`, `cargo package` would take them too, and then
/// fail to find those that they depend on, which are unpublished.
fn tools(sh: &Shell) -> Result<Vec<String>> {
    let members = cmd!(sh, "cargo tree --workspace --depth 0 --prefix none").read()?;
    let folder = format!("({}", sh.current_dir().join("tests").display());
    let tools = members.lines().filter(|member| member.contains(&folder));
    Ok(tools.filter_map(|tool| tool.split(' ').next()).map(str::to_owned).collect())
}

fn git(sh: &Shell) -> Result<Source> {
    let url = format!("file://{}", sh.current_dir().display());
    Ok(Source {
        name: "git",
        dependency: format!("git = '{url}'"),
        install: vec![format!("--git={url}"), "ipcscope".into()],
        options: Vec::new(),
    })
}

fn copy_examples(sh: &Shell, source: &Source, home: &Path) -> Result<()> {
    let archive = home.join("examples.tar");
    cmd!(sh, "git archive --output {archive} HEAD:{EXAMPLES}").run()?;
    cmd!(sh, "tar -xf {archive} -C {home}").run()?;
    let manifest =
        ["agent", "runtime"].iter().fold(sh.read_file(home.join("Cargo.toml"))?, |text, name| {
            text.replace(&format!("path = \"../{name}\""), &source.dependency)
        });
    Ok(sh.write_file(home.join("Cargo.toml"), manifest)?)
}

/// Installs the program, builds the example for the emulated board, and traces that.
fn use_it(sh: &Shell, Source { install, options, .. }: &Source, target: &Path) -> Result<()> {
    // Unoptimised, and unlike with `--debug` the same for both sources, so they share dependencies.
    cmd!(sh, "cargo install --locked --root . {options...} {install...}")
        .envs([("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"), ("CARGO_PROFILE_RELEASE_LTO", "false")])
        .run()?;
    let ipcscope = sh.current_dir().join(format!("bin/ipcscope{EXE_SUFFIX}"));
    let live = cmd!(sh, "{ipcscope} demo leak --duration 2s --record leak.mcap").read()?;
    let replayed = cmd!(sh, "{ipcscope} demo leak").env("PATH", "").read()?;
    for report in [live, replayed] {
        ensure!(report.contains("leak"), "the demo names no leak:\n{report}");
    }

    cmd!(sh, "cargo build -p {AN521} --target {BOARD_TARGET} {options...}").run()?;
    let elf = target.join(BOARD_TARGET).join("debug").join(AN521);
    cmd!(sh, "{ipcscope} run {elf} --chip {AN521} --duration 1s --record run.mcap").run()?;
    sh.write_file("run.rules", "rule \"traffic flows\": count(get) >= 10\n")?;
    Ok(cmd!(sh, "{ipcscope} check run.mcap --rules run.rules").run()?)
}
