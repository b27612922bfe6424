import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import GithubSlugger from 'github-slugger';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { packageRoot } from '../runner/util/paths.js';

const pages = readdirSync(join(packageRoot, 'docs')).map((name) => `docs/${name}`);
const parseTokens = (page) => new MarkdownIt().parse(readFileSync(join(packageRoot, page), 'utf8'), {});

function listLinks(page) {
  const links = parseTokens(page).flatMap(({ children }) => children?.filter(({ type }) => type === 'link_open') ?? []);
  return links.map((link) => link.attrGet('href')).filter((href) => !/^https?:/.test(href));
}

function listAnchors(page) {
  const slugger = new GithubSlugger();
  const headings = parseTokens(page).filter((_, index, tokens) => tokens[index - 1]?.type === 'heading_open');
  return headings.map(({ children }) => slugger.slug(children.map(({ content }) => content).join('')));
}

test.each(['README.md', ...pages])('every link in %s resolves', (page) => {
  const brokenLinks = listLinks(page).filter((href) => {
    const [path, anchor] = href.split('#');
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(join(packageRoot, file)) || (anchor && !listAnchors(file).includes(anchor));
  });
  expect(brokenLinks).toEqual([]);
});

test('the README lists every page', () => {
  expect(listLinks('README.md')).toEqual(expect.arrayContaining(pages));
});
