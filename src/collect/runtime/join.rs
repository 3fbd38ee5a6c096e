//! Finds the compilation that each symbol of a profile is, and adds up a row for each method.
//!
//! Evidence narrows the compilations of a symbol's stem. Where several methods remain, they share one row on both
//! sides, since time that went to one of them on one side only would read as a change.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{DYNAMIC, Profiles};
use crate::model::{CodeState, Groups, LEAST_HOT, MethodTime, Pair, Runtime, Side, share_of_run};
use crate::source::dotnet::names::fold_types;
use crate::source::object::names::without_clone;
use crate::source::profile::object_name;
use crate::source::runtime::{Name, Samples, Symbol};

/// A quarter of the samples may fall where no line starts, since a run of padding is shown as one line.
const BETWEEN_LINES_ONE_IN: u64 = 4;

pub struct Compilation<'a> {
    pub file: &'a str,
    pub sides: Pair<Option<Code>>,
    pub differs: bool,
}

/// One side of a compilation.
pub struct Code {
    pub name: String,
    pub parts: Name,
    pub bytes: u64,
    pub position: u32,
    pub lines: usize,
    /// The line that starts at each offset, where that is known. A JIT's listing gives only those of its groups.
    pub line_at: BTreeMap<u64, usize>,
}

/// What the profiles say of one compilation.
#[derive(Default)]
pub struct Joined {
    /// Its key in [`Runtime::methods`], if that has it.
    pub row: String,
    /// Its samples. Those of a symbol that may be any of several compilations are split evenly among them.
    pub samples: Pair<u64>,
    /// The samples that are surely its own, by offset.
    pub at: Pair<BTreeMap<u64, u64>>,
}

impl Code {
    /// Whether this can be the code that the samples were taken in.
    fn fits(&self, symbol: &Symbol, samples: &Samples) -> bool {
        symbol.mapped.is_none_or(|mapped| mapped.bytes == self.bytes)
            && samples.at.keys().all(|&offset| offset < self.bytes)
            && self.between_lines(samples) <= samples.count / BETWEEN_LINES_ONE_IN
    }

    /// How many of the samples are known to be where no line starts.
    fn between_lines(&self, samples: &Samples) -> u64 {
        let knows_all = !self.parts.is_managed && !self.line_at.is_empty();
        let between = samples.at.iter().filter(|(offset, _)| knows_all && !self.line_at.contains_key(offset));
        between.fold(0, |sum, (_, &count)| sum.saturating_add(count))
    }

    /// Each line's samples, from its offset up to the next.
    pub fn by_line(&self, at: &BTreeMap<u64, u64>) -> Vec<u64> {
        let mut counts = vec![0_u64; self.lines];
        for (offset, &count) in at {
            if let Some((_, &line)) = self.line_at.range(..=offset).next_back() {
                counts[line] = counts[line].saturating_add(count);
            }
        }
        counts
    }
}

type Candidate<'a> = (usize, &'a Code);

/// How a symbol's samples agree with the compilations that were found for it.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Fits,
    /// They were taken in other code of that name.
    Misfits,
    /// They are in a tier or clone that was not compared, whose time still belongs to the method.
    NotCompared,
}

