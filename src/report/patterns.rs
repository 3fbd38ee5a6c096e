//! Groups the changed methods by the edits that they share. Each method with listings is in exactly one pattern.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use foldhash::HashMap;

use super::changed::Changed;
use super::counts::Split;
use super::samples::{self, Sample};
use crate::model::{EditRole, Remark, Signature};

/// For each of removed and added.
const NAMED_EDITS: usize = 3;

pub struct Pattern<'a> {
    pub kind: PatternKind<'a>,
    pub split: Split,
    pub platforms: Vec<&'a str>,
    /// Its smallest method whose diff was kept.
    pub example: Option<Sample<'a>>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum PatternKind<'a> {
    /// Shapes, or bare mnemonics where the operands vary.
    Edits { removed: Vec<&'a str>, added: Vec<&'a str> },
    /// The shapes are the same on both sides.
    Remark(Remark),
}

/// Fewer or more of a shape, or of a mnemonic whatever its operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Feature<'a> {
    is_mnemonic: bool,
    is_added: bool,
    text: &'a str,
}

/// The methods that have one set of features.
struct Class<'a> {
    features: Vec<Feature<'a>>,
    methods: Vec<usize>,
}

/// The patterns, the largest first, and each method's place among them.
pub(super) fn cover<'a>(changed: &[Changed<'a>]) -> (Vec<Pattern<'a>>, Vec<Option<u32>>) {
    let mut by_signature = HashMap::<&Signature, Vec<usize>>::default();
    for (at, signature) in
        changed.iter().enumerate().filter_map(|(at, changed)| Some((at, changed.method.signature.as_deref()?)))
    {
        by_signature.entry(signature).or_default().push(at);
    }
    let (mut groups, mut classes) = (BTreeMap::<PatternKind<'a>, Vec<usize>>::new(), [Vec::new(), Vec::new()]);
    for (signature, methods) in by_signature {
        let is_minor = signature.edits.iter().all(|edit| edit.2 == EditRole::Minor);
        match features(signature, is_minor) {
            none if none.is_empty() => groups
                .entry(PatternKind::Remark(signature.remark.unwrap_or(Remark::RegistersOrOrder)))
                .or_default()
                .extend(methods),
            features => classes[usize::from(is_minor)].push(Class { features, methods }),
        }
    }
    for (kind, methods) in classes.iter().flat_map(|classes| greedy(classes)) {
        groups.entry(kind).or_default().extend(methods);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, methods)| Reverse(methods.len()));
    let smallest = |methods: &[usize]| {
        methods
            .iter()
            .copied()
            .filter(|&at| changed[at].method.diff.is_some())
            .min_by(|&a, &b| changed[a].by_size(&changed[b]).then(a.cmp(&b)))
    };
    let smallest: Vec<usize> = groups.iter().filter_map(|(_, methods)| smallest(methods)).collect();
    let mut examples = samples::describe(changed, &smallest).into_iter().peekable();
    let mut pattern_of = vec![None; changed.len()];
    let patterns = groups.into_iter().zip(0..).map(|((kind, methods), place)| {
        methods.iter().for_each(|&at| pattern_of[at] = Some(place));
        Pattern {
            kind,
            split: Split::of(methods.iter().map(|&at| changed[at].method)),
            platforms: methods.iter().map(|&at| changed[at].platform()).collect::<BTreeSet<_>>().into_iter().collect(),
            example: examples.next_if(|example| pattern_of[example.index] == Some(place)),
        }
    });
    (patterns.collect(), pattern_of)
}

/// Minor edits follow from almost any change, so they count only where there is nothing else.
fn features(signature: &Signature, is_minor: bool) -> Vec<Feature<'_>> {
    let edits = || signature.edits.iter().filter(|edit| edit.1 != 0 && (edit.2 == EditRole::Minor) == is_minor);
    let mut features: Vec<_> =
        edits().map(|edit| Feature { is_mnemonic: false, is_added: edit.1 > 0, text: &edit.0 }).collect();
    let mut mnemonics = BTreeMap::<&str, i64>::new();
    for edit in edits().filter(|edit| {
        ["mm", "vreg"].iter().any(|class| edit.0[edit.mnemonic().len()..].contains(class)) && !edit.0.contains(':')
    }) {
        *mnemonics.entry(edit.mnemonic()).or_default() += i64::from(edit.1);
    }
    features.extend(mnemonics.into_iter().filter(|(_, count)| *count != 0).map(|(text, count)| Feature {
        is_mnemonic: true,
        is_added: count > 0,
        text,
    }));
    features.sort();
    features.dedup();
    features
}

/// Takes the feature that most remaining methods share, with all those methods, and repeats.
fn greedy<'a>(classes: &[Class<'a>]) -> Vec<(PatternKind<'a>, Vec<usize>)> {
    let mut holders = HashMap::<Feature<'a>, Vec<usize>>::default();
    for (at, class) in classes.iter().enumerate() {
        class.features.iter().for_each(|&feature| holders.entry(feature).or_default().push(at));
    }
    let mut taken = vec![false; classes.len()];
    let weight = |holders: &[usize]| holders.iter().map(|&at| classes[at].methods.len()).sum::<usize>();
    let mut queue: BinaryHeap<_> =
        holders.iter().map(|(&feature, holders)| (weight(holders), Reverse(feature))).collect();
    let mut patterns = Vec::new();
    while let Some((claimed, Reverse(seed))) = queue.pop() {
        let members = holders.get_mut(&seed).expect("every feature has holders");
        members.retain(|&at| !taken[at]);
        match weight(members) {
            0 => {}
            // Counts only fall, so one that is still right when it comes up is the largest.
            actual if actual < claimed => queue.push((actual, Reverse(seed))),
            _ => {
                members.iter().for_each(|&at| taken[at] = true);
                let members: Vec<&Class<'a>> = members.iter().map(|&at| &classes[at]).collect();
                patterns
                    .push((name(&members), members.iter().flat_map(|class| class.methods.iter().copied()).collect()));
            }
        }
    }
    patterns
}

/// The edits that two thirds of the members have, the commonest first.
fn name<'a>(members: &[&Class<'a>]) -> PatternKind<'a> {
    let total: usize = members.iter().map(|class| class.methods.len()).sum();
    let mut counts = HashMap::<Feature<'a>, usize>::default();
    for class in members {
        class.features.iter().for_each(|&feature| *counts.entry(feature).or_default() += class.methods.len());
    }
    let mut common: Vec<_> = counts.into_iter().filter(|(_, count)| count * 3 >= total * 2).collect();
    common.sort_by_key(|&(feature, count)| (Reverse(count), feature));
    let side = |is_added: bool| {
        let on_side = || common.iter().map(|(feature, _)| feature).filter(move |feature| feature.is_added == is_added);
        let has_shape = |mnemonic: &str| {
            on_side().any(|feature| !feature.is_mnemonic && feature.text.split(' ').next() == Some(mnemonic))
        };
        on_side()
            .filter(|feature| !feature.is_mnemonic || !has_shape(feature.text))
            .map(|feature| feature.text)
            .take(NAMED_EDITS)
            .collect()
    };
    PatternKind::Edits { removed: side(false), added: side(true) }
}
