//! Covers the classes of methods, greedily, with the features that account for most of their changes.
//!
//! An instruction's *shape* is its mnemonic with the classes of its operands, or with its callee. An *edit* is a shape
//! that a method has more or fewer of, and edits that stand next to each other form a *rewrite*. A *feature* is an edit
//! or an effect, and weighs as much of a method's change as it and its rewrite account for.
//!
//! The feature that weighs most over all methods seeds a pattern, of the methods in which it weighs at least half as
//! much as their heaviest. The step repeats with the rest. Another edit joins the pattern's name if two thirds of its
//! methods have it in the seed's rewrite.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::{HashMap, HashSet};

use super::features::{Class, Feature, Held, Subject};

/// The most edits in a pattern's name, counted apart for removed and added ones.
const NAMED_EDITS: usize = 3;
/// A method that has all of a rewrite of this many edits does not have them by coincidence.
const LONG_REWRITE: usize = 4;
const COMMON_EDITS: usize = 4;
/// A shape stands on its own with one method in this many. Rarer ones are gathered by mnemonic, so that a broad change
/// is a dozen patterns and not hundreds.
const RARE: usize = 25;
/// A feature is no pattern if fewer than one method in this many has it.
const TOO_RARE: usize = 200;
/// Shares are summed as whole numbers, so that the order of adding does not matter.
const SCALE: f32 = 1024.0;

/// The classes that one feature explains.
pub struct Explained<'a> {
    pub seed: Feature<'a>,
    pub members: Vec<usize>,
    /// The classes with the opposite feature. They join it, so that no two patterns contradict each other.
    pub opposed: Vec<usize>,
    /// What most members have in the seed's own rewrite, the commonest first. A seed that is an edit leads.
    pub named: Vec<Feature<'a>>,
    /// What else at least a third of its methods have, with how many do.
    pub also: Vec<(Feature<'a>, usize)>,
}

pub struct Cover<'a, 'c> {
    classes: &'c [Class<'a>],
    /// For each feature, the classes that may be named for it, with its share in each.
    holders: HashMap<Feature<'a>, Vec<(usize, u32)>>,
    pub is_taken: Vec<bool>,
    /// The features that some pattern's name has already used.
    named: HashSet<Feature<'a>>,
}

