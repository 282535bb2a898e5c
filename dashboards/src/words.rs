//! Figures and names as every panel writes them.

use ipcscope_model::{Latency, MessageId, Nanos, SourceId, at_least};
pub use ipcscope_model::{counted, grouped, sentence};
use ipcscope_trace::{Core, CoreSet, State};
use ratatui::text::{Line, Span};

use crate::theme;

/// Stands where there is nothing to show.
pub fn nothing() -> Span<'static> {
    Span::styled("-", theme::MUTED)
}

/// Stands where the trace cannot tell.
pub fn unknown() -> Span<'static> {
    Span::styled("unknown", theme::MUTED)
}

/// At most three figures: `0`, `2.5`, `850`, `12.4k`.
pub fn rounded(value: f64) -> String {
    let (value, prefix) = match value {
        ..0.05 => return "0".into(),
        ..9.95 => return format!("{value:.1}"),
        ..999.5 => return format!("{value:.0}"),
        ..999_500.0 => (value / 1e3, "k"),
        ..999_500_000.0 => (value / 1e6, "M"),
        _ => (value / 1e9, "G"),
    };
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}{prefix}")
}

/// A count for a narrow column: exact until it needs more than seven characters.
pub fn total(number: u64) -> String {
    if number < 1_000_000 { grouped(number) } else { rounded(number as f64) }
}

/// A count of failures, which stands out unless it is 0.
pub fn failures(number: u64) -> Span<'static> {
    Span::styled(total(number), if number == 0 { theme::MUTED } else { theme::ERROR })
}

/// How many events were lost, unless surely none were.
pub fn loss(number: u64, may_be_short: bool) -> Option<String> {
    (number != 0 || may_be_short).then(|| at_least(total(number), may_be_short))
}

/// A core's lost events, which stand out like failures.
pub fn lost(core: &Core) -> Span<'static> {
    let loss = loss(core.lost, core.has_unknown_loss);
    loss.map_or(failures(0), |loss| Span::styled(loss, theme::ERROR))
}

pub fn rate(each_second: f64) -> String {
    format!("{}/s", rounded(each_second))
}

pub fn percent(share: f64) -> String {
    let decimals = usize::from((0.0005..0.0995).contains(&share));
    format!("{:.decimals$}%", share * 100.0)
}

/// A time in the trace, in seconds to the microsecond.
pub fn instant(time_ns: u64) -> String {
    format!("{}.{:06}", time_ns / 1_000_000_000, time_ns % 1_000_000_000 / 1000)
}

/// The same, for a time that may be from before the trace began.
pub fn when(time_ns: Option<i64>) -> Span<'static> {
    let Some(ns) = time_ns else { return nothing() };
    format!("{}{}", if ns < 0 { "-" } else { "" }, instant(ns.unsigned_abs())).into()
}

pub fn duration(ns: Option<u64>) -> Span<'static> {
    ns.map_or_else(nothing, |ns| Nanos(ns).to_string().into())
}

/// `figure`, marked if events that are missing could have changed it.
pub fn partial(figure: impl Into<Span<'static>>, is_partial: bool) -> Line<'static> {
    let mark = is_partial.then_some(Span::styled("*", theme::WARNING));
    [figure.into()].into_iter().chain(mark).collect()
}

/// A word from the firmware: in hex if it looks more like an address or bits than like a count.
pub fn value(value: u32) -> String {
    if value < 1 << 20 { value.to_string() } else { format!("{value:#010x}") }
}

/// The time from `since_ns` to the state's present.
pub fn age(state: &State, since_ns: impl Into<i128>) -> String {
    Nanos((i128::from(state.now_ns) - since_ns.into()).max(0) as u64).to_string()
}

pub fn latency(latency: Latency) -> String {
    match latency.uncertainty_ns {
        0 => Nanos(latency.ns).to_string(),
        doubt => format!("{} ±{}", Nanos(latency.ns), Nanos(doubt.into())),
    }
}

pub fn message(message: Option<MessageId>) -> String {
    message.map(|id| format!("#{id}")).unwrap_or_default()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}

/// As a filter or an injection takes them: `hex:c0ffee`.
pub fn typed_hex(bytes: &[u8]) -> String {
    format!("hex:{}", hex(bytes).replace(' ', ""))
}

/// A core's number and name: `1 dsp`.
pub fn core(state: &State, index: usize) -> Span<'static> {
    let core = &state.cores[index];
    Span::styled(format!("{} {}", core.id, core.name), theme::core(index))
}

