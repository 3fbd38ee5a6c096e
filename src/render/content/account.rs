//! One method's change in words: its effects, its callees and its loops.

use std::cmp::Reverse;

use crate::model::{Diff, EditRole, Effect, LoopChange, Method, OtherChange, Pair, Word};
use crate::render::figures::{count, counted, counted_from_to, delta_bytes, list};
use crate::render::text::{Text, name, text};

const EFFECTS_SHOWN: usize = 3;
const CALLEES_SHOWN: usize = 3;
const EDITS_SHOWN: usize = 2;

/// The singular and the plural.
pub fn effect_name(effect: Effect) -> (&'static str, &'static str) {
    match effect {
        Effect::NullChecks => ("null check", "null checks"),
        Effect::BoundsChecks => ("bounds check", "bounds checks"),
        Effect::Allocations => ("allocation", "allocations"),
        Effect::WriteBarriers => ("write barrier", "write barriers"),
        Effect::Calls => ("call", "calls"),
        Effect::TailCalls => ("tail call", "tail calls"),
        Effect::Divisions => ("division", "divisions"),
        Effect::Branches => ("branch", "branches"),
        Effect::StackStores => ("stack store", "stack stores"),
        Effect::StackLoads => ("stack load", "stack loads"),
        Effect::FrameBytes => ("frame byte", "frame bytes"),
        Effect::VectorLoops => ("vectorized loop", "vectorized loops"),
        Effect::VectorInstructions => ("vector instruction", "vector instructions"),
    }
}

/// `9 more stack stores`.
pub fn effect_change(effect: Effect, net: i64) -> Text {
    let (one, many) = effect_name(effect);
    text![
        count(net.unsigned_abs()),
        if net < 0 { " fewer " } else { " more " },
        if net.abs() == 1 { one } else { many }
    ]
}

pub(super) const BUT_FOR_INLINING: &str = "not counting what inlining may have moved";

/// `9 more stack stores, 9 more stack loads`. A caveat about its tier, inlining or reruns of the base is added, even
/// if no effect moved.
pub fn effects(method: &Method) -> Text {
    let mut moved: Vec<_> = method.account.iter().flat_map(|account| account.moved()).collect();
    moved.sort_by_key(|&(effect, _)| effect != Effect::VectorLoops);
    let moved =
        Text::join(moved.into_iter().take(EFFECTS_SHOWN).map(|(effect, net)| effect_change(effect, net.into())), ", ");
    let is_partial = method.account.as_ref().is_some_and(|account| account.may_be_inlining);
    let moved = Text::join([moved, is_partial.then_some(BUT_FOR_INLINING).into()], ", ");
    let varies = method.varies.then_some("its code also varies between runs of the base");
    Text::join([method.other_tier.then_some("it ended in another tier").into(), moved, varies.into()], "; ")
}

/// `+103 bytes: 9 more stack stores, 9 more stack loads`.
pub fn account(method: &Method) -> Text {
    Text::join([size_change(method), effects(method)], ": ")
}

pub(super) fn size_change(method: &Method) -> Text {
    if method.delta() == 0 { "same size".into() } else { delta_bytes(method.delta()) }
}

/// `Fewer calls to A:F. More calls to B:G.` A call that disappeared has often been inlined.
pub fn callees(method: &Method) -> Text {
    let sentence = |label: &'static str, sign: i32| {
        let callees = method.account.iter().flat_map(|account| &account.callees);
        let mut callees = callees.filter(|(_, net)| net.signum() == sign).map(|(callee, _)| name(callee));
        let names = Text::join(callees.by_ref().take(CALLEES_SHOWN), ", ");
        // An account keeps only a few, so the others cannot be counted.
        (!names.is_empty()).then(|| text![label, names, callees.next().map(|_| " and more"), "."])
    };
    Text::join([sentence("Fewer calls to ", -1), sentence("More calls to ", 1)], " ")
}

/// `Gains cmp reg, imm. Loses test reg, reg.` It is for a method whose effects, loops and callees tell nothing.
pub fn edits(method: &Method) -> Text {
    let Some(signature) = &method.signature else { return Text::default() };
    let sentence = |label: &'static str, sign: i32| {
        let mut own: Vec<_> = signature.edits.iter().filter(|edit| edit.count().signum() == sign).collect();
        own.sort_by_key(|edit| {
            (matches!(edit.role(), EditRole::Minor | EditRole::Jump), Reverse(edit.count().unsigned_abs()))
        });
        let shapes = list(own.iter().map(|edit| name(edit.shape())), EDITS_SHOWN);
        (!own.is_empty()).then(|| text![label, shapes, "."])
    };
    let other = signature.other_change.map(|change| Text::from(other_change(change)));
    Text::join([sentence("Gains ", 1), sentence("Loses ", -1), other], " ")
}

