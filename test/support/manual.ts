import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../runner/util/paths.js';

export const readManualPage = (name: string) => readFileSync(join(packageRoot, 'docs', name), 'utf8');

export const extractCodeBlocks = (page: string, language: string) =>
  [...page.matchAll(/^```(\w+)\n(.*?)^```/gms)]
    .filter(([, blockLanguage]) => blockLanguage === language)
    .map(([, , block]) => block);
