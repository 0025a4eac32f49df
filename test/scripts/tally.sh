# shellcheck shell=bash
# Runs tests that print the Test Anything Protocol, and counts their results.

OUTPUT=build/test
TEST_TIMEOUT=${TEST_TIMEOUT:-600}
NAMES=()
passed=0 failed=0 skipped=0

# Sets TESTS to those of the given files that NAMES asks for.  A name that is
# exactly a test's selects it alone; otherwise it selects all that contain it.
select_tests() {
	local name
	if ((${#NAMES[@]} == 0)); then
		mapfile -t TESTS < <(ls -d "$@" 2>/dev/null)
		return
	fi
	mapfile -t TESTS < <(
		for name in "${NAMES[@]}"; do
			printf '%s\n' "$@" | grep -E "(^|/)$name(\.[a-z]+)?$" ||
				printf '%s\n' "$@" | grep -E "${name}[^/]*$" || true
		done
	)
	((${#TESTS[@]})) || die "No test is named ${NAMES[*]}."
}

# run_test LOG COMMAND... prints one line, and the log if the test failed.  To
# crash, or to check nothing, is a failure too.
run_test() {
	local log=$1 name=${1#"$OUTPUT"/} status=0 start=$SECONDS
	"${@:2}" >"$log" 2>&1 </dev/null || status=$?
	if ! grep -aq '^not ok' "$log" && { ((status)) || ! grep -aqE '^(ok|1\.\.0)' "$log"; }; then
		echo "not ok - the test ended with status $status" >>"$log"
	fi
	if grep -aq '^not ok' "$log"; then
		echo "FAILED  ${name%.log}"
		grep -av '^ok' "$log" | sed -n '1,150s/^/        /p'
	else
		printf 'ok      %-44s %4d s\n' "${name%.log}" $((SECONDS - start))
	fi
}

# run_tests SUITE COMMAND... runs COMMAND on each of TESTS, PARALLEL at a time.
run_tests() {
	local file name logs=() skips
	((${#TESTS[@]})) || return 0
	mkdir -p "$OUTPUT/$1"
	for file in "${TESTS[@]}"; do
		while (($(jobs -rp | wc -l) >= ${PARALLEL:-2})); do wait -n || true; done
		name=$(sed -E 's,^(test/[^/]*|sql|docs)/,,; s,\.[a-z]+$,,; s,/,-,g' <<<"$file")
		logs+=("$OUTPUT/$1/$name.log")
		run_test "${logs[-1]}" "${@:2}" "$file" &
	done
	wait
	skips=$(count '^(ok|1\.\.0).*# skip' "${logs[@]}")
	skipped=$((skipped + skips))
	passed=$((passed + $(count '^ok\b' "${logs[@]}") - $(count '^ok\b.*# skip' "${logs[@]}")))
	failed=$((failed + $(count '^not ok' "${logs[@]}")))
}

count() {
	cat "${@:2}" | grep -aciE "$1" || true
}

# run_stage TITLE COMMAND... adds the totals that a command prints to ours.  One
# that prints none, or fails with none failed, counts as one test.
run_stage() {
	local log status=0 start=$SECONDS stage_passed stage_failed
	log=$(mktemp)
	echo "== $1"
	"${@:2}" 2>&1 | tee "$log" || status=$?
	read -r stage_passed stage_failed < <(
		awk '/^[0-9]+ passed, [0-9]+ failed$/ { p += $1; f += $3 } END { print p + 0, f + 0 }' "$log"
	)
	rm "$log"
	passed=$((passed + (stage_passed || status ? stage_passed : 1)))
	failed=$((failed + (stage_failed || !status ? stage_failed : 1)))
	echo "== $1: $( ((status)) && echo FAILED || echo ok), $((SECONDS - start)) s"
}

# Prints the totals, and fails if a test did.
report() {
	((skipped == 0)) || echo "$skipped skipped"
	echo "$passed passed, $failed failed"
	((failed == 0))
}
