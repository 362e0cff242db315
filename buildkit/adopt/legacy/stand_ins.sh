# Read by each bash that runs a recipe or a %build. The build tools only record how they were
# called, and whatever is not on the short PATH does nothing.
record() {
    local IFS=$'\037'
    printf '%s\036' "$PWD$IFS$*" >>/tmp/calls
}
command_not_found_handle() { :; }

for tool in dh dh_auto_configure dh_install rpm_meson rpm_cmake; do
    eval "$tool() { record $tool \"\$@\"; }"
done
for folder in "" /bin/ /usr/bin/ /usr/local/bin/; do
    # Nothing after the first build step can change the options, and tests may take long.
    eval "${folder}meson() { case \$1 in compile | test | install) exit 0 ;; esac; record meson \"\$@\"; }"
    eval "${folder}cmake() { case \$1 in --build | --install) exit 0 ;; -E | -P) return ;; esac; record cmake \"\$@\"; }"
    for tool in ninja ninja-build make ctest cc c++ gcc g++ clang clang++; do
        eval "$folder$tool() { exit 0; }"
    done
done

env() {
    while [[ $1 == *=* || $1 == -* ]]; do shift; done
    "$@"
}

lsb_release() (
    # shellcheck source=/dev/null
    . /etc/os-release
    for field in "i id Distributor ID:$NAME" "r release Release:$VERSION_ID" \
        "c codename Codename:$VERSION_CODENAME"; do
        read -r letter word line <<<"$field"
        [[ " $* " =~ \ -([a-z]*[a$letter][a-z]*|-$word|-all)\  ]] || continue
        if [[ " $* " =~ \ -([a-z]*s[a-z]*|-short)\  ]]; then
            echo "${line#*:}"
        else
            echo "${line/:/:$'\t'}"
        fi
    done
)
