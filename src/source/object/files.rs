//! The two sides of one file, sorted into what was proved equal and what must be compared.

use foldhash::HashSet;
use rayon::prelude::*;

use super::format::{self, Contents, DebugFile, Opaque};
use super::image::{Image, SectionKind};
use super::pieces::{Binary, Unit};
use super::proof::Proof;
use super::{arch, changes};
use crate::model::{self, Pair, Side};

pub struct Files<'a> {
    pub proof: Proof,
    /// The members that were proved equal, as the diff side has them.
    pub equal: Binary<'a>,
    pub compared: Pair<Binary<'a>>,
    pub opaque: Pair<Vec<Opaque<'a>>>,
    /// The symbols that a linker would take from another member, because an archive's members were reordered.
    pub other_definitions: Pair<Vec<String>>,
}

impl<'a> Files<'a> {
    /// A side that lacks the file has no pieces. Functions that were proved equal can be shown only if
    /// `with_equal_text` is set. An error says which side it is about.
    pub fn read(
        bytes: Pair<Option<&'a [u8]>>,
        debug: Pair<Option<&'a DebugFile>>,
        with_equal_text: bool,
    ) -> Result<Self, (Side, String)> {
        let by_bytes = bytes.both().and_then(Proof::of_bytes);
        let read = |side: Side| {
            let wanted = bytes[side].filter(|_| side == Side::Diff || by_bytes.is_none());
            wanted
                .map_or(Ok(Contents::default()), |bytes| format::read(bytes, debug[side]))
                .map_err(|reason| (side, reason))
        };
        let contents = Pair::try_in_parallel(read)?;
        check_architectures(contents.as_ref())?;
        let proof = by_bytes.unwrap_or_else(|| Proof::of(contents.as_ref()));
        let other_definitions = changes::other_definitions(contents.as_ref().map(|contents| &contents.images[..]));
        let Pair { base, diff } = contents;
        let opaque = Pair::new(base.opaque, diff.opaque);
        let unread = opaque
            .as_ref()
            .map(|all| HashSet::from_iter(all.iter().filter(|it| it.reason.is_some()).map(|it| it.member.as_str())));
        // Code that only one side holds in a form that cannot be read was neither added nor removed.
        let is_comparable = |member: &str| unread.base.contains(member) == unread.diff.contains(member);
        let split = |side: Side, images: Vec<Image<'a>>| -> (Vec<_>, Vec<_>) {
            let images = images.into_iter().enumerate().filter(|(_, image)| is_comparable(&image.member));
            images.partition(|&(index, _)| proof.covers(side, index))
        };
        let (_, base_images) = split(Side::Base, base.images);
        let (equal, diff_images) = split(Side::Diff, diff.images);
        let binary = |images: Vec<(usize, Image<'a>)>, unit: fn(Image<'a>) -> Unit<'a>| Binary {
            units: images.into_par_iter().map(|(_, image)| unit(image)).collect(),
        };
        Ok(Files {
            equal: binary(equal, if with_equal_text { Unit::new } else { Unit::of_functions }),
            compared: rayon::join(|| binary(base_images, Unit::new), || binary(diff_images, Unit::new)).into(),
            opaque: if proof.holds() { Pair::default() } else { opaque },
            other_definitions,
            proof,
        })
    }

    fn units(&self, side: Side) -> impl Iterator<Item = &Unit<'a>> {
        self.compared[side].units.iter().chain(&self.equal.units)
    }

    pub fn has_functions(&self, side: Side) -> bool {
        self.equal.functions().chain(self.compared[side].functions()).next().is_some()
    }

    /// False for a bare archive header, an object that was not written to its end, and a file of debug information.
    pub fn has_room_for_code(&self, side: Side) -> bool {
        let sections = || self.units(side).flat_map(|unit| &unit.image.sections);
        let is_object = self.units(side).any(|unit| !unit.image.is_linked);
        !self.opaque[side].is_empty() || sections().any(|it| it.kind == SectionKind::Code || is_object && it.is_data())
    }

    pub fn platform(&self) -> Option<&str> {
        self.units(Side::Diff).chain(self.units(Side::Base)).next().map(|unit| unit.image.platform.as_str())
    }

    /// The name and version of the compiler, from the first member that states them.
    pub fn compiler(&self, side: Side) -> Option<String> {
        self.units(side).find_map(|unit| unit.image.compiler.clone())
    }

    pub fn sections(&self) -> Vec<model::Section> {
        let sizes = Side::BOTH.map(|side| self.units(side).flat_map(move |unit| changes::sizes(&unit.image, side)));
        model::Section::summed(&Vec::from_iter(sizes.into_iter().flatten()))
    }
}

fn check_architectures(contents: Pair<&Contents<'_>>) -> Result<(), (Side, String)> {
    let mut all =
        Side::BOTH.into_iter().flat_map(|side| contents[side].images.iter().map(move |it| (side, it.architecture)));
    let Some((_, first)) = all.next() else { return Ok(()) };
    let Some((side, other)) = all.find(|&(_, other)| other != first) else { return Ok(()) };
    let [other, first] = [other, first].map(arch::name);
    Err((side, format!("its code is for {other}, and cannot be compared with code for {first}")))
}
