# shellcheck shell=bash disable=SC2154
# The part of test/run that runs jobs in guests, and deals with a guest that ends before its jobs do.

crashed='the guest crashed: '

has_failed_already() {
  [[ -e $logs/$1.log ]] && count_cases "$1" lost | grep -a ^FAIL | grep -av 'the guest lost it$' >/dev/null
}

# restart_after_crash CONSOLE JOB...: if the guest's kernel or QEMU crashed, sets aside the log of the job that was cut
# short, so that it starts again.
restart_after_crash() {
  local job
  [[ $(tail -n 1 "$1") == *"$crashed"* ]] || return 1
  for job in "${@:2}"; do
    [[ ! -s $logs/$job.status ]] || continue
    if [[ -e $logs/$job.crash ]] || has_failed_already "$job"; then return 1; fi
    cat "$1" >>"$logs/$job.log"
    mv "$logs/$job.log" "$logs/$job.crash"
    return
  done
  return 1
}

list_restarts() {
  local job
  for job in "${jobs[@]}"; do
    [[ ! -e $logs/$job.crash ]] || echo "RESTARTED $job: $(tail -n 1 "$logs/$job.crash" | grep -ao "$crashed.*")"
  done
}

# conclude_without_guest CONSOLE JOB...
conclude_without_guest() {
  local job verdict=SKIP
  [[ -z ${CI-} ]] || verdict=FAIL
  for job in "${@:2}"; do
    { cat "$1"; echo "$verdict (suite): no guest: $(tail -n 1 "$1")"; } >"$logs/$job.log"
    conclude "$job" 0 0
  done
}

# run_in_guest JOB...: one boot serves them all, unless the guest goes down.
run_in_guest() {
  local job seconds=180 options=() launcher=() rest=() console=$logs/guest-${1#*@}.log
  for job; do seconds=$((seconds + ${limits[$job]})); done
  [[ $1 != *-pair ]] || options=(--pair)
  # siw fails a connect if data comes before its kernel thread has read the accept. A second emulated CPU can overtake
  # that thread whenever the host holds up the first, and on one CPU a program can, unless it has idle priority.
  [[ $1 != *@siw* ]] || { options+=(--siw --cpus 1); launcher=(chrt --idle 0); }
  "$DAPPLE_SOURCE/test/guest/run" --timeout "$seconds" --write "$logs" "${options[@]}" -- \
    "${launcher[@]}" "$runner/execute" "${@/#/$logs/}" &>"$console"

  if ! restart_after_crash "$console" "$@" && [[ ! -e $logs/$1.log ]]; then
    conclude_without_guest "$console" "$@"
    return
  fi
  for job; do
    if [[ -s $logs/$job.status ]]; then
      conclude_executed "$job"
    elif [[ -e $logs/$job.log ]]; then
      cat "$console" >>"$logs/$job.log"
      conclude "$job" lost '?'
    else
      rest+=("$job")
    fi
  done
  ((${#rest[@]} == 0)) || run_in_guest "${rest[@]}"
}
