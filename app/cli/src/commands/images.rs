//! `ipcscope images`.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use ipcscope_export::table;
use ipcscope_model::image::{Contents, Linked, Listing};
use ipcscope_symbols::contents::Survey;

use crate::firmware::read_all;
use crate::output::{Progress, emit, file_name};
use crate::playback::Recording;
use crate::project::Project;

/// How much of each list the text shows without `--all`.
const LISTED: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// The firmware's ELF files in the cores' order, or one .mcap recording [default: the project's]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Show every entry of each list
    #[arg(long)]
    all: bool,

    /// Write JSON, with every entry, instead of text
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let images = match &Project::find()?.firmware(args.files)?[..] {
        [path] if path.extension().is_some_and(|extension| extension == "mcap") => {
            let trace = Recording::open(path)?.analyse(&mut (), |(), _, _| {}, |()| Ok(()))?;
            let images: Vec<_> = trace.state().images.iter().cloned().collect();
            ensure!(
                !images.is_empty(),
                "{} says nothing of its images; pass the ELF files",
                path.display()
            );
            images
        }
        paths => survey(paths, if args.all || args.json { usize::MAX } else { LISTED })?,
    };
    emit(if args.json {
        serde_json::to_string_pretty(&serde_json::json!({ "images": images }))? + "\n"
    } else {
        fmt::from_fn(|f| write_all(f, &images)).to_string()
    })
}

fn survey(paths: &[PathBuf], most: usize) -> Result<Vec<Contents>> {
    let _progress = Progress::new("Reading the firmware");
    let files: Vec<_> = paths.iter().map(|path| file_name(path)).zip(read_all(paths)?).collect();
    let survey = Survey::new(&files, most).or_else(|(place, error)| {
        Err(anyhow!(error)).with_context(|| format!("cannot read {}", paths[place].display()))
    })?;
    Ok(survey.images().map(|(_, contents)| contents.clone().printable()).collect())
}

fn write_all(f: &mut fmt::Formatter<'_>, images: &[Contents]) -> fmt::Result {
    let row = |image: &Contents| {
        let cores: Vec<_> = image.cores.iter().map(u8::to_string).collect();
        [image.label(), cores.join(", "), image.size.flash.to_string(), image.size.ram.to_string()]
    };
    writeln!(f, "Sizes are in bytes.")?;
    table(f, ["image", "cores", "flash", "RAM"], 2, images.iter().map(row))?;
    images.iter().try_for_each(|image| write_image(f, image))
}

fn write_image(f: &mut fmt::Formatter<'_>, image: &Contents) -> fmt::Result {
    writeln!(f, "\n== {} ==", image.label())?;
    list(f, ["section", "address", "loaded at", "flash", "RAM"], 3, &image.sections, |at| {
        let loaded = at.load_address.map(hex).unwrap_or_default();
        [
            at.name.clone(),
            hex(at.address),
            loaded,
            at.size.flash.to_string(),
            at.size.ram.to_string(),
        ]
    })?;
    let crates = image.crates.iter();
    let crates =
        crates.map(|at| [at.name.clone(), at.size.flash.to_string(), at.size.ram.to_string()]);
    table(f, ["crate or file", "flash", "RAM"], 1, crates)?;
    list(f, ["shared static", "how it is known", "address", "size"], 3, &image.shared, |at| {
        [at.name.clone(), at.evidence.text().into(), hex(at.address), at.bytes.to_string()]
    })?;
    list(f, ["exported", "kind", "address", "also as"], 4, &image.exported, linked)?;
    list(f, ["hidden", "kind", "address", "also as"], 4, &image.hidden, linked)
}

fn list<T, const N: usize>(
    f: &mut fmt::Formatter<'_>,
    header: [&str; N],
    words: usize,
    listing: &Listing<T>,
    row: impl Fn(&T) -> [String; N],
) -> fmt::Result {
    table(f, header, words, listing.items.iter().map(row))?;
    more(listing).map_or(Ok(()), |more| writeln!(f, "{more}"))
}

fn linked(linked: &Linked) -> [String; 4] {
    let kind = if linked.is_function { "function" } else { "static" };
    let aliases: Vec<_> =
        linked.aliases.items.iter().cloned().chain(more(&linked.aliases)).collect();
    [linked.name.clone(), kind.into(), hex(linked.address), aliases.join(", ")]
}

fn more<T>(listing: &Listing<T>) -> Option<String> {
    (listing.omitted != 0).then(|| format!("and {} more", listing.omitted))
}

fn hex(address: u32) -> String {
    format!("{address:#010x}")
}
