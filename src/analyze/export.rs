//! jit-analyze's tables for other programs.

use serde_json::{Value, json};

use super::Analysis;
use super::summary::{Entry, Summary};
use crate::escape::for_spreadsheet;
use crate::model::{Decimal, Pair, Side};

/// A row for each method in which a summarized metric moved. A metric that its listings lack has empty cells.
pub fn tsv(analysis: &Analysis<'_>, summaries: &[Summary<'_>]) -> String {
    let titles =
        analysis.metrics.iter().map(|metric| format!("\tBase {0}\tDiff {0}\tDelta {0}\tPercentage {0}", metric.name));
    let mut out = format!("File\tMethod{}\n", titles.collect::<String>());
    let columns: Vec<usize> = summaries.iter().map(|summary| analysis.column_of(summary.metric)).collect();
    let reconcile = summaries.iter().any(|summary| summary.options.reconcile);
    for file in analysis.compared() {
        let is_listed = |sums: &super::sums::NameSums| match sums.only_in() {
            Some(_) => reconcile,
            None => columns.iter().any(|&at| sums.values[at].is_some_and(|values| values.differs())),
        };
        let mut rows: Vec<_> = file.differing.iter().filter(|(_, sums)| is_listed(sums)).collect();
        rows.sort_by_key(|(_, sums)| {
            (sums.only_in(), columns.first().and_then(|&at| sums.values[at]).map(|values| -values.delta()))
        });
        for (name, sums) in rows {
            // As in jit-analyze, the column is called a percentage and holds a fraction.
            let fraction = |values: Pair<Decimal>| match values.base {
                _ if sums.only_in().is_some() => String::new(),
                _ if !values.differs() => "0".to_owned(),
                Decimal::ZERO => String::new(),
                base => (values.change().to_f64() / base.to_f64()).to_string(),
            };
            let cells = sums.values.iter().map(|values| match *values {
                Some(values) => {
                    format!("\t{}\t{}\t{}\t{}", values.base, values.diff, values.change(), fraction(values))
                }
                None => "\t".repeat(4),
            });
            out += &format!(
                "{}\t{}{}\n",
                for_spreadsheet(&file.pair.names.base),
                for_spreadsheet(name),
                cells.collect::<String>()
            );
        }
    }
    out
}

/// One object for each metric, with every file and method that differs.
pub fn json(analysis: &Analysis<'_>, summaries: &[Summary<'_>]) -> String {
    let number = |value: Decimal| {
        value.to_whole().and_then(|whole| i64::try_from(whole).ok()).map_or_else(|| json!(value.to_f64()), Value::from)
    };
    let entries = |lists: &[&Vec<Entry<'_>>]| -> Vec<Value> {
        let entry = |entry: &Entry<'_>| {
            let Pair { base, diff } = entry.values.map(number);
            let delta = number(entry.values.change());
            let mut object = json!({ "file": entry.file, "base": base, "diff": diff, "delta": delta });
            if !entry.name.is_empty() {
                object["method"] = entry.name.into();
            }
            object
        };
        lists.iter().copied().flatten().map(entry).collect()
    };
    let object = |summary: &Summary<'_>| {
        let Summary { files, methods, one_sided, totals, .. } = summary;
        json!({
            "metric": summary.metric.name,
            "base": number(totals.base),
            "diff": number(totals.diff),
            "delta": number(totals.change()),
            "files": entries(&[&files.regressed, &files.improved, &files.level]),
            "methods": entries(&[&methods.regressed, &methods.improved, &methods.level]),
            "methods_only_in_base": entries(&[&one_sided.base]),
            "methods_only_in_diff": entries(&[&one_sided.diff]),
            "files_only_in_base": analysis.files_only_in(Side::Base),
            "files_only_in_diff": analysis.files_only_in(Side::Diff),
            "not_compared": analysis.losses().chain(analysis.damage()).collect::<Value>(),
        })
    };
    format!("{:#}\n", summaries.iter().map(object).collect::<Value>())
}
