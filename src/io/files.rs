//! Finding files, and opening them as text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::error::{Error, Result};

pub const MIB: u64 = 1 << 20;
const HEAD_BYTES: usize = 4096;
pub const LONG_HEAD_BYTES: usize = 64 << 10;

/// UTF-8 from what may be UTF-16 or start with a byte-order mark.
pub fn decode<R: Read>(bytes: R) -> impl Read + use<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// The file as UTF-8, and its size on disk. A gzipped file is unpacked as it is read.
pub fn open(path: &Path) -> Result<(impl Read + Send + use<>, u64)> {
    open_bytes(path).map(|(bytes, size, _)| (decode(bytes), size))
}

/// The file's unpacked bytes, its size on disk, and whether it is gzipped.
fn open_bytes(path: &Path) -> Result<(Box<dyn Read + Send>, u64, bool)> {
    let file = File::open(path).map_err(Error::cannot("open", path))?;
    let size = file.metadata().map_err(Error::cannot("open", path))?.len();
    let mut bytes = BufReader::with_capacity(HEAD_BYTES, file);
    let is_packed = bytes.fill_buf().map_err(Error::cannot("read", path))?.starts_with(b"\x1F\x8B");
    Ok((if is_packed { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) }, size, is_packed))
}

/// All of a file that may be no larger than `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let (bytes, mut size, is_packed) = open_bytes(path)?;
    if is_packed && path.is_file() {
        // Measuring it first refuses a file that unpacks past the limit without holding it in memory.
        let mut unpacked = open_bytes(path)?.0.take(limit + 1);
        size = io::copy(&mut unpacked, &mut io::sink()).map_err(Error::cannot("unpack", path))?;
    }
    read_within(decode(bytes), size, limit).map_err(|reason| Error::in_file(path, reason))
}

/// The start of a file, by which its kind is known. Empty for a pipe, which can be read only once.
pub fn head(path: &Path) -> Result<Vec<u8>> {
    head_of(path, HEAD_BYTES)
}

/// For listings and profiles, which other text may come before.
pub fn long_head(path: &Path) -> Result<Vec<u8>> {
    head_of(path, LONG_HEAD_BYTES)
}

fn head_of(path: &Path, bytes: usize) -> Result<Vec<u8>> {
    let mut head = Vec::with_capacity(bytes);
    if path.is_file() {
        open(path)?.0.take(bytes as u64).read_to_end(&mut head).map_err(Error::cannot("read", path))?;
    }
    Ok(head)
}

/// Refuses on the `claimed` size without reading, and again if the claim was false.
pub fn read_within(reader: impl Read, claimed: u64, limit: u64) -> Result<Vec<u8>, String> {
    let too_large = || format!("larger than the limit of {} MiB", limit / MIB);
    if claimed > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(claimed as usize + 1);
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(|cause| format!("cannot read: {cause}"))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// The line that holds a byte of the decoded text. Readers track offsets, and pay for lines only to report a fault.
pub fn line_at(path: &Path, offset: u64) -> Result<u64> {
    Ok(lines_at(open(path)?.0, [offset].into_iter()).map_err(Error::cannot("read", path))?[0])
}

/// The line that holds each of `offsets`, which must rise.
pub fn lines_at(mut text: impl Read, offsets: impl Iterator<Item = u64>) -> io::Result<Vec<u64>> {
    let mut buffer = vec![0; 1 << 16];
    let mut done = 0;
    let mut line = 1;
    let line_at = |offset: u64| {
        while done < offset {
            let wanted = (offset - done).min(buffer.len() as u64) as usize;
            let count = text.read(&mut buffer[..wanted])?;
            line += memchr::memchr_iter(b'\n', &buffer[..count]).count() as u64;
            done = if count == 0 { offset } else { done + count as u64 };
        }
        Ok(line)
    };
    offsets.map(line_at).collect()
}

pub fn error_at(path: &Path, offset: u64, message: impl std::fmt::Display) -> Error {
    // A pipe cannot be read a second time.
    match path.is_file().then(|| line_at(path, offset)) {
        Some(Ok(line)) => Error::at_line(path, line, message),
        _ => Error::in_file(path, format_args!("at byte {offset}: {message}")),
    }
}

/// Whether a file's text holds `word` anywhere.
pub fn mentions(path: &Path, word: &str) -> Result<bool> {
    let mut text = open(path)?.0;
    let mut window = Vec::new();
    while text.by_ref().take(MIB).read_to_end(&mut window).map_err(Error::cannot("read", path))? > 0 {
        if memchr::memmem::find(&window, word.as_bytes()).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(word.len()));
    }
    Ok(false)
}

pub fn digest(mut content: impl Read) -> io::Result<Vec<u8>> {
    let mut hasher = Sha256::new();
    io::copy(&mut content, &mut hasher).map(|_| hasher.finalize().to_vec())
}

/// The files in a folder, down to `depth` levels, in name order. What cannot be entered is an error among them.
/// A link that leads nowhere is given as a file, so that only a caller that needs it fails to open it.
pub fn walk(folder: &Path, depth: usize) -> impl Iterator<Item = Result<PathBuf>> {
    let file = |entry: Result<walkdir::DirEntry, walkdir::Error>| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        // A link back to a folder above leads to no new file.
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            let cause = error.into_io_error()?;
            Some(if path.is_symlink() && !path.exists() {
                Ok(path)
            } else {
                Err(Error::cannot("search", &path)(cause))
            })
        }
    };
    let mut paths: Vec<_> =
        WalkDir::new(folder).follow_links(true).max_depth(depth).into_iter().filter_map(file).collect();
    paths.sort_by_cached_key(|path| path.as_ref().ok().map(|path| path.as_os_str().to_owned()));
    paths.into_iter()
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// A relative path with `/` between its parts, on every system.
pub fn with_slashes(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// `text` less a suffix in any letter case.
pub fn strip_suffix<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (stem, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(stem)
}

/// The start of a piece of input, short enough for a message.
pub fn excerpt(text: impl AsRef<[u8]>) -> String {
    const SHOWN: usize = 160;
    let text = text.as_ref();
    let more = if text.len() > SHOWN { "..." } else { "" };
    format!("{}{more}", String::from_utf8_lossy(&text[..text.len().min(SHOWN)]))
}
