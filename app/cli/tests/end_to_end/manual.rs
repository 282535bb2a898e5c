//! The manual's commands, options and links.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::help::{commands, in_broken_project};
use crate::support::{committed, ipcscope, repository, success};

/// The commands that may need nothing but a recording.
const OFFLINE: [&str; 7] = ["report", "check", "diff", "export", "cut", "replay", "images"];

/// The options that the manual's prose names of the linker.
const FOREIGN: [&str; 2] = ["--wrap", "--gc-sections"];

struct Page {
    path: PathBuf,
    /// What lies outside its fenced blocks.
    prose: String,
    blocks: Vec<String>,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap();
        let prose = text.split("```").step_by(2).collect();
        let blocks = text.split("```").skip(1).step_by(2).map(str::to_owned).collect();
        Self { path, prose, blocks }
    }

    fn all() -> Vec<Self> {
        let docs = fs::read_dir(repository().join("docs")).unwrap().map(|it| it.unwrap().path());
        let top = ["README.md", "CHANGELOG.md"].map(|name| repository().join(name));
        docs.chain(top).map(Self::read).collect()
    }

    /// The arguments of each command line, whether it is a shell's or a CI job's.
    fn commands(&self) -> impl Iterator<Item = Vec<String>> {
        let lines = self.blocks.iter().flat_map(|block| block.lines()).filter_map(|line| {
            let line = line.trim_start_matches([' ', '$', '-']).trim_start_matches("run: ");
            line.strip_prefix("ipcscope ")
        });
        lines.map(|line| {
            let words = shlex::split(line).unwrap_or_else(|| panic!("no shell takes: {line}"));
            words.into_iter().take_while(|word| !word.starts_with(['|', '>'])).collect()
        })
    }

    /// The words of its inline code, a span at a time.
    fn spans(&self) -> impl Iterator<Item = Vec<&str>> {
        let is_separator = |it: char| it.is_whitespace() || "[]()=".contains(it);
        let spans = self.prose.lines().flat_map(|line| line.split('`').skip(1).step_by(2));
        spans.map(move |span| span.split(is_separator).collect())
    }

    fn links(&self) -> impl Iterator<Item = &str> {
        let targets = self.prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        targets.filter(|target| !target.contains("://"))
    }

    /// As GitHub makes them of its headings.
    fn has_anchor(&self, anchor: &str) -> bool {
        let mut headings = self.prose.lines().filter(|line| line.starts_with('#'));
        headings.any(|heading| {
            let kept = heading.chars().filter(|&it| it.is_alphanumeric() || " -_".contains(it));
            String::from_iter(kept).trim().to_lowercase().replace(' ', "-") == anchor
        })
    }
}

fn is_offline(arguments: &[String]) -> bool {
    OFFLINE.contains(&&*arguments[0]) && arguments.iter().any(|word| word.ends_with(".mcap"))
}

/// Puts a committed recording, or the example of rules, in the place of each input.
fn supply_inputs(folder: &Path, arguments: &[String]) {
    for [option, name] in arguments.array_windows() {
        let path = folder.join(name);
        if path.exists() || ["-o", "--output"].contains(&&**option) {
            continue;
        }
        if name.ends_with(".mcap") {
            let own = Some(committed(&format!("ci/{name}"))).filter(|it| Path::new(it).exists());
            fs::copy(own.unwrap_or_else(|| committed("v2/pipeline.mcap")), path).unwrap();
        } else if name.ends_with(".rules") {
            fs::copy(committed("pipeline.rules"), path).unwrap();
        }
    }
}

#[test]
fn the_commands_that_need_only_a_recording_run() {
    let mut count = 0;
    for page in Page::all() {
        let folder = tempfile::tempdir().unwrap();
        for arguments in page.commands().filter(|it| is_offline(it)) {
            supply_inputs(folder.path(), &arguments);
            let output = ipcscope(&[]).args(&arguments).current_dir(&folder).output().unwrap();
            let is_verdict = ["check", "diff"].contains(&&*arguments[0]);
            assert!(
                output.status.success() || is_verdict && output.status.code() == Some(1),
                "{}: {arguments:?}: {}",
                page.path.display(),
                String::from_utf8_lossy(&output.stderr)
            );
            count += 1;
        }
    }
    assert!(count >= 20, "{count}");
}

#[test]
fn the_other_commands_parse() {
    let mut count = 0;
    for page in Page::all() {
        for arguments in page.commands().filter(|it| !is_offline(it)) {
            let output = in_broken_project(&arguments);
            let told = String::from_utf8_lossy(&output.stderr);
            let has_parsed = output.status.success() || told.contains("ipcscope.toml:1:");
            assert!(has_parsed, "{}: {arguments:?}: {told}", page.path.display());
            count += 1;
        }
    }
    assert!(count >= 30, "{count}");
}

#[test]
fn the_options_in_prose_exist() {
    let help = |arguments: &[&str]| success(ipcscope(arguments).arg("--help")).0;
    let options = |help: &str| {
        let words = help.split(|it: char| !it.is_alphanumeric() && it != '-');
        BTreeSet::from_iter(words.filter(|word| word.starts_with("--")).map(str::to_owned))
    };
    let names = commands();
    let names = names.iter().map(String::as_str);
    let commands = Vec::from_iter(names.map(|name| (name, options(&help(&[name])))));

    for page in Page::all() {
        for span in page.spans() {
            let words = span.strip_prefix(&["ipcscope"]).unwrap_or(&span);
            let Some(&first) = words.first() else { continue };
            let meant = Vec::from_iter(commands.iter().filter(|(name, _)| {
                *name == first || first.starts_with("--") && !FOREIGN.contains(&first)
            }));
            let is_option = |word: &&&str| word.starts_with("--") && word.len() > 2;
            for option in words.iter().filter(is_option).filter(|_| !meant.is_empty()) {
                let exists = meant.iter().any(|(_, options)| options.contains(*option));
                assert!(exists, "{}: {option} in `{}`", page.path.display(), span.join(" "));
            }
        }
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in page.links() {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = match file {
                "" => page.path.clone(),
                file => page.path.parent().unwrap().join(file),
            };
            if !path.exists() || !anchor.is_empty() && !Page::read(path).has_anchor(anchor) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_has_every_page() {
    let docs = repository().join("docs");
    let index = Page::read(docs.join("README.md"));
    for name in fs::read_dir(docs).unwrap().map(|it| it.unwrap().file_name()) {
        let is_listed = name == "README.md" || index.links().any(|link| name == link);
        assert!(is_listed, "docs/README.md lacks {name:?}");
    }
}
