// make bench-desk: a desk full of windows, direct and after `setup`. See ../README.md.
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { DESKS } from "./desks.js";
import { IDLE_EXIT_SECONDS, Side } from "./side.js";

const { DESK, QUICK, WINDOWS } = process.env;
const desk = { ...DESKS[DESK] };
if (WINDOWS) desk.windows = desk.windows.slice(0, Number(WINDOWS));

const REST_SECONDS = 40;
const SAMPLES = Math.min(QUICK ? 3 : 7, desk.windows.length);

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

// The very first window of each side, in turns, each time in a fresh home.
async function measureFirstWindows() {
  const waits = [[], []];
  for (let i = 0; i < 2 * SAMPLES; i++) {
    const side = await Side.create(desk, i % 2 === 1);
    waits[i % 2].push(await side.openWindow());
    await side.remove();
  }
  return waits.map(median);
}

// The processes that are left a minute after the shortened timers have run out.
async function countLeftovers(side) {
  const deadline = Date.now() + (IDLE_EXIT_SECONDS + 60) * 1000;
  while (side.processes().length > 0 && Date.now() < deadline) await sleep(100);
  return side.processes().length;
}

async function measureSide(isWrapped, choice) {
  const side = await Side.create(desk, isWrapped, choice);
  const firstWaits = await side.open();
  let waits = firstWaits;
  // Without mcp-sockd, one opening is like another.
  const opensOnce = QUICK && !isWrapped;
  if (!opensOnce) await sleep(REST_SECONDS * 1000);
  const rested = side.memory();
  if (!opensOnce) {
    await side.close();
    waits = await side.open();
  }
  const reopened = side.memory();
  const calls = [];
  for (let place = 0; place < SAMPLES; place++) {
    calls.push(await side.timeRareCall(place));
  }
  await side.close();
  const left = await countLeftovers(side);
  await side.remove();
  return {
    rested,
    reopened,
    firstWaits,
    waits,
    call: median(calls.filter(Number.isFinite)) ?? NaN,
    left,
  };
}

const number = (value) => (value < 100 ? `${Number(value.toPrecision(3))}` : value.toFixed(0));
const verdict = (target, isMet) => `${target} ${isMet ? "met" : "MISSED"}`;
const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);

// `gain` is the least that direct's figure may be, as a multiple of the other.
function printRatio(figure, [direct, wrapped], cells, gain) {
  const show = (ratio) => (gain > 1 ? `1/${number(ratio)}` : number(1 / ratio));
  const ratio = direct / wrapped;
  printRow(figure, ...cells, show(ratio), verdict(`<= ${show(gain)}`, ratio >= gain));
}

function printMemory(figure, pair) {
  const cells = pair.map(({ mib, servers }) => `${number(mib)} MiB, ${servers} servers`);
  printRatio(
    figure,
    pair.map(({ mib }) => mib),
    cells,
    15,
  );
}

function printTime(figure, pair, gain) {
  printRatio(
    figure,
    pair,
    pair.map((ms) => `${number(ms)} ms`),
    gain,
  );
}

function report(firsts, sides, chosen) {
  const both = (member) => sides.map((side) => side[member]);
  const wrapped = sides[1];
  console.log(
    `${os.cpus()[0].model}, ${os.availableParallelism()} cores, Node.js ${process.version}. ` +
      `${desk.windows.length} windows in ${desk.projects} projects, each with ` +
      `${Object.keys(desk.servers).join(", ")}.\n`,
  );
  printRow("Figure", "Direct", "After `setup`", "Ratio", "Target");
  printRow("---", "--:", "--:", "--:", "---");
  printMemory("Memory, second opening", both("reopened"));
  if (chosen) {
    const figure = `The same, after \`setup ${desk.choice.join(" ")}\` too`;
    printMemory(figure, [sides[0].reopened, chosen.reopened]);
  }
  printMemory(`Memory, ${REST_SECONDS} s after the first opening`, both("rested"));
  printTime("A window's wait for its lists, second opening", both("waits").map(median), 100);
  printTime("The very first window's wait", firsts, 1 / 1.1);
  printTime("A first call to a lazy server, against a direct start", both("call"), 1 / 1.1);
  printRow("Processes 11 minutes after closing", ...both("left"), "", verdict(0, !wrapped.left));

  const parts = wrapped.reopened.parts
    .toSorted((a, b) => b.mib - a.mib)
    .map(({ name, count, mib }) => `${count} × ${name} (${number(mib)} MiB)`);
  console.log(`\nAfter \`setup\`, the second opening runs ${parts.join(", ")}.`);
  const [longest, first] = [Math.max(...wrapped.waits), median(wrapped.firstWaits)].map(number);
  console.log(`Its longest wait is ${longest} ms. The first opening's median wait is ${first} ms.`);
}

report(
  await measureFirstWindows(),
  [await measureSide(false), await measureSide(true)],
  desk.choice && (await measureSide(true, desk.choice)),
);
