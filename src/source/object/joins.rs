//! Constants that run straight into the next, and so may be the start of a string that ends in it.
//!
//! A linker keeps one copy of `"> "` for both that string and `"db> "`. Where the letters are of a kind that we do not
//! know for text, the longer string seems to stop where the shorter starts, and no function claims that the two touch.

use super::body::Usage;
use super::constants::{Constant, Constants, Kind, Reading};
use super::image::{Image, Place, Via};
use super::meaning::{self, Meaning};
use super::strings;
use super::unclaimed::{Claimed, Piece};

/// Each such constant, together with the one after it.
pub fn pieces<'a>(unit: usize, image: &Image<'a>, constants: &Constants) -> Vec<Piece<'a>> {
    let may_be_text = |address: u64| {
        let found = constants.at(image, address, Reading { usage: Usage::Address, has_slices: false, depth: 0 });
        let is_plain = found.pointers.is_empty()
            && image.section_at(address).is_some_and(|section| section.has_plain_constants())
            && matches!(meaning::of_place(image, Place::Address(address), Via::Direct), Meaning::Unnamed(..))
            && !constants.claims_at(address).any(|claim| matches!(claim.kind, Claimed::Number | Claimed::JumpTable));
        is_plain.then_some(found)
    };
    let join = |&[start, next]: &[u64; 2]| {
        let head = may_be_text(start).filter(|it| it.kind == Kind::Open && it.bytes.len() as u64 == next - start)?;
        let length = head.bytes.len();
        let is_unended = |tail: &Constant<'_>, width| {
            strings::may_be_unended(head.bytes, width)
                && (!strings::has_wide_controls(head.bytes, width)
                    || strings::plain_length(tail.bytes, width).is_some())
        };
        let tail = may_be_text(next).filter(|tail| [1, 2, 4].into_iter().any(|width| is_unended(tail, width)))?;
        let end = length + tail.bytes.iter().rposition(|&byte| byte != 0)? + 1;
        Some(Piece::new(unit, start, image.bytes_from(start).get(..end)?))
    };
    let starts = if image.is_linked && !constants.is_partial { constants.starts() } else { &[] };
    starts.array_windows().filter_map(join).collect()
}
