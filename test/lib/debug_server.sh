# shellcheck shell=bash
# A PostgreSQL that checks itself, built once from the system's source package.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

# It copies, writes and reads back every tree, and tells Valgrind about palloc.
DEBUG_DEFINES="-DCOPY_PARSE_PLAN_TREES -DWRITE_READ_PARSE_PLAN_TREES -DUSE_VALGRIND"
DEBUG_HOME=$PUSHDOWN_CACHE/debug

# Runs apt-get on the source packages of the system's archives, in this folder.
apt_sources() {
	apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/sources" \
		-o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)" "$@"
}

# Debian's patches would install over the system's server, so they are left out.
unpack_source() (
	make_work_folder
	cd "$WORK" || exit
	mkdir -p sources lists/partial
	shopt -s nullglob
	for file in /etc/apt/sources.lis[t] /etc/apt/sources.list.d/*.{list,sources}; do
		sed -E 's/^(Types: )?deb( |$)/\1deb-src\2/' "$file" >"sources/${file##*/}"
	done
	apt_sources update
	apt_sources source --download-only "$(apt-cache depends postgresql | grep -om1 'postgresql-[0-9]\+')"
	mkdir -p "$1"
	tar -C "$1" --strip-components=1 --no-same-owner -xf ./*.orig.tar.*
)

build_debug_server() (
	echo "Building PostgreSQL with assertions in $DEBUG_HOME"
	umask 022
	rm -rf "$DEBUG_HOME"
	unpack_source "$DEBUG_HOME/source"
	cd "$DEBUG_HOME/source" || exit
	./configure --quiet --prefix="$DEBUG_HOME" --enable-cassert --enable-debug --with-icu \
		--without-readline --without-zlib CFLAGS=-Og CPPFLAGS="$DEBUG_DEFINES"
	make --silent -j "${JOBS:-$(nproc)}"
	for part in . src/test/isolation contrib/{auto_explain,citext,pg_stat_statements,postgres_fdw}; do
		make --silent -C "$part" install
	done
	touch "$DEBUG_HOME/.complete"
)

# Points PG_CONFIG at that server.
need_debug_server() {
	need_packages gcc libc6-dev make bison flex perl pkg-config libicu-dev valgrind bzip2 dpkg-dev
	[[ -e $DEBUG_HOME/.complete ]] || build_debug_server
	PG_CONFIG=$DEBUG_HOME/bin/pg_config
	need_postgres
}

# Builds the extension with the given compiler options, and installs it in a copy
# of that server that lasts as long as the script.
install_in_debug_copy() {
	need_debug_server
	build_copy all COPT="$1"
	chmod 755 "$WORK"
	mkdir "$WORK/server"
	cp -a "$DEBUG_HOME"/{bin,include,lib,share} "$WORK/server"
	PG_CONFIG=$WORK/server/bin/pg_config
	PATH=$WORK/server/bin:$PATH
	install_copy
}
