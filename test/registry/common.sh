# shellcheck shell=bash
# shellcheck source=test/tools/common.sh
. "$DAPPLE_SOURCE/test/tools/common.sh"

# The libraries must find each other by themselves.
unset LD_LIBRARY_PATH DAT_OVERRIDE
libraries=$DAPPLE_BUILD/.libs

consumer() { "$DAPPLE_BUILD/test/registry/consumer" "${registry:-$libraries/libdat2.so.2}" "$@"; }

# prints EXPECTED COMMAND...: it succeeds, and prints exactly that on its two streams together.
prints() {
  local output
  output=$("${@:2}" 2>&1) || { echo "$output"; return 1; }
  diff <(echo "$1") - <<<"$output"
}
