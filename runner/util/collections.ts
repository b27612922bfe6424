/**
 * Partitions `items` by key, in order of first appearance. Keys come from servers and users, so an object, which
 * reorders integer keys and inherits `constructor`, cannot hold the groups.
 */
export function groupBy<Item>(items: Iterable<Item>, getKey: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = getKey(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}
