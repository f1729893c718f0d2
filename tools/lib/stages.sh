# shellcheck shell=bash
# Runs tools/qualify's stages within one time limit, and saves after each.
# shellcheck source=tools/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

grace_seconds=2
stage_names=()
declare -A stage_seconds=() stage_quick_seconds=()

# add_stage NAME SECONDS QUICK_SECONDS, for a function stage_NAME. It runs in a folder of its own, which is archived.
add_stage() {
  stage_names+=("$1")
  stage_seconds[$1]=$2
  stage_quick_seconds[$1]=${3:-$2}
}

weight_of() { if [[ -n ${quick:-} ]]; then echo "${stage_quick_seconds[$1]}"; else echo "${stage_seconds[$1]}"; fi; }

# publish FILE NAME: copies it, if it exists, to the folder for committing, less what names a machine or its user.
publish() {
  [[ -f $1 ]] || return 0
  local text
  text=$(sed -E 's/"(host|host_name|uuid|executable|[a-z_]+_path)": "([^"\\]|\\.)*"/"\1": ""/g' "$1")
  text=${text//"$work/"/}
  text=${text//"$root/"/}
  [[ ${HOME:-/} == / ]] || text=${text//"$HOME/"/"~/"}
  mkdir -p "$(dirname "$published/$2")"
  printf '%s\n' "$text" >"$published/$2"
}

# Ends a stage that this machine cannot run: `{ skip REASON; return; }`.
skip() { outcome=skipped detail=$1; }

# Runs one of a stage's commands, until the stage's deadline at most. Its output goes to the stage's log.
attempt() {
  local status=124 left=$((deadline - SECONDS - grace_seconds))
  echo "\$ ${*@Q}" >>log.txt
  if ((left > 0)); then
    # In the background, since bash runs no trap while it waits for a command in the foreground.
    timeout --kill-after=$grace_seconds $left "$@" </dev/null >>"${stdout_file:-log.txt}" 2>>log.txt &
    running=$!
    wait $running 2>/dev/null && status=0 || status=$?
    running=
  fi
  ((status != 0)) || return 0
  if [[ $outcome == passed ]]; then
    outcome=FAILED detail="exit code $status: $(tail -n 1 log.txt | cut -c 1-200)"
    if ((SECONDS + grace_seconds >= deadline)); then outcome="TIMED OUT" detail="try --only $stage"; fi
  fi
  return "$status"
}

save_line() {
  echo "$1" | tee -a "$work/qualify/summary.txt"
  cp "$work/qualify/summary.txt" "$destination/summary.txt"
  publish "$work/qualify/summary.txt" summary.txt
  tar --create --gzip --file "$destination/.partial" --directory "$work" qualify
  mv "$destination/.partial" "$destination/qualify.tar.gz"
}

save_stage() {
  save_line "$(printf '%-10s %-11s %3d s%s' "$stage" "$outcome" $((SECONDS - started)) "${detail:+  $detail}")"
}

stop_early() {
  trap '' INT TERM
  if [[ -n $running ]] && kill "$running" 2>/dev/null; then wait "$running" || true; fi
  outcome=INTERRUPTED detail=
  save_stage
  exit 130
}

# allowance SECONDS_LEFT WEIGHT WEIGHT_LEFT: a stage's share of the time, and as much again if the later stages
# then keep half of theirs. They tell less, and a stage that is cut short has wasted its time.
allowance() {
  local share=$(($1 * $2 / $3))
  local most=$((share + ($1 - share) / 2)) twice=$((2 * share + grace_seconds))
  echo $((twice < most ? twice : most))
}

# run_stages FOLDER PUBLISHED_NAME SECONDS HEADING NAME...
run_stages() {
  local destination=$1 published=$1/$2 seconds=$3 heading=$4 weight_left=0 failures=0
  local stage started deadline outcome detail running=
  shift 4
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  mkdir "$work/qualify"
  save_line "$heading"
  for stage; do weight_left=$((weight_left + $(weight_of "$stage"))); done
  for stage; do
    started=$SECONDS outcome=passed detail=
    trap stop_early INT TERM
    deadline=$((SECONDS + $(allowance $((seconds - SECONDS)) "$(weight_of "$stage")" $weight_left)))
    weight_left=$((weight_left - $(weight_of "$stage")))
    mkdir "$work/qualify/$stage"
    cd "$work/qualify/$stage" || exit
    "stage_$stage" || [[ $outcome != passed ]] || outcome=FAILED
    [[ $outcome == passed || $outcome == skipped ]] || failures=$((failures + 1))
    save_stage
  done
  echo "Logs and results: $destination/qualify.tar.gz"
  echo "For benchmarks/results/: $published"
  ((failures == 0)) || exit 1
}
