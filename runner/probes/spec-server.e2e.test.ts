import { omitBy } from 'es-toolkit';
import { describe, expect, test } from 'vitest';
import { CASE_TABLES } from '../../test/support/spec-server/cases/index.js';
import { runCase } from '../../test/support/spec-server/run-case.js';

describe.each(Object.entries(CASE_TABLES))('%s:', (table, cases) => {
  for (const { name, expected = {}, message, ...server } of cases) {
    const result = Object.keys(expected).join(', ');
    test(`a server that ${name} ${result ? `fails only ${result}` : 'passes'}`, async () => {
      const { checks, actual, messages } = await runCase(server);
      const leaders = omitBy(actual, (status) => status === 'consequent');
      expect(table === 'cascades' ? leaders : actual, messages).toEqual(expected);
      if (table === 'cascades') expect(actual).not.toEqual(leaders);
      if (!result) expect(checks.some(({ status }) => status === 'pass')).toBe(true);
      if (message) expect(messages).toMatch(message);
    });
  }
});
