//! Whether two listings of one method have the same code.

use super::noise::Moves;
use crate::model::{Pair, Side};
use crate::read::dotnet::line::{Line, Token};
use crate::read::dotnet::listing::{Decoded, Listing};
use crate::read::dotnet::names;

/// What may differ without making a diff.
#[derive(Debug, Clone, Copy)]
pub struct Rules {
    /// Addresses, profile probes and the stack-guard cookie.
    pub filter_noise: bool,
    /// The spelling of names.
    pub fold_names: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self { filter_noise: true, fold_names: false }
    }
}

impl Rules {
    /// Respelled names leave methods without a partner on both sides.
    pub fn should_suggest_folding(self, one_sided: Pair<usize>) -> bool {
        const MANY: usize = 3;
        !self.fold_names && one_sided.base.min(one_sided.diff) >= MANY
    }

    /// Where one JIT is older than .NET 10 and the other is not, a callee's spelling differs though the call does not.
    pub(super) fn between(self, listings: Pair<&Listing<'_>>) -> Rules {
        let respelled =
            listings.map(Listing::spells_declared_types).both().is_some_and(|spellings| spellings.differs());
        Rules { fold_names: self.fold_names || respelled, ..self }
    }

    /// The line with its callee's name folded, if it has one and names are folded.
    pub(super) fn folded_call(self, line: &Line<'_>) -> Option<String> {
        let code = || line.code.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        (self.fold_names && line.call()?.callee.is_some()).then(|| names::fold(&code()))
    }
}

pub(super) enum Code {
    Same,
    Changed,
    /// Only numbers differ. Whether they are addresses that moved depends on the rest of the file.
    Suspect(Moves),
}

pub(super) fn compare(listings: Pair<&Listing<'_>>, rules: Rules) -> Code {
    if listings.map(|listing| listing.bytes).differs() {
        return Code::Changed;
    }
    let (rules, decoded) = (rules.between(listings), listings.map(Listing::decode));
    if differs_early(decoded.as_ref(), rules) {
        return Code::Changed;
    }
    let lines = comparable_lines(decoded.as_ref());
    let pairs = || lines.base.iter().zip(&lines.diff).filter(|(base, diff)| base.code != diff.code);
    if lines.base.len() != lines.diff.len() || pairs().any(|(base, diff)| !same_but_for_numbers(base, diff, rules)) {
        return Code::Changed;
    }
    if pairs().all(|(base, diff)| base.tokens().eq(diff.tokens()) || same_when_folded(base, diff, rules)) {
        return Code::Same;
    }
    if !rules.filter_noise || listings.base.is_masked() || listings.diff.is_masked() {
        return Code::Changed;
    }
    let values = Pair::of(|side| decoded[side].values(&lines[side]));
    let aligned = values.base.len() == values.diff.len();
    let pairs = values.base.into_iter().zip(values.diff).map(Pair::from);
    let moves = Moves::new(pairs, decoded.base.has_narrow_addresses(&lines.base));
    if aligned && moves.could_be_noise() { Code::Suspect(moves) } else { Code::Changed }
}

/// Most changes show in the first line that differs, and finding it needs no parsing of the lines before.
fn differs_early(decoded: Pair<&Decoded<'_>>, rules: Rules) -> bool {
    let mut unequal = decoded.base.raw_lines().zip(decoded.diff.raw_lines()).filter(|(base, diff)| base != diff);
    let first = unequal.find_map(|(base, diff)| {
        Some(Pair::new(base, diff).map(Line::parse)).filter(|lines| lines.base.is_some() || lines.diff.is_some())
    });
    first.and_then(Pair::both).is_some_and(|lines| !same_but_for_numbers(&lines.base, &lines.diff, rules))
}

/// The code, and each table that both sides were asked to print.
pub(super) fn comparable_lines<'a>(decoded: Pair<&'a Decoded<'_>>) -> Pair<Vec<Line<'a>>> {
    let mut lines = decoded.map(|decoded| decoded.code().collect::<Vec<_>>());
    let tables = decoded.map(Decoded::tables);
    for table in tables.base.into_iter().zip(tables.diff).map(Pair::from) {
        if !table.base.is_empty() && !table.diff.is_empty() {
            Side::BOTH.into_iter().for_each(|side| lines[side].extend(&table[side]));
        }
    }
    lines
}

fn same_but_for_numbers(base: &Line<'_>, diff: &Line<'_>, rules: Rules) -> bool {
    base.tokens().map(blank_number).eq(diff.tokens().map(blank_number)) || same_when_folded(base, diff, rules)
}

fn same_when_folded(base: &Line<'_>, diff: &Line<'_>, rules: Rules) -> bool {
    rules.folded_call(base).is_some_and(|folded| Some(folded) == rules.folded_call(diff))
}

pub(super) fn blank_number(token: Token<'_>) -> Token<'_> {
    if matches!(token, Token::Number(_)) { Token::Number(0) } else { token }
}

pub(super) fn blank_label(token: Token<'_>) -> Token<'_> {
    if matches!(token, Token::Label(_)) { Token::Label(0) } else { token }
}
