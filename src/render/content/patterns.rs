//! "What changed": the edits that many methods share.

use super::account::{effect_name, other_change};
use super::samples::{diff_blocks, story};
use crate::render::document::{Block, IN_THE_SUMMARY, Part, Priority, Table};
use crate::render::figures::{
    count, counted, counted_from_to, delta_bytes, list, names, rough_share, signed, split_bytes,
};
use crate::render::text::{Text, Tone, bracketed, labelled, name, text};
use crate::report::{Feature, Pattern, PatternKind, Report, Subject};

const SHOWN: usize = 10;
const CALLEES_SHOWN: usize = 8;
const MIX_SHOWN: usize = 15;

pub(super) fn patterns(report: &Report<'_>) -> Part {
    let intro = patterns_intro(report).map(|intro| Part::piece(Priority::Main, 0, "line", [Block::Paragraph(intro)]));
    let patterns = report.patterns.iter().take(SHOWN).enumerate().map(|(turn, pattern)| {
        let fold = Block::Fold { summary: pattern_line(pattern, report), body: example(pattern, report) };
        Part::piece(if turn < SHOWN / 2 { Priority::Main } else { Priority::Extra }, turn, "pattern", [fold])
    });
    let mix = mix(report).map(|fold| Part::piece(Priority::Main, 5, "instruction mix", [fold]));
    let parts = intro.into_iter().chain(patterns).chain(mix);
    Part::fold("What changed", parts).tallied("pattern", report.patterns.len() as u64, IN_THE_SUMMARY)
}

/// Says what the shares are of, where that is not all changed methods.
pub fn patterns_intro(report: &Report<'_>) -> Option<Text> {
    let listed = report.with_listings();
    let changed = report.changed.len() as u64;
    match listed {
        _ if listed == changed => None,
        _ if has_known_changes(report) => Some(text![
            "Patterns count ",
            count(listed),
            " of ",
            counted(changed, report.changed_noun()),
            ". One that also has known changes is in none."
        ]),
        0 => Some(text![
            "No changed method has listings, so there are no patterns. They are read from ",
            name("asm.<collection>/{base,diff}"),
            " or the pipeline's zips."
        ]),
        _ => Some(text![
            "These count only the ",
            count(listed),
            " with listings, of ",
            counted(changed, report.changed_noun()),
            "."
        ]),
    }
}

fn has_known_changes(report: &Report<'_>) -> bool {
    report.changed.iter().any(|it| it.method.overlap.is_some())
}

/// `171 methods (100%), -363 bytes: dec reg became inc reg, cmp reg, reg`.
fn pattern_line(pattern: &Pattern<'_>, report: &Report<'_>) -> Text {
    let methods = pattern.split.methods();
    let listed = report.with_listings();
    let of = (listed < report.changed.len() as u64).then(|| {
        text![" of the ", count(listed), " with listings", has_known_changes(report).then_some(" and no known change")]
    });
    text![
        counted(methods, report.changed_noun()).toned(Tone::Strong),
        " (",
        rough_share(methods, listed),
        of,
        report.optimized.as_ref().map(|_| text![", ", count(pattern.optimized), " optimized"]),
        "), ",
        delta_bytes(pattern.split.net()),
        ": ",
        qualified_edit(pattern, report)
    ]
}

/// A pattern's name, and in how many of its methods that holds if not in all.
pub fn qualified_edit(pattern: &Pattern<'_>, report: &Report<'_>) -> Text {
    let is_partial = pattern.kind.is_rewrite() && pattern.with_all_edits < pattern.split.methods();
    let part = is_partial.then(|| text![", in ", count(pattern.with_all_edits), " of them"]);
    text![edit(&pattern.kind, report.changed_noun()), part]
}

