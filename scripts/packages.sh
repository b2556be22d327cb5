# shellcheck shell=bash
# Sourced by the other scripts, which each install what they need.

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    sudo "$@"
  fi
}

install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not a Debian system. Install the equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then
    return
  fi
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

libraries_to_build_with=(
  libboost-dev libboost-filesystem-dev libcctz-dev libcli11-dev libcsv-dev libfmt-dev
  libicu-dev libjs-dygraphs libkainjow-mustache-dev libtbb-dev libyaml-cpp-dev
  nlohmann-json3-dev zlib1g-dev
  coinor-libclp-dev libeigen3-dev libhwy-dev libcurl4-openssl-dev
  libcivetweb-dev libsimdjson-dev libssl-dev prometheus-cpp-dev
  libbenchmark-dev libgmock-dev libgtest-dev librapidcheck-dev
)

install_build_packages() {
  install_missing g++ cmake ninja-build ccache dpkg-dev file tzdata pkgconf python3 \
    "${libraries_to_build_with[@]}"
}

install_test_packages() {
  install_missing chromium curl hey openssl poppler-utils \
    python3-jsonschema python3-simpy3 python3-yaml
  unpack_prometheus build/prometheus
}

# Into the folder given. Installing Debian's package would start a service on port 9090, and the
# tests need only its two programs.
unpack_prometheus() {
  if [[ -x $1/usr/bin/prometheus && -x $1/usr/bin/promtool ]]; then
    return
  fi
  if ! command -v dpkg-deb >/dev/null; then
    echo "This is not a Debian system. Put prometheus and promtool on the PATH." >&2
    return
  fi
  echo "Unpacking prometheus into $1" >&2
  as_root apt-get update -qq >&2
  mkdir -p "$1"
  (
    cd "$1" || exit
    rm -f prometheus_*.deb
    apt-get download -qq prometheus >&2
    dpkg-deb --extract prometheus_*.deb .
    rm prometheus_*.deb
  )
}

# list_libraries PACKAGE FOLDER: adds to the lists there, from which dpkg-shlibdeps learns the
# package and version that a library's user must depend on.
list_libraries() {
  local control list
  control=$(mktemp -d)
  dpkg-deb --control "$1" "$control"
  for list in shlibs symbols; do
    if [[ -f $control/$list ]]; then
      cat "$control/$list" >>"$2/$list"
    fi
  done
  rm -r "$control"
}

# unpack_packages FOLDER STATUS DEPENDENCY...: unpacks the packages, and all that they need beyond
# those in dpkg's file STATUS. None of their scripts runs, so no service starts. If FOLDER/DEBIAN
# exists, their libraries are listed there.
unpack_packages() {
  local folder=$1 status=$2 downloads package
  shift 2
  echo "Unpacking packages into $folder" >&2
  mkdir -p "$folder/var/lib/dpkg"
  downloads=$(mktemp -d)
  apt-get satisfy -y -qq --download-only --no-install-recommends \
    -o Dir::State::status="$status" -o Dir::Cache="$downloads" -o Dir::Cache::archives=. \
    -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)" "$@" >&2
  for package in "$downloads"/*.deb; do
    [[ -f $package ]] || continue
    dpkg-deb --extract "$package" "$folder"
    # Scanners for known faults read this list.
    printf '%s\nStatus: install ok installed\n\n' "$(dpkg-deb --field "$package")" \
      >>"$folder/var/lib/dpkg/status"
    if [[ -d $folder/DEBIAN ]]; then
      list_libraries "$package" "$folder/DEBIAN"
    fi
  done
  rm -r "$downloads"
}

# unpack_programs FOLDER PACKAGE...: for programs that run on this machine, with its libraries.
unpack_programs() {
  local folder=$1
  shift
  if [[ -f $folder/packages && $(<"$folder/packages") == "$*" ]]; then
    return
  fi
  as_root apt-get update -qq >&2
  unpack_packages "$folder" /var/lib/dpkg/status "$@"
  echo "$*" >"$folder/packages"
}

# pack_image ARCHIVE TAG FOLDER [FLAG...]: an OCI archive of the folder's files. The flags are
# those of `umoci config`.
pack_image() {
  local archive=$1 tag=$2 folder=$3 work
  shift 3
  unpack_programs build/umoci umoci
  local PATH=$PWD/build/umoci/usr/bin:$PATH
  work=$(mktemp -d)
  tar --create --file "$work/layer.tar" --owner=0 --group=0 --numeric-owner --sort=name \
    --mode=a+rX,ug-s --directory "$folder" .
  umoci init --layout "$work/oci"
  umoci new --image "$work/oci:$tag"
  umoci raw add-layer --image "$work/oci:$tag" "$work/layer.tar"
  umoci config --image "$work/oci:$tag" --config.env PATH=/usr/bin:/bin "$@"
  umoci gc --layout "$work/oci"
  tar --create --file "$archive" --directory "$work/oci" oci-layout index.json blobs
  rm -r "$work"
}

# Into the folder given. Debian has no Kubernetes servers; conda-forge does.
install_control_plane() {
  if [[ -x $1/bin/kube-apiserver && -x $1/bin/kubectl && -x $1/bin/etcd && -x $1/bin/helm ]]; then
    return
  fi
  if ! command -v micromamba >/dev/null; then
    echo "These tests need micromamba, to install Kubernetes from conda-forge; install it first" >&2
    exit 1
  fi
  local action=create
  if [[ -d $1/conda-meta ]]; then
    action=install
  fi
  micromamba "$action" --yes --quiet --prefix "$PWD/$1" --override-channels --channel conda-forge \
    kubernetes-server=1.34.3 kubernetes-node=1.34.3 kubernetes-client=1.34.3 etcd \
    kubernetes-helm=4.2.0 >&2
}

install_lint_packages() {
  install_missing clang-format-19 clang-tidy-19 flake8 mypy shellcheck
}
