# shellcheck shell=bash
# Sourced by the other scripts, which each install what they need.

install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not a Debian system. Install the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then
    return
  fi
  if ((EUID != 0)); then
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
  install_missing g++ cmake ninja-build ccache dpkg-dev file tzdata \
    libboost-dev libcctz-dev libcli11-dev libcsv-dev libfmt-dev libicu-dev libjs-dygraphs \
    libkainjow-mustache-dev libtbb-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev \
    coinor-libclp-dev libeigen3-dev libhwy-dev pkgconf libcurl4-openssl-dev \
    libcivetweb-dev libsimdjson-dev libssl-dev prometheus-cpp-dev \
    libbenchmark-dev libgmock-dev libgtest-dev librapidcheck-dev python3
}

# Debian starts Prometheus as a service once it is installed. The tests need only its programs.
install_test_packages() {
  install_missing chromium curl hey openssl poppler-utils prometheus \
    python3-jsonschema python3-simpy3 python3-yaml
}

# Into the folder given. Debian has no Kubernetes servers; conda-forge does.
install_control_plane() {
  if [[ -x $1/bin/kube-apiserver && -x $1/bin/kubectl && -x $1/bin/etcd ]]; then
    return
  fi
  if ! command -v micromamba >/dev/null; then
    echo "--cluster needs micromamba, to install Kubernetes from conda-forge; install it first" >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$PWD/$1" --override-channels --channel conda-forge \
    kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd >&2
}

install_lint_packages() {
  install_missing clang-format-19 clang-tidy-19 flake8 mypy shellcheck
}
