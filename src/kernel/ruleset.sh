#!/bin/sh
# Keeps crawlgate's sets.nft from failing the host's nftables ruleset, which would leave the host open.
# It asks nft whether the ruleset loads. If not, it sets aside as few lists as it must, by turning their lines into
# comments. It needs no other part of crawlgate, since nftables.service runs it too, even after the package is removed.
#
#   before [RULESET [FILE]]  The ruleset is about to load. Rewrites each sets.nft that it includes.
#   after [RULESET]          It has loaded. Fills the sets of the lists that are set aside.
#   show RULESET             Prints it with what it includes in place, and names each sets.nft in an include statement.
#   try RULESET FILE ALONE   Writes nothing. Reads a new text for FILE, and prints a verdict and the text to write.
#                            If ALONE is true, a file that the ruleset does not include is tried on the running rules.

export LC_ALL=C PATH="$PATH:/usr/sbin:/sbin"
action=$1 ruleset=$2 file=${3:-/etc/crawlgate/nftables/sets.nft} alone=$4
# Starts the lines that this script adds to the text. It is random, so that no file can forge one.
tag=$(mktemp -u '#XXXXXXXXXXXX')
# The ruleset is tried as at boot, on an empty kernel.
start='flush ruleset'

# The service can write the folder of a sets.nft, so root reads and writes that file with its owner's rights.
as_owner() {
  owner=$(stat -c %u:%g "$1") && shift || return
  if [ "$(id -u):$(id -g)" = "$owner" ] || [ "$action" = try ]; then "$@"; else chroot --userspec="$owner" / "$@"; fi
}

# Turns each include statement, outside strings and comments, into a line with the tag and its pattern.
tag_includes() {
  awk -v tag="$tag" '{
    for (rest = $0; index(rest, "include") && match(rest, /#.*|(include[ \t]*)?"[^"]*"/); rest = substr(rest, RSTART + RLENGTH)) {
      word = substr(rest, RSTART, RLENGTH)
      split(word, quoted, "\"")
      printf "%s%s", substr(rest, 1, RSTART - 1), (word ~ /^include/ ? "\n" tag " " quoted[2] "\n" : word)
    }
    print rest }'
}

# Prints the file $1 with what it includes in place, and each sets.nft between two tags. $2 is the depth.
expand() (
  if [ "$action" = try ] && [ "$1" = "$file" ]; then
    printf '%s %s\n%s\n%s\n' "$tag" "$1" "$new" "$tag"
  elif [ ! -r "$1" ] || [ "$2" -gt 16 ]; then
    echo "$tag unreadable"
  elif [ "${1##*/}" = sets.nft ] && head -n 1 "$1" | grep -q '^# Written by crawlgate'; then
    printf '%s %s\n%s\n%s\n' "$tag" "$1" "$(as_owner "$1" cat "$1")" "$tag"
  else
    body=$(tag_includes <"$1")
    printf '%s\n' "$body" | grep -an "^$tag " | {
      from=1
      while IFS=' ' read -r at pattern; do
        printf '%s\n' "$body" | sed -n "${at%%:*},\$d; $from,\$p"
        expand_pattern "$pattern" $(($2 + 1))
        from=$((${at%%:*} + 1))
      done
      printf '%s\n' "$body" | sed -n "$from,\$p"
    }
  fi
)

# What an include statement with the pattern $1 stands for, at depth $2. One that names no file is left to nft.
expand_pattern() (
  IFS='' found=false
  # nft never looks beside a file that was itself included, and nftables.service runs it in the root folder.
  case $1 in
    /*) full=$1 ;;
    ./* | ../*) full=/$1 ;;
    *) full=/etc/$1 && [ -e "${ruleset%/*}/${1%%/*}" ] && full=${ruleset%/*}/$1 ;;
  esac
  # shellcheck disable=SC2254
  if [ "$action" = try ] && [ ! -e "$file" ] && [ "$(realpath -m "${full%/*}")" = "$(realpath -m "${file%/*}")" ]; then
    case ${file##*/} in ${full##*/}) found=true && expand "$file" "$2" ;; esac
  fi
  for path in $full; do
    # shellcheck disable=SC3013
    [ "$path" -ef "$file" ] && path=$file
    [ -f "$path" ] && found=true && expand "$path" "$2"
  done
  $found || printf 'include "%s"\n' "$1"
)

