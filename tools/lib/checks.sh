# shellcheck shell=bash
# For tools/test and tools/lint, which run every check even after one has failed.
# shellcheck source=tools/lib/dependencies.sh
source "$(dirname "${BASH_SOURCE[0]}")/dependencies.sh"

case ${1:-} in
  '') ;;
  -h | --help) print_help && exit ;;
  *) bad_usage "unknown argument '$1'; it takes none" ;;
esac
cd "$root" || exit
failed_checks=()
skipped_tests=

# check NAME COMMAND...
check() {
  say "$1"
  "${@:2}" || failed_checks+=("$1")
}

# note_skips JUNIT_FILE... With AMPBENCH_REQUIRE_SIMULATION=1, skipping any of the simulated GPU is a failure.
note_skips() {
  skipped_tests=$("$venv/bin/python" tools/lib/skips.py "$@") ||
    [[ ${AMPBENCH_REQUIRE_SIMULATION:-} != 1 ]] || failed_checks+=(simulation)
}

finish_checks() {
  if ((${#failed_checks[@]} > 0)); then
    say "FAILED: ${failed_checks[*]}${skipped_tests:+. Tests skipped: $skipped_tests}"
    exit 1
  fi
  if [[ -n $skipped_tests ]]; then say "none failed. Tests skipped: $skipped_tests"; else say "all passed"; fi
}
