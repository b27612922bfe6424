import { createRequire } from 'node:module';
import { expect, test, vi } from 'vitest';
import { writeReports } from '../../runner/report/write.js';
import { createScratchDirectory, runCli } from '../support/cli.js';
import { startFixture } from '../support/fixture.js';
import {
  createFailedCheck,
  createFleetReport,
  createMixedReport,
  createPassedCheck,
  createReport,
  createReportWithMessage,
  HOSTILE,
} from '../support/reports.js';
import { openReport } from './chromium.js';

vi.stubEnv('GITHUB_STEP_SUMMARY', '');

async function openPage(report, options = {}) {
  const out = createScratchDirectory();
  await writeReports(report, out);
  return openReport(out, options);
}

const listVisibleCards = (page) => page.locator('details.card:visible summary code').allTextContents();

test('filters narrow both the failures and the checks', async () => {
  const page = await openPage(createMixedReport());
  await page.getByLabel('status').selectOption('flaky');
  expect(await listVisibleCards(page)).toEqual(['racy:foreign-origin-post']);
  expect(await page.locator('#count').textContent()).toBe('1 of 18 checks');
  await page.getByRole('button', { name: 'Clear' }).click();
  await page.getByLabel('search').fill('LEVEL ignored');
  expect(await listVisibleCards(page)).toEqual(['logging-set-level:level']);
  expect(await page.locator('#rows tr').count()).toBe(1);
});

test('a cell of the matrix leads to its checks, and a check to its failure', async () => {
  const page = await openPage(createMixedReport());
  await page.locator('.cell[data-lane=proxy]').click();
  expect(await listVisibleCards(page)).toEqual(['ping:ping', 'tools-list:tools-list']);
  await page.getByRole('link', { name: 'tools-list:tools-list' }).click();
  const card = page.locator('.card:target');
  expect(await card.innerText()).toMatch(/> POST \/mcp.*< HTTP 200.*Validate Origin.*mcp-testbed server --only/s);
  expect(await card.getByRole('link').getAttribute('href')).toBe(createFailedCheck().spec);
});

test('without scripts, the verdict, the matrix and the failures are still there', async () => {
  const page = await openPage(createMixedReport(), { javaScriptEnabled: false });
  expect(await page.locator('h1').textContent()).toMatch(/^FAIL/);
  expect(await page.locator('.cell').count()).toBe(5);
  expect(await listVisibleCards(page)).toHaveLength(8);
  expect(await page.locator('#filters').isVisible()).toBe(false);
});

test.each([HOSTILE, 'javascript:window.planted=1', '" autofocus onfocus="window.planted=1'])(
  'text from a server adds no element or attribute, even with no content security policy (%#)',
  async (text) => {
    const listTags = (page) =>
      page.evaluate(() => [
        ...new Set(
          [...document.querySelectorAll('*')].map((node) => node.cloneNode().nodeName + node.getAttributeNames()),
        ),
      ]);
    const page = await openPage(createReportWithMessage(text), { bypassCSP: true });
    expect(await listTags(page)).toEqual(await listTags(await openPage(createReportWithMessage('plain'))));
    expect(await page.evaluate('window.planted')).toBeUndefined();
    const shown = await page.locator('main').textContent();
    expect(shown).toContain(text.split('\n')[0]);
    expect(shown).not.toMatch(/(?![\t\n])[\p{Cc}\p{Bidi_Control}]/u);
  },
);

test.each(['light', 'dark'])('axe finds no accessibility violation in the %s color scheme', async (colorScheme) => {
  const page = await openPage(
    { ...createMixedReport(), errors: [{ message: 'Exited.' }], verdict: 'error' },
    { colorScheme, bypassCSP: true },
  );
  await page.addScriptTag({ path: createRequire(import.meta.url).resolve('axe-core') });
  const { violations, passes } = await page.evaluate('axe.run({ preload: false })');
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
  expect(passes.map(({ id }) => id)).toContain('color-contrast');
});

test('for 32 targets, the first screen shows the verdict of each and the causes', async () => {
  const page = await openPage(createFleetReport(), { viewport: { width: 1280, height: 720 } });
  const causes = page.locator('#causes');
  const { y, height } = await causes.boundingBox();
  expect(y + height).toBeLessThan(720);
  expect(await page.locator('#targets li').count()).toBe(32);
  expect((await page.locator('#targets').boundingBox()).y).toBeLessThan(y);
  expect(await causes.innerText()).toMatch(/exited with code 1.*crashing.*accepted a foreign Origin.*30 targets/s);
  expect((await page.locator('main').innerText()).match(/Validate Origin/g)).toHaveLength(1);
});

test('a 375 px viewport needs no horizontal scrolling', async () => {
  const page = await openPage(createMixedReport(), { viewport: { width: 375, height: 700 } });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
});

test('10,000 checks are rendered in pages, and a search finds the last one', async () => {
  const checks = Array.from({ length: 10_000 }, (_, n) =>
    (n % 10 === 9 ? createFailedCheck : createPassedCheck)({ id: `n${n}` }),
  );
  const page = await openPage(createReport(checks));
  expect(await page.locator('#rows tr').count()).toBe(200);
  await page.locator('#more').click();
  expect(await page.locator('#rows tr').count()).toBe(400);
  await page.locator('[name=search]').fill('n9999');
  expect(await listVisibleCards(page)).toEqual(['probe/origin:n9999']);
});

test.each([
  ['PASS', {}, 0],
  ['FAIL', { ALLOWED_HOSTS: '*', ALLOWED_ORIGINS: '*' }, 1],
])('the page of a real run says %s, and has its checks', async (verdict, env, failures) => {
  await using fixture = await startFixture(env);
  const selection = ['--revision', '2025-11-25', '--only', 'dns-rebinding-protection'];
  const { out, report } = await runCli(['server', '--url', fixture.url, ...selection]);
  const page = await openReport(out);
  expect(await page.locator('h1').textContent()).toContain(verdict);
  expect(await listVisibleCards(page)).toHaveLength(failures);
  expect(await page.locator('#rows tr').count()).toBe(report.checks.length);
});
