//! What a changed method has more and fewer of, by instruction shape.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::remark::remark;
use crate::model::{Edit, Pair, Side, Signature};
use crate::source::dotnet::line::Line;
use crate::source::dotnet::listing::{Decoded, Listing};

pub fn signature(listings: Pair<&Listing<'_>>) -> Signature {
    let decoded = listings.map(Listing::decode);
    let lines = surplus_lines(decoded.as_ref());
    let mut shapes = BTreeMap::new();
    for &(line, count) in &lines {
        let side = if count < 0 { Side::Base } else { Side::Diff };
        if let Some((shape, role)) = decoded[side].shape(&line) {
            shapes.entry(shape).or_insert((0, role)).0 += count;
        }
    }
    let edits: Box<[Edit]> = shapes
        .into_iter()
        .filter(|(_, (count, _))| *count != 0)
        .map(|(shape, (count, role))| Edit(shape.as_str().into(), count, role))
        .collect();
    Signature {
        other_change: edits
            .is_empty()
            .then(|| remark(decoded.as_ref(), &lines, listings.base.bytes != listings.diff.bytes)),
        edits,
    }
}

/// The lines that one side has more often, and by how many. Most lines cancel before they cost a parse.
fn surplus_lines<'a>(decoded: Pair<&'a Decoded<'_>>) -> Vec<(Line<'a>, i32)> {
    let lines = decoded.map(|decoded| decoded.raw_lines().collect::<Vec<_>>());
    let head = lines.base.iter().zip(&lines.diff).take_while(|(base, diff)| base == diff).count();
    let tail = lines.base[head..]
        .iter()
        .rev()
        .zip(lines.diff[head..].iter().rev())
        .take_while(|(base, diff)| base == diff)
        .count();
    let mut counts = HashMap::<&str, i32>::with_capacity_and_hasher(lines.base.len() - head - tail, Default::default());
    for (side, sign) in [(Side::Base, -1), (Side::Diff, 1)] {
        lines[side][head..lines[side].len() - tail].iter().for_each(|line| *counts.entry(line).or_default() += sign);
    }
    counts
        .into_iter()
        .filter(|(_, count)| *count != 0)
        .filter_map(|(line, count)| Some((Line::parse(line)?, count)))
        .collect()
}
