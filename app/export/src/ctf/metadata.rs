//! The text that tells a reader how the streams are laid out. Nothing from a trace is put in it.

use crate::fields::Type;

/// The name of its file.
pub const METADATA: &str = "metadata";

/// How it begins, by which an earlier export is known.
pub const SIGNATURE: &str = "/* CTF 1.8 */\n\nenv { tracer_name = \"ipcscope\"; };\n";

pub const LAYOUT: &str = "
typealias integer { size = 8; align = 8; signed = false; } := u8;
typealias integer { size = 16; align = 8; signed = false; } := u16;
typealias integer { size = 32; align = 8; signed = false; } := u32;
typealias integer { size = 64; align = 8; signed = false; } := u64;
typealias integer { size = 64; align = 8; signed = true; } := i64;
typealias integer { size = 8; align = 8; signed = false; base = 16; } := byte;

trace {
    major = 1;
    minor = 8;
    byte_order = le;
    packet.header := struct { u32 magic; u8 stream_id; };
};

clock {
    name = \"target\";
    description = \"The target's time since the start of the recording\";
    freq = 1000000000;
    offset = 0;
};

typealias integer { size = 64; align = 8; signed = false; map = clock.target.value; } := ns;

stream {
    id = 0;
    packet.context := struct {
        ns timestamp_begin;
        ns timestamp_end;
        u64 content_size;
        u64 packet_size;
        u64 events_discarded;
        u16 cpu_id;
    };
    event.header := struct { u16 id; ns timestamp; };
};

";

/// The declaration of a class of events.
pub fn class<'a>(id: u16, name: &str, fields: impl Iterator<Item = (&'a str, Type)>) -> String {
    // Readers drop the underscore, which keeps a name from being taken for a keyword.
    let fields = String::from_iter(fields.map(|(name, ty)| match ty {
        Type::U8 => format!("u8 _{name}; "),
        Type::U16 => format!("u16 _{name}; "),
        Type::U32 => format!("u32 _{name}; "),
        Type::U64 => format!("u64 _{name}; "),
        Type::I64 => format!("i64 _{name}; "),
        Type::Text => format!("string _{name}; "),
        Type::Bytes => format!("u32 _{name}_len; byte _{name}[_{name}_len]; "),
    }));
    format!(
        "event {{ name = \"{name}\"; id = {id}; stream_id = 0; fields := struct {{ {fields}}}; }};\n"
    )
}
