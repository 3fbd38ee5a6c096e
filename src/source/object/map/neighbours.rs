//! Whether two references agree when their addresses lie outside the pieces that they belong to.
//!
//! The end of an array is also the start of whatever follows it, and `table[i - 1]` leads into whatever comes before.
//! So two addresses also agree if they have the same offset from a pair of partners nearby.

use super::rule::{Agreement, Rule};
use crate::model::{Pair, Side};
use crate::source::object::arch::{Certainty, Reference, Usage};
use crate::source::object::image::{SectionKind, Target, Via, signed};
use crate::source::object::pieces::{Id, Kind, Place, string_length};

/// So many pieces on either side of an address are tried.
const NEIGHBOURS: usize = 32;
/// An address's distance from a piece's start may exceed the piece's length by so many bytes. Without a limit, any
/// number that changed by as much as a piece moved would pass for an address relative to that piece.
const FURTHEST: u64 = 1 << 16;
/// So many of a piece's references are searched for one to a neighbour.
const MOST_SEARCHED: usize = 4096;

impl Rule<'_> {
    /// Whether two addresses that lead into different pieces still mean the same: the end of an array, a place
    /// before a table, a mark of the linker's, or a plain number. It is asked once all partners are known.
    pub fn agree_outside(&self, owners: Pair<Id>, references: Pair<Reference>) -> bool {
        let units = self.units(owners);
        let resolved = Pair::of(|side| units[side].resolve(&references[side]));
        let Some(addresses) = resolved.map(|resolved| resolved.address).both() else { return false };
        let is_read = matches!(references.base.usage, Usage::Access(_)) && resolved.base.via != Via::Got;
        let is_exact = is_read && references.base.certainty == Certainty::Sure || references.base.usage == Usage::Call;
        if is_exact || resolved.base.via != resolved.diff.via {
            return false;
        }
        let marks = |side: Side| units[side].image.marks_at(addresses[side]);
        if !is_read && marks(Side::Base).any(|mark| marks(Side::Diff).any(|other| other.spelling == mark.spelling)) {
            return true;
        }
        // Only ELF with symbols has such marks. Those that start-up code asks for are the ends of sections of data.
        let ended = Pair::of(|side| {
            let image = &units[side].image;
            let address = addresses[side];
            let is_vague =
                image.kind_at(address).is_none_or(|it| it == SectionKind::Variables && !image.starts_symbol(address));
            let section = image.section_at(address.wrapping_sub(8)).filter(|it| it.is_data() && it.end() <= address);
            section.filter(|_| image.is_linked && is_vague).map(|section| section.name)
        });
        if !is_read && ended.agrees() {
            return true;
        }
        let places = Pair::of(|side| match resolved[side].place {
            Place::Piece(index, offset) => Some((owners[side].with(index), offset)),
            _ => None,
        });
        // What an address leads into must be on the other side too, or its change is the better explanation.
        if !Side::BOTH.into_iter().all(|side| places[side].is_none_or(|(id, _)| self.has_twin(side, id))) {
            return false;
        }
        let start_of = |side: Side| places[side].filter(|place| place.1 == 0).map(|(id, _)| &self.sides[side][id]);
        let starts =
            Pair::of(|side| start_of(side).filter(|it| !matches!(it.kind, Kind::Padding | Kind::Linker))).both();
        // A number cuts unnamed data wherever it leads, so only a name or a string shows that something starts there.
        let is_plain_number = references.map(Reference::guessed_number).agrees()
            && starts
                .is_none_or(|it| it.base.names.is_empty() && string_length(units.base.bytes(it.base), 2).is_none());
        let is_meant = |index: u32| {
            let id = owners.base.with(index);
            let neighbour = &units.base.pieces[index as usize];
            let partner = self.pairing.partner(Side::Base, id).filter(|partner| partner.unit == owners.diff.unit);
            let offset = addresses.base.wrapping_sub(neighbour.range.start);
            partner.is_some_and(|partner| offset == addresses.diff.wrapping_sub(self.sides.diff[partner].range.start))
                && (offset as i64).unsigned_abs() <= neighbour.size().saturating_add(FURTHEST)
                && (starts.is_none() || self.may_mean(owners.base, id, offset))
        };
        is_plain_number || !is_read && units.base.around(addresses.base, NEIGHBOURS).any(is_meant)
    }

    /// Whether two words among instructions are distances to one place, as the literals of Arm's code often are.
    pub fn agree_as_distances(&self, owners: Pair<Id>, words: Pair<Reference>) -> bool {
        let as_distance = |word: Reference| {
            let target = Target::Address(word.at.wrapping_add_signed(signed(word.guessed_number()?, 32)));
            (word.usage == Usage::Stored).then_some(Reference { target, ..word })
        };
        let distances = words.map(as_distance).both().filter(|_| self.pieces(owners).base.is_code());
        distances
            .is_some_and(|it| matches!(self.agreement(owners, it), Agreement::Yes) || self.agree_outside(owners, it))
    }

    fn has_twin(&self, side: Side, id: Id) -> bool {
        let piece = &self.sides[side][id];
        matches!(piece.kind, Kind::Padding | Kind::Linker)
            || self.pairing.partner(side, id).is_some()
            || piece.names.is_empty()
                && piece.references.is_empty()
                && self.contents[side.other()].contains(&piece.digest)
    }

    /// Whether `owner` may mean `neighbour` by an address at which something else starts. A loop that stops at the end
    /// of an array also uses its start, but a C++ vtable without functions is used only by its end.
    fn may_mean(&self, owner: Id, neighbour: Id, offset: u64) -> bool {
        let unit = self.sides.base.unit(owner);
        let piece = &self.sides.base[neighbour];
        let mut places = self.sides.base[owner].references.iter().take(MOST_SEARCHED).map(|it| unit.resolve(it).place);
        offset == piece.size() && unit.symbol(piece).is_some_and(|symbol| symbol.spelling.starts_with(b"_ZT"))
            || !piece.is_code()
                && places.any(|place| matches!(place, Place::Piece(index, _) if index == neighbour.index))
    }
}
