// One map: Plotly draws the dots, and a layer above them holds the names and the pointer's ring.

const MOST_SVG_DOTS = 1000, MOST_NAMED = 250, MOST_NAMED_IF_SELECTED = 40, HUBS = 4;
const hasWebGl = () => Boolean(document.createElement("canvas").getContext("webgl"));

class MapView {
  /** `page` has the rows, the colouring and the selection, and hears what the reader does. */
  constructor(spec, page) {
    const column = (name, numbers) => new Column({ name, numbers });
    this.axes = [spec.x, spec.y].map((axis, i) => column(`${spec.method}_axis_${i + 1}`, axis));
    [this.x, this.y] = this.axes.map((axis) => axis.numbers);
    this.trust = spec.trust && Object.fromEntries(
      Object.entries(spec.trust).map(([score, values]) => [score, column(`${spec.method}_${score}`, values)]),
    );
    this.figure = document.querySelector(`[data-map="${spec.method}"]`);
    [this.plot, this.names, this.ring] = [".plot", ".names", ".ring"].map((part) => this.figure.querySelector(part));
    Object.assign(this, { spec, page });
  }

  async draw() {
    const { order, nRows } = this.page, size = Math.min(Math.max(30 / nRows ** 0.26, 2.2), 9);
    const dots = {
      type: nRows > MOST_SVG_DOTS && this.page.hasWebGl ? "scattergl" : "scatter",
      x: order.map((row) => this.x[row]),
      y: order.map((row) => this.y[row]),
      mode: "markers",
      hoverinfo: "none",
      marker: { size, opacity: 0.85, color: this.colors() },
      selected: { marker: { opacity: 1, size: size + 1.5 } },
      unselected: { marker: { opacity: 0.25, color: "#c4c4c4" } },
    };
    const backdrop = this.backdrop(), hidden = { visible: false };
    this.dots = backdrop.length;
    await Plotly.newPlot(this.plot, [...backdrop, dots], {
      xaxis: { ...hidden, range: this.range(this.x, this.page.maps[0].x) },
      yaxis: { ...hidden, range: this.range(this.y, this.page.maps[0].y), scaleanchor: "x" },
      margin: { l: 0, r: 0, t: 0, b: 0 },
      showlegend: false,
      dragmode: "lasso",
      hovermode: "closest",
    }, {
      responsive: true,
      displaylogo: false,
      showTips: false,
      modeBarButtons: [["lasso2d", "select2d", "zoom2d", "pan2d", "resetScale2d"]],
    });
    this.listen();
    this.writeNames();
  }

  listen() {
    const { plot, page } = this, rowOf = (point) => page.order[point.pointIndex];
    let adds = false;
    plot.addEventListener("pointerdown", (event) => (adds = event.shiftKey), true);
    const choose = (points) => page.select([...((adds && page.selection) || []), ...points.map(rowOf)]);
    // Plotly also reports the selections that we make. Only the reader's have an outline.
    plot.on("plotly_selected", (event) => (event?.lassoPoints || event?.range) && choose(event.points));
    plot.on("plotly_click", (event) => choose(event.points));
    plot.on("plotly_deselect", () => this.isClearingOutline || page.select([]));
    plot.on("plotly_hover", ({ points }) => page.point(rowOf(points[0]), this));
    plot.on("plotly_unhover", () => page.point(null));
    plot.on("plotly_afterplot", () => this.writeNames());
    this.figure.querySelector(".enlarge")?.addEventListener("click", ({ target }) => {
      target.textContent = this.figure.classList.toggle("large") ? "Shrink" : "Enlarge";
      Plotly.Plots.resize(plot);
      this.figure.scrollIntoView({ block: "nearest" });
    });
  }

  /** Mirrored, if the map then lies more like the `first`. The coordinates stay as they are. */
  range(values, first) {
    const low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
    const margin = (high - low) * (this.page.nRows <= MOST_NAMED ? 0.1 : 0.04);
    const mean = values.reduce((a, b) => a + b) / values.length;
    const agreement = values.reduce((sum, value, row) => sum + (value - mean) * first[row], 0);
    const range = [low - (margin || 1e-9), high + (margin || 1e-9)];
    return agreement < 0 ? range.reverse() : range;
  }

  backdrop() {
    const { edges } = this.page, links = [];
    for (let i = 0; edges && i < edges.length; i += 2) {
      links.push([edges[i], edges[i + 1]].map((row) => [this.x[row], this.y[row]]));
    }
    return links.length ? [lines(links, "rgba(90, 100, 110, 0.22)", 0.7)] : [];
  }

