# Shared by the CI scripts.

step() {
    printf '\n== %d:%02d  %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*"
    "$@"
}

# Installs the Debian packages that are missing.
need() {
    local missing=() package sudo=()
    for package; do
        dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints the path of a tool that Debian has no package of. Without optimisation it builds in a fraction of the time.
cargo_tool() {
    local root=${XDG_CACHE_HOME:-$HOME/.cache}/mannerly-ci/$1-$2
    [[ -x $root/bin/$1 ]] || cargo install --quiet --locked --debug --root "$root" "$1@$2" >&2 \
        --config=profile.dev.{debug=false,incremental=false,'package."*".'{opt-level=0,debug-assertions=false}}
    echo "$root/bin/$1"
}

arm_packages=(qemu-system-arm qemu-user binutils procps systemd clang libclang-dev cmake make
    iproute2 dnsmasq-base chrony libfaketime nginx-light mosquitto mosquitto-clients openssl
    gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-arm-linux-gnueabihf libc6-dev-armhf-cross)
arm_programs=$PWD/target/arm

# The release whose programs and data must keep working.
release=5899780
target_dir=${CARGO_TARGET_DIR:-target}
release_source=$target_dir/release-$release

# Runs a cargo command on that release's source. It shares the target folder, so dependencies are not
# built again. A profile of their own keeps cargo from taking its crates for today's.
cargo_in_release() {
    local crate settings=()
    if [[ ! -f $release_source/Cargo.toml ]]; then
        mkdir -p "$release_source"
        git archive "$release" | tar -x -C "$release_source"
    fi
    for crate in mannerly{,-core,-embedded,-std,-extract,-store,-benches,-tests,-c}; do
        settings+=("--config=profile.dev.package.$crate."{opt-level=0,codegen-units=17})
    done
    cargo "${settings[@]}" "$@" --locked --manifest-path "$release_source/Cargo.toml" --target-dir "$target_dir"
}
