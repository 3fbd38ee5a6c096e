#!/usr/bin/env bash
# Runs shellcheck on every script, and actionlint on the workflows, the recipes and the action.
set -euo pipefail
cd "$(dirname "$0")/.."

find . \( -name .git -o -name node_modules -o -name target -o -name out \) -prune -o -name '*.sh' \
  -exec shellcheck --external-sources .ci/run {} +

# Debian does not package actionlint.
tools=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}/tools/actionlint")
PATH=$PATH:$tools/bin
if ! command -v actionlint >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "SKIPPED the check of the workflows: it needs actionlint, or micromamba to install that." >&2
    exit 0
  fi
  micromamba create --quiet --yes --prefix "$tools" --channel conda-forge actionlint
fi
node .ci/lint-workflows.js actionlint
