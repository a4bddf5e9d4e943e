// Someone's text. It comes as a string, or as a list in which every second entry names a hidden character.

const hiddenMark = (name) => h("span.hidden-character", { title: "A character that would not be seen" }, name);
const shownString = (shown) => [shown].flat().join("");
const shownText = (shown) => [shown].flat().map((piece, index) => (index % 2 ? hiddenMark(piece) : piece));
const shownLines = (lines) => lines.map((line, index) => [index > 0 && "\n", shownText(line)]);

// Code is laid out in the order of its bytes, by `.in-order`. Only inside a word do letters run from right to left.
const RIGHT_TO_LEFT_WORD = /((?:(?=\p{L})[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]\p{M}*)+)/u;
const orderedWords = (text) => text.split(RIGHT_TO_LEFT_WORD).map((part, index) => (index % 2 ? h("bdi", part) : part));
const orderedText = (shown) => [shown].flat().map((piece, index) => (index % 2 ? hiddenMark(piece) : orderedWords(piece)));
const shownCode = (shown) => h("code.in-order", orderedText(shown));

/** A line of code. `colours` and `marks` count code points, and they only ever wrap the text. */
function colouredText(shown, colours = "", marks = []) {
  if (!colours && !marks.length) return orderedText(shown);
  const points = [shown].flat().flatMap((piece, index) => (index % 2 ? [{ name: piece }] : [...piece]));
  const classes = points.map(() => "");
  let done = 0;
  for (const [, length, colour] of colours.matchAll(/(\d+)(\D)/g)) {
    if (colour !== "_") classes.fill(`.hue-${colour}`, done, done + Number(length));
    done += Number(length);
  }
  for (const [start, stop] of marks) for (let place = start; place < stop; place++) classes[place] += ".changed-word";

  const runs = [];
  points.forEach((point, place) => {
    const last = runs.at(-1);
    if (point.name) runs.push({ name: point.name });
    else if (last?.classes === classes[place]) last.text += point;
    else runs.push({ classes: classes[place], text: point });
  });
  return runs.map((run) => {
    if (run.name) return hiddenMark(run.name);
    return run.classes ? h(`span${run.classes}`, orderedWords(run.text)) : orderedWords(run.text);
  });
}

function byteSize(bytes) {
  if (bytes < 1024) return count(bytes, "byte");
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}
