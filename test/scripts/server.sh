# shellcheck shell=bash
# Throwaway PostgreSQL servers.
#
# A server is one folder, $SERVER:
#
#   prefix/   a copy of the PostgreSQL installation, with recsys installed in it
#   work/     the data directory, the log and the only socket, closed to others
#
# PostgreSQL finds its libraries and extensions relative to its executable, so
# the copy works wherever it lies and the system's installation is never written.

# shellcheck source=test/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# PostgreSQL refuses to run as root.
as_server_user() {
	if ((EUID == 0)); then
		setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups \
			env --chdir="$SERVER/work" HOME="$SERVER/work" USER=nobody LOGNAME=nobody "$@"
	else
		env --chdir="$SERVER/work" "$@"
	fi
}

give_to_server_user() {
	((EUID != 0)) || chown -R nobody: "$@"
}

# copy_postgresql PREFIX copies the installation, less JIT's bitcode and any
# recsys that it has.  Paths keep their full length, as DESTDIR expects.
copy_postgresql() {
	local environment
	environment=$(dirname "$("$PG_CONFIG" --bindir)")
	rm -rf "$1"
	mkdir -p "$1"

	# conda patches the paths in its binaries, which only it can then move.
	if [[ -d $environment/conda-meta ]]; then
		micromamba create --quiet --yes --prefix "$1$environment" --clone "$environment" >&2
		return
	fi
	"$PG_CONFIG" --bindir --pkglibdir --sharedir | cut -c2- |
		tar --create --directory=/ --exclude=bitcode --exclude='recsys.*' --exclude='recsys--*' \
			--files-from=- | tar --extract --directory="$1"
}

# install_prefix PREFIX [MAKE ARGUMENT...]
install_prefix() {
	copy_postgresql "$1"
	build install PG_CONFIG="$PG_CONFIG" DESTDIR="$1" "${@:2}"
}

# Points PATH and libpq at $SERVER, and at nothing that the caller had set.
use_server() {
	local variable
	for variable in $(compgen -e PG); do
		[[ $variable == PG_* ]] || unset "$variable"
	done
	PATH=$SERVER/prefix$("$PG_CONFIG" --bindir):$PATH
	export PGHOST=$SERVER/work PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
}

make_work_folder() {
	mkdir -p "$SERVER/work"
	chmod 700 "$SERVER/work"
	give_to_server_user "$SERVER/work"
}

create_cluster() {
	make_work_folder
	as_server_user initdb --pgdata=data --username=postgres --auth=trust --encoding=UTF8 \
		--no-locale --no-sync >/dev/null
	cat >>"$SERVER/work/data/postgresql.conf" <<-END
		listen_addresses = ''
		unix_socket_directories = '$SERVER/work'
		timezone = 'UTC'
		fsync = off
		max_prepared_transactions = 2
	END
}

# Starts $SERVER, whose prefix is in place.  Arguments are options of postgres.
# shellcheck disable=SC2120
start_server() {
	use_server
	[[ -f $SERVER/work/data/PG_VERSION ]] || create_cluster
	as_server_user pg_ctl start --silent --pgdata=data --log=server.log --options="$*" ||
		die "$(tail "$SERVER/work/server.log")"
}

# stop_server [MODE]
stop_server() {
	local pg_ctl=(as_server_user "$SERVER/prefix$("$PG_CONFIG" --bindir)/pg_ctl" --pgdata=data)
	if [[ -f $SERVER/work/data/postmaster.pid ]] && "${pg_ctl[@]}" status >/dev/null; then
		"${pg_ctl[@]}" stop --silent --mode="${1:-fast}"
	fi
}

remove_server() {
	stop_server immediate
	rm -rf "$SERVER"
}

# Sets $SERVER to a new folder that goes when the script ends.
temporary_server_folder() {
	SERVER=$(mktemp -d "$RECSYS_CACHE/server.XXXXXX")
	chmod 755 "$SERVER"
	trap remove_server EXIT
}

# Builds recsys and starts a server that lasts as long as the script.
start_temporary_server() {
	need_postgresql
	temporary_server_folder
	install_prefix "$SERVER/prefix"
	start_server
}
