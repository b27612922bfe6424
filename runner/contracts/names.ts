import { parse } from 'node:path';

/** The scenario that compares the catalogues of two targets with the same contract. */
export const SAME_CATALOGUE = 'contract/same-catalogue';

/** Converts `label` to a check id that needs no quoting in a selector, a baseline or a shell. */
export function toId(label: string): string {
  return (
    label
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}_]+/gu) ?? []
  ).join('-');
}

export function getContractScenario(file: string): string {
  return `contract/${parse(file).name.replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, '-')}`;
}
