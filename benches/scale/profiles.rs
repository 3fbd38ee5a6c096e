//! Large profiles and time logs, made by repeating the real ones of `fixtures/profiles`. `bytes` is for both sides.

use std::io::{self, Write};
use std::path::Path;

use super::inputs::{SIDES, create, fixture};

/// A large compiler has about this many functions.
const FUNCTIONS: usize = 50_000;

/// One file a side, of many parts, in which the functions take new names until there are enough.
pub fn callgrind(into: &Path, bytes: f64) -> io::Result<()> {
    for side in SIDES {
        let profile = fixture(&format!("profiles/words/{side}/words.callgrind"))?;
        let body = &profile[profile.find("positions:").unwrap_or(0)..];
        let defines = |line: &str| line.contains("fn=(") && line.contains(") ");
        let renamed = |copy: usize| -> String {
            let rename =
                |line: &str| if defines(line) { line.replacen(") ", &format!(") m{copy}_"), 1) } else { line.into() };
            body.split_inclusive('\n').map(rename).collect()
        };
        let parts: Vec<String> =
            (0..FUNCTIONS / body.lines().filter(|line| defines(line)).count()).map(renamed).collect();
        create(&into.join(side).join("big.callgrind"), |file| {
            writeln!(file, "# callgrind format")?;
            let mut parts = parts.iter().cycle().zip(1..=(bytes / 2.0) as usize / parts[0].len());
            parts.try_for_each(|(part, number)| write!(file, "part: {number}\n{part}"))
        })?;
    }
    Ok(())
}

/// Five runs a side.
pub fn time_logs(into: &Path, bytes: f64) -> io::Result<()> {
    let copies =
        (bytes / 10.0) as usize / fixture("profiles/demo/base/calc.1.csv")?.split_once('\n').map_or(1, |it| it.1.len());
    for (side, run) in SIDES.into_iter().flat_map(|side| (1..=5).map(move |run| (side, run))) {
        let log = fixture(&format!("profiles/demo/{side}/calc.{run}.csv"))?;
        let (header, rows) = log.split_once('\n').unwrap_or_default();
        create(&into.join(side).join(format!("big.{run}.csv")), |file| {
            writeln!(file, "{header}")?;
            (0..copies).try_for_each(|copy| rows.lines().try_for_each(|row| writeln!(file, "\"N{copy}.{}", &row[1..])))
        })?;
    }
    Ok(())
}

/// Many processes' traces, end to end.
pub fn traces(into: &Path, bytes: f64) -> io::Result<()> {
    for (slower, side) in SIDES.into_iter().enumerate() {
        let line =
            |at: usize| format!("{:<10} : Compiler::phase{at}(BasicBlock*, GenTree*)\n", at * 37 + slower * (at % 3));
        let trace: String = (1..=FUNCTIONS).map(line).collect();
        create(&into.join(side).join("big.txt"), |file| {
            (0..=(bytes / 2.0) as usize / trace.len()).try_for_each(|_| file.write_all(trace.as_bytes()))
        })?;
    }
    Ok(())
}
