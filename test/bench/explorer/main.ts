import { chromium, type Page } from 'playwright-core';
import globalSetup from '../../support/globalSetup';
import globalTeardown from '../../support/globalTeardown';
import { column, observe, table } from '../../support/observe';
import { TestServer } from '../../support/TestServer';
import { times } from '../../support/times';
import { findChromium } from '../../web/findChromium';
import { percentile, timeOnce } from '../graph/timing';

const TRIES = 5;

interface Case {
  /** The page's parameters. */
  at: Record<string, string>;
  /** With an action, the time runs from it. Without, from the start of loading the page. */
  act?(page: Page): Promise<unknown>;
  /** What is on the page when the work is done. */
  shows: string;
}

const hub = { uri: 'hub', depth: '-1' };
const wide = { uri: 'wide' };
const chain = { uri: 'chain.c0', depth: '-1' };
const press = (name: string) => (page: Page) =>
  page.locator(`button:text("${name}")`).press('Enter');

const CASES: Record<string, Case> = {
  'Hub: the picture': { at: hub, shows: '.fold:has-text("1,988 more")' },
  'Hub: open its fold': {
    at: hub,
    act: press('1,988 more'),
    shows: '.fold:has-text("1,968 more")',
  },
  'Hub: switch to the list': { at: hub, act: press('List them all'), shows: ':text("of 2,200")' },
  'Hub: Details': { at: { ...hub, tab: 'details' }, shows: 'main section' },
  'Hub: Impact': { at: { ...hub, tab: 'impact' }, shows: 'tbody .resource-link' },
  'Wide table: the picture': { at: wide, shows: '.card:has-text("copy")' },
  'Wide table: find a column': {
    at: wide,
    act: (page) => page.getByLabel('Find a column').fill('c999'),
    shows: '.column:has-text("c999")',
  },
  'Wide table: trace it': {
    at: { ...wide, 'lineage.find': 'c999' },
    act: (page) => page.locator('button.column').press('Enter'),
    shows: '.column[aria-pressed=true]',
  },
  'Wide table: Details': {
    at: { ...wide, tab: 'details' },
    shows: 'tbody .resource-link, tbody a',
  },
  'Wide table: Impact': { at: { ...wide, tab: 'impact' }, shows: 'tbody .resource-link' },
  'Chain: the picture': { at: chain, shows: '.fold:has-text("599 steps")' },
  'Chain: open its fold': {
    at: chain,
    act: press('599 steps'),
    shows: '.fold:has-text("579 steps")',
  },
};

void main();

/** Times the explorer in headless Chromium, and prints the medians as a table. */
async function main() {
  globalSetup();
  const server = await new TestServer().start();
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: ['--disable-gpu'],
  });
  try {
    await load(server);
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, locale: 'en-US' });
    console.log('| Work | Time |\n| --- | --- |');
    for (const [name, work] of Object.entries(CASES)) {
      const tries = [];
      for (let count = 0; count < TRIES; count++) tries.push(await time(page, server.url, work));
      console.log(`| ${name} | ${(percentile(tries, 50) / 1000).toFixed(2)} s |`);
    }
  } finally {
    await browser.close();
    await server.stop();
    globalTeardown();
  }
}

async function time(page: Page, url: string, { at, act, shows }: Case) {
  const open = () => page.goto(`${url}/resource?${new URLSearchParams(at)}`);
  if (act) {
    await open();
    await page.locator('.lineage[aria-busy=false] .card').first().waitFor();
  }
  return timeOnce(async () => {
    await (act ? act(page) : open());
    await page.locator(shows).first().waitFor();
  });
}

async function load(server: TestServer) {
  const columns = (name: string, from?: string) =>
    times(1000, (n) => column(name, `c${n}`, ...(from ? [`${from}.column.c${n}`] : [])));
  const { invalid } = await server.upload('bench', [
    table('hub'),
    ...times(2000, (n) => table(`reader.r${n}`, 'hub')),
    ...times(200, (n) =>
      observe(`board.b${n}`, 'looker_dashboard', {}, { upstream: [`reader.r${10 * n}`] }),
    ),
    ...[table('origin'), table('wide', 'origin'), table('copy', 'wide')],
    ...[columns('origin'), columns('wide', 'origin'), columns('copy', 'wide')].flat(),
    table('chain.c0'),
    ...times(600, (n) => table(`chain.c${n + 1}`, `chain.c${n}`)),
  ]);
  if (invalid > 0) throw new Error(`${invalid} records were refused.`);
}
