#!/usr/bin/env bash
# Checks the step's inputs, makes its working folder, and puts jit-report on the PATH of later steps.
# Its inputs, which action.yml describes, arrive as INPUT_* variables.
here=$(dirname "$0")
# shellcheck source=action/common.sh
source "$here/common.sh"

# A dot ends the name within an artifact's name, so one report cannot pick up another's jobs.
[[ ${INPUT_NAME:-} =~ ^[A-Za-z0-9][A-Za-z0-9_-]*$ ]] || fail "name may hold only letters, digits, - and _"
for switch in "$INPUT_COMMENT" "$INPUT_PREVIOUS"; do
  [[ $switch =~ ^([Tt]rue|[Ff]alse)$ ]] || fail "comment and previous must be true or false"
done
case $INPUT_COMMAND in
  install) ;;
  collect) [[ -n $INPUT_PATHS$INPUT_BASE$INPUT_DIFF ]] || fail "collect needs paths, or base and diff" ;;
  summarize)
    [[ -n $INPUT_PATHS$INPUT_EXPECT ]] || fail "summarize needs expect, or a job that died would go unnoticed"
    ;;
  diff) [[ -n $INPUT_BASE && -n $INPUT_DIFF ]] || fail "diff needs base and diff" ;;
  *) fail "command must be collect, summarize, diff or install" ;;
esac

# Outside the checkout, where a downloaded artifact cannot replace a script.
work=$(mktemp -d "${RUNNER_TEMP:-$AGENT_TEMPDIRECTORY}/jit-report.XXXXXX")
mkdir "$work/bin" "$work/jobs" "$work/previous" "$work/out"

if [[ -n $INPUT_BINARY ]]; then
  [[ -f $INPUT_BINARY ]] || fail "binary does not name a file"
  program=$work/bin/jit-report
  [[ $INPUT_BINARY != *.exe ]] || program+=.exe
  cp "$INPUT_BINARY" "$program"
  # A file that came through an artifact has lost its mode.
  chmod +x "$program"
else
  [[ -n $INPUT_REPOSITORY ]] || fail "set repository to where jit-report is released, or set binary"
  [[ $INPUT_REPOSITORY == *://* ]] || INPUT_REPOSITORY=${GITHUB_SERVER_URL:?repository must be a URL}/$INPUT_REPOSITORY
  # By default, the release that this copy of the action belongs to.
  version=${INPUT_VERSION:-$(sed -n '/^version = /{s/.*"\(.*\)".*/\1/p;q;}' "$here/../Cargo.toml")}
  bash "$here/install.sh" "$INPUT_REPOSITORY" "$version" "$work/bin" "$INPUT_CHECKSUM"
fi
"$work/bin/jit-report" --version

case $system in
  github) echo "$work/bin" >>"$GITHUB_PATH" ;;
  azure) echo "##vso[task.prependpath]$work/bin" ;;
esac
set_output work "$work"