pub(super) fn other_change(change: OtherChange) -> &'static str {
    match change {
        OtherChange::Undecoded => "bytes that could not be decoded",
        OtherChange::LineNumbers => "only the line numbers of panics",
        OtherChange::Constants => "the same instructions with other constants or operands",
        OtherChange::Data => "the same instructions with other data",
        OtherChange::CallsMadeIndirect => "direct calls became indirect",
        OtherChange::CallsMadeDirect => "indirect calls became direct",
        OtherChange::CallForm => "the same calls in another form",
        OtherChange::StackLayout => "the same instructions with another stack layout",
        OtherChange::RegistersOrOrder => "registers or order only",
        OtherChange::Alignment => "loop alignment only",
        OtherChange::Encoding => "the same instructions in another encoding",
        OtherChange::CalleeSignature => "a callee's name or signature only",
        OtherChange::Addresses => "addresses or wide constants only",
        OtherChange::Labels => "the same instructions in another block layout",
        OtherChange::Tables => "unwind or exception tables only",
        OtherChange::Unseen => "nothing that the listings' code shows",
    }
}

/// A line for each loop that changed, such as `Loop: 14 → 17 instructions, gains idiv`.
pub fn loop_changes(method: &Method) -> Vec<Text> {
    method.account.iter().flat_map(|account| &account.loops).map(loop_change).collect()
}

pub(super) fn loop_change(change: &LoopChange) -> Text {
    let place = text!["Loop", (change.depth > 1).then(|| text![" at depth ", count(change.depth)]), ": "];
    let Pair { base, diff } = change.instructions;
    let now = if change.vectorized.diff { "now vectorized" } else { "no longer vectorized" };
    let vectorized = change.vectorized.differs().then_some(now);
    if change.is_unpaired() {
        return vectorized
            .map_or("Some loops changed, and it is unclear which became which".into(), |now| text![place, now]);
    } else if base == 0 || diff == 0 {
        let how = if base == 0 { "new, with " } else { "gone, had " };
        return text![
            place,
            how,
            counted(base.max(diff), "instruction"),
            change.vectorized.differs().then_some(", vectorized")
        ];
    }
    let mnemonics = |label: &'static str, mnemonics: &[Word]| {
        (!mnemonics.is_empty()).then(|| text![label, Text::join(mnemonics.iter().map(name), " + ")])
    };
    let hoisted = (change.hoisted != 0).then(|| {
        text![count(change.hoisted.unsigned_abs()), if change.hoisted > 0 { " hoisted out" } else { " moved in" }]
    });
    let onto = mnemonics("moves ", &change.onto_every_trip).map(|moved| text![moved, " onto every trip"]);
    let off = mnemonics("moves ", &change.off_every_trip).map(|moved| text![moved, " to only some trips"]);
    let gained = mnemonics("gains ", &change.gained);
    let lost = mnemonics("loses ", &change.lost);
    let how = Text::join([vectorized.map(Text::from), onto, off, hoisted, gained, lost], ", ");
    let how = if how.is_empty() && base == diff { "other operands or order".into() } else { how };
    text![place, Text::join([counted_from_to(change.instructions, "instruction"), how], ", ")]
}

/// The command that prints a method uncut. A job holds no paths, so the reader fills in the two sides.
/// `templates/page/script/names.js` writes the same.
pub fn whole_method_command(method: &str) -> Text {
    // PowerShell ends a quoted word at any of these.
    let is_quote = |letter: char| "'‘’‚‛".contains(letter);
    let opens_parameters = |at: usize| method[at..].starts_with('(') && !method[at..].starts_with("(anonymous");
    let end = method.char_indices().skip(1).find(|&(at, letter)| is_quote(letter) || opens_parameters(at));
    let start = method[..end.map_or(method.len(), |(at, _)| at)].replace(is_quote, "");
    let is_plain = !start.is_empty() && start.chars().all(|c| c.is_ascii_alphanumeric() || "_.:".contains(c));
    name(format!("jit-report diff BASE DIFF --method {}", if is_plain { start } else { format!("'{start}'") }))
}

/// What an excerpt leaves out, and how to see it. A method without a name cannot be asked for.
pub fn more_lines(excerpt: &Diff, method: &str) -> Text {
    let how = if method.is_empty() { ".".into() } else { text![": ", whole_method_command(method)] };
    (excerpt.omitted > 0).then(|| text![counted(excerpt.omitted, "more changed line"), how]).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_shell_ends_the_quoted_name_early() {
        for quote in ['\'', '‘', '’', '‚', '‛'] {
            let command = super::whole_method_command(&format!("A<B> {quote}; rm x"));
            assert_eq!(command.plain(), "jit-report diff BASE DIFF --method 'A<B> '");
        }
    }
}
