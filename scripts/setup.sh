#!/usr/bin/env bash
# Installs whichever Debian or Ubuntu packages are missing, and does nothing if none is.
# Usage: setup.sh [build|test|lint]   Each level includes those before it.
#        setup.sh python              What `pip install` needs.
set -euo pipefail

level=${1:-test}
readonly OLDEST_BOOST=1.81

packages=(g++ make cmake ninja-build ccache libcli11-dev libfmt-dev libhwy-dev libtomlplusplus-dev libyaml-dev
  librapidcheck-dev libeigen3-dev zlib1g-dev liblz4-dev libzstd-dev)
case $level in
  build) ;;
  python) packages+=(python3-dev python3-venv git) ;;
  test | lint) packages+=(libgtest-dev libgmock-dev python3 libbenchmark-dev) ;;
  *) echo "usage: $0 [build|python|test|lint]" >&2 && exit 2 ;;
esac
# The tests of the HIP back end need these, and skip where a release has none.
optional=()
[[ $level == build || $level == python ]] || optional=(llvm-22 lld-22 libamdhip64-dev)
[[ $level != lint ]] || optional+=(mlir-22-tools clang-22 libclang-rt-22-dev)
# Other versions format and warn differently.
[[ $level != lint ]] || packages+=(clang-format-14 clang-tidy-22 python3-dev python3-venv)
# A test opens the HTML report in a browser. Ubuntu's package only installs a snap, which that test
# cannot use; there it takes google-chrome, or skips.
if [[ $level == lint ]] && grep -qsx 'ID=debian' /etc/os-release; then packages+=(chromium); fi

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu. Make sure that you have Boost $OLDEST_BOOST or later, and" \
    "what those call: ${packages[*]}" >&2
  exit 0
fi

installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' |
  sed -n 's/^installed //p')

# Of the package names on standard input, prints the oldest Boost.JSON that is recent enough.
# It depends on the rest of Boost that gpusim uses.
pick_boost() {
  local versions version
  mapfile -t versions < <(sed -nE 's/^libboost-json([0-9.]+)-dev( .*)?$/\1/p' | sort -V)
  for version in "${versions[@]}"; do
    if dpkg --compare-versions "$version" ge $OLDEST_BOOST; then
      echo "libboost-json$version-dev"
      return
    fi
  done
}

# Prints the package's name, without its version if this release does not have that one.
available_name() {
  if [[ -n $(apt-cache madison "$1") ]]; then echo "$1"; else echo "${1%-[0-9][0-9]}"; fi
}

# Prints the optional packages that are not installed, and that this release has.
missing_optional() {
  local package
  for package in "${optional[@]}"; do
    grep -qxF "$package" <<<"$installed" || [[ -z $(apt-cache madison "$package") ]] || echo "$package"
  done
}

missing=()
for package in "${packages[@]}"; do
  grep -qxF "$package" <<<"$installed" || grep -qxF "$(available_name "$package")" <<<"$installed" ||
    missing+=("$package")
done
installed_boost=$(pick_boost <<<"$installed")
if [[ ${#missing[@]} -eq 0 && -n $installed_boost ]]; then
  [[ -n $(missing_optional) ]] || exit 0
  [[ $EUID -eq 0 ]] || command -v sudo >/dev/null || exit 0
fi

as_root=(env DEBIAN_FRONTEND=noninteractive)
if [[ $EUID -ne 0 ]]; then
  command -v sudo >/dev/null || { echo "Packages are missing: run $0 $level as root." >&2 && exit 1; }
  as_root=(sudo "${as_root[@]}")
fi
# One unreachable third-party source should not stop us.
"${as_root[@]}" apt-get update -qq || true

for i in "${!missing[@]}"; do missing[i]=$(available_name "${missing[i]}"); done
mapfile -t -O ${#missing[@]} missing < <(missing_optional)
if [[ -z $installed_boost ]]; then
  # Boost's versions exclude each other, so the release's default goes first.
  boost=$(apt-cache depends libboost-json-dev 2>/dev/null | sed -n 's/.*Depends: //p' | pick_boost) || true
  [[ -n $boost ]] || boost=$(apt-cache search --names-only '^libboost-json' | pick_boost)
  [[ -n $boost ]] || { echo "This release has no Boost $OLDEST_BOOST or later." >&2 && exit 1; }
  missing+=("$boost")
fi

echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