/// Fills in the methods, the libraries and the doubts of `runtime`.
pub fn join(compilations: &[Compilation<'_>], profiles: &Profiles, runtime: &mut Runtime) -> Vec<Joined> {
    let mut joined: Vec<Joined> = compilations.iter().map(|_| Joined::default()).collect();
    let methods = by_method(compilations);
    // Each method has a row of its own, until a symbol turns up that may be either of two.
    let mut rows = methods.clone();
    let mut counts = Vec::new();
    let mut libraries = BTreeMap::<&str, Pair<u64>>::new();
    // The objects in which compared code was found.
    let mut programs = BTreeSet::new();
    let mut native_programs = BTreeSet::new();
    let mut with_unknown_hot_code = BTreeSet::new();
    let compared_files = compared_files(compilations, profiles);
    let are_swapped = profiles.are_swapped();
    for side in Side::BOTH {
        let by_stem = by_stem(compilations, side);
        let symbols = &profiles.sides[side].symbols;
        let ran_compared_file = symbols.keys().any(|symbol| compared_files.contains(&*symbol.object));
        for (symbol, samples) in symbols {
            let name = Name::of_symbol(&symbol.name);
            // This keeps the C library's `strlen` from being taken for the program's own. The kernel is in brackets.
            let may_be_ours = match &*symbol.object {
                "" => true,
                object if ran_compared_file => compared_files.contains(object),
                object => !object.starts_with('['),
            };
            let of_stem = by_stem.get(&name.stem).filter(|_| may_be_ours).cloned().unwrap_or_default();
            let (candidates, fit) = narrow(of_stem, &name, symbol, samples);
            let fits_other_side_better = |&(at, code): &Candidate<'_>| {
                let other = compilations[at].sides[side.other()].as_ref().filter(|other| other.fits(symbol, samples));
                other.is_some_and(|other| other.between_lines(samples) == 0 && code.between_lines(samples) > 0)
            };
            let is_other_build = are_swapped || candidates.iter().all(fits_other_side_better);
            let fit = if fit == Fit::Fits && is_other_build { Fit::Misfits } else { fit };
            let one_side = Pair::on(side, samples.count);
            let is_one_method = candidates.iter().all(|(at, _)| methods.find(*at) == methods.find(candidates[0].0));
            let is_hot = share_of_run(samples.count, runtime.total[side]) >= LEAST_HOT;
            // A stray sample is no reason to give up telling two methods apart.
            if candidates.is_empty() || !(is_one_method || is_hot) {
                with_unknown_hot_code.extend((is_hot && !name.stem.is_empty()).then_some(&*symbol.object));
                *libraries.entry(&symbol.object).or_default() += one_side;
                if symbol.object.is_empty() && symbol.name.is_empty() {
                    runtime.unnamed += one_side;
                }
                continue;
            }
            programs.insert(&*symbol.object);
            native_programs.extend((!name.is_managed).then_some(&*symbol.object));
            counts.push((candidates[0].0, one_side));
            for &(at, _) in &candidates {
                rows.unite(at, candidates[0].0);
                if fit != Fit::NotCompared {
                    joined[at].samples += one_side.map(|count| count.div_ceil(candidates.len() as u64));
                }
            }
            match (fit, &candidates[..]) {
                (Fit::Misfits, _) => runtime.misfits += one_side,
                (Fit::Fits, &[(at, _)]) => samples.at.iter().for_each(|(&offset, &count)| {
                    let sum = joined[at].at[side].entry(offset).or_default();
                    *sum = sum.saturating_add(count);
                }),
                _ => {}
            }
        }
    }
    // A native function may run under a name that we cannot read, while a JIT's stubs are no method's code.
    runtime.is_partial =
        with_unknown_hot_code.iter().any(|it| compared_files.contains(it) || native_programs.contains(it));
    for (name, samples) in libraries.into_iter().filter(|(name, _)| !name.is_empty() && !programs.contains(name)) {
        *runtime.libraries.entry(object_name(name)).or_default() += samples;
    }

    let mut sums = BTreeMap::<usize, Pair<u64>>::new();
    counts.into_iter().for_each(|(at, count)| *sums.entry(rows.find(at)).or_default() += count);
    for (first, members) in rows.all() {
        let Some(&samples) = sums.get(&first) else { continue };
        let is_one_method = members.iter().all(|&at| methods.find(at) == methods.find(first));
        let (name, row) = row(members.iter().map(|&at| (&compilations[at], &joined[at])), samples, is_one_method);
        members.iter().for_each(|&at| joined[at].row.clone_from(&name));
        runtime.add_method(name, row);
    }
    joined
}

