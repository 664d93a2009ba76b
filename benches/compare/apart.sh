#!/bin/sh
# Runs a command where it can harm nothing: it has its own loopback and no other network, sees only the
# system's programs and the folders named here, and changes only the first of them.
#   apart.sh WRITABLE TOOLS REPOSITORY COMMAND...
set -eu
if [ $$ != 1 ]; then
    exec unshare --user --map-root-user --mount --net --pid --fork --kill-child "$0" "$(id -u)" "$(id -g)" "$@"
fi
user=$1 group=$2 writable=$3 tools=$4 repository=$5
shift 5
PATH=$PATH:/usr/sbin:/sbin
ip link set lo up

root=$writable/apart
mkdir -p "$root"
mount -t tmpfs none "$root"
mkdir -p "$root/old" "$root/proc" "$root/dev" "$root/tmp" "$root/changes" "$root/scratch" "$root$writable" "$root$tools"
for folder in /usr /bin /sbin /lib /lib64 /etc "$repository"; do
    [ -d "$folder" ] || continue
    mkdir -p "$root$folder"
    mount --rbind -o ro "$folder" "$root$folder"
done
for device in null zero urandom; do
    touch "$root/dev/$device"
    mount --bind "/dev/$device" "$root/dev/$device"
done
mount --bind "$writable" "$root$writable"
mount -t overlay -o "lowerdir=$tools,upperdir=$root/changes,workdir=$root/scratch" none "$root$tools"
mount -t proc none "$root/proc"
cd "$root"
pivot_root . old
umount -l /old
# In a namespace of its own, the command cannot undo these mounts.
exec unshare --map-user="$user" --map-group="$group" "$@"