/// The same for the core with `id`, which may not be traced.
pub fn core_with_id(state: &State, id: u32) -> Span<'static> {
    let index = state.cores.iter().position(|core| u32::from(core.id) == id);
    index.map_or_else(|| id.to_string().into(), |index| core(state, index))
}

/// The cores by name, or by number alone where the names need more than `width`.
pub fn cores(state: &State, set: CoreSet, width: usize) -> Line<'static> {
    let join = |name: &dyn Fn(usize) -> Span<'static>, comma| -> Line<'static> {
        set.iter().flat_map(|index| [Span::raw(comma), name(index)]).skip(1).collect()
    };
    let named = join(&|index| core(state, index), ", ");
    match set.iter().count() {
        0 => nothing().into(),
        2.. if named.width() > width => {
            join(&|index| Span::styled(state.cores[index].id.to_string(), theme::core(index)), ",")
        }
        _ => named,
    }
}

/// `file:line`, less as many leading folders as it takes to fit `width`.
pub fn source(state: &State, source: Option<SourceId>, width: usize) -> Span<'static> {
    let Some(source) = source else { return Span::raw("") };
    Span::raw(shortened(&state.sources[source.index()].to_string(), width).to_owned())
}

/// `path`, less as many leading folders as it takes to fit `width`.
pub fn shortened(mut path: &str, width: usize) -> &str {
    while Span::raw(path).width() > width
        && let Some((_, below)) = path.split_once(['/', '\\'])
    {
        path = below;
    }
    path
}

/// As much of the end of a qualified name as fits `width`.
pub fn end_of(name: &str, width: usize) -> String {
    if Span::raw(name).width() <= width {
        return name.into();
    }
    let starts = name.char_indices().rev().map(|(at, _)| at);
    let start = starts.take_while(|&at| Span::raw(&name[at..]).width() < width).last();
    format!("…{}", &name[start.unwrap_or(name.len())..])
}

/// Many names come after their count, as they may not all fit.
pub fn listed(names: &[&str]) -> String {
    let count = if names.len() > 4 { format!("{}: ", names.len()) } else { String::new() };
    count + &names.join(", ")
}

/// The columns that `text` takes.
pub fn width(text: &str) -> usize {
    Span::raw(text).width()
}

/// As much of the start of `text` as fits `width`.
pub fn start_of(text: &str, width: usize) -> String {
    if Span::raw(text).width() <= width {
        return text.into();
    }
    let ends = text.char_indices().map(|(at, _)| at);
    let end = ends.take_while(|&at| Span::raw(&text[..at]).width() < width).last();
    end.map(|end| format!("{}…", &text[..end])).unwrap_or_default()
}

/// `text`, and spaces up to `width`.
pub fn padded(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(Span::raw(text).width()))
}

/// A byte as it is shown beside its hex.
pub fn ascii(byte: u8) -> char {
    if byte.is_ascii_graphic() { char::from(byte) } else { '.' }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_stay_short() {
        let shown = [0.0, 2.54, 9.96, 999.4, 999.5, 12_440.0, 999_500.0, 3e9].map(rounded);
        assert_eq!(shown, ["0", "2.5", "10", "999", "1.00k", "12.4k", "1.00M", "3.00G"]);
        assert_eq!([7, 1_005, 999_999, 1_200_000].map(total), ["7", "1,005", "999,999", "1.20M"]);
        assert_eq!([0.0, 0.004, 0.25, 1.0].map(percent), ["0%", "0.4%", "25%", "100%"]);
    }
}
