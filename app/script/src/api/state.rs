//! Channels, pools, cores and findings: as of a loop's event, or else as the trace leaves them.

use std::rc::Rc;
use std::sync::Arc;

use ipcscope_model::counted;
use ipcscope_values::suggestion;
use rhai::{Array, Dynamic, Engine, INT, Position};

use super::unknown::Unknown;
use super::{Call, check_property, with};
use crate::feed::{Fact, SORTS, Snapshot, Sort, Table};
use crate::run::{Answer, Run};

/// A channel, a pool, a core or a finding, at one moment.
#[derive(Clone)]
pub struct Thing(Arc<Table>, usize);

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    for sort in &SORTS {
        engine.register_fn(
            sort.plural(),
            with!(run, move |call: Call| -> Answer<Array> {
                let table = table(&run, call.call_position(), sort)?;
                Ok(table.rows().map(|row| Dynamic::from(Thing(table.clone(), row))).collect())
            }),
        );
        if sort.noun != "finding" {
            engine.register_fn(
                sort.noun,
                with!(run, move |call: Call, name: Dynamic| {
                    find(&run, call.call_position(), sort, &name.to_string())
                }),
            );
        }
    }
    engine.register_fn("now", with!(run, move || snapshot(&run).map(|it| it.time_ns as INT)));
    engine.register_type_with_name::<Thing>("state");
    engine.register_indexer_get(with!(run, move |call: Call, it: &mut Thing, name: &str| {
        it.get(&run, call.call_position(), name)
    }));
    for name in ["to_string", "to_debug"] {
        engine.register_fn(name, |it: &mut Thing| it.shown());
    }
}

fn snapshot(run: &Run) -> Answer<Snapshot> {
    run.ledger.borrow_mut().has_read = true;
    if let Some(snapshot) = &*run.snapshot.borrow() {
        return Ok(snapshot.clone());
    }
    let state = run.feed.last_state(&run.watchdog).map_err(|stop| run.cut_short(stop))?;
    if run.feed.is_truncated() {
        run.doubt("the end of the recording is missing");
    }
    Ok(Snapshot::new(&state, &run.survey.needs))
}

fn table(run: &Run, at: Position, sort: &Sort) -> Answer<Arc<Table>> {
    let snapshot = snapshot(run)?;
    if sort.noun == "finding" && snapshot.lost != 0 {
        run.doubt(&format!("a finding may be among the {}", counted(snapshot.lost, "lost event")));
    } else if let ("finding", Some(spot)) = (sort.noun, &snapshot.blind_spot) {
        run.doubt(&format!("a finding may be missing, as {spot}"));
    }
    let table = snapshot.tables.iter().find(|table| table.sort.noun == sort.noun).cloned();
    table.ok_or_else(|| run.mistake(at, "this cannot be called through `Fn`", "call it by name"))
}

fn find(run: &Run, at: Position, sort: &Sort, name: &str) -> Answer<Thing> {
    let (table, noun) = (table(run, at, sort)?, sort.noun);
    let is_meant = |&row: &usize| match table.get(row, "id") {
        Some(Fact::Number(id)) if name.parse() == Ok(*id) => true,
        _ => table.label(row) == name,
    };
    let exists = |&&row: &&usize| !matches!(table.get(row, "deleted"), Some(Fact::Flag(true)));
    let namesakes = Vec::from_iter(table.rows().filter(is_meant));
    let (message, help) =
        match (&Vec::from_iter(namesakes.iter().filter(exists))[..], &namesakes[..]) {
            (&[&row], _) | (&[], &[.., row]) => return Ok(Thing(table, row)),
            ([], _) => {
                let help = suggestion(name, table.rows().map(|row| table.label(row)));
                let help = help.unwrap_or("wait for its `create` event".into());
                (format!("no {noun} is called `{name}` so far"), help)
            }
            _ => (
                format!("several {noun}s are called `{name}`"),
                format!("look through `{noun}s()`"),
            ),
        };
    Err(run.mistake(at, &message, &help))
}

impl Thing {
    pub fn shown(&self) -> String {
        self.0.label(self.1).into()
    }

    fn get(&self, run: &Run, at: Position, name: &str) -> Answer<Dynamic> {
        let Self(table, row) = self;
        let why = || format!("the trace lacks what `{name}` of `{}` rests on", table.label(*row));
        Ok(match table.get(*row, name) {
            Some(Fact::Absent) => Dynamic::UNIT,
            Some(Fact::Unknown) => Unknown::read(run, &why()),
            Some(Fact::Number(number)) => (*number as INT).into(),
            Some(&Fact::Between(least, most)) => Unknown::between(run, least, most, &why()),
            Some(Fact::Flag(flag)) => (*flag).into(),
            Some(Fact::Text(text)) => text.as_str().into(),
            None => {
                let computed = ("this name is computed".into(), format!("write `.{name}`"));
                let (message, help) =
                    check_property(table.sort.noun, name).err().unwrap_or(computed);
                return Err(run.mistake_in(at, name, &message, &help));
            }
        })
    }
}
