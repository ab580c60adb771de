import { mean } from '../statistics';
import type { Client } from './clients';
import { byScenario, isOurs, losses, type Row, ratios, refusals } from './results';
import type { Scenario } from './scenarios';

const COLUMNS = 3;
const PANEL = { width: 290, height: 215 };
const PLOT = { left: 52, right: 272, top: 34, bottom: 180 };
const HEADER_HEIGHT = 64;
/** Keeps a mark at an axis's end clear of the frame. */
const INSET = 9;

// The chart paints its own background: a page's theme need not be the system's, which is all an image sees.
const STYLE = `
  svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --grid: #dfe3e8; --ours: #0969da; --peer: #bc4c00; --target: #c9f0d4; }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9ea7b3; --grid: #2f363f; --ours: #58a6ff; --peer: #f0a050; --target: #17452a; }
  }
  text { font: 12px system-ui, sans-serif; fill: var(--faint); }
  .title { font-size: 14px; font-weight: 600; fill: var(--ink); }
  .paper { fill: var(--paper); }
  .grid { stroke: var(--grid); }
  .target { fill: var(--target); }
  .ours { fill: var(--ours); stroke: var(--paper); }
  .peer { fill: var(--peer); stroke: var(--paper); stroke-width: 0.5; }
  .hollow { fill: none; stroke: var(--peer); stroke-width: 1.5; }`;

/** Shapes differ as well as colours. Each is centred on the origin. */
const MARKS: Partial<Record<Client['setup'], string>> = {
  headgate: '<path class="ours" d="M0-9 9 0 0 9-9 0z"/>',
  core: '<path class="ours" d="M0-5 5 0 0 5-5 0z"/>',
  'at the limit': '<circle class="peer" r="3.5"/>',
  '10% margin': '<circle class="hollow" r="4"/>',
  'retry only': '<path class="peer" d="M0-5 5 4H-5z"/>',
};

const at = (x: number, y: number, content: string) =>
  `<g transform="translate(${x.toFixed(1)} ${y.toFixed(1)})">${content}</g>`;

/** Round ticks that cover the values, and the position of any value between two pixels. */
function axis(values: number[], smallestStep: number, fromPx: number, toPx: number) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = Math.max(smallestStep, (most - least) / 4);
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * ([1, 2, 5].find((multiple) => multiple * magnitude >= rough) ?? 10);
  const first = Math.floor(least / step);
  const steps = Math.max(1, Math.ceil(most / step) - first);
  return {
    ticks: Array.from({ length: steps + 1 }, (_, index) => Number(((first + index) * step).toFixed(2))),
    place: (value: number) => Math.round(fromPx + ((value / step - first) / steps) * (toPx - fromPx)),
  };
}

function panel({ name, target }: Scenario, rows: Row[]): string {
  const { left, right, top, bottom } = PLOT;
  const points = rows
    .toSorted((a, b) => Number(isOurs(b)) - Number(isOurs(a))) // Our larger marks must not hide a peer that ties.
    .map((row) => ({ row, ratio: mean(ratios(row)), drawn: mean(refusals(row)), lost: mean(losses(row)) }));
  const x = axis([1, target.ratio, ...points.map(({ ratio }) => ratio)], 0.05, left + INSET, right);
  const y = axis([0, target.refusals, ...points.map(({ drawn }) => drawn)], 1, bottom - INSET, top);
  const targetTop = y.place(target.refusals) - (target.refusals === 0 ? INSET : 0);
  const [loser] = points.filter(({ lost }) => lost > 0).toSorted((a, b) => b.lost - a.lost);
  const note = loser ? `${loser.row.client.name} lost ${Math.ceil(loser.lost)} calls` : '';

  return [
    `<text class="title" x="${left}" y="20">${name}</text>`,
    `<text x="${right}" y="20" text-anchor="end">${note}</text>`,
    `<path class="target" d="M${left} ${bottom}V${targetTop}H${x.place(target.ratio)}V${bottom}z"/>`,
    ...x.ticks.map((tick) =>
      at(
        x.place(tick),
        bottom,
        `<path class="grid" d="M0 0V${top - bottom}"/><text y="16" text-anchor="middle">${tick}x</text>`,
      ),
    ),
    ...y.ticks.map((tick) =>
      at(
        left,
        y.place(tick),
        `<path class="grid" d="M0 0H${right - left}"/><text x="-6" y="4" text-anchor="end">${tick}</text>`,
      ),
    ),
    ...points.map(({ row, ratio, drawn }) =>
      at(x.place(ratio), y.place(drawn), `<title>${row.client.name}</title>${MARKS[row.client.setup]}`),
    ),
  ].join('\n');
}

function legend(): string {
  const entries = [
    ['headgate: fetch, axios', MARKS.headgate],
    ['peer at the limit', MARKS['at the limit']],
    ['peer with a 10% margin', MARKS['10% margin']],
    ['retry only', MARKS['retry only']],
    ['target', '<path class="target" d="M-7-7H7V7H-7z"/>'],
  ];
  return entries
    .map(([label, mark], index) =>
      at(PLOT.left + 7 + index * 184, 50, `${mark}<text x="13" y="4">${label}</text>`),
    )
    .join('\n');
}

/** 429s against time, a panel for each scenario and a mark for each client's mean. */
export function chart(rows: Row[]): string {
  const panels = byScenario(rows).map(([scenario, own], index) =>
    at(
      (index % COLUMNS) * PANEL.width,
      HEADER_HEIGHT + Math.floor(index / COLUMNS) * PANEL.height,
      panel(scenario, own),
    ),
  );
  const width = COLUMNS * PANEL.width + 12;
  const height = HEADER_HEIGHT + Math.ceil(panels.length / COLUMNS) * PANEL.height;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">
<title>429s against time to finish, for each scenario</title>
<style>${STYLE}</style>
<rect class="paper" width="100%" height="100%" rx="6"/>
<text class="title" x="${PLOT.left}" y="26">429s drawn (up) against time over the ideal (across). Lower left is better.</text>
${legend()}
${panels.join('\n')}
</svg>
`;
}
