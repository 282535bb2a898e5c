//! The RV32 instructions that a backtrace or a fault's words depend on, with their compressed forms.

use super::{RA, SP, ZERO};

pub(super) const MRET: u32 = 0x3020_0073;

/// What an instruction does. A `usize` is a register's number, and offsets wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Op {
    Load {
        to: usize,
        place: Place,
    },
    Store {
        from: usize,
        place: Place,
    },
    /// Sets a register to another plus a constant: `addi`, `li`, `mv`, `lui` and `auipc`.
    Set {
        to: usize,
        base: usize,
        offset: u32,
    },
    /// `jal` and `jalr`, which leave their return address in `link`.
    Jump {
        link: usize,
        base: usize,
        offset: u32,
    },
    /// `csrrw`, which is also `csrw`.
    Swap {
        to: usize,
        csr: u32,
        from: usize,
    },
    /// `csrr`.
    Read {
        to: usize,
        csr: u32,
    },
    Mret,
    /// Anything else, and the register that it changes. That of a branch is `zero`.
    Other {
        to: usize,
    },
}

/// Some bytes of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub base: usize,
    pub offset: u32,
    pub size: u32,
}

/// The instruction at `address`, and its length.
pub(super) fn decode(halfword: impl Fn(u32) -> Option<u16>, address: u32) -> Option<(Op, u32)> {
    let low = u32::from(halfword(address)?);
    if low & 3 != 3 {
        return Some((compressed(low, address), 2));
    }
    Some((full(u32::from(halfword(address.wrapping_add(2))?) << 16 | low, address), 4))
}

/// An immediate whose bits lie from bit `top` of `code` downwards, in the specification's notation:
/// each of `pieces` is the highest and the lowest bit that it stands for.
fn gather(code: u32, top: u32, pieces: &[(u32, u32)]) -> u32 {
    let bits = pieces.iter().flat_map(|&(high, low)| (low..=high).rev());
    bits.zip((0..=top).rev()).map(|(to, from)| (code >> from & 1) << to).sum()
}

fn extend(value: u32, sign: u32) -> u32 {
    ((value << (31 - sign)) as i32 >> (31 - sign)) as u32
}

fn full(code: u32, address: u32) -> Op {
    let [to, base, from] = [7, 15, 20].map(|at| (code >> at & 31) as usize);
    let (function, offset, upper) = (code >> 12 & 7, extend(code >> 20, 11), code & !0xfff);
    let place = |offset| Place { base, offset, size: 1 << (function & 3) };
    match (code & 0x7f, function) {
        _ if code == MRET => Op::Mret,
        (0x03, _) => Op::Load { to, place: place(offset) },
        (0x23, _) => Op::Store { from, place: place(offset & !31 | to as u32) },
        // `lr`, and then the other atomics.
        (0x2f, _) if code >> 27 == 2 => Op::Load { to, place: place(0) },
        (0x2f, _) => Op::Store { from, place: place(0) },
        (0x13, 0) => Op::Set { to, base, offset },
        (0x37, _) => Op::Set { to, base: ZERO, offset: upper },
        (0x17, _) => Op::Set { to, base: ZERO, offset: address.wrapping_add(upper) },
        (0x67, _) => Op::Jump { link: to, base, offset },
        (0x6f, _) => {
            let offset = extend(gather(code, 31, &[(20, 20), (10, 1), (11, 11), (19, 12)]), 20);
            Op::Jump { link: to, base: ZERO, offset: address.wrapping_add(offset) }
        }
        (0x73, 1) => Op::Swap { to, csr: code >> 20, from: base },
        (0x73, 2) if base == ZERO => Op::Read { to, csr: code >> 20 },
        // Branches, and the FPU's loads and stores.
        (0x63 | 0x07 | 0x27, _) => Op::Other { to: ZERO },
        _ => Op::Other { to },
    }
}

fn compressed(code: u32, address: u32) -> Op {
    let [high, low] = [7, 2].map(|at| (code >> at & 31) as usize);
    let [short_high, short_low] = [high, low].map(|register| 8 + register % 8);
    let split = |upper: &[_], lower: &[_]| gather(code, 12, upper) | gather(code, 6, lower);
    let word = |base, offset| Place { base, offset, size: 4 };
    let small = extend(split(&[(5, 5)], &[(4, 0)]), 5);
    let near = word(short_high, split(&[(5, 3)], &[(2, 2), (6, 6)]));
    let jump = |link| {
        let pieces = [(11, 11), (4, 4), (9, 8), (10, 10), (6, 6), (7, 7), (3, 1), (5, 5)];
        let offset = address.wrapping_add(extend(gather(code, 12, &pieces), 11));
        Op::Jump { link, base: ZERO, offset }
    };
    match (code & 3, code >> 13) {
        (0, 0) => Op::Other { to: short_low },
        (0, 2) => Op::Load { to: short_low, place: near },
        (0, 6) => Op::Store { from: short_low, place: near },
        (1, 0) => Op::Set { to: high, base: high, offset: small },
        (1, 1) => jump(RA),
        (1, 2) => Op::Set { to: high, base: ZERO, offset: small },
        (1, 3) if high == SP => {
            let offset = extend(split(&[(9, 9)], &[(4, 4), (6, 6), (8, 7), (5, 5)]), 9);
            Op::Set { to: SP, base: SP, offset }
        }
        (1, 3) => Op::Set { to: high, base: ZERO, offset: small << 12 },
        (1, 4) => Op::Other { to: short_high },
        (1, 5) => jump(ZERO),
        (2, 0) => Op::Other { to: high },
        (2, 2) => Op::Load { to: high, place: word(SP, split(&[(5, 5)], &[(4, 2), (7, 6)])) },
        (2, 4) => match (code >> 12 & 1 != 0, high, low) {
            (_, ZERO, _) => Op::Other { to: ZERO },
            (links, base, ZERO) => {
                Op::Jump { link: if links { RA } else { ZERO }, base, offset: 0 }
            }
            (false, to, base) => Op::Set { to, base, offset: 0 },
            (true, to, _) => Op::Other { to },
        },
        (2, 6) => Op::Store { from: low, place: word(SP, gather(code, 12, &[(5, 2), (7, 6)])) },
        _ => Op::Other { to: ZERO },
    }
}
