//! What two sides' variables show if one took another's place: a variable that no code seems to use, or two that have
//! changed places. A compiler drops the statics that are not used, and may lay the others out in the order of their use.

use foldhash::{HashMap, HashSet};

use super::image::{Image, Symbol};
use super::names::Names;
use super::scope::Scope;
use crate::model::{Pair, Side};

/// Where one starts, and its symbol.
pub type Variable<'v> = (u64, &'v Symbol<'v>);

pub struct Traces<'v> {
    names: &'v Names<'v>,
    keeps_order: bool,
    /// In order of address.
    variables: Pair<Vec<Variable<'v>>>,
    /// The starts of those that have another rank on the other side.
    swapped: Pair<HashSet<u64>>,
    unused: Pair<HashSet<u64>>,
    /// A variable's start, and how far a function that uses it has moved. The functions of one object move together.
    users: Pair<HashSet<(u64, u64)>>,
    /// By the key of a variable's name: how far it has moved.
    moves: HashMap<u64, u64>,
}

impl<'v> Traces<'v> {
    /// None if the variables are the same. `users` is not called then, since it reads all the code again.
    pub fn find(
        scopes: Pair<Scope<'v>>,
        keeps_order: bool,
        users: impl Fn(Side) -> HashSet<(u64, u64)>,
    ) -> Option<Self> {
        let (names, keeps_order) = (scopes.base.names, keeps_order || !scopes.base.image.is_linked);
        let variables = scopes.map(|scope| variables(scope.image));
        let keyed = |side: Side| variables[side].iter().map(|(at, it)| (names[it.name].key, *at));
        if keyed(Side::Base).map(|it| it.0).eq(keyed(Side::Diff).map(|it| it.0)) {
            return None;
        }
        let swapped = swapped(variables.as_ref(), names, keeps_order);
        let starts = HashMap::from_iter(keyed(Side::Diff));
        let moves = keyed(Side::Base).filter_map(|(key, at)| Some((key, starts.get(&key)?.wrapping_sub(at))));
        let (moves, users) = (moves.collect(), Pair::of(users));
        let unused = Pair::of(|side| {
            let used = HashSet::from_iter(users[side].iter().map(|&(start, _)| start));
            let starts = variables[side].iter().map(|&(start, _)| start);
            starts.filter(|at| !used.contains(at) && !scopes[side].constants.is_referred_to(*at)).collect()
        });
        Some(Traces { names, keeps_order, variables, swapped, unused, users, moves })
    }

    /// Those that left a trace, in order of address.
    pub fn suspects(&self, side: Side) -> Vec<Variable<'v>> {
        let is_suspect = |(at, _): &Variable<'_>| self.unused[side].contains(at) || self.swapped[side].contains(at);
        self.variables[side].iter().copied().filter(is_suspect).collect()
    }

    pub fn starting_at(&self, side: Side, address: u64) -> Option<Variable<'v>> {
        let all = &self.variables[side];
        Some(all[all.binary_search_by_key(&address, |&(start, _)| start).ok()?])
    }

    /// Whether it is unused, and the other side lacks it.
    pub fn is_lone(&self, side: Side, (start, symbol): Variable<'_>) -> bool {
        self.unused[side].contains(&start) && !self.names[symbol.name].is_on_both_sides
    }

    /// Whether the variable of `side` shows that a function may have gone from one of the two to the other. `shift` is
    /// how far that function has moved. If its address `is_a_start` of something else, it takes more to doubt it:
    /// a compiler keeps an unused global, but seldom an unused static.
    pub fn is_telling(&self, side: Side, found: Pair<Variable<'_>>, shift: u64, is_a_start: bool) -> bool {
        let both = |test: &dyn Fn(Side) -> bool| Side::BOTH.into_iter().all(test);
        let (own, other) = (found[side].1, found[side.other()].1);
        let is_unused = |side: Side| self.unused[side].contains(&found[side].0);
        // A new global pushes another variable aside, which says little unless that is of the same size.
        let is_new =
            self.is_lone(side, found[side]) && (side == Side::Base || own.size == other.size || is_static(own));
        let is_dropped =
            (is_new || both(&is_unused)) && (is_static(own) || !is_a_start) && self.is_replaced(own, other);
        // Objects that were stripped of their file's name seem to be one source, which another order mixes.
        let is_near_user = |side: Side| self.users[side].contains(&(found[side].0, shift));
        let is_swapped = self.swapped[side].contains(&found[side].0) && (self.keeps_order || both(&is_near_user));
        // Another order of linking may put one variable in another's place, but seldom one of the same object.
        let moves = Pair::of(|side| self.moves.get(&self.names[found[side].1.name].key));
        let is_passed_over = !is_a_start && is_unused(side) && (both(&is_unused) || !moves.differs());
        is_dropped || (is_swapped || is_passed_over) && self.names[own.name].key != self.names[other.name].key
    }

    /// Whether they differ, and another order of linking cannot be why.
    fn is_replaced(&self, one: &Symbol<'_>, other: &Symbol<'_>) -> bool {
        let (one, other) = (&self.names[one.name], &self.names[other.name]);
        one.key != other.key && (self.keeps_order || !one.is_on_both_sides || !other.is_on_both_sides)
    }
}

fn is_static(symbol: &Symbol<'_>) -> bool {
    !symbol.source.is_empty()
}

fn variables<'v>(image: &'v Image<'v>) -> Vec<Variable<'v>> {
    let all = image.symbols_from(0).filter(|(at, symbol)| symbol.is_named() && symbol.size > 0 && !image.is_code(*at));
    let mut all = Vec::from_iter(all);
    all.dedup_by_key(|&mut (at, _)| at);
    all
}

/// In any order of linking, the statics of one source file keep their own.
fn swapped(variables: Pair<&Vec<Variable<'_>>>, names: &Names<'_>, keeps_order: bool) -> Pair<HashSet<u64>> {
    let mut by_source: HashMap<_, Pair<Vec<_>>> = HashMap::default();
    for side in Side::BOTH {
        let kept = variables[side].iter().filter(|(_, it)| names[it.name].is_on_both_sides);
        for (at, symbol) in kept.filter(|(_, it)| keeps_order || is_static(it)) {
            by_source.entry(symbol.source).or_default()[side].push((*at, names[symbol.name].key));
        }
    }
    let ranks = || by_source.values().flat_map(|all| all.base.iter().zip(&all.diff).map(Pair::from));
    Pair::of(|side| ranks().filter(|rank| rank.map(|it| it.1).differs()).map(|rank| rank[side].0).collect())
}
