#!/usr/bin/env bash
# Usage: edges.sh PROGRAM. libvips's `vips` command makes the pictures, and reads the results.
source "$(dirname "$0")/expect.sh"
program=$(realpath "$1")
cd "$work"

# rectangle FILE LEVEL LEFT TOP WIDTH HEIGHT: a grey rectangle in a black picture of 24 x 16 pixels.
rectangle() {
  vips black black.v 24 16
  vips draw_rect black.v "${@:2}" --fill
  vips copy black.v "$1" --interpretation b-w
}

# edges_of FILE: the result, one row a line, with # for white and . for black.
edges_of() {
  rm -f out.png
  "$program" "$1" out.png >/dev/null
  vips csvsave out.png out.csv
  sed 's/255/#/g; s/0/./g; s/\t//g' out.csv
}

# Runs of equal lines, each after its length.
runs() { uniq -c | xargs; }

# refused WHAT MESSAGE PICTURE [OUTPUT]
refused() {
  local status=0
  "$program" "$3" "${4:-refused.png}" 2>message || status=$?
  expect "$1" "1 *edges: $2*" "$status $(<message)"
  [[ ! -e refused.png ]] || expect "$1 leaves no output" "" refused.png
}

# After the blur, a step of 1 has slopes of 1/16, 5/16, 10/16, 10/16, 5/16 and 1/16. The threshold is 0.1.
rectangle step.png 255 8 0 16 16
expect "a step across" "16 ......####.............." "$(edges_of step.png | runs)"
expect "the result is a PNG" "*24x16*pngload" "$(vipsheader out.png)"
rectangle step.png 255 0 5 24 11
expect "a step down" "3 +(.) 4 +(#) 9 +(.)" "$(edges_of step.png | runs)"
rectangle step.png 44 8 0 16 16
expect "a step just over the threshold" "16 .......##..............." "$(edges_of step.png | runs)"
rectangle step.png 38 8 0 16 16
expect "a step just under it" "16 +(.)" "$(edges_of step.png | runs)"
rectangle speck.png 128 8 8 1 1
expect "a speck is blurred away" "16 +(.)" "$(edges_of speck.png | runs)"
vips black dot.png 1 1
expect "one pixel" "." "$(edges_of dot.png)"

# This picture has no symmetry, and its edges lie between JPEG's blocks, so that compression leaves it as it is.
rectangle grey.png 255 0 0 8 8
wanted=$(edges_of grey.png)
expect "a corner" "6 ......####.............. *6 +(.)" "$(runs <<<"$wanted")"
same() { expect "$1" "$wanted" "$(edges_of "$2")"; }

vips colourspace grey.png colour.png srgb
same colour colour.png
vips pngsave colour.png palette.png --palette
same "a palette" palette.png
vips pngsave colour.png interlaced.png --interlace
same "interlacing" interlaced.png
vips bandjoin_const grey.png opaque.png 255
same "grey with alpha" opaque.png
vips colourspace opaque.png deep.png rgb16
expect "the picture has 16 bits" "*ushort, 4 bands*" "$(vipsheader deep.png)"
same "16 bits with alpha" deep.png
vips jpegsave grey.png grey.jpg
same "a grey JPEG" grey.jpg
vips jpegsave colour.png progressive.jpg --interlace
same "a progressive JPEG" progressive.jpg
for name in wrong.png UPPER.JPG 'two words.jpg' 'copy[1]' größe.jpg; do
  cp grey.jpg "$name"
  same "the name '$name'" "$name"
done

# Black shows only where it is opaque. The step in the colours is hidden where they are transparent.
rectangle hidden.png 255 16 0 8 16
rectangle opacity.png 255 0 0 8 16
vips bandjoin "hidden.png opacity.png" transparent.png
expect "transparency" "16 ......####.............." "$(edges_of transparent.png | runs)"

# An EXIF segment whose one tag says: turn a quarter clockwise to view.
vips rot grey.png sideways.jpg[strip] d270
{
  printf '\xff\xd8\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0'
  tail -c +3 sideways.jpg
} >turned.jpg
same "a JPEG's EXIF rotation" turned.jpg
vips copy turned.jpg turned.png
expect "the PNG is stored sideways" "*16x24*" "$(vipsheader turned.png)"
same "a PNG's EXIF rotation" turned.png

refused "a missing file" "none.png: *No such file" none.png
refused "a folder" ".: *Is a directory" .
: >empty.png
refused "an empty file" "empty.png: the file is empty" empty.png
echo '<html><body>Not found</body></html>' >page.png
refused "a file that is no picture" "page.png: *not in a known format" page.png
vips gaussnoise noise.v 200 200
for type in png jpg; do
  vips cast noise.v whole.$type uchar
  head -c $(($(stat -c %s whole.$type) / 2)) whole.$type >half.$type
  refused "half of a $type file" "half.$type: it cannot be read as a whole PNG or JPEG picture" half.$type
done

# The header alone says 20,000 x 20,000, so any attempt to decode the pixels would give another message.
frame=$(LC_ALL=C grep -obUaP '\xff\xc0' grey.jpg | cut -d : -f 1 | sed -n 1p)
{ head -c $((frame + 5)) grey.jpg && printf '\x4e\x20\x4e\x20' && tail -c +$((frame + 10)) grey.jpg; } >huge.jpg
refused "too many pixels" "huge.jpg: *more than 100 million pixels" huge.jpg

refused "an output in a missing folder" "none/out.png: *No such file" grey.png none/out.png
refused "an output that is a folder" ".: *Is a directory" grey.png .
cp grey.png original.png
ln -s grey.png symbolic.png
ln grey.png hard.png
for name in grey.png ./grey.png symbolic.png hard.png; do
  refused "the input as the output, named $name" "grey.png: the output would replace this picture" grey.png $name
done
expect "the input is intact" "" "$(output cmp grey.png original.png)"
expect "no arguments" "Usage: edges *100 million pixels*" "$(output "$program")"
