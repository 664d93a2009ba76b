#!/usr/bin/env bash
# Git runs this in place of ssh, of ssh-keygen and of a password prompt. It hands the work to
# Pinfold, which holds the user's credentials and decides.

errand() {
    local door=/dev/tcp/127.0.0.1/${PINFOLD_ERRANDS%%:*} input output code
    exec 3<>"$door" || exit 255
    printf %s "${PINFOLD_ERRANDS#*:}" >&3
    printf '%s\0' $# "$@" >&3
    read -r input output <&3 && exec 4<>"$door" 5<>"$door" || exit 255
    printf %s "$input" >&4
    printf %s "$output" >&5
    cat <&0 >&4 2>/dev/null 3>&- 5>&- &
    exec 4>&-
    cat <&5
    read -r code <&3 || exit 255
    cat <&3 >&2
    exit "$code"
}

case "$1 $2 $3 $4 $5" in
"--ssh "*)
    errand ssh "$GIT_PROTOCOL" "${@:2}"
    ;;
"-Y sign -n git -f")
    key=$6 message=${!#}
    # A key of the command's own, as a project's tests make.
    grep -qs 'PRIVATE KEY' "$key" && ssh-keygen "$@" 2>/dev/null && exit
    case $key in
    */.git_signing_key_tmp*) key=key::$(<"$key") ;;
    [!/]*) key=$PWD/$key ;;
    esac
    errand sign "$key" <"$message" >"$message.sig"
    ;;
"-Y "*)
    exec ssh-keygen "$@"
    ;;
*)
    errand ask "$1" </dev/null
    ;;
esac
