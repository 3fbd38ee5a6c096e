//! The metrics that the JIT reports, in trailers and to SuperPMI.

use memchr::memmem;

use super::listing::{Layout, Listing};
use crate::compare::{Rules, Source as _};
use crate::model::{Better, Decimal, Metric, PERFSCORE};

/// A metric of one listing, under the names that jit-analyze gave it.
pub struct ListingMetric {
    pub name: &'static str,
    pub title: &'static str,
    pub unit: &'static str,
    source: Source,
}

enum Source {
    CodeSize,
    /// The number after one of these labels in the trailer.
    Trailer(&'static [&'static str]),
    /// The number after this label in the trailer, less the code size.
    TrailerLessCode(&'static str),
    /// The number after this label in the trailer, or else the count of the listing's instructions.
    TrailerOrCounted(&'static str),
    /// The number that follows this many others in the line on debug info.
    DebugInfo(usize),
}

const fn metric(name: &'static str, title: &'static str, unit: &'static str, source: Source) -> ListingMetric {
    ListingMetric { name, title, unit, source }
}

/// In the order of jit-analyze's TSV columns. Lower is better for all.
pub static LISTING_METRICS: [ListingMetric; 12] = [
    metric("CodeSize", "Code Size", "byte", Source::CodeSize),
    metric("PrologSize", "Prolog Size", "byte", Source::Trailer(&["prolog size "])),
    metric(PERFSCORE, "Perf Score", "PerfScoreUnit", Source::Trailer(&["PerfScore ", "perf score "])),
    metric("InstrCount", "Instruction Count", "Instruction", Source::TrailerOrCounted("instruction count ")),
    metric("AllocSize", "Allocation Size", "byte", Source::Trailer(&["allocated bytes for code "])),
    metric("ExtraAllocBytes", "Extra Allocation Size", "byte", Source::TrailerLessCode("allocated bytes for code ")),
    metric("DebugClauseCount", "Debug Clause Count", "Clause", Source::DebugInfo(0)),
    metric("DebugVarCount", "Debug Variable Count", "Variable", Source::DebugInfo(1)),
    metric("SpillCount", "Spill Count", "Count", Source::Trailer(&["SpillCount "])),
    metric("SpillWeight", "Spill Weighted", "Count", Source::Trailer(&["SpillCountWt "])),
    metric("ResolutionCount", "Resolution Count", "Count", Source::Trailer(&["ResolutionMovs "])),
    metric("ResolutionWeight", "Resolution Weighted", "Count", Source::Trailer(&["ResolutionMovsWt "])),
];

/// The details CSV does not carry directions. Its other counters have none.
const SUPERPMI_METRICS: [(&str, Better); 9] = [
    ("ActualCodeBytes", Better::Lower),
    ("AllocatedHotCodeBytes", Better::Lower),
    ("AllocatedColdCodeBytes", Better::Lower),
    ("ReadOnlyDataBytes", Better::Lower),
    ("GCInfoBytes", Better::Lower),
    (PERFSCORE, Better::Lower),
    ("BytesAllocated", Better::Lower),
    ("RedundantBranchesEliminated", Better::Higher),
    ("JumpThreadingsPerformed", Better::Higher),
];

/// A SuperPMI metric, by its name in any letter case.
pub fn describe(name: &str) -> Metric {
    let known = SUPERPMI_METRICS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    let (name, better) = known.copied().unwrap_or((name, Better::Neither));
    Metric {
        name: name.to_owned(),
        unit: (known.is_some() && name.contains("Bytes")).then(|| "bytes".to_owned()),
        better,
    }
}

impl ListingMetric {
    pub fn describe(&self) -> Metric {
        Metric {
            name: self.name.to_owned(),
            unit: (self.unit == "byte").then(|| "bytes".to_owned()),
            better: Better::Lower,
        }
    }

    pub fn is_code_size(&self) -> bool {
        matches!(self.source, Source::CodeSize)
    }

    /// What the listing states, or else what can be counted in it.
    pub fn of(&self, listing: &Listing<'_>) -> Option<Decimal> {
        if self.is_code_size() {
            return Some(Decimal::whole(listing.bytes));
        }
        self.stated(listing, &Figures::of(listing)).or_else(|| {
            let count = || {
                Layout::decode(listing, None, Rules::default())
                    .lines()
                    .iter()
                    .filter(|line| line.is_instruction() || line.mnemonic() == "nop")
                    .count()
            };
            let count = matches!(self.source, Source::TrailerOrCounted(_)).then(count)?;
            // A listing cut down to its header and trailer has code but shows none.
            (count > 0 || listing.bytes == 0).then(|| Decimal::whole(count as u64))
        })
    }

    fn stated(&self, listing: &Listing<'_>, figures: &Figures<'_>) -> Option<Decimal> {
        match self.source {
            Source::CodeSize => Some(Decimal::whole(listing.bytes)),
            Source::Trailer(labels) => labels.iter().find_map(|label| figures.after(label)),
            Source::TrailerLessCode(label) => Some(figures.after(label)? - Decimal::whole(listing.bytes)),
            Source::TrailerOrCounted(label) => figures.after(label),
            Source::DebugInfo(skipped) => {
                figures.debug_info.split(|&byte| byte == b',').nth(skipped).and_then(leading_number)
            }
        }
    }
}

/// A value for each of [`LISTING_METRICS`].
pub type Stated = [Option<Decimal>; LISTING_METRICS.len()];

/// A Release JIT states only the code's size.
pub fn states_any(listing: &Listing<'_>) -> bool {
    listing.trailer_figures().contains(&b',') || !listing.after_trailer().trim_ascii().is_empty()
}

/// The metrics that a listing states, which costs no pass over its instructions.
pub fn stated(listing: &Listing<'_>) -> Stated {
    let figures = Figures::of(listing);
    LISTING_METRICS.each_ref().map(|metric| metric.stated(listing, &figures))
}

/// The parts of a listing that hold figures.
struct Figures<'a> {
    trailer: &'a [u8],
    debug_info: &'a [u8],
}

impl<'a> Figures<'a> {
    fn of(listing: &'a Listing<'_>) -> Self {
        const DEBUG_INFO: &[u8] = b"; Variable debug info:";
        let trailer = listing.trailer_figures();
        let tail = listing.after_trailer();
        let debug_info = (tail.len() > DEBUG_INFO.len()).then(|| memmem::find(tail, DEBUG_INFO)).flatten();
        Figures { trailer, debug_info: debug_info.map_or(&[], |at| &tail[at + DEBUG_INFO.len()..]) }
    }

    fn after(&self, label: &str) -> Option<Decimal> {
        let mut rests = memchr::memchr_iter(label.as_bytes()[0], self.trailer).map(|at| &self.trailer[at..]);
        rests.find_map(|rest| rest.strip_prefix(label.as_bytes())).and_then(leading_number)
    }
}

fn leading_number(text: &[u8]) -> Option<Decimal> {
    let text = text.trim_ascii_start();
    Decimal::parse(&text[..text.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count()])
}
