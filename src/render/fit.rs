//! Chooses the pieces that fit a budget. Pieces are whole, so no tag or fence is ever cut.

use std::collections::BTreeMap;

use super::document::{Frame, Group, Part, Piece, Priority};

/// How a format writes a document's parts.
pub trait Draw {
    fn piece(&self, piece: &Piece, within: Option<&Frame>) -> String;
    /// `shown` is the number of pieces that the group's tally counts.
    fn group(&self, group: &Group, body: &str, shown: u64) -> String;
}

/// A document with every piece drawn once.
pub struct Layout<'a, D> {
    draw: &'a D,
    parts: &'a [Part],
    slots: Vec<Slot<'a>>,
    /// The most that each group's frame can take.
    frame_bytes: Vec<usize>,
}

struct Slot<'a> {
    piece: &'a Piece,
    text: String,
    /// The groups around it.
    frames: Vec<usize>,
    /// Whether it makes no sense without the slot before it.
    follows: bool,
}

impl<'a, D: Draw> Layout<'a, D> {
    pub fn new(draw: &'a D, parts: &'a [Part]) -> Self {
        let mut layout = Layout { draw, parts, slots: Vec::new(), frame_bytes: Vec::new() };
        layout.add(parts, None, &[]);
        layout
    }

    fn add(&mut self, parts: &'a [Part], within: Option<&Frame>, frames: &[usize]) {
        for (at, part) in parts.iter().enumerate() {
            match part {
                Part::Piece(piece) => {
                    let follows = at > 0 && matches!(within, Some(Frame::Note));
                    self.slots.push(Slot {
                        piece,
                        text: self.draw.piece(piece, within),
                        frames: frames.to_vec(),
                        follows,
                    });
                }
                Part::Group(group) => {
                    let all_but_one = group.tally.map_or(0, |tally| tally.total.saturating_sub(1));
                    self.frame_bytes.push(self.draw.group(group, "", all_but_one).len());
                    self.add(&group.parts, Some(&group.frame), &[frames, &[self.frame_bytes.len() - 1]].concat());
                }
            }
        }
    }

    pub fn everything(&self) -> Vec<bool> {
        vec![true; self.slots.len()]
    }

    /// Takes pieces by priority and turn while they fit.
    pub fn choose(&self, mut budget: usize) -> Vec<bool> {
        let mut order: Vec<usize> = (0..self.slots.len()).collect();
        order.sort_by_key(|&at| (self.slots[at].piece.priority, self.slots[at].piece.turn));
        let mut kept = vec![false; self.slots.len()];
        let mut is_open = vec![false; self.frame_bytes.len()];
        let mut lacks_essentials = false;
        for at in order {
            let slot = &self.slots[at];
            // Detail must not stand where a warning or the platform table could not.
            let is_essential = slot.piece.priority <= Priority::Overview;
            if lacks_essentials && !is_essential {
                break;
            }
            let frames: usize =
                slot.frames.iter().filter(|&&frame| !is_open[frame]).map(|&frame| self.frame_bytes[frame]).sum();
            if let Some(left) = budget.checked_sub(slot.text.len() + frames).filter(|_| !slot.follows || kept[at - 1]) {
                (budget, kept[at]) = (left, true);
                slot.frames.iter().for_each(|&frame| is_open[frame] = true);
            }
            lacks_essentials |= is_essential && !kept[at];
        }
        kept
    }

    /// How many pieces of each noun are not kept.
    pub fn left_out(&self, kept: &[bool]) -> BTreeMap<&'static str, u64> {
        let mut counts = BTreeMap::new();
        for (slot, _) in self.slots.iter().zip(kept).filter(|(_, kept)| !**kept) {
            *counts.entry(slot.piece.noun).or_default() += 1;
        }
        counts
    }

    pub fn write(&self, kept: &[bool]) -> String {
        self.write_parts(self.parts, kept, &mut 0)
    }

    fn write_parts(&self, parts: &[Part], kept: &[bool], next: &mut usize) -> String {
        let mut out = String::new();
        for part in parts {
            let first = *next;
            match part {
                Part::Piece(_) => {
                    out += if kept[first] { &self.slots[first].text } else { "" };
                    *next += 1;
                }
                Part::Group(group) => {
                    let body = self.write_parts(&group.parts, kept, next);
                    let is_tallied = |&at: &usize| {
                        kept[at] && group.tally.is_some_and(|tally| tally.noun == self.slots[at].piece.noun)
                    };
                    if !body.is_empty() {
                        out += &self.draw.group(group, &body, (first..*next).filter(is_tallied).count() as u64);
                    }
                }
            }
        }
        out
    }
}
