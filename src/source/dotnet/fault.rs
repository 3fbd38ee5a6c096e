//! The ways in which a listing is damaged.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    Overlapped,
    Headless,
    CutOff,
    BadSize,
    Assert,
    ForeignText,
    TextInSize,
}

/// A listing that cannot be used, or an assert that stands in place of one.
#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: FaultKind,
    /// The index of its file among those of its side. `split` leaves it 0, and `ListingFile` fills it in.
    pub file: u32,
    /// `split` counts it from the start of its text, and `ListingFile` makes it an offset in the file.
    pub offset: u64,
    /// The method's name, as far as it is known. An assert gives no tier.
    pub name: Option<Vec<u8>>,
    pub bytes: Option<u32>,
}

/// A fault that shows only when a whole listing is decoded.
#[derive(Clone, Copy)]
pub struct Damage {
    pub kind: FaultKind,
    /// Within the listing.
    pub offset: usize,
}

impl Fault {
    pub fn new(kind: FaultKind, offset: usize, name: Option<&[u8]>) -> Fault {
        Fault { kind, file: 0, offset: offset as u64, name: name.map(<[u8]>::to_vec), bytes: None }
    }
}

impl FaultKind {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Overlapped => "it overlaps another listing, as when two JIT threads write at once",
            Self::Headless => "it ends but never began, as when two JIT threads write at once or its start is cut off",
            Self::CutOff => "it is cut off before its \"; Total bytes of code\" line",
            Self::BadSize => "expected a code size after \"; Total bytes of code\": the line is cut off or damaged",
            Self::Assert => "the JIT hit an assert",
            Self::ForeignText => "it holds text that the JIT did not write, such as the program's own output",
            Self::TextInSize => "other text landed in its size, such as the program's own output",
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::CutOff | Self::BadSize => {
                "Dump again, and let the process exit normally so that the JIT flushes its file"
            }
            Self::Overlapped | Self::Headless => {
                "Dump again with one compiling thread: narrow DOTNET_JitDisasm, or set DOTNET_TieredCompilation=0"
            }
            Self::Assert | Self::ForeignText | Self::TextInSize => {
                "Dump again with DOTNET_JitStdOutFile set, so that the JIT has a file of its own"
            }
        }
    }
}
