# Turns a suite's log into lines "PASS case", "FAIL case: why" and "SKIP case: why", and keeps its lines
# "RETRIED case: why", each of which tells of a failed try that was repeated.
# Variables: status, the suite's exit status or "lost" if its guest ended first, and limit, its time limit in seconds.

function report(verdict, text) { print verdict " " text; reported++; if (verdict == "FAIL") failed++ }
function skip(name, why) { if (why == "") report("FAIL", name ": skipped without a reason"); else report("SKIP", name ": " why) }

/SUMMARY: [A-Za-z]+Sanitizer|: runtime error: / { if (sanitizer == "") sanitizer = $0 }
/test\/guest: the guest / { ending = $0; sub(/.*test\/guest: /, "", ending) }

# A case's own output may leave its line unfinished, so GoogleTest's marks are not anchored.
/\[ RUN      \] / { running = $NF; why = ""; explains = 0; next }
running != "" && index($0, "[       OK ] " running) { report("PASS", running); running = ""; next }
running != "" && index($0, "[  FAILED  ] " running) { report("FAIL", running ": " why); running = ""; next }
running != "" && index($0, "[  SKIPPED ] " running) { skip(running, why); running = ""; next }
running != "" && /: Failure$/ { if (why == "") why = $0; next }
running != "" && /: Skipped$/ { explains = 1; next }
running != "" { if (explains && why == "") why = $0; next }

/^PASS / { report("PASS", substr($0, 6)) }
/^FAIL / { report("FAIL", substr($0, 6)) }
/^RETRIED / { print }
/^SKIP / { colon = index($0, ": "); if (colon) skip(substr($0, 6, colon - 6), substr($0, colon + 2)); else skip($2, "") }

END {
  where = running == "" ? "(suite)" : running
  if (status == "lost" && running != "" && why != "" && !explains) report("FAIL", where ": " why)
  else if (status == 124) report("FAIL", where ": timed out after " limit " s")
  else if (sanitizer != "") report("FAIL", where ": " sanitizer)
  else if (status == "lost") report("FAIL", where ": " (ending == "" ? "the guest lost it" : ending))
  else if (status > 128) report("FAIL", where ": killed by signal " status - 128)
  else if (running != "") report("FAIL", where ": the program ended inside this case, with status " status)
  else if (status != 0 && !failed) report("FAIL", where ": exit status " status)
  else if (!reported) report("FAIL", where ": reported no case")
}
