//! Groups the changed methods by the edits that they share. Each method with listings is in exactly one pattern.

mod cover;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::changed::Changed;
use super::counts::Split;
use super::samples::{self, Sample};
use crate::model::{EditRole, OtherChange, Signature};
use cover::{Class, Feature, Grain};

/// A pattern stands on its own with one method in this many. Rarer ones are gathered more coarsely, so that a broad
/// change is a dozen patterns and not hundreds.
const RARE: usize = 20;

pub struct Pattern<'a> {
    pub kind: PatternKind<'a>,
    /// Edits that are common in it, but too rare to name it by, with the number of methods that have each.
    pub also: Vec<(Feature<'a>, usize)>,
    pub split: Split,
    pub platforms: Vec<&'a str>,
    /// Its smallest method whose diff was kept.
    pub example: Option<Sample<'a>>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum PatternKind<'a> {
    /// Shapes, or bare mnemonics where the operands vary.
    Edits { removed: Vec<&'a str>, added: Vec<&'a str> },
    /// Only moves, spills and frame set-up changed, in no one way.
    Moves,
    /// Only jumps changed: blocks moved, or branches were inverted.
    Layout,
    /// The shapes are the same on both sides.
    OtherChange(OtherChange),
    /// The same, for several rare reasons.
    Operands,
}

#[derive(Default)]
struct Group<'a> {
    methods: Vec<usize>,
    also: Vec<(Feature<'a>, usize)>,
}

/// The patterns, the largest first, and each method's place among them.
pub(super) fn find<'a>(changed: &[Changed<'a>]) -> (Vec<Pattern<'a>>, Vec<Option<u32>>) {
    let mut groups: Vec<_> = groups(changed).into_iter().collect();
    groups.sort_by_key(|(_, group)| Reverse(group.methods.len()));
    let smallest = |group: &Group<'_>| {
        let with_diffs = group.methods.iter().copied().filter(|&at| changed[at].method.diff.is_some());
        with_diffs.min_by(|&a, &b| changed[a].by_size(&changed[b]).then(a.cmp(&b)))
    };
    let smallest: Vec<usize> = groups.iter().filter_map(|(_, group)| smallest(group)).collect();
    let mut examples = samples::describe(changed, &smallest).into_iter().peekable();
    let mut pattern_of = vec![None; changed.len()];
    let patterns = groups.into_iter().zip(0..).map(|((kind, Group { methods, also }), place)| {
        methods.iter().for_each(|&at| pattern_of[at] = Some(place));
        let platforms: BTreeSet<&str> = methods.iter().map(|&at| changed[at].platform()).collect();
        Pattern {
            kind,
            also,
            split: Split::of(methods.iter().map(|&at| changed[at].method)),
            platforms: platforms.into_iter().collect(),
            example: examples.next_if(|example| pattern_of[example.index] == Some(place)),
        }
    });
    (patterns.collect(), pattern_of)
}

fn groups<'a>(changed: &[Changed<'a>]) -> BTreeMap<PatternKind<'a>, Group<'a>> {
    let mut by_signature = HashMap::<&Signature, Vec<usize>>::default();
    for (at, method) in changed.iter().map(|changed| changed.method).enumerate() {
        if let Some(signature) = &method.signature {
            by_signature.entry(signature).or_default().push(at);
        }
    }
    let least = by_signature.values().map(Vec::len).sum::<usize>().div_ceil(RARE);
    let (mut groups, mut major, mut minor) = (BTreeMap::<PatternKind<'a>, Group<'a>>::new(), Vec::new(), Vec::new());
    // A method is known by its weightiest edits, since the lighter ones follow from almost any change.
    for (signature, methods) in by_signature {
        let edits =
            |roles: &'static [EditRole]| signature.edits.iter().filter(|edit| edit.1 != 0 && roles.contains(&edit.2));
        if edits(&[EditRole::Major, EditRole::Helper]).next().is_some() {
            major.push(Class::new(edits(&[EditRole::Major, EditRole::Helper]), methods));
        } else if edits(&[EditRole::Minor]).next().is_some() {
            minor.push(Class::new(edits(&[EditRole::Minor]), methods));
        } else {
            let remark = PatternKind::OtherChange(signature.other_change.unwrap_or(OtherChange::RegistersOrOrder));
            let kind = if signature.edits.is_empty() { remark } else { PatternKind::Layout };
            groups.entry(kind).or_default().methods.extend(methods);
        }
    }
    gather_rare_remarks(&mut groups, least);
    let mut covered = cover::take_groups(&mut major, Grain::VectorMnemonic, least);
    covered.extend(cover::take_groups(&mut major, Grain::Mnemonic, 1));
    covered.extend(cover::take_groups(&mut minor, Grain::VectorMnemonic, least));
    covered.extend((!minor.is_empty()).then_some(minor));
    for members in covered {
        let cover::Likeness { removed, added, also } = cover::likeness(&members);
        let kind = if removed.is_empty() && added.is_empty() {
            PatternKind::Moves
        } else {
            PatternKind::Edits { removed, added }
        };
        let group = groups.entry(kind).or_insert(Group { methods: Vec::new(), also });
        group.methods.extend(members.into_iter().flat_map(|class| class.methods));
    }
    groups
}

fn gather_rare_remarks<'a>(groups: &mut BTreeMap<PatternKind<'a>, Group<'a>>, least: usize) {
    let is_rare = |kind: &PatternKind<'_>, group: &Group<'_>| {
        matches!(kind, PatternKind::OtherChange(remark) if *remark != OtherChange::RegistersOrOrder)
            && group.methods.len() < least
    };
    if groups.iter().filter(|(kind, group)| is_rare(kind, group)).count() > 1 {
        let methods =
            groups.extract_if(.., |kind, group| is_rare(kind, group)).flat_map(|(_, group)| group.methods).collect();
        groups.insert(PatternKind::Operands, Group { methods, also: Vec::new() });
    }
}
