# Cleans up after a cadre that had no chance to. $1 is its scratch folder, $2 its marker
# variable and $3 the start of its brands. Nothing is ever written to stdin, which ends when cadre does.
trap '' HUP INT TERM
read -r _
read -r sessions <&3
for id in $sessions; do
	kill -s KILL -- "-$id"
done

# Processes that left their group are known by the marker or a brand, where there is a /proc.
for _ in 1 2 3 4 5; do
	marked=$(grep -lsE -- "$2=|^Max file locks +$3[0-9]{7} " /proc/[0-9]*/environ /proc/[0-9]*/limits)
	[ -n "$marked" ] || break
	for file in $marked; do
		file=${file#/proc/}
		kill -s KILL "${file%/*}"
	done
done

rm -rf -- "$1" || { chmod -R u+rwx "$1" && rm -rf -- "$1"; }
