#!/bin/sh
# Installs those of the named tools that are missing, with this machine's package manager.
#
#   scripts/install-tools.sh redis jdk maven cc chromium promtool
set -eu

say() { echo "orderflow: $*" >&2; }
fail() { say "$*"; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }

# Runs javac, because macOS has a stub of that name. Homebrew keeps its JDK off the PATH.
has_jdk() {
  for bin in "${JAVA_HOME:+$JAVA_HOME/bin/}" "" /opt/homebrew/opt/openjdk/bin/ /usr/local/opt/openjdk/bin/; do
    "${bin}javac" -version >/dev/null 2>&1 && return 0
  done
  return 1
}

has_chromium() {
  has chromium || has chromium-browser || has google-chrome ||
    [ -d /Applications/Chromium.app ] || [ -d "/Applications/Google Chrome.app" ]
}

is_installed() {
  case $1 in
    redis) has redis-server ;;
    jdk) has_jdk ;;
    maven) has mvn ;;
    cc) [ "$(uname)" = Darwin ] || has "$(go env CC)" ;; # only on Linux does the race detector need one
    chromium) has_chromium ;;
    promtool) has promtool ;;
    *) fail "unknown tool $1: choose from redis, jdk, maven, cc, chromium and promtool" ;;
  esac
}

missing_of() {
  for tool; do
    is_installed "$tool" || printf ' %s' "$tool"
  done
}

package_manager() {
  candidates="apt-get dnf pacman apk zypper"
  [ "$(uname)" != Darwin ] || candidates=brew
  for candidate in $candidates; do
    has "$candidate" && echo "$candidate" && return 0
  done
  return 1
}

# Older releases have promtool only in the server's package.
apt_promtool() { apt-cache show promtool >/dev/null 2>&1 && echo promtool || echo prometheus; }

packages_for() {
  case $manager:$1 in
    apt-get:redis) echo redis-server ;;
    pacman:redis) echo valkey ;; # Arch's replacement, which provides redis-server
    apt-get:jdk) echo default-jdk-headless ;;
    dnf:jdk | zypper:jdk) echo java-devel ;;
    pacman:jdk) echo jdk-openjdk ;;
    apk:jdk) echo openjdk17-jdk ;;
    brew:jdk) echo openjdk ;;
    apt-get:cc) echo gcc libc6-dev ;;
    apk:cc) echo gcc musl-dev ;;
    *:cc) echo gcc ;;
    apt-get:promtool) apt_promtool ;;
    dnf:promtool) echo /usr/bin/promtool ;; # the package's name differs between releases
    zypper:promtool) echo golang-github-prometheus-prometheus ;;
    *:promtool) echo prometheus ;;
    *) echo "$1" ;;
  esac
}

install_command() {
  packages=
  for tool; do
    packages="$packages $(packages_for "$tool")"
  done
  case $manager in
    apt-get) printf %s "apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -y -qq -o DPkg::Lock::Timeout=300 --no-install-recommends$packages" ;;
    dnf) printf %s "dnf install -y$packages" ;;
    pacman) printf %s "pacman -S --needed --noconfirm$packages" ;;
    apk) printf %s "apk add$packages" ;;
    zypper) printf %s "zypper --non-interactive install$packages" ;;
    brew) printf %s "brew install$packages" ;;
  esac
  # Debian's packages start system-wide servers. Orderflow runs its own Redis, and needs no Prometheus.
  [ "$manager" = apt-get ] && has systemctl || return 0
  for package in $packages; do
    case $package in
      redis-server | prometheus)
        printf %s " && systemctl disable $package"
        [ ! -d /run/systemd/system ] || printf %s " --now"
        ;;
    esac
  done
}

# sudo may ask for a password only where someone can type it.
can_sudo() { has sudo && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }; }

install_tools() {
  manager=$(package_manager) || fail "missing: $*. Found no package manager that I know (on macOS, Homebrew): install them and try again"
  command=$(install_command "$@")
  if [ "$manager" = brew ] || [ "$(id -u)" = 0 ]; then
    as_root=
  elif can_sudo; then
    as_root=sudo
  else
    elevate="su -c"
    ! has sudo || elevate="sudo sh -c"
    fail "missing: $*. Installing needs root: run this, then try again

  $elevate '$command'
"
  fi
  say "installing $* with: $command"
  $as_root sh -c "$command" || fail "could not install $*"
  still_missing=$(missing_of "$@")
  [ -z "$still_missing" ] || fail "installed, but still not on the PATH:$still_missing"
}

check_redis_version() {
  major=$(redis-server --version | sed -n 's/.* v=\([0-9]*\).*/\1/p')
  [ "${major:-0}" -ge 7 ] ||
    fail "$(command -v redis-server) is older than Redis 7. Put a newer one first on the PATH: see https://redis.io/downloads/"
}

missing=$(missing_of "$@")
# shellcheck disable=SC2086 # one word for each tool
[ -z "$missing" ] || install_tools $missing
case " $* " in *" redis "*) check_redis_version ;; esac
