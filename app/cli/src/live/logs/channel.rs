//! One channel's bytes as lines.

use std::mem::take;

use ipcscope_model::log::{Draft, Line};
use ipcscope_symbols::Elf;
use ipcscope_symbols::logs::{Defmt, Unreadable};

use super::rtt::{Piece, Start};

/// The names of channels that carry other tools' binary data.
const NOT_LOGS: [&str; 2] = ["SysView", "JScope"];

const OVERRUN: &str = "lines are missing here, as the firmware wrote over them; log less, or give the channel a larger buffer";
const DAMAGED: &str = "a damaged defmt frame was skipped";

pub enum Channel {
    Text(Draft),
    Defmt(Box<Frames>),
    /// It is left alone.
    Ignored,
}

pub struct Frames {
    defmt: Defmt,
    bytes: Vec<u8>,
    /// What comes before the next delimiter is the end of a frame.
    is_lost: bool,
    /// A run of damage gets one remark.
    has_remarked: bool,
}

impl Channel {
    /// For the channel that `first` is from.
    pub fn new(elf: &Elf, first: &Piece, lines: &mut Vec<Line>) -> Self {
        let mut ignore = |why: &str| {
            lines.push(remark(&format!("RTT channel {} is not read, as {why}", first.channel)));
            Self::Ignored
        };
        if NOT_LOGS.iter().any(|name| elf.has_text_at(first.name, name)) {
            Self::Ignored
        } else if first.start == Start::Astray {
            ignore("its buffer is not a static of the image")
        } else if elf.has_text_at(first.name, "defmt\0") {
            let frames =
                |defmt| Frames { defmt, bytes: Vec::new(), is_lost: false, has_remarked: false };
            Defmt::of(elf)
                .map_or_else(|why| ignore(&why), |defmt| Self::Defmt(frames(defmt).into()))
        } else {
            Self::Text(Draft::default())
        }
    }

    pub fn feed(&mut self, piece: &Piece, lines: &mut Vec<Line>) {
        if piece.start != Start::Continues {
            self.flush(lines);
        }
        if piece.start == Start::Overrun {
            lines.push(remark(OVERRUN));
        }
        match self {
            Self::Text(draft) => break_lines(draft, &piece.bytes, &Line::default(), lines),
            Self::Defmt(frames) => frames.feed(piece, lines),
            Self::Ignored => {}
        }
    }

    /// Gives the line that has not ended.
    pub fn flush(&mut self, lines: &mut Vec<Line>) {
        if let Self::Text(draft) = self {
            lines.push(line(&draft.take(), &Line::default()));
            // Such as the end of a colour, after the line's own.
            lines.pop_if(|line| line.text.is_empty());
        }
    }

    /// As [`Channel::flush`], unless the line stops in the middle of a character.
    pub fn pause(&mut self, lines: &mut Vec<Line>) {
        if !matches!(self, Self::Text(draft) if draft.text().ends_with(char::REPLACEMENT_CHARACTER))
        {
            self.flush(lines);
        }
    }
}

impl Frames {
    fn feed(&mut self, piece: &Piece, lines: &mut Vec<Line>) {
        if piece.start != Start::Continues {
            self.bytes.clear();
            self.is_lost = self.defmt.has_delimiters() && piece.start != Start::After(0);
        }
        self.bytes.extend(&piece.bytes);
        let mut rest = self.bytes.as_slice();
        if self.is_lost {
            rest = &rest[rest.iter().take_while(|byte| **byte != 0).count()..];
            self.is_lost = rest.is_empty();
        }
        while !rest.is_empty() {
            match self.defmt.decode(&mut rest) {
                Ok(mut line) => {
                    let text = take(&mut line.text) + "\n";
                    break_lines(&mut Draft::default(), text.as_bytes(), &line, lines);
                    self.has_remarked = false;
                }
                Err(Unreadable::Damaged) => {
                    lines.extend((!self.has_remarked).then(|| remark(DAMAGED)));
                    self.has_remarked = true;
                }
                Err(Unreadable::Incomplete) => break,
            }
        }
        self.bytes = rest.to_vec();
    }
}

fn remark(text: &str) -> Line {
    Line { text: format!("[{text}]"), is_remark: true, ..Line::default() }
}

/// Each line that `bytes` complete is `like` but for its text.
fn break_lines(draft: &mut Draft, bytes: &[u8], like: &Line, lines: &mut Vec<Line>) {
    for &byte in bytes {
        match (draft.0.last(), byte) {
            // SEGGER's code switches between its virtual terminals so.
            (Some(0xff), b'0'..=b'9' | b'A'..=b'F') => _ = draft.0.pop(),
            _ => lines.extend(draft.push(byte).map(|text| line(&text, like))),
        }
    }
}

fn line(text: &str, like: &Line) -> Line {
    Line { text: uncoloured(text), ..like.clone() }
}

/// Many loggers colour their lines. Any other escape is shown as text.
fn uncoloured(text: &str) -> String {
    const START: &str = "\x1b[";
    let mut parts = text.split(START);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |plain, part| {
        match part.trim_start_matches(|letter| matches!(letter, '0'..='9' | ';')).strip_prefix('m')
        {
            Some(rest) => plain + rest,
            None => plain + START + part,
        }
    })
}
