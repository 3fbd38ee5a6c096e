//! The row that a job keeps for each method that changed.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::name::{generic_name, without_long_parameters};
use super::{Account, CodeHash, Decimal, Diff, DiffBasis, PERFSCORE, Pair, Side, Tier, Word};

/// A compared context whose code changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Method {
    /// Empty if the compiler reported none.
    pub name: Arc<str>,
    /// The context's number, or for listings the method's position in its base file.
    pub context: u32,
    /// The listing file, for a collection made of listings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Word>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tier: Option<Tier>,
    /// The compiler's own name for the tier, such as `Tier1-OSR`, where that says more than `tier`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tier_name: Option<Word>,
    /// Set if reruns of the base gave this method other code too, so its change may be chance.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub varies: bool,
    /// Set if the two sides' runs ended it in different tiers, so that its change may be a matter of timing.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub other_tier: bool,
    #[serde(skip)]
    pub overlap: Option<Overlap>,
    pub bytes: Pair<u32>,
    /// Present when both sides' code was seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hashes: Option<Pair<CodeHash>>,
    /// A hash of the addresses that each of `hashes` leaves out, if it has any.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub addresses: Pair<Option<CodeHash>>,
    /// The other metrics that moved in this method.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub metrics: Box<[MetricChange]>,
    /// Present when both listings were seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<Box<Signature>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<Box<Account>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Box<Diff>>,
}

/// How one of the run's own diffs meets a known one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    /// The run changes it further. Its figures are the run's own, and any diff shows both changes.
    Changes,
    /// The run has the stale baseline's code, so there is no diff to show.
    Reverts,
}

/// `[metric, [base, diff]]`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MetricChange(pub Word, pub Pair<f64>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    Smaller,
    Larger,
    SameSize,
}

impl Direction {
    pub const ALL: [Direction; 3] = [Direction::Smaller, Direction::Larger, Direction::SameSize];
}

impl Method {
    pub fn delta(&self) -> i64 {
        i64::from(self.bytes.diff) - i64::from(self.bytes.base)
    }

    /// The larger of the two sizes, by which samples rank.
    pub fn size(&self) -> u32 {
        self.bytes.base.max(self.bytes.diff)
    }

    /// Whether it is optimized code on both sides. A program spends its time in such code, so that is ranked first.
    pub fn is_optimized(&self) -> bool {
        self.tier != Some(Tier::MinOpts) && !self.other_tier
    }

    /// The change in size over the base's size. Infinite for a method that had no code.
    pub fn growth(&self) -> f64 {
        if self.delta() == 0 { 0.0 } else { self.delta() as f64 / f64::from(self.bytes.base) }
    }

    /// 0 if it did not move, or is not known.
    pub fn perfscore_change(&self) -> f64 {
        self.perfscores().map_or(0.0, |scores| scores.diff - scores.base)
    }

    /// `None` unless it moved.
    pub fn perfscores(&self) -> Option<Pair<f64>> {
        self.metrics.iter().find_map(|MetricChange(name, values)| (&**name == PERFSCORE).then_some(*values))
    }

    pub fn direction(&self) -> Direction {
        match self.delta().cmp(&0) {
            Ordering::Less => Direction::Smaller,
            Ordering::Greater => Direction::Larger,
            Ordering::Equal => Direction::SameSize,
        }
    }

    /// The name, or what stands for it.
    pub fn label(&self) -> Cow<'_, str> {
        if self.name.is_empty() { format!("context {}", self.context).into() } else { Cow::Borrowed(&self.name) }
    }

    /// The label, with a long list of parameters left out.
    pub fn short_label(&self) -> Cow<'_, str> {
        without_long_parameters(self.label())
    }

    /// The label without type arguments, which a method shares with its other instantiations.
    pub fn family(&self) -> String {
        generic_name(&self.label()).unwrap_or_else(|| self.label().into())
    }

    /// Orders the methods of one collection the same way whatever order they were read in.
    pub fn identity(&self) -> (Option<&Word>, u32, &str, Pair<u32>) {
        (self.file.as_ref(), self.context, &self.name, self.bytes)
    }

    /// Smallest first, in a total order.
    pub fn by_size(&self, other: &Method) -> Ordering {
        (self.size(), &self.name).cmp(&(other.size(), &other.name)).then_with(|| self.identity().cmp(&other.identity()))
    }

    /// Largest change first, in a total order.
    pub fn by_change(&self, other: &Method) -> Ordering {
        other.delta().abs().cmp(&self.delta().abs()).then_with(|| self.by_size(other))
    }

    /// Optimized code first and `other_tier` methods last, then the larger measure first, in a total order.
    pub fn by_measure(&self, measure: f64, other: &Method, others_measure: f64) -> Ordering {
        let standing = |method: &Method| (method.other_tier, !method.is_optimized());
        standing(self)
            .cmp(&standing(other))
            .then(others_measure.total_cmp(&measure))
            .then_with(|| self.by_change(other))
    }

    /// Whether unchanged lines have the diff's label numbers and removed ones the base's, as in code without marks.
    pub fn has_mixed_labels(&self, diff: &Diff) -> bool {
        diff.marks.is_empty() && diff.basis == DiffBasis::Code && self.signature.is_some()
    }

    /// Whether a diff could be made, whether or not it is kept.
    pub fn has_listings(&self) -> bool {
        self.signature.is_some() || self.diff.is_some()
    }
}

