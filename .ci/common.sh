# What the scripts in this folder share.
root=$(cd "$(dirname "$0")/.." && pwd)
shared=$root/../shared

# prints TEXT COMMAND...: the command succeeds, and its output has the text.
prints() { ends_with 0 "${@:2}" && has output "$1"; }

# ends_with STATUS COMMAND...: leaves what the command printed in ./output.
ends_with() {
  local status=0
  timeout 300 "${@:2}" >output 2>&1 || status=$?
  [ $status = "$1" ] || { cat output; echo "exited with $status, not $1: ${*:2}"; return 1; }
}

# has FILE PATTERN...
has() {
  for pattern in "${@:2}"; do
    grep -qE -e "$pattern" "$1" || { cat "$1"; echo "expected in $1: $pattern"; return 1; }
  done
}

# only_commands FOLDER COMMAND...: makes a folder for PATH that has nothing else.
only_commands() {
  mkdir "$1"
  for name in "${@:2}"; do ln -s "$(type -P "$name")" "$1"; done
}
