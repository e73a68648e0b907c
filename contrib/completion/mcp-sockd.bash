# bash completion for mcp-sockd. The options come from its --help, and the names from "names".
# shellcheck shell=bash disable=SC2207 # no word that is split here holds a space

# Prints "OPTION VALUE" for each option; VALUE is what --help calls its value, if it takes one.
_mcp_sockd_options() {
    "$1" --help 2>/dev/null | sed -nE 's/^ +(--[a-z-]+( [^ ]+)?)(  .*)?$/\1/p'
}

_mcp_sockd() {
    local cur prev words cword program candidates i config=()

    _init_completion || return
    __expand_tilde_by_ref 'words[0]'
    program=${words[0]}
    for ((i = 1; i < cword; i++)); do
        case ${words[i]} in
        --)
            _command_offset $((i + 1))
            return
            ;;
        --config)
            config=(--config "${words[i + 1]/#\~/$HOME}")
            ;;
        esac
    done

    candidates=$(_mcp_sockd_options "$program" | awk -v option="$prev" '$1 == option { print $2 }')
    case $candidates in
    FILE | PATH) _filedir ;;
    DIR) _filedir -d ;;
    GROUP) COMPREPLY=($(compgen -g -- "$cur")) ;;
    [a-z]*) COMPREPLY=($(compgen -W "${candidates//|/ }" -- "$cur")) ;;
    '')
        if [[ $cur == -* ]]; then
            candidates=$(_mcp_sockd_options "$program" | cut -d ' ' -f 1)
        elif ((cword == 1)); then
            candidates='serve connect call status stop restart names'
        else
            candidates=$("$program" names "${config[@]}" 2>/dev/null)
        fi
        # Not compgen, which would expand a name as the shell does a word.
        for i in $candidates; do
            [[ $i == "$cur"* ]] && COMPREPLY+=("$i")
        done
        ;;
    esac
    return 0
}

complete -F _mcp_sockd mcp-sockd
