# shellcheck shell=bash
# Puts pinned development tools on the PATH. Source it. They come from conda-forge
# through micromamba, or from Go modules, into a cache folder that IBID_TOOLS moves.

# As the release is built, so that all scripts share one set of compiled packages.
export CGO_ENABLED=0 GOFLAGS=${GOFLAGS:--trimpath}

cache=${IBID_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/ibid-dev}

# need NAME=VERSION...
need() {
  local prefix
  prefix=$cache/tools/$(tr ' =' '_-' <<<"$*")
  if [[ ! -e $prefix/.complete ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "micromamba is needed to install $*: see https://mamba.readthedocs.io" >&2
      return 1
    fi
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
    touch "$prefix/.complete"
  fi
  PATH=$prefix/bin:$PATH
}

# need_go PACKAGE@VERSION. A tool in go.mod would be in the module graph of every importer.
need_go() {
  local prefix=$cache/tools/${1##*/}
  if [[ ! -e $prefix/.complete ]]; then
    GOBIN=$prefix/bin go install "$1"
    touch "$prefix/.complete"
  fi
  PATH=$prefix/bin:$PATH
}

# need_ibid builds the program, unless IBID_TEST_BIN names it already. It goes inside
# the module, because only there does "go test" notice that a file has changed.
need_ibid() {
  [[ -z ${IBID_TEST_BIN:-} ]] || return 0
  export IBID_TEST_BIN=$PWD/build/ibid
  go build -o "$IBID_TEST_BIN" ./cmd/ibid
}

# need_debian COMMAND PACKAGE... installs a missing command, if it can: as root on Debian.
need_debian() {
  if ! command -v "$1" >/dev/null && [[ $(id -u) == 0 ]]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${@:2}" >/dev/null
  fi
}

# need_promtool unpacks it from Debian's or Ubuntu's package, since conda-forge's prometheus lacks it.
# To install that package would also start a server.
need_promtool() {
  local prefix=$cache/tools/promtool
  if ! command -v promtool >/dev/null && [[ ! -e $prefix/.complete ]]; then
    rm -rf "$prefix" && mkdir -p "$prefix/bin"
    [[ $(id -u) != 0 ]] || apt-get update -qq
    # Later releases have a package of that name.
    (cd "$prefix" && { apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; })
    dpkg-deb --fsys-tarfile "$prefix"/*.deb | tar -x -C "$prefix/bin" --strip-components 3 ./usr/bin/promtool
    touch "$prefix/.complete"
  fi
  PATH=$PATH:$prefix/bin
}

need_node() { need nodejs=24.16.0; }

need_python() { need python=3.11.15; }

# pip_install VENV PACKAGE==VERSION... installs once for each list of packages.
pip_install() {
  local venv=$1
  shift
  [[ $(cat "$venv/.complete" 2>/dev/null) == "$*" && -e $venv/bin/python ]] && return
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: "$@"
  echo "$*" >"$venv/.complete"
}

# need_frameworks VENV installs the frameworks that the Python adapters are checked and tested with.
need_frameworks() {
  local pinned
  mapfile -t pinned <client/python/test/frameworks.txt
  # The linter and the tests may ask at the same time.
  mkdir -p "$(dirname "$1")"
  (flock 9; need_python; pip_install "$1" "${pinned[@]}") 9>"$1.lock"
}

need_buf() {
  need buf=1.66.0 golangci-lint=2.12.2
  need_go google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2
}

# npm_install DIR PACKAGE@VERSION... installs once for each list of packages.
npm_install() {
  local dir=$1
  shift
  [[ $(cat "$dir/.complete" 2>/dev/null) == "$*" ]] && return
  rm -rf "$dir" && mkdir -p "$dir"
  npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund --loglevel error "$@"
  echo "$*" >"$dir/.complete"
}

# need_host installs a pinned agent host below IBID_HOSTS.
need_host() {
  export IBID_HOSTS=${IBID_HOSTS:-$cache/hosts}
  PATH=$PATH:/usr/sbin:/sbin need_debian ip iproute2
  mkdir -p "$IBID_HOSTS/$1"
  "client/$1/test/install" "$IBID_HOSTS/$1"
}

# on_loopback runs a command with no other network.
on_loopback() {
  local isolate=(unshare --net)
  [[ $(id -u) == 0 ]] || isolate+=(--map-root-user)
  PATH=$PATH:/usr/sbin:/sbin "${isolate[@]}" sh -c 'ip link set lo up && exec "$@"' sh "$@"
}
