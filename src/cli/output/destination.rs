//! Where an output's path really leads, and how to write there without losing anything.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::Content;
use crate::io::files;

/// The most symbolic links that are followed, which is also Linux's limit.
const MAX_LINKS: usize = 40;

#[derive(PartialEq)]
pub(super) enum Destination {
    StandardOutput,
    StandardError,
    /// A device, a pipe, or a file that the caller has open. It is added to, since renaming would replace it.
    Stream(PathBuf),
    /// A regular file, by its path with every symbolic link followed.
    File(PathBuf),
}

impl Destination {
    pub(super) fn of(path: &Path) -> Destination {
        if path == Path::new("-") {
            return Destination::StandardOutput;
        }
        let mut path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        for _ in 0..MAX_LINKS {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { break };
            let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
            // `/dev/stdout` leads here, and from here on to the very file that the shell redirected to.
            if folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd")) {
                return match name.to_str() {
                    Some("1") => Destination::StandardOutput,
                    Some("2") => Destination::StandardError,
                    _ => Destination::Stream(path),
                };
            }
            path = folder.join(name);
            match path.read_link() {
                Ok(target) => path = folder.join(target),
                Err(_) => break,
            }
        }
        match path.metadata() {
            Ok(metadata) if !metadata.is_file() && !metadata.is_dir() => Destination::Stream(path),
            _ => Destination::File(path.canonicalize().unwrap_or(path)),
        }
    }
}

/// Writes beside the target, with the permissions that the target has.
pub(super) fn stage(target: &Path, content: &Content<'_>) -> io::Result<TempPath> {
    let folder = target.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // The name is fixed, so that a retry takes away what a killed run left, which would count as a damaged input.
    let path = folder.join(format!(".{}.partial", files::name_of(target)));
    _ = fs::remove_file(&path);
    let mut file = File::create_new(&path)?;
    let temporary = TempPath::try_from_path(path)?;
    if let Ok(existing) = target.metadata() {
        file.set_permissions(existing.permissions())?;
    }
    content(&mut file)?;
    Ok(temporary)
}

pub(super) fn append(path: &Path, content: &Content<'_>) -> io::Result<()> {
    content(&mut File::options().append(true).open(path)?)
}
