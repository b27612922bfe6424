import { distance } from 'fastest-levenshtein';

/** " Did you mean x?" for the candidate nearest to a mistyped word, or nothing when none is near. */
export function formatSuggestion(word: string, candidates: Iterable<string>): string {
  const typed = word.toLowerCase();
  let best: { candidate: string; cost: number } | undefined;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    const cost = Math.min(distance(typed, known), typed.length > 3 && known.includes(typed) ? 2 : Infinity);
    if (cost <= Math.max(2, typed.length / 3) && (!best || cost < best.cost)) best = { candidate, cost };
  }
  return best ? ` Did you mean ${best.candidate}?` : '';
}