  colors() {
    const colors = this.page.coloring.colors(this);
    return Array.isArray(colors) ? this.page.order.map((row) => colors[row]) : colors;
  }

  showColors() {
    return Plotly.restyle(this.plot, { "marker.color": [this.colors()] }, this.dots).then(() => this.writeNames());
  }

  async showSelection() {
    // Left in place, an outline would select its own rows again at every redraw.
    this.isClearingOutline = true;
    if (this.plot.layout.selections?.length) await Plotly.relayout(this.plot, { selections: [] });
    this.isClearingOutline = false;
    const { selection, places } = this.page;
    await Plotly.restyle(this.plot, { selectedpoints: [selection && selection.map((row) => places[row])] }, this.dots);
    this.writeNames();
  }

  showPointer(row) {
    const spot = row === null ? null : this.spot(this.x[row], this.y[row]);
    this.ring.hidden = !spot;
    if (spot) Object.assign(this.ring.style, { left: `${spot.x}px`, top: `${spot.y}px` });
  }

  /** In pixels from the top left. */
  spot(x, y) {
    const [left, right] = this.plot.layout.xaxis.range, [bottom, top] = this.plot.layout.yaxis.range;
    return {
      x: ((x - left) / (right - left)) * this.plot.clientWidth,
      y: ((top - y) / (top - bottom)) * this.plot.clientHeight,
    };
  }

  writeNames() {
    this.names.replaceChildren(...placeNames(this.wantedNames(), this.plot.clientWidth, this.plot.clientHeight));
  }

  wantedNames() {
    const { selection, nRows, isNamed, names, coloring, order } = this.page, key = coloring.column?.key;
    const named = (row) => ({ text: names[row], ...this.spot(this.x[row], this.y[row]) });
    const isFew = isNamed && nRows <= MOST_NAMED;
    if (selection) return isFew || selection.length <= (isNamed ? MOST_NAMED_IF_SELECTED : 5) ? selection.map(named) : [];
    const links = this.page.found("number of links")?.numbers;
    const byLinks = links ? order.toSorted((a, b) => links[b] - links[a]) : order;
    const hubs = links ? byLinks.slice(0, HUBS).map((row) => ({ ...named(row), isCentred: true })) : [];
    if (isFew || links) return [...hubs, ...(isFew ? byLinks.slice(hubs.length).map(named) : [])];
    if (!key?.needsNames) return [];
    return key.names.slice(0, key.nNamed).map((text, code) => this.centredName(text, rowsIn(key, code)));
  }

  /** On the row nearest to the median, which may itself lie between two islands. */
  centredName(text, rows) {
    const [x, y] = [this.x, this.y].map((axis) => Float64Array.from(rows, (row) => axis[row]).sort()[rows.length >> 1]);
    const away = (row) => Math.hypot(this.x[row] - x, this.y[row] - y);
    const middle = rows.reduce((a, b) => (away(b) < away(a) ? b : a));
    return { text, isCentred: true, ...this.spot(this.x[middle], this.y[middle]) };
  }
}

/** The rows lie scattered in their cells, and thick lines part the classes. */
class KohonenView extends MapView {
  get classes() {
    return this.page.found("Kohonen class");
  }

  range(values) {
    return [-0.6, this.spec.shape[values === this.x ? 0 : 1] - 0.4];
  }

  backdrop() {
    const [right, top] = this.spec.shape.map((side) => side - 0.5), grid = [];
    for (let x = -0.5; x <= right; x++) grid.push([[x, -0.5], [x, top]]);
    for (let y = -0.5; y <= top; y++) grid.push([[-0.5, y], [right, y]]);
    const { colors } = this.classes.key, edge = (code) => code / colors.length;
    const tints = {
      type: "heatmap", z: this.spec.classes, zmin: -0.5, zmax: colors.length - 0.5,
      colorscale: colors.flatMap((color, code) => [[edge(code), color], [edge(code + 1), color]]),
      opacity: 0.13, showscale: false, hoverinfo: "skip",
    };
    return [tints, lines(grid, "white", 1.5), lines(this.spec.borders, "#1c2430", 2)];
  }

  wantedNames() {
    const { key } = this.classes;
    const classes = key.names.slice(0, key.nNamed).map((name, code) => this.centredName(`Class ${name}`, rowsIn(key, code)));
    return [...classes, ...super.wantedNames().filter((name) => !name.isCentred)];
  }
}

function lines(segments, color, width) {
  const along = (axis) => segments.flatMap(([from, to]) => [from[axis], to[axis], null]);
  return { type: "scatter", mode: "lines", x: along(0), y: along(1), line: { color, width }, hoverinfo: "skip" };
}
