//! The fallback: unnamed bytes that no comparison covered are a diff, unless the other side has the same.
//!
//! How often a side has them does not count, since a linker may merge equal constants.

use foldhash::{HashMap, HashSet};

use super::{Map, Span};
use crate::model::{Pair, Side};
use crate::source::object::names::{self, digest};
use crate::source::object::pieces::{self, Id, Kind, Place};

impl Map<'_> {
    pub fn unexplained(&self) -> Pair<Vec<Span>> {
        let uncovered = Pair::from(rayon::join(|| self.uncovered(Side::Base), || self.uncovered(Side::Diff)));
        let prints = Pair::of(|side| Vec::from_iter(uncovered[side].iter().map(|&span| self.fingerprint(side, span))));
        Pair::of(|side| {
            let theirs: HashSet<u64> = prints[side.other()].iter().copied().collect();
            let is_known = |print: &u64| theirs.contains(print) || self.rule.contents[side.other()].contains(print);
            uncovered[side].iter().zip(&prints[side]).filter(|it| !is_known(it.1)).map(|(&span, _)| span).collect()
        })
    }

    /// What agrees with the other side is covered. So is what a listed piece uses, since that shows with the piece.
    fn uncovered(&self, side: Side) -> Vec<Span> {
        let binary = self.rule.sides[side];
        let mut covered = HashMap::<Id, u64>::default();
        for spans in self.nodes.iter().filter(|node| !node.differs).map(|node| node.spans) {
            if spans[side].start == binary[spans[side].id].range.start {
                let length = covered.entry(spans[side].id).or_default();
                *length = spans.base.size().min(spans.diff.size()).max(*length);
            }
        }
        let mut waiting: Vec<Id> = self.one_sided(side).collect();
        for &ids in self.pairs() {
            if self.difference(ids).is_some() {
                waiting.push(ids[side]);
            } else if self.unwind_entries_differ(ids) {
                waiting.extend(binary.unwind_entries(ids[side]));
            }
        }
        while let Some(id) = waiting.pop() {
            if covered.insert(id, u64::MAX) == Some(u64::MAX) {
                continue;
            }
            let used = binary.targets(id).chain(binary.unwind_entries(id));
            waiting.extend(used.filter(|&id| binary[id].kind == Kind::Unnamed && self.partner(side, id).is_none()));
        }
        let rest = |id: Id| {
            let unit = binary.unit(id);
            let piece = &binary[id];
            let start = piece.range.start.saturating_add(covered.get(&id).copied().unwrap_or(0));
            let span = Some(Span { id, start, end: piece.range.end }).filter(|span| span.start < span.end)?;
            let is_blank = || pieces::content(&unit.image, piece, &span.range()) == (Vec::new(), 0);
            (start == piece.range.start || !piece.references_in(&span.range()).is_empty() || !is_blank())
                .then_some(span)
        };
        binary.ids().filter(|&id| matches!(binary[id].kind, Kind::Code | Kind::Unnamed)).filter_map(rest).collect()
    }

    /// A digest of a span's bytes and references. For a whole piece without references, it is the piece's digest.
    fn fingerprint(&self, side: Side, span: Span) -> u64 {
        let binary = self.rule.sides[side];
        let unit = binary.unit(span.id);
        let piece = &binary[span.id];
        let bytes =
            if piece.is_code() { piece.digest } else { digest(pieces::content(&unit.image, piece, &span.range())) };
        piece.references_in(&span.range()).iter().fold(bytes, |print, reference| {
            let target = match unit.resolve(reference).place {
                _ if reference.is_unlikely() => digest(reference.certainty),
                Place::Import(index, offset) => digest((names::key(unit.image.symbol(index).spelling), offset)),
                Place::Piece(index, offset) => match self.rule.pairing.base_of_pair(side, span.id.with(index)) {
                    Some(base) => digest((base, offset)),
                    None => digest((unit.pieces[index as usize].digest, offset)),
                },
                Place::Outside(_) => 0,
            };
            digest((print, reference.at - span.start, target, unit.section(piece).name))
        })
    }
}
