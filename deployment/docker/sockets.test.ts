import { expect, it } from 'vitest';
import { parseListeners } from './sockets.js';

const HEADER = '  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode';
const buildTable = (address: string, state = '0A') =>
  `${HEADER}\n   0: ${address}:1F40 00000000:0000 ${state} 00000000:00000000\n`;

it.each([
  ['0.0.0.0', '00000000', false],
  ['172.18.0.127', '7F0012AC', false],
  ['127.0.0.1', '0100007F', true],
  ['127.0.1.1', '0101007F', true],
  ['::', '0'.repeat(32), false],
  ['::1', `${'0'.repeat(24)}01000000`, true],
  ['::ffff:127.0.0.1', `${'0'.repeat(16)}FFFF00000100007F`, true],
])('classifies %s as loopback or not', (_, address, loopback) => {
  expect(parseListeners(buildTable(address))).toEqual([{ port: 8000, loopback }]);
});

it("omits established connections and Docker's resolver", () => {
  expect(parseListeners(buildTable('00000000', '01') + buildTable('0B00007F'))).toEqual([]);
});
