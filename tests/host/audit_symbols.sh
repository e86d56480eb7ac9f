#!/usr/bin/env bash
# Usage: audit_symbols.sh READELF STATIC_LIBRARY OBJECT_OF_A_PLUGIN
# Fails if the library has a symbol that a program or another plugin could also define, or if its headers put a
# symbol into a plugin that keeps it from being unloaded.
set -euo pipefail

# One line for each symbol that is not local: binding, visibility, "defined" or "undefined", mangled name.
symbols_of() {
  "$1" --syms --wide "$2" |
    awk '$1 ~ /^[0-9]+:$/ && $5 != "LOCAL" { print $5, $6, ($7 == "UND" ? "undefined" : "defined"), $8 }' | sort -u
}
library=$(symbols_of "$1" "$2")
plugin=$(symbols_of "$1" "$3")
grep -q ' defined ls_version$' <<<"$library"

status=0
# forbid SYMBOLS CAUSE PATTERN [EXCEPTIONS]
forbid() {
  local found
  found=$(grep -E "$3" <<<"$1" | grep -vE "${4:-^$}") || return 0
  printf '%s:\n%s\n' "$2" "$found"
  status=1
}

# The standard library's templates, operator new, type information of built-in types and what compilers add.
standard=' (_Z(T[ISV]|GV)?Z?N?[KRO]*(S[tabsiod]|9__gnu_cxx)|_Z(nw|na|dl|da)|_ZT[IS]P?F|DW\.ref\.|__clang_|__odr_asan|__x86\.)'
# gdb finds these by name.
gdb='^WEAK PROTECTED defined __jit_debug_(descriptor|register_code)$'

forbid "$library" "one for the whole process" '^UNIQUE '
forbid "$library" "in a dependency's own namespace" '[^0-9](5Xbyak|6spdlog|3fmt)| XXH'
forbid "$library" "outside the library's names" ' defined ' "$standard|$gdb|loopsmith| ls_"
forbid "$library" "visible to other modules" ' (DEFAULT|PROTECTED) defined ' "$standard|$gdb|2ir5Graph(7newest|8current)_E"
forbid "$plugin" "keeps a plugin loaded" '^UNIQUE DEFAULT .*loopsmith'
exit $status
