// Draws an arrow in the gutter from each jump to its label.
import { sideOf } from "./align.js";

/** @typedef {import("./align.js").Item} Item */
/**
 * All the jumps of one column to one label share an arrow. Places are those of items, and `to` is -1 for a label that
 * was not kept.
 * @typedef {{to: number, from: number[], first: number, last: number, lane: number, tone: string}} Arrow
 */

const SVG = "http://www.w3.org/2000/svg";
/** Lengths are in pixels. Arrows that find no lane free share the outermost. */
const LANE = 6;
const HEAD = 9;
const BEND = 3;

/**
 * The arrows of the jumps that are in view. The shortest take the lanes nearest to the code.
 * @type {(items: Item[], column: number, isSplit: boolean, laneCount: number) => Arrow[]}
 */
export function planArrows(items, column, isSplit, laneCount) {
  const places = new Map(items.flatMap(({ rows }, at) => rows.map(({ cells }) => /** @type {const} */ ([cells[column], at]))));
  /** @type {Map<string, Arrow>} */
  const arrows = new Map();
  items.forEach(({ rows: [{ cells, kind }], isFolded }, at) => {
    const line = cells[column];
    if (isFolded || !line?.isJump) return;
    const label = line.labelLines[sideOf(line, column, isSplit)];
    const [to, tone] = [(label && places.get(label)) ?? -1, kind === "change" && !line.isMinor ? line.role : ""];
    const key = to < 0 ? `from ${at}` : `to ${to} ${tone}`;
    const arrow = arrows.get(key) ?? { to, from: [], first: to < 0 ? at : to, last: to, lane: 0, tone };
    arrow.from.push(at);
    arrows.set(key, Object.assign(arrow, { first: Math.min(arrow.first, at), last: Math.max(arrow.last, at) }));
  });
  const lanes = Array.from({ length: laneCount }, () => new Uint8Array(items.length));
  const planned = [...arrows.values()].sort((a, b) => a.last - a.first - (b.last - b.first));
  for (const arrow of planned) {
    const free = lanes.findIndex((lane) => !lane.subarray(arrow.first, arrow.last + 1).includes(1));
    arrow.lane = free < 0 ? laneCount - 1 : free;
    lanes[arrow.lane].fill(1, arrow.first, arrow.last + 1);
  }
  return planned;
}

/** @type {(arrows: Arrow[]) => number} */
export const gutterWidth = (arrows) => arrows.reduce((width, { lane }) => Math.max(width, HEAD + LANE * (lane + 1)), 0);

/** @type {(arrow: Arrow, right: number, middles: number[]) => string} */
function outline({ to, from, first, last, lane }, right, middles) {
  const x = right - HEAD - LANE * lane + 0.5;
  if (to < 0) return `M${right} ${middles[first]}H${x}`;
  const [top, bottom] = [middles[first], middles[last]];
  const spine = `M${right} ${top}H${x + BEND}Q${x} ${top} ${x} ${top + BEND}V${bottom - BEND}Q${x} ${bottom} ${x + BEND} ${bottom}H${right}`;
  const joins = [to, ...from].filter((at) => at !== first && at !== last).map((at) => `M${x} ${middles[at]}H${right}`);
  return `${spine}${joins.join("")}M${right - 4} ${middles[to] - 3}l4 3l-4 3`;
}

/**
 * @param {Arrow[]} arrows
 * @param {Item[]} items
 * @param {number} width Of the gutter.
 * @param {number[]} middles The height of each item's first line.
 * @returns {{picture: SVGElement, paths: SVGElement[]}} A path for each arrow.
 */
export function drawArrows(arrows, items, width, middles) {
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("class", "arrows");
  picture.ariaHidden = "true";
  const paths = arrows.map((arrow) => {
    const path = document.createElementNS(SVG, "path");
    path.setAttribute("d", outline(arrow, width, middles));
    // An arrow is dashed while its label is out of sight.
    path.setAttribute("class", `${arrow.tone} ${arrow.to < 0 || items[arrow.to].isFolded ? "unseen" : ""}`);
    return picture.appendChild(path);
  });
  return { picture, paths };
}