/// A pattern's name. `noun` is what the run calls a method.
pub fn edit(kind: &PatternKind<'_>, noun: &'static str) -> Text {
    match kind {
        PatternKind::Named { seed, opposed: opposed @ 1.., .. } => {
            text![feature(*seed), if seed.is_more { " (fewer in " } else { " (more in " }, counted(*opposed, noun), ")"]
        }
        PatternKind::Named { seed, .. } => {
            let [removed, added] =
                [false, true].map(|is_more| Text::join(kind.shapes(is_more).into_iter().map(name), " + "));
            let rewrite = match (removed.is_empty(), added.is_empty()) {
                (false, false) => text![removed, " became ", added],
                _ if seed.text().is_some() => text![if added.is_empty() { "fewer " } else { "more " }, removed, added],
                (true, true) => Text::default(),
                _ => text![if added.is_empty() { "loses " } else { "gains " }, removed, added],
            };
            match seed.text() {
                Some(_) => rewrite,
                None => text![feature(*seed), bracketed(rewrite)],
            }
        }
        PatternKind::Assorted => "assorted edits, none of them common".into(),
        PatternKind::Moves => "register moves or frame set-up came or went".into(),
        PatternKind::Operands => "the same instructions with other operands, data or encoding".into(),
        PatternKind::Jumps => "jumps or branches came or went".into(),
        PatternKind::OtherChange(remark) => other_change(*remark).into(),
    }
}

fn feature(feature: Feature<'_>) -> Text {
    let more = if feature.is_more { "more " } else { "fewer " };
    match feature.subject {
        Subject::Effect(effect) => text![more, effect_name(effect).1],
        Subject::StackTraffic => text![more, "stack accesses"],
        Subject::Hoisting => text![more, "instructions hoisted out of loops"],
        Subject::Shape(text) | Subject::VectorMnemonic(text) | Subject::Mnemonic(text) => text![more, name(text)],
    }
}

pub fn example(pattern: &Pattern<'_>, report: &Report<'_>) -> Vec<Block> {
    let place = (report.platforms.len() > 1).then(|| text![" on ", names(&pattern.platforms)]);
    let also = pattern.also.iter().map(|&(edit, methods)| {
        let share = rough_share(methods as u64, pattern.split.methods());
        text![feature(edit), " (", share, ")"]
    });
    let also = (pattern.split.methods() > 1 && !pattern.also.is_empty())
        .then(|| text![" Also common: ", Text::join(also, ", "), "."]);
    let figures = text!["Bytes saved / added: ", split_bytes(pattern.split), place, ".", also];
    let Some(example) = &pattern.example else {
        return vec![Block::Paragraph(text![
            figures,
            " None of its diffs was kept: raise ",
            name("--keep-diffs"),
            "."
        ])];
    };
    let method = example.changed.method;
    let named = text![" An example is ", name(method.label()), ", ", counted_from_to(method.bytes, "byte"), "."];
    [Block::Paragraph(Text::join([text![figures, named], story(example)], " "))]
        .into_iter()
        .chain(diff_blocks(example))
        .collect()
}

pub fn mix(report: &Report<'_>) -> Option<Block> {
    let line = |label: &'static str, counts: &[(&str, i64)]| {
        let changes = list(counts.iter().map(|&(what, change)| text![name(what), " ", signed(change)]), MIX_SHOWN);
        (!counts.is_empty()).then(|| Block::Paragraph(labelled(label, changes)))
    };
    let lines = [line("By mnemonic:", &report.mix.mnemonics), line("By helper call:", &report.mix.helpers)];
    let body: Vec<Block> = all_effects(report).into_iter().chain(lines.into_iter().flatten()).collect();
    (!body.is_empty()).then(|| Block::Fold { summary: "All effects, callees and the instruction mix".into(), body })
}

/// Every effect that moved, and the callees that came or went.
fn all_effects(report: &Report<'_>) -> Vec<Block> {
    let rows = report.effects.moved().map(|moved| {
        vec![effect_name(moved.effect).1.into(), signed(moved.net), count(moved.more), count(moved.fewer)]
    });
    // The first screen counts only optimized code, where both kinds changed.
    let title = if report.optimized.is_some() { "Effect, in all tiers" } else { "Effect" };
    let table = Table::new(&[title], &["Net", "More in", "Fewer in"], rows).non_empty();
    let callees = |label: &'static str, callees: &[(&str, u64)]| {
        let named = callees.iter().map(|&(callee, methods)| text![name(callee), " (", count(methods), ")"]);
        let named = list(named, CALLEES_SHOWN).non_empty()?;
        let label = Text::from(label).toned(Tone::Strong);
        Some(Block::Paragraph(text![label, ", in at least so many ", report.changed_noun(), "s: ", named]))
    };
    let less = callees("Called less", &report.effects.called_less);
    let more = callees("Called more", &report.effects.called_more);
    [table.map(Block::Table), less, more].into_iter().flatten().collect()
}
