//! The only code that can give an all-clear. It compares what the files state, and guesses nothing.

use rayon::prelude::*;

use super::format::{self, Contents};
use super::image::{Image, Symbol, Target};
use crate::model::{Pair, Side};

/// Which members of two files were proved equal. A file that is no archive is its own only member.
pub struct Proof {
    /// For each image of each side, whether it was proved equal.
    proved: Pair<Vec<bool>>,
    holds: bool,
}

impl Proof {
    pub fn of(contents: Pair<&Contents<'_>>) -> Proof {
        let images = contents.map(|contents| &contents.images);
        let mut proved = images.map(|images| vec![false; images.len()]);
        let by_name = images.map(|images| 0..images.len()).grouped(|side, &index| &images[side][index].member);
        let partners = Vec::from_iter(by_name.into_values().flat_map(|it| it.base.into_iter().zip(it.diff)));
        let is_equal = |&&(base, diff): &&(usize, usize)| are_equal(Pair::new(&images.base[base], &images.diff[diff]));
        for &(base, diff) in partners.par_iter().filter(is_equal).collect::<Vec<_>>() {
            (proved.base[base], proved.diff[diff]) = (true, true);
        }
        let opaque = contents.map(|contents| Vec::from_iter(contents.opaque.iter().map(|it| (&it.member, it.bytes))));
        // The order of the members decides which definition a linker takes, and in which order constructors run.
        let members = images.map(|images| Vec::from_iter(images.iter().map(|image| &image.member)));
        let holds = !proved.base.contains(&false) && !members.differs() && !opaque.differs();
        Proof { proved, holds }
    }

    /// The proof for two files of the same bytes, which needs neither to be parsed.
    pub fn of_bytes(files: Pair<&[u8]>) -> Option<Proof> {
        (!files.differs() && format::is_self_contained(files.base))
            .then(|| Proof { proved: Pair::default(), holds: true })
    }

    pub fn holds(&self) -> bool {
        self.holds
    }

    pub fn covers(&self, side: Side, image: usize) -> bool {
        self.holds || self.proved[side][image]
    }
}

fn are_equal(images: Pair<&Image<'_>>) -> bool {
    let Pair { base, diff } = images;
    let headers = images.map(|image| (image.is_linked, image.format, image.architecture, image.flags, &image.verbatim));
    let are_equal_objects = || {
        sections(base).eq(sections(diff)) && globals(base) == globals(diff) && relocations(base).eq(relocations(diff))
    };
    base.file == diff.file || !headers.differs() && (base.is_linked || are_equal_objects())
}

/// The order of sections counts, since a linker keeps it among those that one pattern of its script matches.
fn sections<'i>(image: &'i Image<'i>) -> impl Iterator<Item = impl PartialEq + use<'i>> {
    image.sections.iter().map(|it| (it.name, it.address, it.size, it.align, it.linkage, it.bytes))
}

/// A symbol as a linker sees it: a local one has only a place, and a global one a name too.
type Definition<'i> = (&'i [u8], Option<u32>, u64, u64, u32);

fn definition<'i>(symbol: &Symbol<'i>) -> Definition<'i> {
    let name = if symbol.is_local && symbol.section.is_some() { b"" } else { symbol.written };
    (name, symbol.section, symbol.value, symbol.size, symbol.flags)
}

fn globals<'i>(image: &Image<'i>) -> Vec<Definition<'i>> {
    let mut definitions = Vec::from_iter(image.symbols.iter().filter(|symbol| !symbol.is_local).map(definition));
    definitions.sort_unstable();
    definitions
}

fn relocations<'i>(image: &'i Image<'i>) -> impl Iterator<Item = impl PartialEq + use<'i>> {
    image.relocations.iter().chain(&image.hints).filter_map(|relocation| {
        let (flags, subtracted) = relocation.stated?;
        let target = match relocation.target {
            Target::Address(address) => (None, address as i64),
            Target::Symbol(index, addend) => (Some(definition(image.symbol(index))), addend),
        };
        Some((relocation.at, flags, target, subtracted.map(|index| definition(image.symbol(index)))))
    })
}