/// How a method's instructions changed, without regard to registers, constants or order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Signature {
    /// Sorted by shape.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub edits: Box<[Edit]>,
    /// The weightiest few, first. If there are none, all the edits count as one.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub rewrites: Box<[Rewrite]>,
    /// What did change, when there are no edits.
    #[serde(rename = "remark", skip_serializing_if = "Option::is_none")]
    pub other_change: Option<OtherChange>,
}

/// `[instructions, edits]`: edits that stand next to each other in the code, as places in the signature's list, and
/// how many instructions they add and remove there.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Rewrite(pub u32, pub Box<[u32]>);

impl Rewrite {
    pub fn instructions(&self) -> u32 {
        self.0
    }

    pub fn edits(&self) -> &[u32] {
        &self.1
    }
}

/// `[shape, count, role]`: the diff has `count` more instructions of a shape such as `cmp reg, imm`, or fewer if it
/// is negative.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Edit(pub Word, pub i32, pub EditRole);

impl Edit {
    pub fn shape(&self) -> &Word {
        &self.0
    }

    pub fn count(&self) -> i32 {
        self.1
    }

    pub fn role(&self) -> EditRole {
        self.2
    }

    pub fn mnemonic(&self) -> &str {
        self.shape().split(' ').next().unwrap_or_default()
    }

    pub fn is_vector(&self) -> bool {
        self.shape().split([' ', ',']).any(|class| matches!(class, "xmm" | "ymm" | "zmm" | "vreg"))
    }

    /// A load, a store or a constant put in a register.
    pub fn is_plain_move(&self) -> bool {
        matches!(self.mnemonic(), "mov" | "lea" | "ldr" | "str" | "ldp" | "stp" | "ld" | "sd") && !self.is_vector()
    }
}

/// How much an edit says about the cause of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EditRole {
    Major,
    /// A call to one of the runtime's helpers. It is major too.
    Helper,
    /// A move or frame adjustment, which follows from almost any change.
    Minor,
    /// A jump within the method, which says least.
    Jump,
}

/// What changed in a method that has the same instruction shapes on both sides. The first that applies is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum OtherChange {
    /// Bytes that no decoder knows, so the instructions may differ after all.
    Undecoded,
    /// The lines and columns that Rust passes to its panics.
    LineNumbers,
    Constants,
    Data,
    CallsMadeIndirect,
    CallsMadeDirect,
    /// Either of those, in a file of version 1 or 2.
    CallForm,
    StackLayout,
    RegistersOrOrder,
    Alignment,
    /// The text is the same and the size is not.
    Encoding,
    CalleeSignature,
    Addresses,
    Labels,
    Tables,
    /// Nothing in the listings' code: the compiler's binary comparison saw a change that the text does not show.
    Unseen,
}

/// A method that only one side's listings have.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct OneSided {
    pub side: Side,
    pub file: Word,
    pub name: Box<str>,
    pub tier: Tier,
    pub bytes: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tier_name: Option<Word>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash: Option<CodeHash>,
    /// A hash of the addresses that `hash` leaves out, if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub addresses: Option<CodeHash>,
    /// `[metric, value]` for each metric that it states. They are not in the totals.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub metrics: Box<[(Word, Decimal)]>,
    /// Its code, as lines that are all removed or all added. Only some methods keep it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Box<Diff>>,
}

impl OneSided {
    /// The name, with a long list of parameters left out.
    pub fn short_label(&self) -> Cow<'_, str> {
        without_long_parameters(Cow::Borrowed(&self.name))
    }

    /// Negative for a method that is gone.
    pub fn delta(&self) -> i64 {
        i64::from(self.bytes) * if self.side == Side::Base { -1 } else { 1 }
    }
}
