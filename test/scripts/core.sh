# shellcheck shell=bash
# The suites of test/run that need no server: the core under sanitizers, under
# libFuzzer, and on another architecture.

ADDRESS_SANITIZERS="-fsanitize=address,undefined -fno-sanitize-recover=all"
export ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1
export TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1

# Sets MAKE_ARGUMENTS for a build by clang with the given flags.  Older
# sanitizers cannot place their shadow memory in a fully randomised address space.
choose_sanitizers() {
	need_postgresql
	need_packages clang-22 libclang-rt-22-dev llvm-22
	MAKE_ARGUMENTS=(PG_CONFIG="$PG_CONFIG" CC=clang-22  CORE_CFLAGS=-fno-math-errno
		CFLAGS="-O1 -g1 -fno-omit-frame-pointer -fno-strict-aliasing -Wno-psabi -DRECSYS_ASSERT $*")
	LAUNCHER=(setarch --addr-no-randomize)
}

suite_unit() {
	need_postgresql
	LAUNCHER=()
	run_unit_tests unit "${BUILD:-build/objects}" PG_CONFIG="$PG_CONFIG"
}

suite_asan() {
	choose_sanitizers "$ADDRESS_SANITIZERS"
	run_unit_tests asan build/asan "${MAKE_ARGUMENTS[@]}"
}

suite_tsan() {
	choose_sanitizers -fsanitize=thread
	run_unit_tests tsan build/tsan "${MAKE_ARGUMENTS[@]}"
}

# Unpacks Debian's OpenBLAS for arm64 in the cache.  apt works from lists of its
# own here, so the system does not gain an architecture.
need_arm64_openblas() {
	local folder=$RECSYS_CACHE/arm64 package
	local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
		-o Dir::State="$folder/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$folder/apt"
		-o APT::Sandbox::User="$(id -un)")
	[[ ! -d $folder/root ]] || return 0
	mkdir -p "$folder/apt/lists/partial"
	"${apt[@]}" update
	env --chdir="$folder" "${apt[@]}" download libopenblas0-pthread libgfortran5
	for package in "$folder"/*.deb; do
		dpkg-deb --extract "$package" "$folder/unpacked"
	done
	mv "$folder/unpacked" "$folder/root"
	rm -r "$folder/apt" "$folder"/*.deb
}

# Debian has no cross-compiler of GCC 16, so clang builds these.
suite_aarch64() {
	local libraries=$RECSYS_CACHE/arm64/root/usr/lib/aarch64-linux-gnu
	need_postgresql
	need_packages clang-22 binutils-aarch64-linux-gnu libgcc-12-dev-arm64-cross libc6-dev-arm64-cross qemu-user
	need_arm64_openblas
	LAUNCHER=(qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu -U OPENBLAS_CORETYPE
		-E "LD_LIBRARY_PATH=$libraries:$libraries/openblas-pthread")
	run_unit_tests aarch64 build/aarch64 PG_CONFIG="$PG_CONFIG" ARCHITECTURE=aarch64 \
		CC="clang-22 --target=aarch64-linux-gnu" CFLAGS="$STRICT_CFLAGS"
}

# The corpus grows under build/fuzz, where an input that fails is also left.
fuzz_test() {
	local name=${1%.c} seeds=()
	local corpus=build/fuzz/corpus/${name##*/}
	mkdir -p "$corpus"
	[[ ! -d $name ]] || seeds=("$name")
	"${LAUNCHER[@]}" "build/fuzz/$name" -seed="${FUZZ_SEED:-0}" -max_total_time="${FUZZ_TIME:-60}" \
		-timeout=20 -verbosity=0 -print_final_stats=1 -artifact_prefix=build/fuzz/ \
		"$corpus" "${seeds[@]}" && echo "ok - no input made $1 fail"
}

suite_fuzz() {
	choose_sanitizers "$ADDRESS_SANITIZERS -fsanitize=fuzzer-no-link"
	select_tests test/fuzz/*.c
	build_tests build/fuzz "${MAKE_ARGUMENTS[@]}" PROGRAM_LDFLAGS=-fsanitize=fuzzer
	run_tests fuzz fuzz_test
}

# build_tests BUILD [MAKE ARGUMENT...] builds the programs of TESTS.
build_tests() {
	local programs=("${TESTS[@]%.c}")
	build BUILD="$1" "${@:2}" "$1/libcore.a" "${programs[@]/#/$1/}"
}

# unit_test BUILD SOURCE
unit_test() {
	timeout "$TEST_TIMEOUT" "${LAUNCHER[@]}" "$1/${2%.c}"
}

# run_unit_tests SUITE BUILD [MAKE ARGUMENT...]
run_unit_tests() {
	select_tests test/unit/*.c
	build_tests "${@:2}"
	run_tests "$1" unit_test "$2"
}
