move_python() {
    gather_python "$1" /usr/lib/python3/dist-packages
}

# The folders of the packages that this run of dh makes.
trees() {
    for package in $(dh_listpackages); do
        if [ -d "debian/$package" ]; then echo "debian/$package"; fi
    done
}

# Policy wants changelogs compressed. Other documents may be data that a program opens by name.
compress() {
    dh_compress -Xusr/share/doc/ -Xusr/share/fonts/
    for tree in $(trees); do
        for name in changelog changelog.Debian "changelog.Debian.$DEB_HOST_ARCH" NEWS.Debian; do
            file=$tree/usr/share/doc/${tree#debian/}/$name
            if [ -f "$file" ] && [ ! -L "$file" ]; then gzip -9nf "$file"; fi
        done
    done
}

# dh_install keeps the modes of what it copies, but not those of the folders above.
keep_modes() {
    for tree in $(trees); do
        find "$tree" -type f \( -name '*.so' -o -name '*.so.[0-9]*' \) -exec chmod a-x {} +
        find debian/tmp/ -mindepth 1 -type d ! -perm 755 -printf '%m %P\n' |
            while read -r mode path; do
                if [ -d "$tree/$path" ]; then chmod "$mode" "$tree/$path"; fi
            done
        # Every folder has inherited this bit from the checkout.
        if [ -g debian ]; then find "$tree" -type d -exec chmod g-s {} +; fi
    done
}

# strip_linked BUILD [OPTION...]: dh_strip, for what this build linked.
strip_linked() {
    folders=$(trees)
    [ -n "$folders" ] || return 0
    # shellcheck disable=SC2086
    set_aside "$1" $folders
    shift
    dh_strip "$@"
    put_back "$build"
    # One binary in two packages would give both debug packages the same file.
    find debian/.debhelper -path '*/dbgsym-root/*.debug' -printf '%f %p\n' | sort |
        awk 'seen[$1]++ { print $2 }' | xargs -r rm
    for root in debian/.debhelper/*/dbgsym-root; do
        if [ -d "$root" ]; then find "$root" -type d -empty -delete; fi
        if [ ! -d "$root/usr/lib/debug" ]; then rm -rf "$root"; fi
    done
}

# offer_public [OPTION...]: dh_makeshlibs, for the libraries that the loader finds.
offer_public() {
    for tree in $(trees); do private_libraries "$tree" | sed "s|^|-X$tree|"; done |
        xargs -d '\n' sh -c 'dh_makeshlibs "$@" '"$*" sh
}

# find_libraries PACKAGE...: dh_shlibdeps, where any of these may hold a private library.
find_libraries() {
    list=debian/.debhelper/private-libraries overrides=debian/.debhelper/shlibs.private
    for package; do
        if [ -d "debian/$package" ]; then
            private_libraries "debian/$package" | sed "s|\(.*\)/|$package \1 |"
        fi
    done >"$list"
    if [ -f debian/shlibs.local ]; then cat debian/shlibs.local; fi >"$overrides"
    sed -n -e 's/.* \(.*\)\.so\.\(.*\)$/\1 \2/p' -e 's/.* \(.*\)-\([0-9].*\)\.so$/\1 \2/p' \
        "$list" >>"$overrides"
    sed 's|^\([^ ]*\) \(.*\) [^ ]*$|-ldebian/\1\2|' "$list" | sort -u |
        xargs -d '\n' dh_shlibdeps -- "-L$overrides"
    for tree in $(trees); do
        find "$tree" -type f -exec readelf -d {} + 2>/dev/null |
            sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u |
            awk -v list="$list" -v own="${tree#debian/}" '
                BEGIN { while ((getline <list) > 0) if (!($NF in home) || $1 == own) home[$NF] = $1 }
                ($0 in home) && home[$0] != own { found = found home[$0] " (= ${binary:Version}), " }
                END { print "shlibs:Siblings=" found }' >>"$tree.substvars"
    done
}

# need_python PACKAGE...: an extension needs the version that it was built for.
need_python() {
    minor=$(python_minor)
    for package; do
        trees | grep -qxF "debian/$package" || continue
        case $(find "debian/$package" -path '*/dist-packages/*.so' -printf '%f\n' |
            sed 's/.*\.abi3\.so$/stable/; t; s/.*/exact/' | sort -u) in
        exact*) needs="python3 (>= 3.$minor~), python3 (<< 3.$((minor + 1)))" ;;
        stable) needs="python3 (>= 3.$minor~)" ;;
        *) needs=python3:any ;;
        esac
        echo "python3:Depends=$needs" >>"debian/$package.substvars"
    done
}

# check_multiarch BUILD PACKAGE...: a generated header may differ between architectures.
check_multiarch() {
    build=$1 list=debian/.debhelper/shared-files
    shift
    for package; do
        [ -f "debian/$package/DEBIAN/control" ] || continue
        (cd "debian/$package" && find . -type f ! -path "*/$DEB_HOST_MULTIARCH/*" \
            ! -path './DEBIAN/*' -printf '%s %f\n') >"$list"
        if find "$build" -type f -printf '%s %f\n' | grep -qxFf "$list"; then
            sed -i '/^Multi-Arch: same$/d' "debian/$package/DEBIAN/control"
        fi
    done
}