# Prints the text with the lists $1 set aside, and no others. Their sets stay declared, but for those in $theirs.
# A list or a set is named with its table, as in inet/filter/partners.
mark() {
  printf '%s\n' "$text" | awk -v tag="$tag" -v lists=" $1 " -v theirs=" $theirs " '
    $1 == tag { ours = NF > 1; aside = 0; print; next }
    !ours { print; next }
    /^#aside:/ { next }
    { sub(/^#aside /, "") }
    /^$/ || /^add table / { aside = 0 }
    /^(add set|flush set|add element) / { set = $3 "/" $4 "/" $5; aside = index(lists, " " substr(set, 1, length(set) - 3) " ") }
    /^add set / && !index(theirs, " " set " ") { aside = 0 }
    { print (aside ? "#aside " : "") $0 }'
}

# Of a text on standard input, the sets.nft at the path $1, or every one.
section() { awk -v tag="$tag" -v path="$1" '$1 == tag { on = NF > 1 && (!path || $0 == tag " " path); next } on'; }

# Sets $complaint to nft's first error.
loads() {
  complaint=$({ echo "$start" && mark "$1"; } | nft --check --file - 2>&1) && return
  complaint=$(printf '%s\n' "$complaint" | sed -n '/Error\|netlink:/ { s/.*Error: //; p; q; }')
  return 1
}

# The sets that a ruleset on standard input declares, in a table's block or by a command. The default family is ip.
declared() {
  sed -E 's/"[^"]*"|#.*//g' | grep -oE '\b(table|set|map)([[:blank:]]+[[:alnum:]_.-]+){1,3}[[:blank:]]*(\{|$)' | tr -d '{' | awk '
    $1 == "table" { table = NF > 2 ? $2 "/" $3 : "ip/" $2; next }
    $NF ~ /_v[46]$/ { print (NF > 3 ? $2 "/" $3 : NF > 2 ? "ip/" $2 : table) "/" $NF }'
}

# Sets $aside to the lists that must be set aside, and $cause to the reason. Fails if nothing makes the ruleset load.
search() {
  aside='' theirs=''
  loads '' && return
  cause=$complaint
  # The shortest first, so that as many as possible fit in a transaction of limited size.
  aside=$(mark '' | section | awk '/^add (set|element) / { list = $3 "/" $4 "/" substr($5, 1, length($5) - 3) } list { size[list]++ }
    END { for (list in size) print size[list], list }' | sort -n | cut -d' ' -f2 | xargs)
  if ! loads "$aside"; then
    theirs=$({ printf '%s\n' "$text" | awk -v tag="$tag" '$1 == tag { ours = NF > 1 } !ours' && [ -z "$start" ] &&
      nft --terse list ruleset; } | declared | xargs)
    loads "$aside" || return
  fi
  for list in $aside; do
    rest=$(echo " $aside " | sed "s| $list | |")
    loads "$rest" && aside=$rest
  done
  return 0
}

# The text that the sets.nft at the path $1 should have.
result() {
  marked=$(mark "$aside" | section "$1")
  printf '%s\n' "$marked"
  case $marked in *'#aside '*) printf '#aside: %s\n' "$cause" ;; esac
}

# The sets that the new text no longer declares, and that a running rule uses.
dropped_in_use() {
  grep -s '^add set ' "$file" | while read -r _ _ family table set _; do
    case $new in *"add set $family $table $set "*) continue ;; esac
    nft --terse list table "$family" "$table" 2>/dev/null | grep -qw "@$set" && echo "$set"
  done | xargs
}

try() {
  # The ruleset may leave it to this file to declare them.
  if $unread && [ -e "$ruleset" ] && used=$(dropped_in_use) && [ -n "$used" ]; then echo "needed $used" && return; fi
  if ! printf '%s\n' "$text" | grep -qxF "$tag $file"; then
    [ "$alone" = true ] || { echo unknown && return; }
    start='' ruleset=$file text=$(expand "$file" 0)
  fi
  if search; then
    echo loads && result "$file"
  elif ! nft list tables >/dev/null 2>&1; then
    echo unknown
  elif printf '%s\ninclude "%s"\n' "$start" "$ruleset" | nft --check --file - >/dev/null 2>&1; then
    printf 'refused %s\n' "$cause"
  else
    printf 'broken %s\n' "$(nft --check --file "$ruleset" 2>&1 | grep -m 1 -v '^In file included\|^ *from ' || echo "$cause")"
  fi
}

# An include that names a missing file in full fails the whole ruleset, and an empty file does not.
replace_missing() {
  printf '%s\n' "$text" | grep -qxF "include \"$file\"" || return
  mkdir -p "${file%/*}" && as_owner "${file%/*}" touch "$file" && text=$(expand "$ruleset" 0)
}

before() {
  replace_missing
  case $text in *'#aside '*) ;; *) nft --check --file "$ruleset" 2>/dev/null && return ;; esac
  search || { echo "crawlgate: $ruleset does not load, even with no list of crawlgate's: $cause" >&2 && return 1; }
  printf '%s\n' "$text" | sed -n "s/^$tag //p" | while read -r path; do
    # shellcheck disable=SC2016
    result "$path" | as_owner "$path" sh -c 'new=${0%/*}/.sets.new
      cat >"$new" && chmod --reference="$0" "$new" && { cmp -s "$new" "$0" || { sync "$new" && mv "$new" "$0"; }; }; rm -f "$new"' "$path"
  done
  case $aside in *[a-z]*) echo "crawlgate: set aside, so that $ruleset loads: $(echo "$aside" | xargs) ($cause)" >&2 ;; esac
  nft --check --file "$ruleset" 2>/dev/null || drop_unused
}

