# shellcheck shell=bash
# Sourced by the project's scripts: installs what is missing and builds. Progress goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

say() { echo "== $*" >&2; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "error: there is no sudo. Run this as root, then try again: $*" >&2
    exit 1
  fi
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

# install_packages NAME...: touches the package manager only if one of them is missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian or Ubuntu; assuming that the equivalents of these are installed: $*"
    return
  fi
  local name missing=()
  for name; do is_installed "$name" || missing+=("$name"); done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_boost() {
  if command -v apt-get >/dev/null; then as_root apt-get update -qq >&2; fi
  if apt-cache show libboost1.81-dev &>/dev/null; then
    install_packages libboost1.81-dev
  else
    install_packages libboost-dev
  fi
}

install_build_packages() {
  install_packages g++ cmake ninja-build pkg-config libfmt-dev zlib1g-dev libzstd-dev libraptor2-dev libxml2-dev \
    libzmq3-dev libcli11-dev libpcre2-dev libicu-dev libmd-dev nlohmann-json3-dev libprotozero-dev \
    librdkafka-dev libtomlplusplus-dev libssl-dev libmosquitto-dev
  # Debian 12's default Boost, 1.74, does not compile as C++20.
  grep -Eqs 'define BOOST_VERSION 1(08[1-9]|09|[1-9])' /usr/include/boost/version.hpp || install_boost
  # libcurl's flavours exclude each other, so one that is already there stays.
  pkg-config --exists libcurl || install_packages libcurl4-gnutls-dev
  # Older releases ship this header in libzmq3-dev, and have no package for it.
  [[ -f /usr/include/zmq.hpp ]] || install_packages cppzmq-dev
}

# Makes .venv hold the pinned Python packages.
install_python_packages() {
  cmp -s "$root/requirements-dev.txt" "$venv/requirements-dev.txt" && return
  local python=python3
  install_packages python3 python3-venv ca-certificates
  if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    install_packages python3.11-venv
    python=python3.11
  fi
  say "Installing Python packages into $venv"
  "$python" -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$root/requirements-dev.txt" >&2
  cp "$root/requirements-dev.txt" "$venv"
}

install_lint_packages() {
  install_build_packages
  install_packages libgtest-dev libgmock-dev python3-dev clang-format-19 clang-tidy-19 shellcheck
  install_python_packages
}

# configure PRESET DIR [CMAKE_OPTION...]
configure() {
  local preset=$1 dir=$2
  shift 2
  # CMake reads these only for a new folder, so one that was configured by hand keeps its choices.
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  if command -v ccache >/dev/null; then
    export CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache
  fi
  say "Configuring $dir"
  cmake -S "$root" --preset "$preset" -B "$dir" --no-warn-unused-cli "$@" >&2
}

# build DIR [TARGET]
build() {
  say "Building ${2:-everything}"
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${2:-all}" >&2
}

# Sets MILLRACE_BIN to an optimised program, which it builds unless that variable names one already.
provide_program() {
  [[ -z ${MILLRACE_BIN:-} ]] || return 0
  local dir=${MILLRACE_BUILD_DIR:-$root/build}
  install_build_packages
  configure release "$dir"
  build "$dir" millrace
  export MILLRACE_BIN=$dir/millrace
}
