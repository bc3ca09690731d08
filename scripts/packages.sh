# shellcheck shell=bash
# Sourced by the other scripts, from the project's root: finds what is missing and installs it.

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

as_root() {
  if [[ $EUID -eq 0 ]]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "This needs root, and there is no sudo. As root, run: $*" >&2
    exit 2
  fi
}

update_package_lists() {
  [[ -n ${package_lists_are_fresh:-} ]] || as_root apt-get update -qq >&2
  package_lists_are_fresh=1
}

# A need is PACKAGE, or COMMAND=PACKAGE where any copy on the PATH will do. PACKAGE may list
# alternatives with |, best first, where Debian releases differ.
is_met() {
  if [[ $1 == *=* ]]; then
    command -v "${1%%=*}" >/dev/null
    return
  fi
  local package packages
  IFS='|' read -ra packages <<<"$1"
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] && return
  done
  return 1
}

first_available() {
  local package packages
  IFS='|' read -ra packages <<<"$1"
  for package in "${packages[@]}"; do
    [[ -n $(apt-cache madison "$package") ]] && break
  done
  echo "$package"
}

need() {
  local wanted missing=() packages=()
  for wanted in "$@"; do
    is_met "$wanted" || missing+=("${wanted#*=}")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! has_apt; then
    echo "There is no apt here. If the next step fails, install your system's versions of:" >&2
    printf '  %s\n' "${missing[@]}" >&2
    return 0
  fi
  update_package_lists
  for wanted in "${missing[@]}"; do
    packages+=("$(first_available "$wanted")")
  done
  echo "Installing what is missing: ${packages[*]}" >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove \
    --no-install-recommends "${packages[@]}" >/dev/null && return
  echo "apt could not install them without removing anything. (Debian 12's Boost 1.81 conflicts" >&2
  echo "with libboost1.74-dev.) To see its plan and decide, run: apt-get install ${packages[*]}" >&2
  exit 2
}

# Puts one program of a package on the PATH without installing the package, which would also
# start it as a service.
need_unpacked() {
  local package file=$2 tools=$PWD/build/tools
  export PATH=$PATH:$tools:/usr/sbin
  command -v "${file##*/}" >/dev/null && return
  if ! has_apt; then
    echo "There is no apt here. Install ${file##*/}, from your system's packages." >&2
    return 0
  fi
  update_package_lists
  package=$(first_available "$1")
  echo "Unpacking ${file##*/} from the $package package into build/tools" >&2
  mkdir -p "$tools"
  (
    cd "$tools" || exit
    apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package"
    dpkg-deb --fsys-tarfile "$package"_*.deb | tar -x --transform 's|.*/||' "./$file"
    rm "$package"_*.deb
  )
}

# Installs a conda-forge package into build/tools/PACKAGE, with any others that are named, if there
# is a micromamba.
need_from_conda() {
  local prefix=$PWD/build/tools/$1
  [[ ! -d $prefix ]] || return 0
  if command -v micromamba >/dev/null; then
    micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2
  else
    echo "There is no micromamba to install conda-forge's $1 with, so it is left out." >&2
  fi
}

need_for_building() {
  need g++=g++ cmake=cmake ninja=ninja-build pkg-config=pkg-config wrk=wrk \
    libuv1-dev libssl-dev zlib1g-dev libcli11-dev libfmt-dev libjs-chart.js 'libllhttp-dev|node-llhttp' \
    'libboost-json1.81-dev|libboost-json-dev' 'libboost-url1.81-dev|libboost-url-dev'
}

need_node_modules() {
  need node=nodejs npm=npm
  if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
    npm ci --no-audit --no-fund --loglevel=error >&2
  fi
}

# The packages that the watcher is tested on. One is a native addon, which compiles soonest
# unoptimised, and needs Node's headers.
need_watched_packages() {
  local prefix=tests/watch/packages
  [[ ! $prefix/node_modules/.package-lock.json -nt $prefix/package-lock.json ]] || return 0
  need make=make
  npm ci --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel=error >&2
  CFLAGS=-O0 CXXFLAGS=-O0 JOBS=max npm_config_nodedir=$(node -p 'path.resolve(process.execPath, "../..")') \
    npm run build-release --prefix "$prefix/node_modules/better-sqlite3" >/dev/null 2>&1 ||
    echo "better-sqlite3 did not compile, so its test is left out." >&2
}

need_python_servers() {
  need python3-fastapi python3-uvicorn python3-uvloop python3-aiohttp python3-gunicorn
  need_from_conda python 'python>=3.14' fastapi-core uvicorn uvloop # the newest that has them all
}

need_for_testing() {
  need_for_building
  need libgtest-dev libgmock-dev curl=curl python3=python3 ab=apache2-utils openssl=openssl pgrep=procps \
    chromium=chromium firefox-esr=firefox-esr
  need_from_conda nodejs # the newest, beside Debian's
  need_unpacked nginx usr/sbin/nginx
  need_unpacked 'promtool|prometheus' usr/bin/promtool
  need_node_modules
  need_watched_packages
  need_python_servers
}
