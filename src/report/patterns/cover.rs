//! Covers signatures greedily with the edits that most of them share.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use foldhash::HashMap;

use crate::model::Edit;

/// For each of removed and added.
const NAMED_EDITS: usize = 3;
const COMMON_EDITS: usize = 8;

/// Fewer or more of a shape, or of a mnemonic whatever its operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature<'a> {
    pub grain: Grain,
    pub is_added: bool,
    pub text: &'a str,
}

/// From the most telling to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Grain {
    Shape,
    /// A vector instruction's mnemonic says much, and its widths and operand order would split one cause into many.
    VectorMnemonic,
    Mnemonic,
}

/// The methods that have one signature.
pub struct Class<'a> {
    features: Vec<Feature<'a>>,
    pub methods: Vec<usize>,
}

impl<'a> Class<'a> {
    pub fn new(edits: impl Iterator<Item = &'a Edit>, methods: Vec<usize>) -> Self {
        let (mut features, mut mnemonics) = (Vec::new(), BTreeMap::<_, i64>::new());
        for edit @ Edit(shape, count, _) in edits {
            features.push(Feature { grain: Grain::Shape, is_added: *count > 0, text: shape });
            let is_vector = shape.split([' ', ',']).any(|class| matches!(class, "xmm" | "ymm" | "zmm" | "vreg"));
            let grain = if is_vector { Grain::VectorMnemonic } else { Grain::Mnemonic };
            *mnemonics.entry((grain, edit.mnemonic())).or_default() += i64::from(*count);
        }
        let moved = mnemonics.into_iter().filter(|(_, count)| *count != 0);
        features.extend(moved.map(|((grain, text), count)| Feature { grain, is_added: count > 0, text }));
        features.sort();
        features.dedup();
        Class { features, methods }
    }
}

/// Takes the feature that most classes' methods share, with all those classes, and repeats while that gives at least
/// `least` methods. What is left stays in `classes`.
pub fn take_groups<'a>(classes: &mut Vec<Class<'a>>, coarsest: Grain, least: usize) -> Vec<Vec<Class<'a>>> {
    let mut holders = HashMap::<Feature<'a>, Vec<usize>>::default();
    for (at, class) in classes.iter().enumerate() {
        for &feature in class.features.iter().filter(|feature| feature.grain <= coarsest) {
            holders.entry(feature).or_default().push(at);
        }
    }
    let mut left: Vec<Option<Class<'a>>> = classes.drain(..).map(Some).collect();
    let weight = |left: &[Option<Class<'a>>], holders: &[usize]| -> usize {
        holders.iter().filter_map(|&at| left[at].as_ref()).map(|class| class.methods.len()).sum()
    };
    let mut queue: BinaryHeap<_> = holders.iter().map(|(&feature, at)| (weight(&left, at), Reverse(feature))).collect();
    let mut groups = Vec::new();
    while let Some((claimed, Reverse(seed))) = queue.pop().filter(|(claimed, _)| *claimed >= least.max(1)) {
        match weight(&left, &holders[&seed]) {
            // Counts only fall, so one that is still right when it comes up is the largest.
            actual if actual < claimed => queue.push((actual, Reverse(seed))),
            _ => groups.push(holders[&seed].iter().filter_map(|&at| left[at].take()).collect()),
        }
    }
    classes.extend(left.into_iter().flatten());
    groups
}

/// What a group's members have in common.
pub struct Likeness<'a> {
    /// The edits that two thirds of them have, the commonest first.
    pub removed: Vec<&'a str>,
    pub added: Vec<&'a str>,
    /// Other shapes that at least a tenth of them have, with how many do.
    pub also: Vec<(Feature<'a>, usize)>,
}

pub fn likeness<'a>(members: &[Class<'a>]) -> Likeness<'a> {
    let total: usize = members.iter().map(|class| class.methods.len()).sum();
    let mut counts = HashMap::<Feature<'a>, usize>::default();
    for class in members {
        class.features.iter().for_each(|&feature| *counts.entry(feature).or_default() += class.methods.len());
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(feature, count)| (Reverse(count), feature));
    let side = |is_added: bool| -> Vec<&'a str> {
        let common = || counts.iter().filter(|(feature, count)| feature.is_added == is_added && count * 3 >= total * 2);
        let has_shape = |mnemonic: &str| {
            common()
                .any(|(feature, _)| feature.grain == Grain::Shape && feature.text.split(' ').next() == Some(mnemonic))
        };
        let telling = common().filter(|(feature, _)| feature.grain == Grain::Shape || !has_shape(feature.text));
        telling.map(|(feature, _)| feature.text).take(NAMED_EDITS).collect()
    };
    let (removed, added) = (side(false), side(true));
    let is_named = |feature: &Feature<'_>| if feature.is_added { &added } else { &removed }.contains(&feature.text);
    let also = counts
        .iter()
        .filter(|(feature, count)| feature.grain == Grain::Shape && !is_named(feature) && count * 10 >= total);
    Likeness { also: also.copied().take(COMMON_EDITS).collect(), removed, added }
}
