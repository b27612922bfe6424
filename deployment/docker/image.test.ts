import { expect, test } from 'vitest';
import { getTcpPorts } from './image.js';

test('an exposed port without a protocol is TCP', () => {
  expect(getTcpPorts({ '9090/tcp': {}, '53/udp': {}, 8000: {} })).toEqual([8000, 9090]);
});
