//! Jump tables. Nothing says how long one is, so it runs as far as its entries lead into its function.

use super::body::CompactTable;
use super::extents::Extent;
use super::image::{Decoder, Image, signed};

pub struct Table {
    pub address: u64,
    pub end: u64,
    pub targets: Vec<u64>,
}

/// Where the entry at `at` leads, and its width.
fn entry(image: &Image<'_>, extent: &Extent, table: u64, at: u64) -> Option<(u64, u64)> {
    let leads_in = |target: &u64| *target != extent.start() && extent.offset_of(*target).is_some();
    if let Some(relocation) = image.relocation_at(at).filter(|relocation| relocation.width >= 4) {
        // The code adds a relative entry to the address of the table, not to that of the entry.
        let skew = if relocation.is_relative { at - table } else { 0 };
        let target = Some(image.address_of(relocation.place)?.wrapping_sub(skew)).filter(leads_in)?;
        return Some((target, relocation.width.into()));
    }
    // Nothing marks such a pointer, and its bytes may look like text.
    if let Some(target) = image.number_at(at, image.pointer_width).filter(|it| image.is_fixed && leads_in(it)) {
        return Some((target, image.pointer_width.into()));
    }
    let offset = Some(signed(image.number_at(at, 4)?, 32)).filter(|&offset| offset != 0)?;
    let from_got = image.got.wrapping_add_signed(offset);
    // 32-bit compilers count from the GOT, and hand-written code from the table.
    let is_from_got = image.decoder == Decoder::X86 && image.is_linked && image.is_code(from_got);
    let target = if is_from_got { from_got } else { table.wrapping_add_signed(offset) };
    // With `-mcmodel=large`, the offsets have eight bytes. The first one tells, since anything may follow the last.
    // Just after the code, a second offset of -1 would look the same.
    let is_wide = image.number_at(table, 8).is_some_and(|first| first >> 31 == u64::MAX >> 31) && !image.is_code(table);
    leads_in(&target).then_some((target, if is_wide { 8 } else { 4 }))
}

pub fn starts_at(image: &Image<'_>, extent: &Extent, address: u64) -> bool {
    entry(image, extent, address, address).is_some()
}

/// Whether a table starts at an address whose entries are not counted from that address.
pub fn is_self_evident(image: &Image<'_>, extent: &Extent, address: u64) -> bool {
    let target_from = |table: u64| entry(image, extent, table, address).map(|(target, _)| target);
    image.is_linked && target_from(address).is_some_and(|target| target_from(0) == Some(target))
}

/// `limit` is where the next thing starts.
pub fn read(image: &Image<'_>, extent: &Extent, address: u64, limit: u64) -> Option<Table> {
    let mut table = Table { address, end: address, targets: Vec::new() };
    while let Some((target, width)) = entry(image, extent, address, table.end).filter(|it| table.end + it.1 <= limit) {
        table.targets.push(target);
        table.end += width;
    }
    (table.targets.len() > 1).then_some(table)
}

pub fn read_compact(image: &Image<'_>, extent: &Extent, compact: &CompactTable, limit: u64) -> Option<Table> {
    let CompactTable { address, label, width, .. } = *compact;
    let target = |at| {
        let stored = image.number_at(at, width).filter(|_| at + u64::from(width) <= limit)?;
        let steps = if compact.is_signed { signed(stored, u32::from(width) * 8) } else { stored as i64 };
        Some(label.wrapping_add_signed(steps << compact.shift)).filter(|&target| extent.offset_of(target).is_some())
    };
    let mut targets: Vec<u64> = (address..limit).step_by(width.into()).map_while(target).collect();
    // Zero is a good entry, and is also what pads the table.
    while targets.last() == Some(&label) && targets.len() > compact.entries.into() {
        targets.pop();
    }
    let end = address + targets.len() as u64 * u64::from(width);
    (!targets.is_empty()).then_some(Table { address, end, targets })
}
