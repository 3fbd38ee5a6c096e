//! What the change did, in lines of which the first few are on the first screen.

use super::account::{BUT_FOR_INLINING, effect_change, effect_name};
use super::open_diffs::largest_growth;
use super::patterns::edit;
use super::{image, known, previous, rollups, runtime};
use crate::model::{Effect, Scope, Tier};
use crate::render::document::{Block, Frame, Part, Priority};
use crate::render::figures::{self, count, counted, delta_bytes, names, ratio};
use crate::render::text::{Text, labelled, name, text};
use crate::report::{EffectMove, Observation, Pattern, PatternKind, Report};

const ON_FIRST_SCREEN: usize = 3;
const EFFECTS_SHOWN: usize = 3;

/// The findings of the first screen and the rest, starting with those that matter most to the decision to merge.
pub fn findings(report: &Report<'_>) -> [Vec<Text>; 2] {
    let findings = [
        runtime::finding(report),
        report.known.as_ref().and_then(known::line),
        rollups::dominant(report),
        effects(report),
        report.since_previous.as_ref().map(previous::finding),
        image::finding(report),
        largest_growth(report),
        rollups::inlined(report),
        commonest_edit(report),
    ];
    let mut all = findings.into_iter().flatten().chain(remarks(report)).chain(throughput_by_tier(report));
    [all.by_ref().take(ON_FIRST_SCREEN).collect(), all.collect()]
}

/// The [`findings`] as an open list and a folded one.
pub fn finding_parts(report: &Report<'_>) -> [Part; 2] {
    let listed = |findings: Vec<Text>, priority| {
        let item = |(turn, text)| Part::piece(priority, turn, "finding", [Block::Item(text)]);
        Part::group(Frame::List, findings.into_iter().enumerate().map(item))
    };
    let [first, more] = findings(report);
    [listed(first, Priority::Lead), Part::fold("More findings", [listed(more, Priority::Main)])]
}

/// `47 more null checks, 2 fewer calls · a loop changed in 3 of 43 methods`.
fn effects(report: &Report<'_>) -> Option<Text> {
    let (changed, effects) = match &report.optimized {
        Some((changed, effects)) => (*changed, effects),
        None => (report.changed.len() as u64, &report.effects),
    };
    let change = |moved: &EffectMove| match moved.effect {
        // A loop that is vectorized elsewhere does not make up for one that no longer is.
        Effect::VectorLoops if moved.fewer > 0 && moved.more > 0 => {
            text!["fewer ", effect_name(moved.effect).1, " in ", counted(moved.fewer, report.changed_noun())]
        }
        effect => effect_change(effect, moved.net),
    };
    let moved = effects.moved().filter(|moved| moved.net != 0 || moved.effect == Effect::VectorLoops);
    let mut moved: Vec<&EffectMove> = moved.collect();
    let others = moved.split_off(moved.len().min(EFFECTS_SHOWN)).len();
    let moved = text![
        Text::join(moved.iter().copied().map(change), ", "),
        (others > 0).then(|| text![" and ", counted(others, "other")]),
        (effects.may_be_inlining && !moved.is_empty()).then(|| text![", ", BUT_FOR_INLINING])
    ];
    let loops = match effects.loops {
        // A loop through an exception handler is in no flow graph, so it is not proved that none changed.
        loops if loops.changed == 0 => (loops.of > 0).then(|| "no changed loop found".into()),
        loops => {
            Some(text!["a loop changed in ", count(loops.changed), " of ", counted(loops.of, report.changed_noun())])
        }
    };
    let read = effects.loops.of;
    let has_one_sided_functions =
        report.counts.as_ref().is_some_and(|it| it.is_whole_program && it.unpaired().is_some());
    let basis = Text::join(
        [
            report.optimized.as_ref().map(|_| "in optimized code".into()),
            has_one_sided_functions.then(|| "without added and removed functions".into()),
            (read < changed).then(|| text!["in the ", count(read), " of ", count(changed), " that could be analyzed"]),
        ],
        ", ",
    );
    let words = Text::join([moved, loops.into()], " · ").non_empty()?;
    Some(labelled("Effects", Text::join([basis, words], ": ")))
}

fn commonest_edit(report: &Report<'_>) -> Option<Text> {
    // A pattern that is named for an effect would repeat the effects.
    let is_one_edit = |pattern: &&Pattern<'_>| match &pattern.kind {
        kind @ PatternKind::Named { .. } => kind.is_rewrite(),
        kind => *kind != PatternKind::Assorted,
    };
    let pattern = report.patterns.first().filter(is_one_edit)?;
    let noun = report.changed_noun();
    let methods = pattern.optimized_with_all_edits;
    let of = report.optimized.as_ref().map_or(report.changed.len() as u64, |(optimized, _)| *optimized);
    let kind = report.optimized.as_ref().map(|_| "optimized ");
    let words = text![edit(&pattern.kind, noun), ", in ", count(methods), " of ", count(of), " ", kind, noun, "s"];
    // One method's edit is better seen in its diff.
    (methods > 1).then(|| labelled("Commonest edit", words))
}

/// What deserves a second look, because the net figure would mislead.
fn remarks(report: &Report<'_>) -> Vec<Text> {
    let remark = |(observation, platforms): &(Observation<'_>, Vec<&str>)| {
        let words = match observation {
            Observation::OneMethodDominates { method, bytes, net } => {
                let does = if i128::from(*bytes).abs() > net.abs() { " outweighs" } else { " makes most of" };
                text![name(method), " (", delta_bytes(*bytes), ")", does, " the net change of ", figures::delta(*net)]
            }
            Observation::SizeAndPerfScoreDisagree { net, perfscore } => {
                text!["Size (", delta_bytes(*net), ") and PerfScore (", ratio(*perfscore), ") disagree"]
            }
        };
        let others = (platforms.len() > 1).then(|| text![", and likewise on ", names(&platforms[1..])]);
        labelled(
            "Remark",
            text![words, (report.platforms.len() > 1).then(|| text![" on ", name(platforms[0]), others])],
        )
    };
    report.observations.iter().map(remark).collect()
}

/// The range of throughput in each tier. `None` unless both tiers have one and the two print differently.
fn throughput_by_tier(report: &Report<'_>) -> Option<Text> {
    let [one, other] =
        Tier::BOTH.map(|tier| Some((tier, figures::range(report.throughput_in(Scope::Tier(tier))?.percents()))));
    let tiers = Some([one?, other?]).filter(|[one, other]| one.1 != other.1)?;
    Some(labelled("Throughput by tier", Text::join(tiers.map(|(tier, range)| text![tier.name(), " ", range]), ", ")))
}
