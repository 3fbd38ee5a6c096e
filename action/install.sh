#!/usr/bin/env bash
# Downloads the released jit-report for this machine, and unpacks it only if its checksum is right.
#
# Usage: install.sh REPOSITORY_URL VERSION FOLDER [CHECKSUM]
#   CHECKSUM is the SHA-256 of the release's SHA256SUMS, so one value pins the binaries of every system.
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

(($# >= 3)) || fail "usage: install.sh REPOSITORY_URL VERSION FOLDER [CHECKSUM]"
repository=${1%/} version=${2#v} folder=$3
pinned=$(tr 'A-F' 'a-f' <<<"${4:-}")
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[A-Za-z0-9.]+)?$ ]] || fail "version must look like 1.2.3"

program=jit-report
case $(uname -s) in
  Linux) os=unknown-linux-gnu ;;
  Darwin) os=apple-darwin ;;
  MINGW* | MSYS*) os=pc-windows-msvc program=jit-report.exe ;;
  *) fail "no binary is released for $(uname -s): build one with cargo install" ;;
esac
# The service is asked first, because an emulated Bash on arm64 calls the machine x64.
machine=${RUNNER_ARCH:-${AGENT_OSARCHITECTURE:-$(uname -m)}}
case $machine in
  X64 | x86_64) target=x86_64-$os ;;
  ARM64 | arm64 | aarch64) target=aarch64-$os ;;
  *) fail "no binary is released for $machine: build one with cargo install" ;;
esac
archive=jit-report-$target.tar.gz

downloads=$(mktemp -d)
trap 'rm -rf "$downloads"' EXIT

download() {
  local url=$repository/releases/download/v$version/$1
  curl --fail --silent --show-error --location --proto-redir =https --retry 3 --max-time 300 \
    --output "$downloads/$1" --url "$url" || fail "cannot download $url"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$downloads/$1" | cut -c 1-64
}

download SHA256SUMS
[[ -z $pinned || $pinned == "$(sha256 SHA256SUMS)" ]] || fail "SHA256SUMS of v$version does not have the given checksum"
expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$downloads/SHA256SUMS")
[[ -n $expected ]] || fail "SHA256SUMS of v$version does not list $archive"
download "$archive"
[[ $expected == "$(sha256 "$archive")" ]] || fail "$archive does not have the checksum that SHA256SUMS gives"

(cd "$downloads" && tar -xzf "$archive" "$program")
mkdir -p "$folder"
mv "$downloads/$program" "$folder/$program"
