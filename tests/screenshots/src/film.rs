//! Pictures as a PNG with a palette, which is animated if there are several.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use anyhow::{Context, Result};
use png::{BlendOp, ColorType, Encoder};

use crate::picture::{Picture, Rgb};

/// The palette's last entry, through which the frame before shows.
const CLEAR: u8 = u8::MAX;

/// Each frame is a picture, all of one size, and the milliseconds that it stays.
pub fn save(path: &Path, frames: &[(Picture, u16)]) -> Result<()> {
    let (first, _) = frames.first().context("there is nothing to draw")?;
    let (palette, entries) = palette(frames);
    let file = File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
    let mut encoder = Encoder::new(BufWriter::new(file), first.width, first.height);
    encoder.set_color(ColorType::Indexed);
    encoder.set_filter(png::Filter::NoFilter);
    encoder.set_palette(palette.as_flattened());
    if frames.len() > 1 {
        encoder.set_trns(Vec::from_iter((0..=CLEAR).map(|it| if it == CLEAR { 0 } else { 255 })));
        encoder.set_animated(frames.len() as u32, 0)?;
        encoder.set_blend_op(BlendOp::Over)?;
    }
    let mut writer = encoder.write_header()?;
    let mut before = None;
    for (picture, milliseconds) in frames {
        let mut data = Vec::new();
        for run in picture.pixels.chunk_by(Rgb::eq) {
            data.resize(data.len() + run.len(), entries[&run[0]]);
        }
        if let Some(before) = before.replace(data.clone()) {
            let rows =
                data.chunks_mut(first.width as usize).zip(before.chunks(first.width as usize));
            // Within a row, scattered clear pixels would pack worse than the text that they replace.
            rows.filter(|(now, before)| now == before).for_each(|(now, _)| now.fill(CLEAR));
        }
        if frames.len() > 1 {
            writer.set_frame_delay(*milliseconds, 1000)?;
        }
        writer.write_image_data(&data)?;
    }
    Ok(writer.finish()?)
}

/// The commonest colours, and the nearest of those to each colour that there is.
fn palette(frames: &[(Picture, u16)]) -> (Vec<Rgb>, BTreeMap<Rgb, u8>) {
    let mut counts = BTreeMap::<Rgb, usize>::new();
    for run in frames.iter().flat_map(|(picture, _)| picture.pixels.chunk_by(Rgb::eq)) {
        *counts.entry(run[0]).or_default() += run.len();
    }
    let mut palette = Vec::from_iter(counts.keys().copied());
    palette.sort_by_key(|colour| Reverse(counts[colour]));
    palette.resize(usize::from(CLEAR) + 1, palette[0]);
    let nearest = |colour: Rgb| {
        let distance = |entry: &u8| {
            let parts = palette[usize::from(*entry)].into_iter().zip(colour);
            parts.map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>()
        };
        (colour, (0..CLEAR).min_by_key(distance).unwrap_or(0))
    };
    let entries = counts.into_keys().map(nearest).collect();
    (palette, entries)
}
