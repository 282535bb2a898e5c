//! A TriCore program and its ELF, made by hand since no compiler is to be had.
//!
//! `start` calls `main`, which calls `control`, which calls `filter`. That is in CPU1's own program
//! memory, where CPU0 has `decoy`. Each instruction is a line of its section's file.

pub const CONTEXTS: u32 = 0x6000_1000;
pub const CONTEXT_COUNT: u32 = 32;
/// LCX marks the context that has so many after it.
pub const RESERVE: u32 = 3;
pub const VECTORS: u32 = 0x8000_1000;

const TEXT: u32 = 0x8000_0000;
const MAIN: u32 = TEXT + 0x100;
const CONTROL: u32 = TEXT + 0x200;
const HANDLER: u32 = TEXT + 0x300;
pub const HALT: u32 = TEXT + 0x400;
const FILTER: u32 = 0xc000_0000;

const NOP: u32 = 0;
const SPIN: u32 = 0x3c;
const SAVE_LOWER_CONTEXT: u32 = 0x0200_000d;
pub const ILLEGAL: u32 = 0x0fc0_000d;
pub const RECURSE: u32 = call(FILTER);

const fn call(to: u32) -> u32 {
    absolute(0xed, to)
}

const fn absolute(opcode: u32, to: u32) -> u32 {
    let target = to >> 28 << 20 | to >> 1 & 0xf_ffff;
    (target & 0xffff) << 16 | target >> 16 << 8 | opcode
}

/// MOVH and ADDI make the value in D0, and MTCR moves it to the core register.
fn set(register: u32, value: u32) -> [u32; 3] {
    let (high, low) = (value.wrapping_add(0x8000) >> 16, value & 0xffff);
    [high << 12 | 0x7b, low << 12 | 0x1b, register << 12 | 0xcd]
}

pub fn link(index: u32) -> u32 {
    CONTEXTS >> 28 << 16 | ((CONTEXTS >> 6 & 0xffff) + index)
}

struct Section {
    name: &'static str,
    file: &'static str,
    /// Each with its address and instructions.
    functions: Vec<(&'static str, u32, Vec<u32>)>,
}

/// `filter` ends with the instruction `last`.
fn code(last: u32) -> [Section; 3] {
    let registers = [
        (0xfe04, 0x980),
        (0xfe24, VECTORS),
        (0xfe38, link(0)),
        (0xfe3c, link(CONTEXT_COUNT - 1 - RESERVE)),
    ];
    let start = registers.into_iter().flat_map(|(register, value)| set(register, value));
    let vector = |class: u32| {
        ("vector", VECTORS + 32 * class, vec![SAVE_LOWER_CONTEXT, absolute(0x9d, HANDLER)])
    };
    let shared = vec![
        ("start", TEXT, start.chain([call(MAIN), SPIN]).collect()),
        ("main", MAIN, vec![NOP, call(CONTROL), SPIN]),
        // A call that never returns may be the last of its function.
        ("control", CONTROL, vec![NOP, NOP, call(FILTER)]),
        ("handler", HANDLER, vec![call(HALT), SPIN]),
        ("halt", HALT, vec![SPIN]),
        vector(2),
        vector(3),
    ];
    [
        Section { name: ".text", file: "app.c", functions: shared },
        Section {
            name: ".CPU0.fasttext",
            file: "decoy.c",
            functions: vec![("decoy", FILTER, vec![NOP; 8])],
        },
        Section {
            name: ".CPU1.fasttext",
            file: "filter.c",
            functions: vec![("filter", FILTER, vec![NOP, last, SPIN])],
        },
    ]
}

/// An instruction has 32 bits if its lowest is set, and otherwise 16.
fn encode(instruction: &u32) -> Vec<u8> {
    instruction.to_le_bytes()[..2 << (instruction & 1)].to_vec()
}

fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn text(text: &str) -> Vec<u8> {
    [text.as_bytes(), &[0]].concat()
}

fn with_length(body: Vec<u8>) -> Vec<u8> {
    [words([body.len() as u32]), body].concat()
}

/// A unit, with its name, line program and range; and a function, with its name and range.
const ABBREVIATIONS: [u8; 25] = [
    1, 0x11, 1, 3, 8, 0x10, 0x17, 0x11, 1, 0x12, 6, 0, 0, 2, 0x2e, 0, 3, 8, 0x11, 1, 0x12, 6, 0, 0,
    0,
];

#[derive(Default)]
struct File {
    /// Each with its name, type, flags and address.
    sections: Vec<(&'static str, [u32; 3], Vec<u8>)>,
    symbols: Vec<u8>,
    names: Vec<u8>,
    info: Vec<u8>,
    lines: Vec<u8>,
}

impl File {
    fn name(&mut self, name: &str) -> u32 {
        self.names.extend(text(name));
        (self.names.len() - name.len() - 1) as u32
    }

