#!/usr/bin/env zsh
# complete.zsh SHELL FILE LINE: types LINE and a tab into an interactive bash or zsh that has the
# completion in FILE, and prints the line that results.
zmodload zsh/zpty

case $1 in
bash)
    zpty shell bash --norc --noprofile -i
    zpty -w shell "unset HISTFILE; . /usr/share/bash-completion/bash_completion; . ${(q)2}"
    ;;
zsh)
    zpty shell zsh -f -i
    zpty -w shell "bindkey -e; fpath+=(${(q)2:h}); autoload compinit; compinit -u -D"
    ;;
esac

# The terminal would take the tab and the control keys for itself before the line editor starts.
zpty -w shell "PS1=ready-\$((6 * 7))"
zpty -r shell output '*ready-42'
zpty -w shell "$3"$'\t\C-a''echo line-$((6 * 7)) '$'\C-e'' end-$((6 * 7))'
zpty -r shell output '*line-42 * end-42'
zpty -d shell
print -r -- ${${output##*line-42 }% end-42}
