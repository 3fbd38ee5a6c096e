//! What deserves a second look, because the net figure would mislead.

use super::changed::Changed;
use super::metrics::PerfScoreMove;
use super::platform::Platform;
use super::provenance::{Values, group};

/// Changes smaller than this are not worth a remark, however they compare.
const LEAST_BYTES: u64 = 16;
/// A geometric mean nearer to 1 than this prints as no change.
const LEAST_RATIO: f64 = 0.00005;

#[derive(Debug, Clone, PartialEq)]
pub enum Observation<'a> {
    OneMethodDominates {
        method: std::borrow::Cow<'a, str>,
        bytes: i64,
        net: i128,
    },
    /// `perfscore` is the geometric mean over the changed methods.
    SizeAndPerfScoreDisagree {
        net: i128,
        perfscore: f64,
    },
}

/// Each with the platforms on which it holds, of the same method and in the same direction. The figures are the first platform's.
pub(super) fn find<'a>(platforms: &[Platform<'a>]) -> Values<'a, Observation<'a>> {
    let all = platforms.iter().flat_map(|platform| of_platform(platform).into_iter().map(|it| (it, platform.name)));
    group(all, |one, other| one.gist() == other.gist())
}

impl Observation<'_> {
    fn gist(&self) -> (Option<&str>, i128) {
        match self {
            Observation::OneMethodDominates { method, net, .. } => (Some(method), net.signum()),
            Observation::SizeAndPerfScoreDisagree { net, .. } => (None, net.signum()),
        }
    }
}

fn of_platform<'a>(platform: &Platform<'a>) -> Vec<Observation<'a>> {
    let figures = platform.overall().and_then(|counts| counts.split.zip(counts.saved_and_added()));
    let Some((split, bytes)) = figures else { return Vec::new() };
    let net = bytes.delta();
    let mut observations = Vec::new();
    // Against a net that is small because changes cancel, any method would look dominant.
    let gross = if net < 0 { bytes.base } else { bytes.diff };
    let same_way = platform.changed().filter(|changed| i128::from(changed.method.delta().signum()) == net.signum());
    if let Some(Changed { method, .. }) = same_way.min_by(Changed::by_change) {
        let bytes = method.delta().unsigned_abs();
        if split.smaller + split.larger > 1 && bytes >= LEAST_BYTES && bytes * 2 > gross {
            observations.push(Observation::OneMethodDominates {
                method: method.short_label(),
                bytes: method.delta(),
                net,
            });
        }
    }
    if let Some(PerfScoreMove { sum, ratio: perfscore, .. }) = platform.perfscore_in_diffs {
        let opposes = |change: f64| change * (net as f64) < 0.0;
        if opposes(sum) && opposes(perfscore - 1.0) && (perfscore - 1.0).abs() >= LEAST_RATIO {
            observations.push(Observation::SizeAndPerfScoreDisagree { net, perfscore });
        }
    }
    observations
}
