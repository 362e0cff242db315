# Keeps the packages to what the build installed. The first argument names a function below.
set -e
export LC_ALL=C

# gather_python DESTDIR FOLDER: build systems disagree on where modules go, and the distro decides.
gather_python() (
    cd "$1"
    for found in usr/lib*/python3*/*-packages usr/lib/*/python3*/*-packages \
        usr/local/lib*/python3*/*-packages; do
        if [ -d "$found" ] && [ "/$found" != "$2" ]; then
            mkdir -p ".$2"
            cp -a "$found/." ".$2"
            rm -rf "$found"
            rmdir -p --ignore-fail-on-non-empty "${found%/*}"
        fi
    done
    # Bytecode holds the time and the place of the build.
    if [ -d ".$2" ]; then find ".$2" -name __pycache__ -prune -exec rm -rf {} +; fi
)

python_minor() {
    python3 -c 'import sys; print(sys.version_info[1])'
}

# linked BUILD: the size and name of each program and library that this build linked.
linked() (
    cd "$1"
    targets=$(ninja -t targets all)
    printf '%s\n' "$targets" | sed -n 's|^\(.*\): [A-Za-z_]*LINKER.*|./\1|p' |
        xargs -r -d '\n' sh -c 'find "$@" -type f -printf "%s %f\n" 2>/dev/null || true' sh
)

# binaries TREE...: the size and path of each ELF file and archive.
binaries() {
    find "$@" -type f -exec head -v -c 4 {} + | tr '\0' 0 |
        awk '/^==> .* <==$/ { path = substr($0, 5, length($0) - 8); getline
                if ($0 == "\177ELF" || $0 == "!<ar") print path }' |
        xargs -r -d '\n' stat -c '%s %n'
}

# set_aside BUILD TREE...: hides prebuilt files from the tools that strip, and notes unusual modes.
set_aside() {
    build=$1 aside=$1/set-aside
    shift
    rm -rf "$aside"
    mkdir "$aside"
    find "$@" ! -type l ! -perm 644 ! -perm 755 -printf '%m %p\n' >"$aside/modes"
    find "$@" ! -type l ! -perm -200 -exec chmod u+w {} +
    linked "$build" >"$aside/linked"
    {
        binaries "$@" | awk -v list="$aside/linked" '
            BEGIN { while ((getline line <list) > 0) linked[line] }
            { path = substr($0, length($1) + 2); name = path; sub(/.*\//, "", name) }
            !(($1 " " name) in linked) { print path }'
        find "$@" -type f -name '*.la'
    } | sort -u | awk '{ print NR, $0 }' >"$aside/files"
    while read -r number path; do mv "$path" "$aside/$number"; done <"$aside/files"
}

# put_back BUILD
put_back() {
    aside=$1/set-aside
    while read -r number path; do
        mkdir -p "${path%/*}"
        mv "$aside/$number" "$path"
    done <"$aside/files"
    while read -r mode path; do
        if [ -e "$path" ]; then chmod "$mode" "$path"; fi
    done <"$aside/modes"
    rm -rf "$aside"
}

# private_libraries TREE: the paths of those that lie outside the loader's own folders.
private_libraries() {
    find "$1/" ! -type d \( -name '*.so' -o -name '*.so.*' \) -printf '/%P\n' | sort |
        grep -Ev '^(/usr)?/lib(64|/[^/]*-linux-gnu[^/]*)?/[^/]*$' || true
}
