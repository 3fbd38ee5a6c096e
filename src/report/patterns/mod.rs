//! Groups the changed methods by what explains their change. Each method with listings and no known change is in
//! exactly one pattern.

mod cover;
mod features;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use rayon::prelude::*;

pub use features::{Feature, Subject};

use super::changed::Changed;
use super::counts::Split;
use super::samples::{self, Focus, Sample};
use crate::model::{EditRole, Method, OtherChange};
use cover::Cover;
use features::Class;

/// A kind of change without edits gets its own pattern if at least one method in this many has it.
const RARE_ONE_IN: usize = 20;

pub struct Pattern<'a> {
    pub kind: PatternKind<'a>,
    /// Edits that are common in it, but too rare to name it by, with the number of methods that have each.
    pub also: Vec<(Feature<'a>, usize)>,
    pub split: Split,
    /// How many of its methods are optimized code.
    pub optimized: u64,
    /// How many have all the edits that it is named for.
    pub with_all_edits: u64,
    /// How many of those are optimized code, or all of them if no optimized code changed.
    pub optimized_with_all_edits: u64,
    pub platforms: Vec<&'a str>,
    /// Of the methods whose diffs were kept, the smallest of those that show it best. Optimized code is preferred.
    pub example: Option<Sample<'a>>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum PatternKind<'a> {
    Named {
        /// An effect, or the first of `edits`.
        seed: Feature<'a>,
        /// The rewrite: shapes, or bare mnemonics where the operands vary.
        edits: Vec<Feature<'a>>,
        /// How many of its methods have the opposite of `seed`.
        opposed: usize,
    },
    /// Register moves or frame set-up came or went, in no one way, and nothing weightier did.
    Moves,
    /// Only jumps came or went.
    Jumps,
    /// The shapes are the same on both sides.
    OtherChange(OtherChange),
    /// The shapes are the same on both sides, and what did change is of several rare kinds.
    Operands,
    /// Edits that too few methods share.
    Assorted,
}

impl<'a> PatternKind<'a> {
    /// The shapes that its methods have more of, or fewer.
    pub fn shapes(&self, is_more: bool) -> Vec<&'a str> {
        let PatternKind::Named { edits, .. } = self else { return Vec::new() };
        edits.iter().filter(|edit| edit.is_more == is_more).filter_map(|edit| edit.text()).collect()
    }

    /// Whether it is named for instructions alone, which none of its methods changed the other way.
    pub fn is_rewrite(&self) -> bool {
        matches!(self, PatternKind::Named { seed, opposed: 0, .. } if seed.text().is_some())
    }

    /// How many of the named edits a method lacks.
    fn lacking(&self, method: &Method) -> usize {
        let (PatternKind::Named { edits, .. }, Some(signature)) = (self, &method.signature) else { return 0 };
        edits.iter().filter(|named| !signature.edits.iter().any(|edit| named.is_instance(edit))).count()
    }

    /// The lines of a method that show it.
    fn focus(&self, method: &Method) -> Focus {
        let (PatternKind::Named { seed, edits, .. }, Some(signature)) = (self, &method.signature) else {
            return Default::default();
        };
        let places = |feature: Feature<'a>| {
            (0..).zip(&signature.edits).filter(move |(_, edit)| feature.is_instance(edit)).map(|(at, _)| at)
        };
        let shown = if seed.text().is_some() {
            places(edits.first().copied().unwrap_or(*seed)).chain(places(*seed)).collect()
        } else {
            Vec::new()
        };
        Focus { edits: shown, effects: seed.effects(), is_added: seed.is_more }
    }
}

#[derive(Default)]
struct Group<'a> {
    /// Those that go the other way come last.
    methods: Vec<usize>,
    also: Vec<(Feature<'a>, usize)>,
}

