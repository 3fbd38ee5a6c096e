//! The ways in which a listing is damaged.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    Overlapped,
    Headless,
    /// The file ends in the middle of a listing.
    CutOff,
    BadSize,
    Assert,
}

/// A listing that cannot be used, or an assert that stands in place of one.
#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: FaultKind,
    /// Where it starts in the text that was split.
    pub offset: usize,
    /// The method's name, as far as it is known. An assert gives no tier.
    pub name: Option<Vec<u8>>,
    pub bytes: Option<u32>,
}

impl FaultKind {
    pub fn reason(self) -> &'static str {
        match self {
            FaultKind::Overlapped => "it overlaps another listing, as when two JIT threads write at once",
            FaultKind::Headless => {
                "it ends but never began, as when two JIT threads write at once or its start is cut off"
            }
            FaultKind::CutOff => "it is cut off before its \"; Total bytes of code\" line",
            FaultKind::BadSize => {
                "expected a code size after \"; Total bytes of code\": the line is cut off or damaged"
            }
            FaultKind::Assert => "the JIT hit an assert",
        }
    }
}
