// Names beside dots. One that finds no room is left out until the reader zooms in.

const NAME_FONT = "11px system-ui, sans-serif", NAME_HEIGHT = 12, LONGEST_NAME = 24;
const SIDES = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, 1], [1, 1], [-1, -1]];
const ruler = document.createElement("canvas").getContext("2d");

/** Each of `wanted` has a `text` and a spot `x`, `y` in pixels. One that `isCentred` lies on it. */
function placeNames(wanted, width, height) {
  const taken = wanted.filter((name) => !name.isCentred).map(({ x, y }) => [x - 2, y - 2, x + 2, y + 2]);
  const isFree = ([left, top, right, bottom]) =>
    left >= 0 && top >= 0 && right <= width && bottom <= height &&
    !taken.some((box) => left < box[2] && box[0] < right && top < box[3] && box[1] < bottom);

  return wanted.flatMap(({ text, x, y, isCentred }) => {
    const letters = [...text.replace(/\s+/g, " ")];
    const shown = letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME - 1).join("")}…` : letters.join("");
    ruler.font = `${isCentred ? "bold " : ""}${NAME_FONT}`;
    const [across, up] = [ruler.measureText(shown).width / 2 + 1, NAME_HEIGHT / 2];
    const box = [...(isCentred ? [[0, 0]] : []), ...SIDES]
      .map(([right, down]) => [x + right * (across + 4), y + down * (up + 3)])
      .map(([centre, y]) => [x > 0 && x < width ? Math.min(Math.max(centre, across), width - across) : centre, y])
      .map(([x, y]) => [x - across, y - up, x + across, y + up])
      .find(isFree);
    if (!box) return [];
    taken.push(box);
    const name = make("span", { className: isCentred ? "name centred" : "name" }, shown);
    Object.assign(name.style, { left: `${box[0] + 1}px`, top: `${box[1]}px`, font: ruler.font });
    return [name];
  });
}