/// The patterns, that with most optimized methods first, and each method's place among them.
pub(super) fn find<'a>(changed: &[Changed<'a>]) -> (Vec<Pattern<'a>>, Vec<Option<u32>>) {
    let optimized = |methods: &[usize]| methods.iter().filter(|&&at| changed[at].method.is_optimized()).count() as u64;
    let mut groups: Vec<_> = groups(changed).into_iter().collect();
    // What explains nothing comes last, however large it is.
    groups.sort_by_cached_key(|(kind, group)| {
        (*kind == PatternKind::Assorted, Reverse((optimized(&group.methods), group.methods.len())))
    });
    let best = |(kind, group): &(PatternKind<'a>, Group<'a>)| {
        let opposed = if let PatternKind::Named { opposed, .. } = kind { *opposed } else { 0 };
        let typical = group.methods[..group.methods.len() - opposed].iter().copied();
        let with_diffs = typical
            .filter(|&at| changed[at].method.diff.is_some())
            .map(|at| ((!changed[at].method.is_optimized(), kind.lacking(changed[at].method)), at));
        with_diffs
            .min_by(|a, b| a.0.cmp(&b.0).then_with(|| changed[a.1].by_size(&changed[b.1])).then(a.1.cmp(&b.1)))
            .map(|(_, at)| at)
    };
    let best: Vec<usize> = groups.iter().filter_map(best).collect();
    let mut examples = samples::describe(changed, &best).into_iter().peekable();
    let has_optimized = changed.iter().any(|changed| changed.method.is_optimized());
    let mut pattern_of = vec![None; changed.len()];
    let patterns = groups.into_iter().zip(0..).map(|((kind, Group { methods, also }), place)| {
        methods.iter().for_each(|&at| pattern_of[at] = Some(place));
        let platforms: BTreeSet<&str> = methods.iter().map(|&at| changed[at].platform()).collect();
        let example = examples.next_if(|example| pattern_of[example.index] == Some(place));
        let own = methods.iter().map(|&at| changed[at].method);
        let with_all_edits: Vec<_> = own.filter(|method| kind.lacking(method) == 0).collect();
        Pattern {
            with_all_edits: with_all_edits.len() as u64,
            optimized_with_all_edits: with_all_edits
                .iter()
                .filter(|method| method.is_optimized() || !has_optimized)
                .count() as u64,
            example: example.map(|example| Sample { focus: kind.focus(example.changed.method), ..example }),
            kind,
            also,
            optimized: optimized(&methods),
            split: Split::of(methods.iter().map(|&at| changed[at].method)),
            platforms: platforms.into_iter().collect(),
        }
    });
    (patterns.collect(), pattern_of)
}

fn classes<'a>(changed: &[Changed<'a>]) -> Vec<Class<'a>> {
    let mut alike = HashMap::<_, Vec<usize>>::default();
    for (at, method) in changed.iter().map(|changed| changed.method).enumerate() {
        if let Some(signature) = method.signature.as_deref() {
            alike.entry((signature, method.account.as_deref())).or_default().push(at);
        }
    }
    let alike: Vec<_> = alike.into_iter().collect();
    alike.into_par_iter().map(|((signature, account), methods)| Class::new(signature, account, methods)).collect()
}

fn groups<'a>(changed: &[Changed<'a>]) -> BTreeMap<PatternKind<'a>, Group<'a>> {
    let (with_features, plain): (Vec<_>, Vec<_>) =
        classes(changed).into_iter().partition(|class| !class.held.is_empty());
    let mut cover = Cover::new(&with_features);
    let mut groups = BTreeMap::<_, Group<'a>>::new();
    let methods_of =
        |classes: &[usize]| classes.iter().flat_map(|&at| &with_features[at].methods).copied().collect::<Vec<_>>();
    for group in cover.groups() {
        let members = methods_of(&group.members);
        let opposed = methods_of(&group.opposed);
        let kind = PatternKind::Named { seed: group.seed, edits: group.named, opposed: opposed.len() };
        groups.insert(kind, Group { methods: [members, opposed].concat(), also: group.also });
    }
    let left = with_features.iter().zip(&cover.is_taken).filter(|(_, is_taken)| !**is_taken).map(|(class, _)| class);
    for class in left.chain(&plain) {
        let has = |roles: &[EditRole]| {
            class.signature.edits.iter().any(|edit| edit.count() != 0 && roles.contains(&edit.role()))
        };
        let kind = match class.signature.other_change {
            _ if has(&[EditRole::Major, EditRole::Helper]) => PatternKind::Assorted,
            _ if has(&[EditRole::Minor]) => PatternKind::Moves,
            _ if has(&[EditRole::Jump]) => PatternKind::Jumps,
            other => PatternKind::OtherChange(other.unwrap_or(OtherChange::RegistersOrOrder)),
        };
        groups.entry(kind).or_default().methods.extend(&class.methods);
    }
    gather_rare_changes(&mut groups);
    groups
}

fn gather_rare_changes<'a>(groups: &mut BTreeMap<PatternKind<'a>, Group<'a>>) {
    let least = groups.values().map(|group| group.methods.len()).sum::<usize>().div_ceil(RARE_ONE_IN);
    let is_rare = |kind: &PatternKind<'_>, group: &Group<'_>| {
        let PatternKind::OtherChange(change) = kind else { return false };
        !matches!(change, OtherChange::RegistersOrOrder | OtherChange::Labels) && group.methods.len() < least
    };
    if groups.iter().filter(|(kind, group)| is_rare(kind, group)).count() > 1 {
        let methods =
            groups.extract_if(.., |kind, group| is_rare(kind, group)).flat_map(|(_, group)| group.methods).collect();
        groups.insert(PatternKind::Operands, Group { methods, ..Group::default() });
    }
}
