# Uses files in the ways that scripts do, and prints what came of each.
export LC_ALL=C
rm -rf made && mkdir made && cd made || exit

for mask in 000 022 077; do
    (umask $mask && touch file-$mask && mkdir folder-$mask && mkfifo pipe-$mask)
done
stat -c '%n %a %F' ./*

echo first >pipe-022 &
cat pipe-022
cat pipe-022 &
echo second >pipe-022
wait

printf '#!/bin/sh\necho ran\n' >program && chmod +x program && ./program
cp /bin/echo copy && ./copy copied
cat <(echo substituted) /dev/stdin <<<here
echo aside >/dev/stderr
exec 3<>gone && rm gone && echo deleted >&3 && cat /dev/fd/3
flock file-022 echo locked
ln -s missing dangling && echo through >dangling && cat missing
mkdir -p deep/er && mv deep/er deep/est && ln file-022 deep/est/link && ls -R deep
tar -cf archive deep && rm -r deep && tar -xpf archive && ls deep/est
sed -i s/through/edited/ missing && truncate -s 4 missing && cat missing && echo

(set -C && echo >missing)
mkdir deep
rmdir deep
cat absent deep/est/link/ absent/../missing
echo >deep
ln -s loop loop && cat loop
echo the end
