//! Which label of the base is which of the diff. One added block renumbers all that follow, so numbers do not tell.

use foldhash::{HashMap, HashSet};

use crate::asm::{Function, Labels, Line, LineKind};
use crate::model::Pair;

/// From the base's number to the diff's. No two have the same.
pub struct LabelMap<'a> {
    labels: &'a Labels,
    /// For the labels that the base defines, by their places in `labels`.
    defined: Vec<Option<u32>>,
    undefined: HashMap<u32, u32>,
}

impl<'a> LabelMap<'a> {
    fn empty(base: &'a Function) -> Self {
        let labels = base.labels();
        LabelMap { labels, defined: vec![None; labels.count()], undefined: HashMap::default() }
    }

    /// Pairs the labels, and puts right which of their lines `matches` holds.
    ///
    /// Two labels stand in the same place if no matched instruction parts them. Those pair first, as the jumps to them
    /// suggest. Then a label that moved keeps its name, if matched jumps lead to it on both sides.
    pub fn new(functions: Pair<&'a Function>, matches: &mut Vec<Pair<usize>>) -> Self {
        let labels = functions.map(Function::labels);
        let most = labels.base.count();
        let mut jumps = Vec::with_capacity(2 * most);
        let mut definitions = Vec::with_capacity(most);
        // For each line, how many matched lines that are no labels stand before it.
        let mut before = functions.map(|function| vec![0_u32; function.lines().len() + 1]);
        matches.retain(|at| {
            let lines = Pair::of(|side| &functions[side].lines()[at[side]]);
            let is_label = lines.base.kind == LineKind::Label;
            if lines.base.label.is_some() {
                let named = lines.base.labels().zip(lines.diff.labels()).map(Pair::from);
                if is_label { &mut definitions } else { &mut jumps }.extend(named);
            }
            (before.base[at.base + 1], before.diff[at.diff + 1]) = (u32::from(!is_label), u32::from(!is_label));
            !is_label || lines.map(|line| line.label).both().is_none()
        });
        for counts in [&mut before.base, &mut before.diff] {
            counts.iter_mut().fold(0, |sum, count| {
                *count += sum;
                *count
            });
        }

        let mut map = Self::empty(functions.base);
        let mut is_taken = vec![false; labels.diff.count()];
        let mut pair = |places: Pair<usize>, label: u32| {
            let is_new = map.defined[places.base].is_none() && !is_taken[places.diff];
            if is_new {
                (map.defined[places.base], is_taken[places.diff]) = (Some(label), true);
            }
            is_new
        };
        let places_of = |named: Pair<u32>| Pair::of(|side| labels[side].place(named[side]));
        let mut paired = Vec::with_capacity(most);
        for &named in jumps.iter().chain(&definitions) {
            let Some(places) = places_of(named).both() else { continue };
            let lines = Pair::of(|side| labels[side].line(places[side]));
            if before.base[lines.base] == before.diff[lines.diff] && pair(places, named.diff) {
                paired.push(lines);
            }
        }
        for &named in &jumps {
            match places_of(named) {
                Pair { base: Some(base), diff: Some(diff) } => _ = pair(Pair::new(base, diff), named.diff),
                // A label that neither side defines is known by its number alone.
                Pair { base: None, diff: None } if !named.differs() => _ = map.undefined.insert(named.base, named.diff),
                _ => {}
            }
        }
        paired.sort_unstable_by_key(|at| at.base);
        *matches = merged(matches, &paired);
        map
    }

    /// Each label is the one of its own number.
    pub fn by_number(base: &'a Function) -> Self {
        let mut map = Self::empty(base);
        base.lines().iter().flat_map(|line| line.labels()).for_each(|label| map.set(label, label));
        map
    }

    pub fn get(&self, base: u32) -> Option<u32> {
        self.labels.place(base).map_or_else(|| self.undefined.get(&base).copied(), |place| self.defined[place])
    }

    fn set(&mut self, base: u32, diff: u32) {
        match self.labels.place(base) {
            Some(place) => self.defined[place] = Some(diff),
            None => _ = self.undefined.insert(base, diff),
        }
    }

    /// Whether two lines name the same labels.
    pub fn agree(&self, lines: Pair<&Line>) -> bool {
        lines.base.labels().map(|base| self.get(base)).eq(lines.diff.labels().map(Some))
    }

    /// Gives each label that only the base has a number that the diff does not use: its own, if that is free.
    pub fn number_the_rest(&mut self, functions: Pair<&Function>) {
        let labels = functions.map(|function| function.lines().iter().flat_map(|line| line.labels()));
        let mut used: HashSet<u32> = labels.diff.collect();
        let mut next = used.iter().copied().chain(labels.base.clone()).max().unwrap_or(0);
        for label in labels.base {
            if self.get(label).is_some() {
            } else if used.insert(label) {
                self.set(label, label);
            } else {
                while !used.insert(next) {
                    next = next.wrapping_add(1);
                }
                self.set(label, next);
            }
        }
    }
}

/// Both lists rise on the base's side. A match that would not rise on the diff's side too is left out.
fn merged(matches: &[Pair<usize>], labels: &[Pair<usize>]) -> Vec<Pair<usize>> {
    let mut all = Vec::with_capacity(matches.len() + labels.len());
    let mut rest = matches;
    for label in labels {
        let (earlier, later) = rest.split_at(rest.iter().take_while(|at| at.base < label.base).count());
        all.extend_from_slice(earlier);
        all.push(*label);
        rest = later;
    }
    all.extend_from_slice(rest);
    all.dedup_by(|next, kept| next.diff <= kept.diff);
    all
}
