# shellcheck shell=bash
# Each supported version of PostgreSQL, from conda-forge.

# PostgreSQL's own warnings, as far as gcc and clang share them, as errors.
# They replace the flags that a server was built with, which suit one compiler.
STRICT_CFLAGS="-O2 -Wall -Wmissing-prototypes -Wpointer-arith -Wdeclaration-after-statement -Wvla \
-Wendif-labels -Wformat-security -Wno-psabi -Werror -fno-strict-aliasing -fwrapv"

need_conda_postgresql() {
	local header=$RECSYS_CACHE/postgresql-$1/include/xlocale.h
	if (($1 < 18)); then
		need_conda "postgresql-$1" "postgresql=$1"
		return
	fi

	# pgvector is for the benchmark and the manual.  The server's headers ask
	# for xlocale.h, which glibc dropped in 2.26.
	need_conda "postgresql-$1" "postgresql=$1" pgvector
	[[ -f $header ]] || echo '#include <locale.h>' >"$header"
}

# choose_version VERSION COMPILER sets PG_CONFIG, and MAKE_ARGUMENTS to build for it.
choose_version() {
	local flags=$STRICT_CFLAGS
	need_conda_postgresql "$1"
	PG_CONFIG=$RECSYS_CACHE/postgresql-$1/bin/pg_config
	case $2 in
	gcc*) flags+=" -Wimplicit-fallthrough=3 -Wshadow=compatible-local -Wno-format-truncation" ;;
	# The server's headers were configured by gcc, and name its format checker.
	clang*) flags+=" -Dgnu_printf=printf" ;;
	esac
	# shellcheck disable=SC2034
	MAKE_ARGUMENTS=(PG_CONFIG="$PG_CONFIG" CC="$2" CFLAGS="$flags" BUILD="build/postgresql-$1-$2")
}
