import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { which } from 'zx';

const EXECUTABLE_NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const executablePath =
  process.env.CHROMIUM || EXECUTABLE_NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
if (!executablePath)
  throw new Error(`These tests need one of ${EXECUTABLE_NAMES.join(', ')} on PATH, or its path in CHROMIUM.`);

const browser = await chromium.launch({ executablePath });
afterAll(() => browser.close());

/** Opens report.html. The test fails if the page logs a message or requests another resource. */
export async function openReport(outputDirectory: string, options = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const url = pathToFileURL(join(outputDirectory, 'report.html')).href;
  const unexpectedEvents: string[] = [];
  page.on('pageerror', (error) => unexpectedEvents.push(error.message));
  page.on('console', (message) => unexpectedEvents.push(message.text()));
  page.on('request', (request) => request.url() === url || unexpectedEvents.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(unexpectedEvents).toEqual([]);
  });
  await page.goto(url);
  return page;
}
