# What the scripts that build for other platforms share. Source it from bash, after common.sh.

work=$root/build/platforms

# The dependencies, under the names by which CMake would download them. Of most, only the headers are used,
# and the host's packages have those. Zydis and cpu_features are built from their source packages.
declare -A headers=([XBYAK]=xbyak [SPDLOG]=include/spdlog [FMT]=include/fmt [ZYCORE]=include/Zycore
  [XXHASH]=xxhash.h)

# Uses a private copy of apt's lists, with deb-src switched on, and leaves the system's alone.
gather_sources() {
  [[ ! -f $work/sources/complete || ! -d $work/sources/CPU_FEATURES ]] || return 0
  install_packages dpkg-dev
  rm -rf "$work/sources"
  mkdir -p "$work"/sources/apt/{parts,lists/partial}
  cd "$work/sources"
  local file name options=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/apt/parts"
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)")
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
    if [[ -f $file ]]; then
      sed -E '/^deb-src /d; s/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"apt/parts/${file##*/}"
    fi
  done
  apt-get "${options[@]}" update
  apt-get "${options[@]}" source --download-only zydis cpu-features
  dpkg-source --no-check --extract cpu-features_*.dsc CPU_FEATURES >/dev/null
  dpkg-source --no-check --extract zydis_*.dsc ZYDIS >/dev/null
  for name in "${!headers[@]}"; do
    mkdir -p "$name/include"
    cp -R "/usr/include/${headers[$name]##*/}" "$name/${headers[$name]}"
  done
  touch complete
}

# cross_options SYSTEM PROCESSOR ROOT...
# Sets `options` for CMake. They hide the host's packages, so that the dependencies are built from their sources.
cross_options() {
  local name IFS=';'
  (gather_sources)
  options=(-G Ninja --log-level=WARNING --no-warn-unused-cli -DCMAKE_SYSTEM_NAME="$1" -DCMAKE_SYSTEM_PROCESSOR="$2"
    -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON
    -DCMAKE_FIND_ROOT_PATH="${*:3}" -DCMAKE_FIND_ROOT_PATH_MODE_{PACKAGE,INCLUDE,LIBRARY}=ONLY)
  for name in ZYDIS CPU_FEATURES "${!headers[@]}"; do
    options+=("-DFETCHCONTENT_SOURCE_DIR_$name=$work/sources/$name")
  done
}

# check LABEL COMMAND...
# Runs the command, and adds the label to `failed` if it fails.
failed=()
check() {
  local label=$1
  shift
  printf '%s: ' "$label"
  timeout "${time_limit:-300}" "$@" 2> >(grep -v "TCG doesn't support" >&2) || failed+=("$label")
}