/// A method's tiers and clones have one name. A name that a release respelled has no partner unless names are folded.
fn by_method(compilations: &[Compilation<'_>]) -> Groups {
    let mut groups = Groups::new(compilations.len());
    let mut first = HashMap::default();
    for (at, compilation) in compilations.iter().enumerate() {
        let is_one_sided = compilation.sides.base.is_none() || compilation.sides.diff.is_none();
        for name in compilation.codes().map(|code| without_clone(&code.name)) {
            groups.unite(at, *first.entry((name.to_owned(), false)).or_insert(at));
            if is_one_sided {
                groups.unite(at, *first.entry((fold_types(name), true)).or_insert(at));
            }
        }
    }
    groups
}

/// Each list is in the order of compilation.
fn by_stem<'a>(compilations: &'a [Compilation<'_>], side: Side) -> HashMap<String, Vec<Candidate<'a>>> {
    let mut by_stem = HashMap::<String, Vec<Candidate<'a>>>::default();
    for (at, code) in compilations.iter().enumerate().filter_map(|(at, it)| Some((at, it.sides[side].as_ref()?))) {
        let dynamic = code.parts.method().map(|method| format!("{DYNAMIC}{method}"));
        for stem in BTreeSet::from_iter(dynamic.into_iter().chain([code.parts.stem.clone()])) {
            by_stem.entry(stem).or_default().push((at, code));
        }
    }
    by_stem.remove("");
    by_stem.values_mut().for_each(|candidates| candidates.sort_by_key(|(_, code)| code.position));
    by_stem
}

/// Their names, without folders and without an archive's member.
fn compared_files<'a>(compilations: &[Compilation<'a>], profiles: &'a Profiles) -> BTreeSet<&'a str> {
    let files = compilations.iter().filter_map(|it| it.file.split('(').next()?.rsplit('/').next());
    files.chain([&*profiles.roots.base, &profiles.roots.diff]).filter(|name| !name.is_empty()).collect()
}

/// The compilations that a symbol may be.
fn narrow<'a>(
    mut candidates: Vec<Candidate<'a>>,
    name: &Name,
    symbol: &Symbol,
    samples: &Samples,
) -> (Vec<Candidate<'a>>, Fit) {
    /// Keeps those that pass, and says whether any does. If none does, it keeps all.
    fn prefer(candidates: &mut Vec<Candidate<'_>>, passes: impl Fn(&Code) -> bool) -> bool {
        let any_passes = candidates.iter().any(|(_, code)| passes(code));
        candidates.retain(|(_, code)| !any_passes || passes(code));
        any_passes
    }
    // A map may leave out the tier, and perf often leaves out the suffix of a function's clone.
    let has_variant = |code: &Code| name.variant.is_empty() || code.parts.variant == name.variant;
    // The map and the listings are both in the order of compilation. So if each has three `F` of one tier and size, the
    // map's second is the listings' second.
    let is_equal =
        |(_, code): &&Candidate<'_>| has_variant(code) && Some(code.bytes) == symbol.mapped.map(|it| it.bytes);
    let equals: Vec<_> = candidates.iter().filter(is_equal).collect();
    let in_order = symbol.mapped.filter(|mapped| mapped.of == equals.len()).map(|mapped| equals[mapped.nth].0);
    // A map spells an enum by its name and a listing by its integer type, so there unequal arguments prove nothing.
    if !prefer(&mut candidates, |code| code.parts.arguments == name.arguments) && !name.is_managed {
        return (Vec::new(), Fit::NotCompared);
    }
    prefer(&mut candidates, |code| name.parameters.is_some() && code.parts.parameters == name.parameters);
    if !prefer(&mut candidates, has_variant) {
        return (candidates, Fit::NotCompared);
    }
    let fit = if prefer(&mut candidates, |code| code.fits(symbol, samples)) { Fit::Fits } else { Fit::Misfits };
    let fewest_between = candidates.iter().map(|(_, code)| code.between_lines(samples)).min();
    prefer(&mut candidates, |code| Some(code.between_lines(samples)) == fewest_between);
    prefer(&mut candidates, |code| code.parts.variant == name.variant);
    let chosen = candidates.iter().find(|(at, _)| Some(*at) == in_order).copied();
    (chosen.map_or(candidates, |chosen| vec![chosen]), fit)
}

fn row<'a>(
    members: impl Iterator<Item = (&'a Compilation<'a>, &'a Joined)> + Clone,
    samples: Pair<u64>,
    is_one_method: bool,
) -> (String, MethodTime) {
    let on = |side: Side| members.clone().find_map(move |(compilation, _)| compilation.sides[side].as_ref());
    let weight = |samples: Pair<u64>| samples.base as f64 + samples.diff as f64;
    let part_in = |differs: bool| {
        let alike = members.clone().filter(|(own, _)| own.differs == differs);
        alike.map(|(_, joined)| weight(joined.samples)).sum::<f64>() / weight(samples)
    };
    let code = match (on(Side::Base), on(Side::Diff)) {
        (None, _) => CodeState::Added,
        (_, None) => CodeState::Removed,
        _ if part_in(true) >= MethodTime::TELLING_PART => CodeState::Changed,
        _ if part_in(false) > 1.0 - MethodTime::TELLING_PART => CodeState::Same,
        _ => CodeState::Unknown,
    };
    let first = on(Side::Diff).or(on(Side::Base)).expect("a compilation has a side");
    let name = if is_one_method { without_clone(&first.name) } else { &first.parts.stem };
    let names = members.flat_map(|(compilation, _)| compilation.codes()).map(|code| &code.name);
    let aliases = BTreeSet::from_iter(names.filter(|alias| *alias != name).cloned());
    (name.to_owned(), MethodTime { samples, code, aliases: aliases.into_iter().collect(), callees: Pair::default() })
}

impl Compilation<'_> {
    pub fn codes(&self) -> impl Iterator<Item = &Code> {
        self.sides.base.iter().chain(&self.sides.diff)
    }
}
