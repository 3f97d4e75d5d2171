// Verdicts over time, as stacked bars. Failures lie on the axis, and are never too thin to see.

const CHART = { height: 112, top: 8, bottom: 20, left: 40, leastBars: 12, leastFailure: 3 };
const STACK = ["FAILED", "CONFLICT", "UNKNOWN", "VERIFIED"];

function drawChart(chart) {
  fill("legend", STATUSES.map((status) => h("span", swatch(status), status)));
  if (!chart?.buckets.length) return fill("chart", h("p.quiet", "No call has a verdict yet."));

  const { step, buckets } = chart;
  const width = byId("chart").clientWidth;
  const start = buckets[0][0];
  const slots = Math.max((buckets.at(-1)[0] - start) / step + 1, CHART.leastBars);
  const slot = (width - CHART.left) / slots;
  const floor = CHART.height - CHART.bottom;
  const most = roundUp(Math.max(...buckets.map(([, counts]) => sum(Object.values(counts)))));
  const scale = (floor - CHART.top) / most;
  const label = (at) => {
    if (step >= 86400) return when(at, "day");
    if (step * slots > 86400) return `${when(at, "day")} ${when(at, "minute")}`;
    return when(at, step < 60 ? "clock" : "minute");
  };

  const grid = [0, most / 2, most].map((count) => {
    const y = floor - count * scale;
    const words = count.toLocaleString("en", { notation: "compact" });
    return [
      h("line", { x1: CHART.left, x2: width, y1: y, y2: y }),
      h("text", { x: CHART.left - 8, y: y + 4, "text-anchor": "end" }, words),
    ];
  });
  const every = Math.ceil(120 / slot);
  const ticks = [];
  for (let index = 0; index * slot < width - CHART.left - 70; index += every) {
    ticks.push(h("text", { x: CHART.left + index * slot, y: CHART.height - 3 }, label(start + index * step)));
  }
  const bars = buckets.map(([at, counts]) => {
    const x = CHART.left + ((at - start) / step) * slot;
    const statuses = STACK.filter((status) => counts[status]);
    const words = `${label(at)}: ${statuses.map((status) => `${figure(counts[status])} ${status}`).join(", ")}`;
    let y = floor;
    const parts = statuses.map((status) => {
      const height = Math.max(counts[status] * scale, isFailure(status) ? CHART.leastFailure : 1);
      y -= height;
      return h(`rect.bar.${status}`, { x, y, width: Math.max(slot * 0.82, 1), height });
    });
    return h("g", { role: "img", "aria-label": words }, h("title", words), parts);
  });
  const about = { width, height: CHART.height, role: "group", "aria-label": `Calls per ${counted(step, "second")}` };
  fill("chart", h("svg", about, h("g", { "aria-hidden": true }, grid, ticks), bars));
}

const swatch = (status) =>
  h("svg", { width: 12, height: 12, "aria-hidden": true }, h(`rect.bar.${status}`, { width: 12, height: 12, rx: 2 }));

/** To a number whose half is whole and round too. */
function roundUp(count) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(count / 2, 1)));
  return Math.ceil(Math.max(count, 1) / 2 / unit) * 2 * unit;
}
