# shellcheck shell=bash
# Commands and flags come from the program's own help. Anything else completes as a file name.
_edgewise() {
  local word=$2 words=
  if ((COMP_CWORD == 1)); then
    words="--help --version $("$1" --help | sed -n '/^Subcommands:/,$s/^  \([a-z]\+\) .*/\1/p')"
  elif [[ $word == -* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-.,\)\?\(--[a-z-]*\).*/\2/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _edgewise edgewise