impl<'a, 'c> Cover<'a, 'c> {
    pub fn new(classes: &'c [Class<'a>]) -> Self {
        let total = methods(classes, 0..classes.len());
        let counts = feature_counts(classes, 0..classes.len(), |_, _| true);
        let mut holders = HashMap::<_, Vec<_>>::default();
        for (at, class) in classes.iter().enumerate() {
            // What nearly every changed method has is the cause, however small it is beside its consequences.
            let is_everywhere =
                |held: &Held<'_>| !held.is_minor && total >= RARE && counts[&held.feature] * 3 >= total * 2;
            for held in class.held.iter().filter(|held| held.share * 2.0 >= class.best_share || is_everywhere(held)) {
                holders.entry(held.feature).or_default().push((at, (held.share * SCALE) as u32 + 1));
            }
        }
        Cover { classes, holders, is_taken: vec![false; classes.len()], named: HashSet::default() }
    }

    pub fn groups(&mut self) -> Vec<Explained<'a>> {
        let total = methods(self.classes, 0..self.classes.len());
        let mut groups = self.take(total.div_ceil(RARE), |subject| !matches!(subject, Subject::Mnemonic(_)));
        groups.extend(self.take(total.div_ceil(TOO_RARE), |_| true));
        groups
    }

    fn open(&self, feature: Feature<'a>) -> impl Iterator<Item = (usize, u32)> {
        self.holders.get(&feature).into_iter().flatten().copied().filter(|&(at, _)| !self.is_taken[at])
    }

    /// Takes the best feature with its classes, and repeats while one has at least `least` methods.
    fn take(&mut self, least: usize, is_allowed: fn(Subject<'_>) -> bool) -> Vec<Explained<'a>> {
        let classes = self.classes;
        let score = |cover: &Self, feature| -> u64 {
            cover.open(feature).map(|(at, share)| u64::from(share) * classes[at].methods.len() as u64).sum()
        };
        let allowed = self.holders.keys().filter(|feature| is_allowed(feature.subject));
        let mut queue: BinaryHeap<_> = allowed.map(|&feature| (score(self, feature), Reverse(feature))).collect();
        let mut groups = Vec::new();
        while let Some((claimed, Reverse(mut seed))) = queue.pop() {
            // Scores only fall, so one that is still right when it comes up is the largest.
            let now = score(self, seed);
            if now < claimed {
                queue.push((now, Reverse(seed)));
                continue;
            }
            let [mut members, mut opposed] =
                [seed, seed.opposite()].map(|feature| self.open(feature).map(|(at, _)| at).collect::<Vec<_>>());
            let [mut count, mut opposed_count] = [&members, &opposed].map(|own| methods(classes, own.iter().copied()));
            if count >= least.max(1) && ![seed, seed.opposite()].iter().any(|feature| self.named.contains(feature)) {
                // A pattern is named for what most of its methods do, even if the others weigh more.
                if opposed_count > count {
                    seed = seed.opposite();
                    (members, opposed) = (opposed, members);
                    (count, opposed_count) = (opposed_count, count);
                }
                if let Some(wider) = self.wider(seed, &members) {
                    (seed, members) = (wider, self.open(wider).map(|(at, _)| at).collect());
                    opposed.clear();
                }
                // If only a few methods go the other way, they are left for a pattern of something else that they have.
                opposed.retain(|_| seed.text().is_none() || opposed_count * 4 >= count);
                members.iter().chain(&opposed).for_each(|&at| self.is_taken[at] = true);
                let mut group = self.name(seed, members, opposed);
                self.take_same_rewrite(&mut group);
                groups.push(group);
            }
        }
        groups
    }

    /// A method that has all of a long rewrite belongs to it, whatever else changed there.
    fn take_same_rewrite(&mut self, group: &mut Explained<'a>) {
        if group.seed.text().is_none() || group.named.len() < LONG_REWRITE {
            return;
        }
        for (at, class) in self.classes.iter().enumerate() {
            if !self.is_taken[at] && group.named.iter().all(|&edit| class.find(edit).is_some()) {
                self.is_taken[at] = true;
                group.members.push(at);
            }
        }
    }

    /// A removed vector mnemonic that nearly all of `members` have, and more methods besides. An instruction that is
    /// replaced by several others is one cause, and naming each replacement apart would split it.
    fn wider(&self, seed: Feature<'a>, members: &[usize]) -> Option<Feature<'a>> {
        let shared = |held: &&Held<'a>| {
            matches!(held.feature, Feature { subject: Subject::VectorMnemonic(_), is_more: false })
                && !self.named.contains(&held.feature)
        };
        let candidates = self.classes[*members.first()?].held.iter().filter(shared).map(|held| held.feature);
        let count = methods(self.classes, members.iter().copied());
        candidates.filter(|_| seed.text().is_some()).find(|&feature| {
            let open: Vec<usize> = self.open(feature).map(|(at, _)| at).collect();
            let common = methods(self.classes, members.iter().copied().filter(|at| open.binary_search(at).is_ok()));
            common * 10 >= count * 9 && methods(self.classes, open.into_iter()) > count
        })
    }

    fn name(&mut self, seed: Feature<'a>, members: Vec<usize>, opposed: Vec<usize>) -> Explained<'a> {
        let classes = self.classes;
        let total = methods(self.classes, members.iter().copied());
        let ranked = |wanted: &dyn Fn(&Class<'a>, &Held<'a>) -> bool, least: usize| {
            let counts = feature_counts(classes, members.iter().copied(), wanted).into_iter();
            let mut common: Vec<_> =
                counts.filter(|&(feature, count)| count >= least && feature.text().is_some()).collect();
            common.sort_by_key(|&(feature, count)| (feature != seed, Reverse(count), feature));
            common
        };
        let is_beside_seed = |class: &Class<'a>, held: &Held<'a>| {
            held.feature == seed
                || class
                    .find(seed)
                    .is_some_and(|seed| seed.rewrites & held.rewrites != 0 && (seed.is_minor || !held.is_minor))
        };
        let common = ranked(&is_beside_seed, (total * 2).div_ceil(3));
        let mut named: Vec<Feature<'a>> = Vec::new();
        for &(feature, _) in common.iter().filter(|(feature, _)| opposed.is_empty() || *feature == seed) {
            // A mnemonic says nothing beside a shape that has it.
            let has_finer = |other: &Feature<'_>| {
                other != &feature && other.is_more == feature.is_more && is_finer(*other, feature)
            };
            let is_vague = feature != seed && common.iter().any(|(other, _)| has_finer(other));
            let repeats_seed = is_finer(feature, seed) && feature.is_more == seed.is_more;
            let has_room = named.iter().filter(|other| other.is_more == feature.is_more).count() < NAMED_EDITS;
            let contradicts = self.named.contains(&feature.opposite());
            if repeats_seed && named.first() == Some(&seed) {
                named[0] = feature;
            } else if has_room && !is_vague && !contradicts {
                named.push(feature);
            }
        }
        self.named.extend(named.iter().copied().chain([seed]).chain((!opposed.is_empty()).then_some(seed.opposite())));
        let mut also = ranked(
            &|_, held| !held.is_minor && matches!(held.feature.subject, Subject::Shape(_)),
            (total + methods(classes, opposed.iter().copied())).div_ceil(3),
        );
        also.retain(|(feature, _)| !named.iter().any(|named| named == feature || is_finer(*feature, *named)));
        also.truncate(COMMON_EDITS);
        Explained { seed, members, opposed, named, also }
    }
}

/// Whether `one` is a shape whose mnemonic is `other`.
fn is_finer(one: Feature<'_>, other: Feature<'_>) -> bool {
    match (one.subject, other.subject) {
        (Subject::Shape(shape), Subject::Mnemonic(mnemonic) | Subject::VectorMnemonic(mnemonic)) => {
            shape.split(' ').next() == Some(mnemonic)
        }
        _ => false,
    }
}

fn methods(classes: &[Class<'_>], chosen: impl Iterator<Item = usize>) -> usize {
    chosen.map(|at| classes[at].methods.len()).sum()
}

fn feature_counts<'a>(
    classes: &[Class<'a>],
    chosen: impl Iterator<Item = usize>,
    wanted: impl Fn(&Class<'a>, &Held<'a>) -> bool,
) -> HashMap<Feature<'a>, usize> {
    let mut counts = HashMap::default();
    for class in chosen.map(|at| &classes[at]) {
        for held in class.held.iter().filter(|held| wanted(class, held)) {
            *counts.entry(held.feature).or_default() += class.methods.len();
        }
    }
    counts
}
