# Sourced by each script: a scratch folder, and a way to check output.
set -euo pipefail
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

# expect WHAT PATTERN TEXT
expect() {
  [[ $3 == $2 ]] || { printf 'FAILED: %s\n  wanted: %s\n  got:    %s\n' "$1" "$2" "$3"; exit 1; }
  echo "ok: $1"
}

# output COMMAND...: both streams, whatever the exit status.
output() { "$@" 2>&1 || true; }
