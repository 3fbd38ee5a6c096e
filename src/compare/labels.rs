//! Which label of the base is which of the diff. One added block renumbers all that follow, so numbers do not tell.

use foldhash::{HashMap, HashSet};

use crate::asm::{Function, LineKind};
use crate::model::Pair;

/// From the base's number to the diff's. No two have the same.
#[derive(Default)]
pub struct LabelMap(HashMap<u32, u32>);

impl LabelMap {
    /// Pairs the labels, and puts right which of their lines `matches` holds.
    ///
    /// Two labels stand in the same place if no matched instruction parts them. Those pair first, as the jumps to them
    /// suggest. Then a label that moved keeps its name, if matched jumps lead to it on both sides.
    pub fn new(functions: Pair<&Function>, matches: &mut Vec<Pair<usize>>) -> LabelMap {
        let labels_at = |at: &Pair<usize>| Pair::of(|side| functions[side].lines[at[side]].labels);
        let defined: Vec<_> =
            matches.extract_if(.., |at| functions.base.lines[at.base].kind == LineKind::Label).collect();
        // Each label's line, and the number of matched lines before it.
        let places = Pair::of(|side| {
            let mut before = 0;
            let place = |(label, line): (u32, usize)| {
                before += matches[before..].iter().take_while(|at| at[side] < line).count();
                (label, (line, before))
            };
            functions[side].labels().map(place).collect::<HashMap<_, _>>()
        });
        let named = |at: &Pair<usize>| {
            let labels = labels_at(at);
            [0, 1].into_iter().filter_map(move |nth| labels.map(|labels| labels[nth]).both())
        };
        let jumps: Vec<Pair<u32>> = matches.iter().flat_map(named).collect();

        let (mut map, mut taken, mut lines) = (HashMap::default(), HashSet::default(), Vec::new());
        let mut pair = |labels: Pair<u32>| {
            let is_new = !map.contains_key(&labels.base) && taken.insert(labels.diff);
            is_new.then(|| map.insert(labels.base, labels.diff)).is_some()
        };
        for labels in jumps.iter().copied().chain(defined.iter().flat_map(named)) {
            let found = Pair::of(|side| places[side].get(&labels[side]).copied()).both();
            if let Some(found) = found.filter(|found| found.base.1 == found.diff.1 && pair(labels)) {
                lines.push(found.map(|(line, _)| line));
            }
        }
        for &labels in &jumps {
            let are_defined = Pair::of(|side| places[side].contains_key(&labels[side]));
            // A label that neither side defines is known by its number alone.
            _ = !are_defined.differs() && (are_defined.base || !labels.differs()) && pair(labels);
        }
        matches.extend(lines.into_iter().chain(defined.into_iter().filter(|at| named(at).next().is_none())));
        matches.sort();
        matches.dedup_by(|next, kept| next.diff <= kept.diff);
        LabelMap(map)
    }

    /// Each label is the one of its own number.
    pub fn by_number(base: &Function) -> LabelMap {
        LabelMap(base.lines.iter().flat_map(|line| line.labels).flatten().map(|label| (label, label)).collect())
    }

    pub fn get(&self, base: u32) -> Option<u32> {
        self.0.get(&base).copied()
    }

    /// Whether two lines name the same labels.
    pub fn agree(&self, labels: Pair<[Option<u32>; 2]>) -> bool {
        labels.base.into_iter().zip(labels.diff).all(|(base, diff)| base.map(|base| self.get(base)) == diff.map(Some))
    }

    /// Gives each label that only the base has a number that the diff does not use: its own, if that is free.
    pub fn number_the_rest(&mut self, functions: Pair<&Function>) {
        let labels = functions.map(|function| function.lines.iter().flat_map(|line| line.labels).flatten());
        let mut used: HashSet<u32> = labels.diff.chain(self.0.values().copied()).collect();
        let mut next = used.iter().copied().chain(labels.base.clone()).max().unwrap_or(0);
        for label in labels.base {
            self.0.entry(label).or_insert_with(|| {
                if used.insert(label) {
                    return label;
                }
                while !used.insert(next) {
                    next = next.wrapping_add(1);
                }
                next
            });
        }
    }
}
