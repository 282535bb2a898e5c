//! An order to the debugger or a channel's setting, as it is written at the prompt.

use ipcscope_model::control::{Order, Takes, Trigger, VERBS};
use ipcscope_model::setting::Group;
use ipcscope_query::Filter;
use ipcscope_trace::State;
use ipcscope_values::closest;

use super::{Candidate, Meaning, Menu, Problem, search, travel};
use crate::moment::Moment;
use crate::{Request, slot};

/// The commands that are not the debugger's: each one's word, arguments and purpose.
const OTHERS: [(&str, &str, &str); 5] = [
    ("capture", "CHANNEL=AMOUNT", "Record that much of each message"),
    ("mute", "NAME", "Count its events without recording them"),
    ("unmute", "NAME", "Record them again"),
    ("fault", "NAME=FAULT[:TIMES]", "Make a channel or a pool go wrong"),
    ("stop", "", "Stop injecting what repeats or waits"),
];

const AMOUNTS: [(&str, &str); 4] = [
    ("all", "every byte; a number is that many bytes"),
    ("checksum", "a checksum at the put, and one at the get"),
    ("off", "no bytes"),
    ("default", "what the firmware asks for"),
];

const FAULTS: [(&str, &str); 6] = [
    ("drop", "lose the next message; drop:3 loses three"),
    ("delay:5ms", "hold it back"),
    ("duplicate", "deliver it twice"),
    ("corrupt", "invert bits of it, as in corrupt:4^0x80"),
    ("swallow", "lose the signal to its reader"),
    ("starve", "refuse a pool's next alloc"),
];

fn verbs() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    VERBS
        .iter()
        .map(|verb| (verb.word, verb.arguments, verb.about))
        .chain(OTHERS)
        .chain(travel::VERBS)
}

/// How the command that `text` begins with is written, and what it does.
pub fn usage(text: &str) -> Option<String> {
    let (word, arguments, about) = verb(text).map(|(verb, _)| verb)?;
    Some(format!("{word} {arguments}   {about}"))
}

