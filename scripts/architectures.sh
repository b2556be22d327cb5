# shellcheck shell=bash
# Sourced, after packages.sh, by the scripts that build for amd64 or arm64.

case $(uname -m) in
  x86_64) native=amd64 ;;
  aarch64) native=arm64 ;;
  *) native=$(uname -m) ;;
esac

# The preset that builds for an architecture, which is also the name of its folder in build/.
preset_for() {
  if [[ $1 == "$native" ]]; then
    echo release
  elif [[ $1 == arm64 ]]; then
    echo arm64
  else
    echo "This $native machine cannot build for '$1'. Any can build for itself, or for arm64." >&2
    return 2
  fi
}

architecture_of_program() {
  case $(LC_ALL=C readelf --file-header "$1") in
    *X86-64*) echo amd64 ;;
    *AArch64*) echo arm64 ;;
    *)
      echo "$1 is not a program for amd64 or arm64. Name one that scripts/build made." >&2
      return 2
      ;;
  esac
}

triplet_of() {
  dpkg-architecture --host-arch "$1" --query DEB_HOST_MULTIARCH 2>/dev/null
}

# unpack_system FOLDER ARCHITECTURE DEPENDENCY...: unpacks the packages and all that they need.
# apt keeps another architecture's lists in build/, so that this machine's stay as they are.
unpack_system() (
  local folder=$1 architecture=$2 state=$PWD/build/apt-$2 libraries
  shift 2
  if [[ $architecture == "$native" ]]; then
    as_root apt-get update -qq >&2
  else
    mkdir -p "$state/lists/partial"
    export APT_CONFIG=$state/apt.conf
    cat >"$APT_CONFIG" <<END
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Sandbox::User "$(id -un)";
Dir::Cache "$state";
Dir::State::lists "$state/lists";
END
    apt-get update -qq -o Dir::State::status=/dev/null >&2
  fi
  unpack_packages "$folder" /dev/null "$@"

  # The packages' own scripts would have made these links.
  libraries=$folder/usr/lib/$(triplet_of "$architecture")
  find "$libraries" -mindepth 2 -regex '.*/lib\(blas\|lapack\)\.so\(\.3\)?' \
    -exec ln -s --relative {} "$libraries" \;
)

# An absolute link would lead out of the folder, to this machine's own files.
make_links_relative() {
  local link
  while IFS= read -r -d '' link; do
    ln -sfn "$(realpath -m --no-symlinks --relative-to="${link%/*}" "$1$(readlink "$link")")" "$link"
  done < <(find "$1" -lname '/*' -print0)
}

# for_architecture ARCHITECTURE COMMAND...: runs it so that dpkg's tools work for that architecture.
for_architecture() {
  DEB_HOST_ARCH=$1 DEB_HOST_GNU_TYPE=$(triplet_of "$1") "${@:2}"
}

# What cmake/arm64.cmake needs.
install_cross_packages() {
  local sysroot=build/sysroot-arm64 wanted=(libstdc++-12-dev "${libraries_to_build_with[@]:?}")
  install_missing g++-aarch64-linux-gnu qemu-user
  if [[ -f $sysroot/packages && $(<$sysroot/packages) == "${wanted[*]}" ]]; then
    return
  fi
  rm -rf $sysroot
  mkdir -p $sysroot/DEBIAN
  unpack_system $sysroot arm64 "${wanted[@]}"
  make_links_relative $sysroot
  echo "${wanted[*]}" >$sysroot/packages
}
