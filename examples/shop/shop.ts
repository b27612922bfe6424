import { randomUUID } from 'node:crypto';
import { call, check, contract, pages, rejection } from 'mcp-testbed/contract';

export default contract(async ({ client }) => {
  // The catalogue and its annotations.
  const { tools } = await client.listTools();
  const names = tools.map(({ name }) => name).sort();
  if (!check(names.join() === 'cancel_order,get_order,list_products,place_order', 'offers the four tools', names))
    return;
  const hints = Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations ?? {}]));
  check(hints.list_products.readOnlyHint && hints.get_order.readOnlyHint, 'reads are marked read-only', hints);
  check(hints.place_order.idempotentHint, 'ordering is marked idempotent', hints.place_order);
  check(hints.cancel_order.destructiveHint, 'cancelling is marked destructive', hints.cancel_order);

  // Paged reads.
  const all = await pages((cursor) => call(client, 'list_products', { pageSize: 2, cursor }));
  const skus = all.flatMap((page) => page.products).map(({ sku }) => sku);
  check(all.length > 1 && all.every((page) => page.products.length <= 2), 'pages keep to their size', all);
  check(new Set(skus).size === skus.length, 'no product comes twice', skus);
  check(all.at(-1).nextCursor === null, 'the last page has a null cursor', all.at(-1));

  // Errors that say what is wrong, in either style.
  const order = { sku: skus[0], quantity: 1, idempotencyKey: randomUUID() };
  const unknown = await rejection(client, 'place_order', { ...order, sku: 'no-such-sku' });
  check(unknown?.message.includes('no-such-sku'), 'an unknown product is named', unknown);
  const none = await rejection(client, 'place_order', { ...order, quantity: 0 });
  check(none?.message.includes('quantity'), 'a bad quantity is named', none);

  // Idempotent writes.
  const { orderId } = await call(client, 'place_order', order);
  const again = await call(client, 'place_order', order);
  check(orderId && again.orderId === orderId, 'a repeated order is placed once', again);
  const other = await call(client, 'place_order', { ...order, idempotencyKey: randomUUID() });
  check(other.orderId !== orderId, 'a new key places a new order', other);

  // A destructive action needs confirmation.
  const getStatus = async () => (await call(client, 'get_order', { orderId })).status;
  const unconfirmed = await rejection(client, 'cancel_order', { orderId });
  check(unconfirmed?.message.includes('confirm'), 'cancelling asks for confirmation', unconfirmed);
  check((await getStatus()) === 'placed', 'an unconfirmed cancellation changes nothing');
  await call(client, 'cancel_order', { orderId, confirm: true });
  check((await getStatus()) === 'cancelled', 'a confirmed cancellation takes effect');
});