/// The longest command that `text` begins with, and where its argument starts.
fn verb(text: &str) -> Option<((&'static str, &'static str, &'static str), usize)> {
    let found = verbs().filter_map(|verb| {
        let rest = text.trim_start().strip_prefix(verb.0)?.strip_prefix(' ')?;
        Some((verb, text.len() - rest.len()))
    });
    found.max_by_key(|(_, start)| *start)
}

pub fn read(text: &str, moment: &Moment) -> Result<Meaning, Problem> {
    if let Some(command) = travel::read(text) {
        return command.map(Meaning::Travel).map_err(|why| Problem::new(why, None));
    }
    let word = text.split_whitespace().next().unwrap_or_default();
    if !moment.is_live() && verbs().any(|verb| verb.0 == word) {
        let why = format!("`{word}` needs a live target, and this is a replay; use run or attach");
        return Err(Problem::new(why, None));
    }
    request(text, &moment.state).map(Meaning::Request)
}

fn request(text: &str, state: &State) -> Result<Request, Problem> {
    let whole = |why: String| Problem::new(why, None);
    let word = text.split_whitespace().next().unwrap_or_default();
    if VERBS.iter().any(|verb| verb.word == word) {
        let order = text.parse().map_err(whole)?;
        if let Order::Break(Trigger::When(filter)) = &order {
            let checked = filter.parse().and_then(|filter: Filter| filter.check(state));
            let start = text.trim_end().len() - filter.len();
            checked.map_err(|error| Problem::from(error).after(start))?;
        }
        return Ok(Request::Debug(order));
    }
    match word {
        "stop" if text.trim() == word => Ok(Request::StopInjecting),
        "stop" => {
            Err(whole("`stop` ends all injection, and takes nothing; `halt` stops a core".into()))
        }
        _ if OTHERS.iter().any(|verb| verb.0 == word) => {
            text.parse().map(Request::Set).map_err(whole)
        }
        "" => Err(whole("write a command; Tab goes through them".into())),
        _ => {
            let near = closest(word, verbs().map(|verb| verb.0));
            let help = near.map_or("Tab on an empty line goes through them".into(), |near| {
                format!("did you mean `{near}`?")
            });
            let start = text.len() - text.trim_start().len();
            let problem = format!("`{word}` is no command; {help}");
            Err(Problem::new(problem, Some(0..word.len())).after(start))
        }
    }
}

pub fn complete(text: &str, cursor: usize, bookmarks: &[String], moment: &Moment) -> Menu {
    let (before, state, sight) = (&text[..cursor], &moment.state, &moment.sight);
    let Some(((word, ..), start)) = verb(before) else {
        let usable = verbs().filter(|verb| moment.is_live() || travel::VERBS.contains(verb));
        let verbs = usable.map(|(word, _, about)| Candidate::new(word, about).then(" "));
        return Menu::of(before, 0, verbs);
    };
    if let Some(menu) = travel::complete(word, before, start, bookmarks) {
        return menu;
    }
    let plain = |name: &String| Candidate::new(name, "");
    let all = || Candidate::new("all", "");
    let cores =
        state.cores.iter().map(|core| Candidate::new(&core.name, format!("core {}", core.id)));
    match VERBS.iter().find(|verb| verb.word == word).map(|verb| verb.takes) {
        Some(Takes::Filter) => search::complete(&text[start..], cursor - start, state).after(start),
        Some(Takes::Core) => Menu::of(before, start, cores),
        Some(Takes::Location) => match before.rfind(" on ") {
            Some(on) => Menu::of(before, on + " on ".len(), cores),
            None => {
                let when = Candidate::new("when", "a message or another event").then(" ");
                let files = sight.names.files.iter().map(|file| plain(file).then(":"));
                let functions = sight.names.functions.iter().map(plain);
                Menu::of(before, start, [when].into_iter().chain(functions).chain(files))
            }
        },
        Some(Takes::Breakpoint) => {
            let set = sight.breakpoints.iter();
            let numbers = set.map(|it| Candidate::new(it.number.to_string(), &it.trigger));
            Menu::of(before, start, numbers.chain([all()]))
        }
        Some(Takes::Static) => Menu::of(before, start, sight.names.statics.iter().map(plain)),
        Some(Takes::Watch) => {
            Menu::of(before, start, sight.watches.iter().map(|it| plain(&it.name)).chain([all()]))
        }
        None => setting(word, before, start, state),
    }
}

fn setting(word: &str, before: &str, start: usize, state: &State) -> Menu {
    let channels = state.channels.iter().filter(|channel| !channel.deleted);
    let channels = channels.map(|channel| Candidate::new(&channel.name, "channel"));
    let pools = slot::pools(state).map(|(_, pool)| Candidate::new(&pool.name, "pool"));
    let values = |at: usize, values: &[(&str, &str)]| {
        Menu::of(before, at + 1, values.iter().map(|&(value, about)| Candidate::new(value, about)))
    };
    match (word, before.rfind('=')) {
        ("capture", Some(at)) => values(at, &AMOUNTS),
        ("capture", None) => Menu::of(before, start, channels.map(|it| it.then("="))),
        ("fault", Some(at)) => values(at, &FAULTS),
        ("fault", None) => Menu::of(before, start, channels.chain(pools).map(|it| it.then("="))),
        ("mute" | "unmute", _) => {
            let live = state.contexts.iter().filter(|context| !context.deleted);
            let mut names: Vec<_> = live.map(|context| &context.name).collect();
            names.sort_unstable();
            names.dedup();
            let others = names.into_iter().map(|name| Candidate::new(name, ""));
            let groups = Group::ALL.map(|group| Candidate::new(group.name(), "all of them"));
            Menu::of(before, start, channels.chain(pools).chain(groups).chain(others))
        }
        _ => Menu::default(),
    }
}
