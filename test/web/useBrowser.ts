import { type Browser, chromium, type Locator, type Page } from 'playwright-core';
import { eventually } from '../support/eventually';
import { findChromium } from './findChromium';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** A fresh page for each test, which fails if a script does, or asks another server for anything. */
export function useBrowser(server: { url: string }) {
  let browser: Browser;
  let faults: string[];
  const tab = {
    page: undefined as Page,
    /** What the page may load from besides the server. */
    otherOrigin: undefined as string | undefined,
    open: (path: string, params = {}) =>
      tab.page.goto(`${server.url}${path}?${new URLSearchParams(params)}`),
    /** Opens a second tab, which shares the first one's storage. */
    async openAnother(path: string, params = {}) {
      const page = await tab.page.context().newPage();
      await page.goto(`${server.url}${path}?${new URLSearchParams(params)}`);
      return page;
    },
    button: (name: string) => tab.page.getByRole('button', { name, exact: true }),
    link: (name: string) => tab.page.getByRole('link', { name, exact: true }),
    card: (name: string) => tab.page.getByRole('group', { name, exact: true }),
    section: (name: string) => tab.page.getByRole('region', { name, exact: true }),
  };

  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium(), args: QUIET });
  });
  afterAll(() => browser?.close());

  beforeEach(async () => {
    faults = [];
    const context = await browser.newContext({
      viewport: { width: 1440, height: 900 },
      locale: 'en-US',
      timezoneId: 'Asia/Tokyo',
    });
    context.on('weberror', (fault) => faults.push(fault.error().message));
    context.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) faults.push(message.text());
    });
    await context.route(
      ({ origin }) => origin !== new URL(server.url).origin && origin !== tab.otherOrigin,
      (route) => {
        faults.push(`Asked for ${route.request().url()}`);
        return route.abort();
      },
    );
    tab.page = await context.newPage();
  });
  afterEach(async () => {
    await tab.page.context().close();
    expect(faults).toEqual([]);
  });
  return tab;
}

/** Waits until the elements have these texts, each with its white space as single spaces. */
export function expectTexts(elements: Locator, expected: unknown[], { anyOrder = false } = {}) {
  const arranged = (list: unknown[]) => (anyOrder ? list.toSorted() : [...list]);
  return eventually(async () => {
    const texts = (await elements.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
    expect(arranged(texts)).toEqual(arranged(expected));
  }, 30);
}

export function expectCount(elements: Locator, count: number) {
  return eventually(async () => expect(await elements.count()).toBe(count), 30);
}
