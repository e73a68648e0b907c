#compdef mcp-sockd
# zsh completion for mcp-sockd. The options come from its --help, and the names from "names".

local program=${~words[1]} line value
local -a options_described names config match mbegin mend
local -i dashes=${words[(i)--]} config_at=${words[(i)--config]}

if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
fi

for line in ${(f)"$($program --help 2>/dev/null)"}; do
    [[ $line =~ '^ +(--[a-z-]+)( ([^ ]+))?(  +(.*))?$' ]] || continue
    options_described+=("$match[1]:$match[5]")
    [[ $match[1] == $words[CURRENT-1] ]] && value=$match[3]
done

case $value in
FILE | PATH) _files ;;
DIR) _directories ;;
GROUP) _groups ;;
[a-z]*) compadd -- ${(s:|:)value} ;;
?*) _message $value ;;
*)
    if [[ $PREFIX == -* ]]; then
        _describe option options_described
    elif ((CURRENT == 2)); then
        compadd serve connect call status stop restart names
    else
        ((config_at < $#words)) && config=(--config ${(Q)~words[config_at+1]})
        names=(${(f)"$($program names $config 2>/dev/null)"})
        compadd -a names
    fi
    ;;
esac
