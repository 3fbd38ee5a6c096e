//! How two results under one key disagree. Only what both can know is compared.

use crate::model::{Image, Measurement, Method, OneSided, Pair, Scope, Side, Tier, Totals};

#[derive(Debug, Clone, PartialEq)]
pub enum Difference {
    /// A field, and its two values.
    Figure(String, String, String),
    /// A list that differs though the totals may not.
    List(&'static str),
    /// The number of shards that each file claims. `None` is an unsharded result.
    Sharding(Vec<Option<u32>>),
}

pub(super) fn between(one: &Measurement, other: &Measurement) -> Vec<Difference> {
    // superpmi.py adds floats in row order, so its sums of metrics are compared to two decimals only.
    let is_exact = one.measured.each_context && other.measured.each_context;
    let measure_alike = one.measured == other.measured;
    let in_scope = |scope: Scope| {
        let theirs = figures(&other.totals.sum(scope), is_exact, measure_alike);
        let ours = figures(&one.totals.sum(scope), is_exact, measure_alike).into_iter();
        let prefix = if scope == Scope::Overall { String::new() } else { format!("{} ", scope.name()) };
        let differing = ours.filter_map(|(field, value)| {
            let (_, rival) = theirs.iter().find(|(name, rival)| *name == field && *rival != value)?;
            Some(Difference::Figure(format!("{prefix}{field}"), value, rival.clone()))
        });
        Some(differing.collect::<Vec<_>>()).filter(|differences| !differences.is_empty())
    };
    let mut differences = in_scope(Scope::Overall).or_else(|| in_scope(Scope::Tier(Tier::MinOpts))).unwrap_or_default();
    let same_methods = one.methods.len() == other.methods.len()
        && one.methods.iter().zip(&other.methods).all(|methods| agree(methods.into(), measure_alike));
    let same_one_sided = one.one_sided.len() == other.one_sided.len()
        && one.one_sided.iter().zip(&other.one_sided).map(Pair::from).all(one_sided_agree);
    let images = Pair::new(one, other).map(|it| it.image.as_ref().map(Image::without_diffs));
    let lists = [
        ("changed methods", !same_methods),
        ("profiles", one.profile != other.profile),
        ("data and sections", images.differs()),
        ("one-sided methods", !same_one_sided),
        ("failing methods", measure_alike && one.failures != other.failures),
        ("contexts that moved most", measure_alike && one.movers != other.movers),
        ("context numbers", Pair::new(one.context_numbers, other.context_numbers).disagrees()),
        ("files compared", one.measured.pairing && one.caveats != other.caveats),
    ];
    differences.extend(lists.into_iter().filter(|(_, differs)| *differs).map(|(list, _)| Difference::List(list)));
    differences
}

fn figures(totals: &Totals, is_exact: bool, measure_alike: bool) -> Vec<(String, String)> {
    let counts = [
        ("contexts", totals.contexts),
        ("compared", totals.compared),
        ("changed", totals.changed),
        ("noise_only", totals.noise_only),
    ];
    let mut figures: Vec<_> = counts.iter().map(|(field, count)| ((*field).to_owned(), count.to_string())).collect();
    figures.extend(measure_alike.then(|| ("newly_failed".to_owned(), totals.newly_failed.to_string())));
    for side in Side::BOTH {
        let name = side.name();
        figures.extend([
            (format!("{name}_bytes"), totals.bytes[side].to_string()),
            (format!("{name}_instructions"), totals.instructions[side].to_string()),
            (format!("missed_{name}"), totals.missed[side].to_string()),
            (format!("failed_{name}"), totals.failed[side].to_string()),
        ]);
        figures.extend(totals.metrics.iter().map(|(metric, sums)| {
            let value = if is_exact { sums[side].to_string() } else { format!("{:.2}", sums[side].to_f64()) };
            (format!("{name} {metric}"), value)
        }));
    }
    figures
}

fn agree(methods: Pair<&Method>, measure_alike: bool) -> bool {
    !methods.map(|it| (&it.file, it.context, it.bytes)).differs()
        && !methods.map(|it| Some(&it.name).filter(|name| !name.is_empty())).disagrees()
        && !methods.map(|it| it.tier).disagrees()
        && !methods.map(|it| it.hashes).disagrees()
        && !methods.map(|it| it.signature.as_ref()).disagrees()
        && (!measure_alike || methods.base.metrics == methods.diff.metrics)
}

/// The code is left out, since its text holds the addresses of one run.
fn one_sided_agree(methods: Pair<&OneSided>) -> bool {
    !methods.map(|it| (it.side, &it.file, &it.name, it.tier, it.bytes)).differs()
        && !methods.map(|it| it.hash).disagrees()
}
