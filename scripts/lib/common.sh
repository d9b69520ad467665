# shellcheck shell=bash
# Shared by the project's commands: where things lie, and how they get installed.

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Root's home is closed to the user that root's servers run as.
if ((EUID == 0)); then
	: "${PUSHDOWN_CACHE:=/var/cache/pg_pushdown}"
else
	: "${PUSHDOWN_CACHE:=${XDG_CACHE_HOME:-$HOME/.cache}/pg_pushdown}"
fi
export PUSHDOWN_CACHE
export PYTHONPATH=$ROOT/scripts/lib

die() {
	echo "$0: $*" >&2
	exit 1
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Makes the calling subshell wait for any other that is installing something.
take_install_lock() {
	exec 9<"${BASH_SOURCE[0]}"
	flock 9
}

# Installs those of the named Debian packages that are missing.
need_packages() (
	take_install_lock
	missing=()
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	echo "Installing ${missing[*]}"
	as_root apt-get -qq update
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
		install --no-install-recommends "${missing[@]}" >/dev/null
)

# need_conda NAME SPEC...: has those conda-forge packages in $PUSHDOWN_CACHE/NAME.
need_conda() (
	take_install_lock
	prefix=$PUSHDOWN_CACHE/$1
	shift
	[[ $(cat "$prefix/.specs" 2>/dev/null) != "$*" ]] || return 0
	command -v micromamba >/dev/null || die "micromamba is needed to install $* from conda-forge"
	echo "Installing $* in $prefix"
	rm -rf "$prefix"
	umask 022
	micromamba create --quiet --yes --prefix "$prefix" \
		--override-channels --channel conda-forge "$@" >/dev/null
	echo "$*" >"$prefix/.specs"
)

need_bench_python() {
	need_conda bench-python python=3.11 python-duckdb=1.1 psycopg=3
}

# Completes the PostgreSQL that PG_CONFIG names, by default the system's, with
# what it takes to build and run the extension.
need_postgres() {
	local bindir major

	if [[ -z ${PG_CONFIG:-} ]]; then
		[[ -x $(pg_config --bindir 2>/dev/null)/initdb ]] || need_packages postgresql
		PG_CONFIG=pg_config
	fi
	bindir=$("$PG_CONFIG" --bindir) || die "could not run PG_CONFIG, \"$PG_CONFIG\""
	[[ $("$PG_CONFIG" --version) =~ ^PostgreSQL\ (1[5-8]) ]] ||
		die "PostgreSQL 15 to 18 is needed, but $PG_CONFIG is $("$PG_CONFIG" --version)"
	major=${BASH_REMATCH[1]}
	need_packages gcc libc6-dev make python3-psycopg
	if [[ $bindir == /usr/lib/postgresql/* ]]; then
		need_packages "postgresql-$major" "postgresql-server-dev-$major"
	fi
	# conda-forge keeps the compiler that it builds with beside the server.
	export PG_CONFIG=$bindir/pg_config PATH=$bindir:$PATH
}

# Sets WORK to a temporary folder that lasts as long as the script.
make_work_folder() {
	WORK=$(mktemp -d)
	trap 'rm -rf "$WORK"' EXIT
}

pgxs() {
	make --silent PG_CONFIG="$PG_CONFIG" with_llvm=no "$@"
}

# Runs a target that writes among the server's files.
pgxs_as_owner() {
	if [[ -w $("$PG_CONFIG" --pkglibdir) ]]; then
		pgxs "$@"
	else
		as_root env PATH="$PATH" make --silent PG_CONFIG="$PG_CONFIG" with_llvm=no "$@"
	fi
}

# Builds a copy of the sources in $WORK, so that no two versions share an object.
build_copy() {
	echo "Building for $("$PG_CONFIG" --version)"
	make_work_folder
	tar -C "$ROOT" -c --exclude={.git,dist,results,'.*_cache','*.o','*.bc','*.so'} . |
		tar -C "$WORK" -x --no-same-owner --no-overwrite-dir
	pgxs -C "$WORK" -j "$(nproc)" "$@"
}

install_copy() {
	pgxs_as_owner -C "$WORK" install
}

# Runs a command with PGHOST, PGPORT and PGUSER set to a throwaway server.
with_server() {
	/usr/bin/python3 "$ROOT/scripts/lib/with_server.py" "$@"
}
