#!/usr/bin/env bash
# Tries a built binary and packs it as a release's archive.
#
# Usage: package.sh PROGRAM TARGET FOLDER [TAG]
# action/install.sh and the binstall metadata in Cargo.toml depend on the archive's name and layout.
set -euo pipefail

program=${1:?usage: package.sh PROGRAM TARGET FOLDER [TAG]} target=${2:?} folder=${3:?} tag=${4:-}
name=jit-report
[[ $target != *-windows-* ]] || name+=.exe

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp "$program" "$stage/$name"
cp "$(dirname "$0")/../LICENSE" "$stage"

# The action finds its release by the version in Cargo.toml.
version=$("$stage/$name" --version)
if [[ -n $tag && $tag != "v${version#jit-report }" ]]; then
  echo "The tag is $tag, but the program is $version." >&2
  exit 1
fi
(cd "$stage" && "./$name" demo >/dev/null)

mkdir -p "$folder"
# COPYFILE_DISABLE keeps the tar of macOS from adding files of its own.
(cd "$stage" && COPYFILE_DISABLE=1 tar -czf - "$name" LICENSE) >"$folder/jit-report-$target.tar.gz"
