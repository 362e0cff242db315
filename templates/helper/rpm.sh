# move_python DESTDIR LIBDIR
move_python() {
    gather_python "$1" "$2/python3.$(python_minor)/site-packages"
}

# own_libraries DESTDIR VERSION [PACKAGE=PATTERN | PACKAGE!PATTERN]...
# A script for sed, which turns the need for a private library into one for its package.
own_libraries() {
    destdir=$1 version=$2
    shift 2
    private_libraries "$destdir" | while IFS= read -r path; do
        home='' excluded=''
        for rule; do
            package=${rule%%[=!]*} pattern=${rule#*[=!]}
            # shellcheck disable=SC2254
            case $path in $pattern | $pattern/*)
                if [ "$rule" = "$package!$pattern" ]; then excluded="$excluded $package "; fi
                case $excluded in *" $package "*) ;; *) home=$package ;; esac
                ;;
            esac
        done
        if [ -n "$home" ]; then echo "$home ${path##*/}"; fi
    done | sort -u | awk -v version="$version" '
        { needs[$2] = count[$2]++ ? "d" : "s/.*/" $1 " = " version "/" }
        END { for (name in needs) {
            pattern = name; gsub(/[][.*^$\\]/, ".", pattern)
            print "/^" pattern "\\((.*\\)\\{0,1\\}$/" needs[name] } }'
}

# users_script DESTDIR PATTERN...: for %pre, since files cannot belong to a user who comes later.
users_script() {
    destdir=$1
    shift
    echo "systemd-sysusers - <<'END_OF_USERS' || exit"
    for pattern; do
        # shellcheck disable=SC2086
        awk 1 "$destdir"$pattern | sed 's/%/%%/g'
    done
    echo END_OF_USERS
}

# attributes DESTDIR [MODE PATTERN | USER,GROUP PATTERN]...
# Lines for %files, which rpm merges with each file's own.
attributes() {
    destdir=$1
    shift
    while [ $# -gt 0 ]; do
        # shellcheck disable=SC2086
        find "$destdir"$2 -maxdepth 0 ! -type l -printf "$1 %y %p\n"
        shift 2
    done | awk -v start="$destdir" '
        { path = substr($0, length($1 start) + 4); gsub(/[][ "%{}\\]/, "?", path) }
        $2 == "d" { path = "%dir " path }
        path ~ /^\/usr\/share\/(man|info)\// { path = path "*" }
        !(path in mode) { mode[path] = "-"; owner[path] = "-,-" }
        { if ($1 ~ /,/) owner[path] = $1; else mode[path] = $1 }
        END { for (path in mode) print "%attr(" mode[path] "," owner[path] ") " path }' | sort
}

# drop_lto DESTDIR STRIP: only the compiler that wrote it can read LTO bytecode.
drop_lto() {
    find "$1" -type f -name '*.a' -exec grep -qF .gnu.lto_ {} \; \
        -exec "$2" -g -R '.gnu.lto_*' -R '.gnu.debuglto_*' {} +
}
