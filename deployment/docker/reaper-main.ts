import { retry } from 'es-toolkit';
import { connectEngine, connectTestcontainersEngine } from './engine.js';
import { removeGroup } from './reaper.js';

// The program that removes a group's resources after its process has ended. `registerGroup` builds the argument.
const { groupId, endpoint } = JSON.parse(process.argv[2] as string);
const engine = await (endpoint ? connectEngine(endpoint) : connectTestcontainersEngine());
// The engine may still be processing a request from the ended process, which makes a removal fail with a conflict.
await retry(() => removeGroup(engine, groupId), { retries: 10, delay: 500 });
