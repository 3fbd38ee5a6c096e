//! Finds the partners of functions and variables. A name is not enough: statics, clones and instances may share one.

use std::collections::BTreeSet;

use foldhash::HashMap;
use indexmap::IndexSet;
use rayon::prelude::*;

use crate::compare::ByHand;
use crate::model::{Pair, Side};
use crate::source::object::names::{self, digest};
use crate::source::object::pieces::{Binary, Id, Kind, Piece, Place};

/// Of more namesakes than this, the nearest in size is not searched for.
const MOST_SEARCHED: usize = 64;

pub struct Pairing<'p> {
    sides: Pair<&'p Binary<'p>>,
    pub pairs: Vec<Pair<Id>>,
    /// A piece's first partner. It has more if its names went to several pieces.
    partners: Pair<HashMap<Id, Id>>,
    /// The functions and named data that had no partner when last looked at.
    free: Pair<Vec<Id>>,
    pub no_function_moved: bool,
}

impl<'p> Pairing<'p> {
    pub fn new(sides: Pair<&'p Binary<'p>>) -> Self {
        let free = sides.map(|side| side.ids().filter(|&id| side[id].is_function_or_datum()).collect());
        let places = sides.map(|binary| binary.functions().map(|id| &binary[id].range));
        Pairing {
            sides,
            pairs: Vec::new(),
            partners: Pair::default(),
            free,
            no_function_moved: places.base.eq(places.diff),
        }
    }

    pub fn partner(&self, side: Side, id: Id) -> Option<Id> {
        self.partners[side].get(&id).copied()
    }

    /// For a piece that has a partner, whichever of the two is on the base side. Both sides know the pair by it.
    pub fn base_of_pair(&self, side: Side, id: Id) -> Option<Id> {
        self.partner(side, id).map(|partner| if side == Side::Base { id } else { partner })
    }

    fn is_free(&self, side: Side, id: Id) -> bool {
        self.partner(side, id).is_none()
    }

    pub fn are_partners(&self, ids: Pair<Id>) -> bool {
        self.partner(Side::Base, ids.base) == Some(ids.diff) || self.partner(Side::Diff, ids.diff) == Some(ids.base)
    }

    /// Pairs two pieces unless one has a partner.
    pub fn offer(&mut self, ids: Pair<Id>) {
        if self.is_free(Side::Base, ids.base) && self.is_free(Side::Diff, ids.diff) {
            self.add(ids);
        }
    }

    fn add(&mut self, ids: Pair<Id>) {
        self.partners.base.entry(ids.base).or_insert(ids.diff);
        self.partners.diff.entry(ids.diff).or_insert(ids.base);
        self.pairs.push(ids);
    }

    /// Pairs functions without names by their addresses, if no function moved.
    pub fn by_place(&mut self) {
        let sides = self.sides;
        if self.no_function_moved {
            let all = sides.base.functions().zip(sides.diff.functions()).map(Pair::from);
            let are_unnamed =
                |ids: &Pair<Id>| Side::BOTH.into_iter().all(|side| sides[side][ids[side]].names.is_empty());
            all.filter(are_unnamed).for_each(|ids| self.offer(ids));
        }
    }

    /// Pairs the pieces whose name no other piece of their side has.
    pub fn by_name(&mut self) {
        // Rust's hashes tell instances apart, unless they changed.
        let with_hash = |it: &[u8]| names::is_rust(it).then(|| digest(names::split_suffixes(it).0));
        self.unique(|it| with_hash(it.spelling()?));
        // Statics of one name are told apart by their files, and clones by their bytes.
        self.unique(|it| it.piece().keys().map(move |key| digest((key, it.origin(), it.piece().digest))));
        self.unique(|it| it.piece().keys().map(move |key| digest((key, it.origin()))));
        self.unique(|it| it.piece().keys());
    }

    /// Pairs namesakes that have the same bytes and refer to the same names.
    pub fn by_content(&mut self) {
        self.unique(|it| Some(digest((it.key(), it.piece().digest, it.outline()))));
    }

