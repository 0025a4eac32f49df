# shellcheck shell=bash
# Other versions of PostgreSQL than the system's, from conda-forge.

# PostgreSQL's own warnings, as far as gcc and clang share them, as errors.
# They replace the flags that a server was built with, which suit one compiler.
STRICT_CFLAGS="-O2 -Wall -Wmissing-prototypes -Wpointer-arith -Wdeclaration-after-statement -Wvla \
-Wendif-labels -Wformat-security -Wno-psabi -Werror -fno-strict-aliasing -fwrapv"

# choose_version VERSION COMPILER sets PG_CONFIG, and MAKE_ARGUMENTS to build for it.
choose_version() {
	local environment=$RECSYS_CACHE/postgresql-$1 flags=$STRICT_CFLAGS
	PG_CONFIG=/usr/lib/postgresql/$1/bin/pg_config
	if ! has_postgresql; then
		# The benchmark and the manual use pgvector, which is packaged for 18.
		if (($1 == 18)); then
			need_conda postgresql-18 postgresql=18 pgvector
		else
			need_conda "postgresql-$1" "postgresql=$1"
		fi
		PG_CONFIG=$environment/bin/pg_config

		# The headers of 18 ask for this one, which glibc dropped in 2.26.
		[[ -f $environment/include/xlocale.h ]] ||
			echo '#include <locale.h>' >"$environment/include/xlocale.h"
	fi
	case $2 in
	gcc*) flags+=" -Wimplicit-fallthrough=3 -Wshadow=compatible-local -Wno-format-truncation" ;;
	# The server's headers were configured by gcc, and name its format checker.
	clang*) flags+=" -Dgnu_printf=printf" ;;
	esac
	# shellcheck disable=SC2034
	MAKE_ARGUMENTS=(PG_CONFIG="$PG_CONFIG" CC="$2" CFLAGS="$flags" BUILD="build/postgresql-$1-$2")
}
