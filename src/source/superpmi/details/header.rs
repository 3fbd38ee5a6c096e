//! Finds the columns by name, in any of the three generations of header.

use super::record::Record;
use crate::io::table::{self, MAX_COLUMNS, SEPARATORS};
use crate::model::{Metric, PERFSCORE, Pair};
use crate::source::dotnet;

/// Generation 3 first. The older two have `Base size`.
const SIZE_NAMES: [&str; 2] = ["ActualCodeBytes", "size"];

pub struct Header {
    pub separator: u8,
    /// As the file spells them, for messages.
    pub names: Vec<String>,
    pub context: usize,
    pub method: Option<usize>,
    pub tier_name: Option<usize>,
    pub results: Pair<usize>,
    pub minopts: usize,
    pub has_diff: usize,
    pub size: Option<Pair<usize>>,
    pub instructions: Option<Pair<usize>>,
    pub metric_columns: Vec<Pair<usize>>,
    pub metrics: Vec<Metric>,
    /// For each column.
    pub holds_metric: Vec<bool>,
    pub perfscore: Option<Pair<usize>>,
}

impl Header {
    /// `None` for a line that is not a header, such as a title above one.
    pub fn parse(line: &[u8]) -> Result<Option<Header>, String> {
        let Some((separator, names)) = SEPARATORS.into_iter().find_map(|separator| split(line, separator)) else {
            return Ok(None);
        };
        if line.trim_ascii_end().contains(&b'\r') {
            return Err("lines end in a bare carriage return: save the file with LF or CRLF line ends".into());
        }
        if names.len() > MAX_COLUMNS {
            return Err(format!("{} columns, which is past the limit of {MAX_COLUMNS}", names.len()));
        }
        let find = |name: &str| names.iter().position(|column| column.eq_ignore_ascii_case(name));
        if let Some((_, name)) = names.iter().enumerate().find(|(at, name)| !name.is_empty() && find(name) != Some(*at))
        {
            return Err(format!("column \"{name}\" appears twice"));
        }
        if find("Result").is_some() && find("Base result").is_none() {
            return Err("this is a replay-mode CSV, which describes one JIT: \
                        use the -details file of superpmi.py asmdiffs or tpdiff"
                .into());
        }
        let require = |name: &str| find(name).ok_or_else(|| format!("the header has no column \"{name}\""));
        let pair = |name: &str| {
            let columns = Pair::new(format!("Base {name}"), format!("Diff {name}"));
            let any = find(&columns.base).or(find(&columns.diff));
            any.map(|_| columns.try_map(|column| require(&column))).transpose()
        };
        let context = require("Context")?;
        let results = Pair::new("Base result", "Diff result").try_map(require)?;
        let size = pair(SIZE_NAMES[0])?.or(pair(SIZE_NAMES[1])?);
        let instructions = pair("instructions")?;
        if size.is_none() && instructions.is_none() {
            return Err(
                "the header has no column \"Base ActualCodeBytes\", \"Base size\" or \"Base instructions\"".into()
            );
        }
        let taken = [Some(results), size, instructions];
        let (metrics, metric_columns): (Vec<Metric>, Vec<Pair<usize>>) = names
            .iter()
            .filter_map(|column| column.split_once(' ').filter(|(side, _)| side.eq_ignore_ascii_case("Base")))
            .filter_map(|(_, name)| Some((dotnet::metrics::describe(name), pair(name).ok()??)))
            .filter(|(_, columns)| !taken.contains(&Some(*columns)))
            .unzip();
        Ok(Some(Header {
            separator,
            context,
            method: find("Method full name"),
            tier_name: find("Tier name"),
            results,
            minopts: require("MinOpts")?,
            has_diff: require("Has diff")?,
            size,
            instructions,
            perfscore: metrics.iter().position(|metric| metric.name == PERFSCORE).map(|at| metric_columns[at]),
            holds_metric: (0..names.len())
                .map(|at| metric_columns.iter().any(|pair| at == pair.base || at == pair.diff))
                .collect(),
            metric_columns,
            metrics,
            names,
        }))
    }

    pub fn is_blank(&self, line: &[u8]) -> bool {
        table::is_blank(line, self.separator)
    }
}

/// The line's cells, if this separator makes it look like a header.
fn split(line: &[u8], separator: u8) -> Option<(u8, Vec<String>)> {
    let mut record = Record::default();
    record.read(line, separator);
    let names = record
        .cells()
        .take(MAX_COLUMNS + 1)
        .map(|cell| cell.unquoted().split_whitespace().collect::<Vec<_>>().join(" "));
    let mut names: Vec<String> = names.collect();
    while names.pop_if(|name| name.is_empty()).is_some() {}
    let known = ["Context", "Context size", "Base result", "Diff result", "Result", "MinOpts", "Has diff"];
    let matches = names.iter().filter(|name| known.iter().any(|known| name.eq_ignore_ascii_case(known))).count();
    (matches >= 3).then_some((separator, names))
}