    fn add_code(&mut self, Section { name, file, functions }: Section) {
        let (base, index) = (functions[0].1, self.sections.len() as u32 + 1);
        let (mut bytes, mut entries, mut rows, mut line) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (name, address, instructions) in functions {
            let code = Vec::from_iter(instructions.iter().map(encode));
            let size = code.concat().len() as u32;
            bytes.resize((address - base) as usize, 0);
            bytes.extend(code.concat());
            let at = self.name(name);
            self.symbols.extend(words([at, address, size, index << 16 | 0x12]));
            entries.extend([vec![2], text(name), words([address, size])].concat());
            // Set the address and the line; add a row and advance both for each; end the sequence.
            rows.extend([&[0, 5, 2], &words([address])[..], &[3, line]].concat());
            rows.extend(code.iter().flat_map(|it| [1, 2, it.len() as u8, 3, 1]));
            rows.extend([0, 1, 1]);
            line += code.len() as u8;
        }
        let range = words([self.lines.len() as u32, base, bytes.len() as u32]);
        let unit = [vec![4, 0, 0, 0, 0, 0, 4, 1], text(file), range, entries, vec![0]];
        self.info.extend(with_length(unit.concat()));
        let header = [vec![1, 1, 0, 1, 4, 0, 1, 1, 0], text(file), vec![0; 4]].concat();
        self.lines.extend(with_length([vec![2, 0], with_length(header), rows].concat()));
        self.sections.push((name, [1, 6, base], bytes));
    }
}

/// The ELF of the program whose `filter` ends with `last`. Only CPU1's part is loaded.
pub fn elf(last: u32) -> Vec<u8> {
    let mut file = File { symbols: vec![0; 16], names: vec![0], ..File::default() };
    code(last).into_iter().for_each(|section| file.add_code(section));
    let next = |index| if index < CONTEXT_COUNT { link(index) } else { 0 };
    let contexts = (1..=CONTEXT_COUNT).flat_map(|index| [next(index)].into_iter().chain([0; 15]));
    file.sections.extend([
        (".CPU1.csa", [1, 3, CONTEXTS], words(contexts)),
        (".debug_abbrev", [1, 0, 0], ABBREVIATIONS.into()),
        (".debug_info", [1, 0, 0], file.info.clone()),
        (".debug_line", [1, 0, 0], file.lines.clone()),
        (".symtab", [2, 0, 0], file.symbols.clone()),
        (".strtab", [3, 0, 0], Vec::new()),
    ]);
    let mut sections = std::mem::take(&mut file.sections);
    let names = Vec::from_iter(sections.iter().map(|(name, ..)| file.name(name)));
    sections.last_mut().unwrap().2 = file.names;

    let (count, mut body) = (sections.len() as u32, Vec::new());
    let (mut segments, mut headers) = (Vec::new(), vec![0; 40]);
    for ((name, [kind, flags, address], bytes), name_at) in sections.into_iter().zip(names) {
        let (offset, size) = (52 + body.len() as u32, bytes.len() as u32);
        if flags != 0 && !name.starts_with(".CPU0") {
            segments.extend(words([1, offset, address, address, size, size, 7, 4]));
        }
        let [strings, locals, entry] = if kind == 2 { [count, 1, 16] } else { [0; 3] };
        headers.extend(words([
            name_at, kind, flags, address, offset, size, strings, locals, 4, entry,
        ]));
        body.extend(bytes);
        body.resize(body.len().next_multiple_of(4), 0);
    }
    let (tables, segments_len) = (52 + body.len() as u32, segments.len() as u32);
    let header = [2 | 44 << 16, 1, TEXT, tables, tables + segments_len, 0, 52 | 32 << 16];
    let counts = [(segments_len / 32) | 40 << 16, (count + 1) | count << 16];
    [
        b"\x7fELF\x01\x01\x01".to_vec(),
        vec![0; 9],
        words(header),
        words(counts),
        body,
        segments,
        headers,
    ]
    .concat()
}
