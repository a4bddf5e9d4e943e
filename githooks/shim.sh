#!/bin/sh
# Written by `gitloop hooks install`; `gitloop hooks uninstall` takes it away.
# A hook that was here before is in ../hooks.gitloop/, and runs first.
# checksum:
event={{event}}
python={{python}}
package={{package}}
name=${0##*/} here=${0%/*}
here=${here%.gitloop}
kept=$here.gitloop

judge() {
    # `gitloop run` has applied the commit rule to this tree, unless an earlier hook has changed it.
    [ "$event" = pre-commit ] && [ -n "${GITLOOP_JUDGED_TREE-}" ] &&
        [ "$(git write-tree)" = "$GITLOOP_JUDGED_TREE" ] && exit 0
    # -E and -P: no file in the working tree can stand in for a module.
    [ -x "$python" ] && [ -d "$package" ] && exec "$python" -E -P -m gitloop hook "$event" "$@"
    command -v gitloop >/dev/null && exec gitloop hook "$event" "$@"
    printf '%s\n' "gitloop: $event cannot run: gitloop is neither with $python nor on PATH" \
        'hint: install gitloop and run `gitloop hooks install`, or delete '"$0" >&2
    exit 2
}

# Some tools rename this file and call it from their own hook, which this file may have started.
[ "$name" != "$event" ] && [ "${GITLOOP_CHAINED-}" = "$event" ] && exit 0

if [ -x "$kept/$event" ] || [ -L "$kept/$event" ]; then
    # Hooks look beside $0 for their other files.
    for file in "$here"/* "$here"/.[!.]*; do
        case ${file##*/} in pre-commit | pre-merge-commit | pre-push | pre-receive) continue ;; esac
        [ ! -e "$file" ] || [ -e "$kept/${file##*/}" ] || ln -s "../hooks/${file##*/}" "$kept/" 2>/dev/null
    done
fi
if [ -x "$kept/$event" ]; then
    if [ -L "$0" ]; then
        # Another event's hook is a link to the one that was here.
        [ "$kept/$name" -ef "$0" ] && ln -sf "$event" "$kept/$name"
        [ "$kept/$name" -ef "$kept/$event" ] && exec "$kept/$name" "$@"
    fi
    case $event in pre-push | pre-receive)
        refs=$(cat)
        replay() { [ -z "$refs" ] || printf '%s\n' "$refs"; }
        replay | GITLOOP_CHAINED=$event "$kept/$event" "$@" || exit
        replay | judge "$@"
        exit
    esac
    GITLOOP_CHAINED=$event "$kept/$event" "$@" || exit
fi
judge "$@"