    /// Pairs the namesakes that are left with the most alike: by bytes, by spelling, and by what they refer to.
    pub fn by_likeness(&mut self, by_hand: &[ByHand]) {
        self.nearest(|it| Some(digest((it.key()?, it.piece().digest, it.outline()))));
        self.nearest(|it| Some(digest((it.spelling()?, it.origin()))));
        self.unique(|it| Some(digest((it.key(), it.outline()?))));
        self.nearest(|it| Some(digest((it.key()?, it.origin()))));
        self.nearest(Candidate::key);
        // A name may be mangled in another way, be renamed by hand, or become another kind of clone.
        let shown = |it: Candidate<'_>| it.spelling().map(names::show);
        self.nearest(|it| shown(it).map(|name| digest(ByHand::key(by_hand, it.side, &name).unwrap_or(name))));
        self.unique(|it| shown(it).map(|name| digest(names::without_clone(&name))));
    }

    /// The keys of the free pieces, in order. Sorting by size and content keeps the order in the file from mattering.
    fn keyed<Keys: IntoIterator<Item = u64>>(&mut self, keys: impl Fn(Candidate<'p>) -> Keys + Sync) -> Vec<Keyed> {
        for side in Side::BOTH {
            self.free[side].retain(|id| !self.partners[side].contains_key(id));
        }
        let mut keyed = Vec::new();
        for side in Side::BOTH.into_iter().filter(|side| !self.free[side.other()].is_empty()) {
            keyed.par_extend(self.free[side].par_iter().with_min_len(64).flat_map_iter(|&id| {
                let binary = self.sides[side];
                let Piece { kind, digest: content, .. } = binary[id];
                let keyed = move |key| Keyed { key: digest((key, kind)), side, size: binary[id].size(), content, id };
                keys(Candidate { side, binary, id }).into_iter().map(keyed)
            }));
        }
        keyed.par_sort_unstable();
        keyed.dedup();
        keyed
    }

    /// Pairs the pieces that are the only free ones of their sides with some key.
    fn unique<Keys: IntoIterator<Item = u64>>(&mut self, keys: impl Fn(Candidate<'p>) -> Keys + Sync) {
        for alike in self.keyed(keys).chunk_by(|one, other| one.key == other.key) {
            if let [base @ Keyed { side: Side::Base, .. }, diff @ Keyed { side: Side::Diff, .. }] = alike {
                self.offer(Pair::new(base.id, diff.id));
            }
        }
    }

    /// Pairs as many pieces of one key as can be, each with the nearest in size that leaves enough for the rest.
    fn nearest(&mut self, key: impl Fn(Candidate<'p>) -> Option<u64> + Sync) {
        for alike in self.keyed(key).chunk_by(|one, other| one.key == other.key) {
            let sides = Pair::from(alike.split_at(alike.partition_point(|keyed| keyed.side == Side::Base)));
            let fewer = if sides.base.len() <= sides.diff.len() { Side::Base } else { Side::Diff };
            let mut others = sides[fewer.other()];
            for (done, one) in sides[fewer].iter().enumerate() {
                let spare = others.len() - (sides[fewer].len() - done);
                let nearest =
                    (0..=spare.min(MOST_SEARCHED)).min_by_key(|&at| others[at].size.abs_diff(one.size)).unwrap_or(0);
                self.offer(Pair::of(|side| if side == fewer { one.id } else { others[nearest].id }));
                others = &others[nearest + 1..];
            }
        }
    }

    /// Pairs functions without names that call the same functions, or that changed functions call in the same order.
    pub fn by_calls(&mut self) {
        let sides = self.sides;
        if self.free.base.iter().all(|&id| !sides.base[id].names.is_empty()) {
            return;
        }
        let callees = Pair::of(|side| {
            let in_base = |id: Id| self.base_of_pair(side, id);
            let callees =
                |id: Id| Some(Vec::from_iter(sides[side].targets(id).filter_map(in_base))).filter(|it| !it.is_empty());
            let unnamed = self.free[side].iter().filter(|&&id| sides[side][id].names.is_empty());
            HashMap::from_iter(unnamed.filter_map(|&id| Some((id, digest(callees(id)?)))))
        });
        self.unique(|it| callees[it.side].get(&it.id).copied());
        let mut next = 0;
        while let Some(&callers) = self.pairs.get(next) {
            next += 1;
            let callees = |side: Side| -> IndexSet<Id, foldhash::fast::RandomState> {
                let is_unnamed = |&id: &Id| sides[side][id].kind == Kind::Function && sides[side][id].names.is_empty();
                sides[side].targets(callers[side]).filter(is_unnamed).filter(|&id| self.is_free(side, id)).collect()
            };
            if sides.base[callers.base].digest != sides.diff[callers.diff].digest
                && let Pair { base, diff } = Pair::of(callees)
                && base.len() == diff.len()
            {
                base.into_iter().zip(diff).for_each(|callees| self.offer(callees.into()));
            }
        }
    }

    /// Pairs functions without names by the nearest function before them that has a partner.
    pub fn by_order(&mut self) {
        let follows = Pair::of(|side| {
            let binary = self.sides[side];
            let mut last = None;
            let mut functions: Vec<Id> = binary.functions().collect();
            functions.sort_by_key(|&id| (id.unit, binary[id].range.start));
            let mut follows = HashMap::default();
            for id in functions {
                match self.base_of_pair(side, id) {
                    Some(base) => last = Some(base),
                    None => follows.extend(binary[id].names.is_empty().then(|| (id, digest(last)))),
                }
            }
            follows
        });
        self.nearest(|it| Some(digest((follows[it.side].get(&it.id)?, it.piece().digest))));
        self.nearest(|it| follows[it.side].get(&it.id).copied());
    }

    /// Pairs a function whose name has left a group of aliases, or joined one, with that group.
    pub fn by_aliases(&mut self) {
        for side in Side::BOTH {
            let own = self.sides[side];
            let other = self.sides[side.other()];
            let groups = other.ids().filter(|&id| other[id].names.len() > 1);
            let holders = HashMap::from_iter(groups.flat_map(|id| other.spellings(id).map(move |name| (name, id))));
            for id in self.free[side].clone() {
                let holder = own.spellings(id).find_map(|name| holders.get(name));
                if let Some(&holder) = holder.filter(|&&it| other[it].kind == own[id].kind && self.is_free(side, id)) {
                    self.add(Pair::of(|of| if of == side { id } else { holder }));
                }
            }
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Keyed {
    key: u64,
    side: Side,
    size: u64,
    content: u64,
    id: Id,
}

/// A piece that has no partner yet.
#[derive(Clone, Copy)]
struct Candidate<'c> {
    side: Side,
    binary: &'c Binary<'c>,
    id: Id,
}

impl<'c> Candidate<'c> {
    fn piece(self) -> &'c Piece {
        &self.binary[self.id]
    }

    fn spelling(self) -> Option<&'c [u8]> {
        self.binary.spellings(self.id).next()
    }

    fn key(self) -> Option<u64> {
        self.piece().keys().next()
    }

    fn origin(self) -> &'c [u8] {
        self.binary.origin(self.id)
    }

    /// A digest of the names and the constants that it refers to, in any order. None if there are none.
    fn outline(self) -> Option<u64> {
        let unit = self.binary.unit(self.id);
        let references = self.piece().references.iter().filter(|reference| !reference.is_unlikely());
        let targets = references.filter_map(|reference| match unit.resolve(reference).place {
            Place::Import(index, _) => Some(names::key(unit.image.symbol(index).spelling)),
            Place::Piece(index, 0) => {
                let piece = &unit.pieces[index as usize];
                let content = (piece.kind == Kind::Unnamed && unit.is_anonymous(piece)).then_some(piece.digest);
                piece.keys().next().or(content)
            }
            _ => None,
        });
        Some(BTreeSet::from_iter(targets)).filter(|targets| !targets.is_empty()).map(digest)
    }
}