# A ruleset with no `flush ruleset` can trip over a set that crawlgate has made. nft deletes none that a rule uses.
drop_unused() {
  { printf '%s\n' "$text" | section && as_owner "$file" cat "$file"; } 2>/dev/null | sed 's/^#aside //' | awk '
    /^add set / { sets[$3 " " $4 " " $5] += 0 } /^flush set / { sets[$3 " " $4 " " $5] = 1 }
    END { for (set in sets) print sets[set], set }' | while read -r filled set; do
    if [ "$filled" = 1 ] || ! nft list set "$set" | grep -q 'elements = '; then nft delete set "$set"; fi
    # nft 0.9.8 crashes on a ruleset that adds a set to a table which exists, even an empty one.
    if [ "$(nft --terse list table "${set% *}" | wc -l)" = 2 ]; then nft delete table "${set% *}"; fi
  done 2>/dev/null
  return 0
}

# Prints the commands that fill the set $1, a transaction a line, each with at most $2 elements.
fillings() {
  printf '%s\n' "$text" | section | awk -v set="$1" -v most="$2" '
    BEGIN { printf "flush set %s", set }
    $0 == "#aside add element " set " {" { on = 1; next }
    $0 == "#aside }" { on = 0 }
    on { sub(/,$/, ""); printf (count % most ? ", %s" : (count ? " }\n" : "; ") "add element " set " { %s"), $2; count++ }
    END { print (count ? " }" : "") }'
}

fill() { fillings "$@" | while read -r line; do printf '%s\n' "$line" | nft --file - || exit; done; }

after() {
  printf '%s\n' "$text" | section | sed -n 's/^#aside flush set //p' | while read -r set; do
    # A container caps the size of a transaction.
    fill "$set" 1000000 2>/dev/null || fill "$set" 500
  done
}

show() { printf '%s\n' "$text" | sed "s|^$tag \(.*\)|include \"\1\"|"; }

if [ "$action" = try ]; then new=$(cat); fi
[ -n "$ruleset" ] || ruleset=$(systemctl show -p ExecStart nftables.service | sed -nE 's/.* (-f|--file) ([^ ;]+).*/\2/p' | head -n 1)
text=$(expand "$ruleset" 0)
# A ruleset that cannot be read whole is not judged.
unread=false
case $text in *"$tag unreadable"*) text='' unread=true && [ "$action" != try ] && exit 0 ;; esac
case $action in try | before | after | show) "$action" ;; *) exit 2 ;; esac
