//! Pairs the pieces of two files, and finds those whose differences moved addresses do not explain.
//!
//! It starts from the pieces that pair by name, and follows the references of each pair that has equal bytes. That
//! leads to pairs of unnamed constants, and tells namesakes apart. A difference is then passed back along the
//! references until it reaches a pair of partners.

mod neighbours;
mod pairing;
mod rest;
mod rule;

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::arch::Reference;
use super::image::SectionKind;
use super::pieces::{Binary, Id};
use crate::compare::ByHand;
use crate::model::{Pair, Side};
use pairing::Pairing;
use rule::{Agreement, Rule};

pub use rule::Span;

pub struct Map<'m> {
    rule: Rule<'m>,
    nodes: Vec<Node>,
    by_spans: HashMap<Pair<Span>, usize>,
    edges: Vec<Edge>,
    /// How many of the pairs have nodes, and how many of the nodes were compared.
    entered: usize,
    compared: usize,
}

/// Two spans that are compared.
struct Node {
    spans: Pair<Span>,
    differs: bool,
    /// The references that make it differ.
    disagreeing: Vec<Pair<Reference>>,
}

/// Two references of the node `from`. They agree if the node `to` does, or through a neighbour of their targets.
struct Edge {
    from: usize,
    references: Pair<Reference>,
    to: Option<usize>,
}

impl<'m> Map<'m> {
    pub fn new(sides: Pair<&'m Binary<'m>>, by_hand: &[ByHand]) -> Self {
        let (nodes, by_spans, edges) = Default::default();
        let mut map = Map { rule: Rule::new(sides), nodes, by_spans, edges, entered: 0, compared: 0 };
        let by_likeness = |pairing: &mut Pairing<'m>| pairing.by_likeness(by_hand);
        let surest_first: [&dyn Fn(&mut Pairing<'m>); _] = [
            &Pairing::by_place,
            &Pairing::by_name,
            &Pairing::by_content,
            &by_likeness,
            &Pairing::by_calls,
            &Pairing::by_order,
            &Pairing::by_aliases,
        ];
        for pair in surest_first {
            pair(&mut map.rule.pairing);
            while map.follow() {}
        }
        map.pass_back();
        map
    }

    pub fn pairs(&self) -> &[Pair<Id>] {
        &self.rule.pairing.pairs
    }

    pub fn partner(&self, side: Side, id: Id) -> Option<Id> {
        self.rule.pairing.partner(side, id)
    }

    /// None if the pair agrees. Otherwise the references that do not, which are none if the bytes themselves differ.
    pub fn difference(&self, ids: Pair<Id>) -> Option<&[Pair<Reference>]> {
        let node = &self.nodes[self.by_spans[&self.rule.whole(ids)]];
        node.differs.then_some(&node.disagreeing)
    }

    /// Whether the unwind or exception entries differ, for two functions whose code agrees.
    pub fn unwind_entries_differ(&self, ids: Pair<Id>) -> bool {
        self.rule.pieces(ids).map(|piece| piece.unwind.len()).differs()
            || self.unwind_entries(ids).any(|entries| self.difference(entries).is_some())
    }

    /// Whether anything that was compared has another address on the other side.
    pub fn has_moved(&self) -> bool {
        self.nodes.iter().any(|node| node.spans.base.start != node.spans.diff.start)
    }

    fn unwind_entries(&self, ids: Pair<Id>) -> impl Iterator<Item = Pair<Id>> + use<'m> {
        let pieces = self.rule.pieces(ids);
        let is_same = pieces.base.digest == pieces.diff.digest;
        let entries = pieces.base.unwind.iter().zip(&pieces.diff.unwind).filter(move |_| is_same);
        entries.map(move |(&base, &diff)| Pair::new(ids.base.with(base), ids.diff.with(diff)))
    }

    fn node(&mut self, spans: Pair<Span>) -> usize {
        *self.by_spans.entry(spans).or_insert_with(|| {
            self.nodes.push(Node { spans, differs: false, disagreeing: Vec::new() });
            self.nodes.len() - 1
        })
    }

    /// Compares what is new, and notes what its references lead to. False if nothing was new.
    fn follow(&mut self) -> bool {
        while let Some(&ids) = self.pairs().get(self.entered) {
            for ids in [ids].into_iter().chain(self.unwind_entries(ids)) {
                self.node(self.rule.whole(ids));
            }
            self.entered += 1;
        }
        let wave = self.compared..self.nodes.len();
        self.compared = wave.end;
        let outcomes: Vec<_> =
            self.nodes[wave.clone()].par_iter().with_min_len(32).map(|node| self.rule.compare(node.spans)).collect();
        let mut votes = HashMap::<Pair<Id>, u32>::default();
        for (references, agreement) in outcomes.iter().flatten().flatten() {
            if let Agreement::IfPartners(ids) = agreement {
                *votes.entry(*ids).or_default() += u32::from(!references.base.is_unlikely());
            }
        }
        let mut votes: Vec<_> = votes.into_iter().filter(|&(_, count)| count > 0).collect();
        votes.sort_by_cached_key(|&(ids, count)| {
            (self.rule.pieces(ids).map(|piece| piece.digest).differs(), Reverse(count), ids)
        });
        votes.into_iter().for_each(|(ids, _)| self.rule.pairing.offer(ids));
        for (from, outcome) in wave.clone().zip(outcomes) {
            self.nodes[from].differs = outcome.is_none();
            for (references, agreement) in outcome.into_iter().flatten() {
                let to = match agreement {
                    Agreement::IfContents(spans) => Some(self.node(spans)),
                    Agreement::IfPartners(ids) if self.rule.pairing.are_partners(ids) => continue,
                    // One of two identical copies is as good as the other, unless the program writes to it.
                    Agreement::IfPartners(ids)
                        if self.rule.sides.base.section(ids.base).kind != SectionKind::Variables =>
                    {
                        Some(self.node(self.rule.whole(ids)))
                    }
                    _ => None,
                };
                self.edges.push(Edge { from, references, to });
            }
        }
        !wave.is_empty()
    }

    fn pass_back(&mut self) {
        let mut edges = std::mem::take(&mut self.edges);
        edges.sort_by_key(|edge| edge.to);
        let differing = self.nodes.iter().enumerate().filter(|(_, node)| node.differs);
        let mut waiting: Vec<Option<usize>> = differing.map(|(index, _)| Some(index)).chain([None]).collect();
        while let Some(to) = waiting.pop() {
            for edge in edges[edges.partition_point(|edge| edge.to < to)..].iter().take_while(|edge| edge.to == to) {
                let owners = self.nodes[edge.from].spans.map(|span| span.id);
                // The targets may have become partners since, and then their difference is their own.
                let agree = matches!(self.rule.agreement(owners, edge.references), Agreement::Yes)
                    || self.rule.agree_outside(owners, edge.references)
                    || self.rule.agree_as_distances(owners, edge.references);
                if !agree {
                    let node = &mut self.nodes[edge.from];
                    node.disagreeing.push(edge.references);
                    waiting.extend((!std::mem::replace(&mut node.differs, true)).then_some(Some(edge.from)));
                }
            }
        }
    }

    /// The functions and named data that have no partner.
    pub fn one_sided(&self, side: Side) -> impl Iterator<Item = Id> {
        let binary = self.rule.sides[side];
        binary.ids().filter(move |&id| binary[id].is_function_or_datum() && self.partner(side, id).is_none())
    }
}
