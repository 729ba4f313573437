// Which columns set some rows apart from the rest.

const MOST_CONTRASTS = 8;

/** The clearest first. Each is a correlation with being chosen, so numbers and categories compare. */
function contrasts(columns, rows, nRows) {
  const isChosen = new Uint8Array(nRows);
  for (const row of rows) isChosen[row] = 1;
  // About the largest z-score that so many columns would give by chance.
  const chance = Math.sqrt(2 * Math.log(20 * Math.max(columns.length, 1)));
  return columns
    .map((column) => (column.key ? clearestCategory(column, isChosen) : contrast(column, column.numbers, isChosen)))
    .filter((found) => found && Math.abs(found.correlation) * Math.sqrt(found.nKnown) > Math.min(chance, 0.6 * Math.sqrt(nRows)))
    .sort((a, b) => Math.abs(b.correlation) - Math.abs(a.correlation))
    .slice(0, MOST_CONTRASTS);
}

function contrast(column, values, isChosen) {
  const origin = values.find((value) => !Number.isNaN(value)); // or an offset would cost digits
  const counts = [0, 0], sums = [0, 0];
  let squares = 0;
  for (let row = 0; row < values.length; row++) {
    const value = values[row] - origin;
    if (Number.isNaN(value)) continue;
    counts[isChosen[row]]++;
    sums[isChosen[row]] += value;
    squares += value * value;
  }
  const nKnown = counts[0] + counts[1], variance = squares / nKnown - ((sums[0] + sums[1]) / nKnown) ** 2;
  if (!counts[0] || !counts[1] || !(variance > 0)) return null;
  const [outside, inside] = sums.map((sum, side) => sum / counts[side]);
  const gap = (inside - outside) / Math.sqrt(variance);
  const correlation = (gap * Math.sqrt(counts[0] * counts[1])) / nKnown;
  return { column, inside: inside + origin, outside: outside + origin, gap, correlation, nKnown };
}

function clearestCategory(column, isChosen) {
  const { names, codes, nNamed } = column.key;
  let best = null;
  names.slice(0, nNamed).forEach((category, code) => {
    const found = contrast(column, codes.map((own) => own === code), isChosen);
    if (found && found.correlation > (best?.correlation ?? 0)) best = { ...found, category };
  });
  return best;
}
