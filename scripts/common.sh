# What the scripts share: the lists of packages, their installation, and the build. Source it from bash.
# Progress goes to stderr, which leaves stdout to the program that a script runs.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

library_packages=(g++ cmake ninja-build pkg-config
  libxbyak-dev libcpu-features-dev libspdlog-dev libxxhash-dev libzydis-dev libcli11-dev)
example_packages=(libpng-dev libtbb-dev)
test_packages=(libgtest-dev libgmock-dev libbenchmark-dev libpixman-1-dev liborc-0.4-dev libyuv-dev
  binutils gdb qemu-user valgrind)
video_packages=(libavcodec-dev libavformat-dev libavutil-dev libswscale-dev libzimg-dev)
test_packages+=("${video_packages[@]}")
python_packages=(python3-dev python3-numpy python3-pil python3-pytest pybind11-dev)
# The Python that those packages are for, which need not be the first on the PATH.
system_python=$(PATH=/usr/bin:$PATH command -v python3 || echo /usr/bin/python3)
python_options=(-DLOOPSMITH_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$system_python")
# Not in every release. Whatever needs one of these is left out without it.
optional_test_packages=(clang-19 llvm-19)
lint_packages=(clang-format-19 clang-tidy-22 python3)

say() { echo "${0##*/}: $*" >&2; }

fail() {
  say "$@"
  exit 1
}

is_installed() { dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed; }

is_available() { [[ $(LC_ALL=C apt-cache policy "$1" 2>/dev/null) =~ Candidate:\ [0-9] ]]; }

apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes "$@" >&2
}

# install_packages REQUIRED... [--optional OPTIONAL...]
# Names the missing packages and installs them.
install_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    say "this is not Debian or Ubuntu, so assuming that the equivalents of these are installed: ${*/#--optional/}"
    return
  fi

  local package missing=() optional=() into=missing
  for package in "$@"; do
    if [[ $package == --optional ]]; then
      into=optional
    elif ! is_installed "$package"; then
      if [[ $into == missing ]]; then missing+=("$package"); else optional+=("$package"); fi
    fi
  done

  if ((${#missing[@]} > 0)); then
    say "missing packages: ${missing[*]}"
    ((EUID == 0)) || command -v sudo >/dev/null ||
      fail "there is no sudo; as root, run: apt-get update && apt-get install ${missing[*]}"
    apt_get update || say "could not update the package lists; trying those at hand"
    apt_get install --no-install-recommends "${missing[@]}" || fail "could not install: ${missing[*]}"
  fi
  for package in "${optional[@]}"; do
    say "missing optional package: $package"
    { is_available "$package" && apt_get install --no-install-recommends "$package"; } ||
      say "going on without $package"
  done
}

# configure PRESET [CMAKE_OPTION...]
# Prints nothing but warnings and errors.
configure() {
  local preset=$1
  shift
  (cd "$root" && cmake --preset "$preset" --log-level=WARNING "$@" >/dev/null) || fail "CMake failed"
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  ninja -C "$root/build/$preset" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@" >&2 || fail "the build failed"
}
