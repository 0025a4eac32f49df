# shellcheck shell=bash
# What every script here starts with: the checkout as the working directory, a
# cache outside it, and functions that install tools when they are missing.

set -euo pipefail
shopt -s inherit_errexit
umask 022

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$ROOT"

die() {
	echo "$*" >&2
	exit 1
}

# Tools, generated data and servers live here.  It is not under $HOME, because
# when root runs the tests, the server's unprivileged user has to read it.
export RECSYS_CACHE=${RECSYS_CACHE:-/var/tmp/recsys-$EUID}
mkdir -p "$RECSYS_CACHE"
[[ -O $RECSYS_CACHE && ! -L $RECSYS_CACHE ]] ||
	die "$RECSYS_CACHE is not a folder of yours: set RECSYS_CACHE to one that is."

# A throwaway server's copy of pg_config, once on PATH, stands for the original.
PG_CONFIG=$(command -v "${PG_CONFIG:-pg_config}" || echo "${PG_CONFIG:-pg_config}")
export PG_CONFIG=${PG_CONFIG#"$RECSYS_CACHE"/*/prefix}
export PYTHONDONTWRITEBYTECODE=1

# Runs make quietly, on every core.  Variables that an outer make was given on
# its command line still apply; its job server does not reach through a script.
build() {
	local variables=
	[[ ${MAKEFLAGS:-} != *'-- '* ]] || variables="-- ${MAKEFLAGS#*-- }"
	MAKEFLAGS=$variables make --silent --no-print-directory --jobs="$(nproc)" "$@"
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
	[[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# Installs those of the named Debian packages that are missing.  On other
# systems that is left to the user.
need_packages() {
	local package missing=()
	command -v apt-get >/dev/null || return 0
	for package; do
		is_installed "$package" || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	echo "Installing ${missing[*]}" >&2
	as_root flock "$ROOT/test/scripts/install-packages" "$ROOT/test/scripts/install-packages" "${missing[@]}" >&2
}

# Makes sure of make, OpenBLAS, and a PostgreSQL server with its headers:
# the one that PG_CONFIG names, or else the distribution's.
need_postgresql() {
	local version
	need_packages libc6-dev make libopenblas0-pthread
	if [[ ${PG_CONFIG#/usr/bin/} == pg_config ]] && ! has_postgresql; then
		need_packages postgresql-common
		version=$(find /usr/lib/postgresql/*/bin/postgres 2>/dev/null | cut -d/ -f5 | sort -n | tail -1) ||
			version=$(/usr/share/postgresql-common/supported-versions | tail -1)
		need_packages "postgresql-$version" "postgresql-server-dev-$version"
		PG_CONFIG=/usr/lib/postgresql/$version/bin/pg_config
	fi
	has_postgresql || die "No PostgreSQL server with headers was found: install one, or set PG_CONFIG."
	(($(postgresql_version) >= 15)) ||
		die "recsys needs PostgreSQL 15 or later, not $(postgresql_version): set PG_CONFIG to one."
}

has_postgresql() {
	[[ -x $("$PG_CONFIG" --bindir 2>/dev/null)/initdb ]] &&
		[[ -f $("$PG_CONFIG" --includedir-server)/postgres.h && -f $("$PG_CONFIG" --pgxs) ]]
}

# Where pg_regress and the TAP modules are.
pgxs_tests() {
	echo "$(dirname "$("$PG_CONFIG" --pgxs)")/../test"
}

postgresql_version() {
	"$PG_CONFIG" --version | grep -oE '[0-9]+' | sed -n 1p
}

# need_python NAME puts on PATH a virtual environment that holds
# test/requirements/NAME.txt.
need_python() {
	local requirements=test/requirements/$1.txt environment=$RECSYS_CACHE/python-$1
	if ! cmp -s "$requirements" "$environment/requirements.txt"; then
		echo "Installing $requirements" >&2
		need_packages python3-venv python3-dev
		python3 -m venv "$environment"
		"$environment/bin/pip" install --quiet --requirement "$requirements" >&2
		cp "$requirements" "$environment/requirements.txt"
	fi
	PATH=$environment/bin:$PATH
}

# need_conda NAME PACKAGE... installs conda-forge's packages in $RECSYS_CACHE/NAME.
need_conda() {
	local environment=$RECSYS_CACHE/$1
	shift
	[[ $(cat "$environment/packages" 2>/dev/null) != "$*" ]] || return 0
	command -v micromamba >/dev/null ||
		die "This needs micromamba on PATH, to install $* from conda-forge."
	echo "Installing $*" >&2
	rm -rf "$environment"
	micromamba create --quiet --yes --prefix "$environment" --channel conda-forge "$@" >&2
	echo "$*" >"$environment/packages"
}
