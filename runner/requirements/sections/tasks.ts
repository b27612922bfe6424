import { REASONS } from '../reasons.js';
import { defineRequirements, type RequirementSection } from '../requirement.js';

export const TASKS: RequirementSection = {
  title: 'Tasks',
  requirements: [
    ...defineRequirements(
      { specPath: 'basic/utilities/tasks#capabilities', since: '2025-11-25', until: '2025-11-25', capability: 'tasks' },
      {
        'tasks-declared': {
          must: 'The declared task operations are answered.',
          checks: ['probe/capabilities:tasks-list', 'probe/capabilities:tasks-cancel'],
        },
        'task-support-enforced': {
          must: 'A tool that requires a task rejects a plain call with -32601.',
          checks: ['probe/calls:task-required'],
        },
        'task-forbidden': {
          should: 'A tool without task support rejects a task with -32601.',
          checks: ['probe/calls:task-forbidden'],
        },
      },
    ),
    ...defineRequirements(
      { specPath: 'basic/utilities/tasks#behavior-requirements', since: '2025-11-25', until: '2025-11-25' },
      {
        'task-metadata-ignored': {
          must: 'A request type without declared task support ignores `task`.',
          checks: ['probe/features:task-member-ignored'],
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/utilities/tasks#behavior-requirements',
        since: '2025-11-25',
        until: '2025-11-25',
        capability: 'tasks',
      },
      {
        'task-members': {
          must: 'An accepted task is returned with a unique string id, its timestamps and its `ttl`.',
          checks: ['probe/calls:task-created', 'probe/calls:task-isolation'],
        },
        'task-transitions': {
          must: 'A task starts as `working`, and never leaves a terminal status.',
          checks: ['probe/calls:task-created', 'probe/calls:task-result'],
        },
        'task-input-required': {
          should: 'A task is `input_required` while it waits for the client, and `failed` with a status message.',
          unchecked: 'Needs an allowed tool whose task fails, or waits for input that the client withholds.',
        },
        'task-result': {
          must: '`tasks/result` waits for a terminal status, and returns what the request would have.',
          checks: ['probe/calls:task-result'],
        },
        'task-related-metadata': {
          must: 'Messages of a task name it in `_meta`, and the `taskId` parameter takes precedence.',
          checks: ['probe/calls:task-metadata'],
        },
        'task-redundant-metadata': {
          should: 'Messages that have a `taskId` omit that metadata, and `tasks/get` is answered without a stream.',
          checks: ['probe/calls:task-metadata'],
        },
        'task-progress': {
          must: 'Progress keeps the original token until the task ends.',
          checks: ['probe/traffic:progress-token'],
        },
        'task-listing': {
          must: '`tasks/list` reaches every task that `tasks/get` does, through `nextCursor`.',
          checks: ['probe/calls:task-listed'],
        },
        'task-cancellation': {
          must: 'A task is `cancelled` before `tasks/cancel` is answered, and a finished one gets -32602.',
          checks: ['probe/calls:task-cancelled'],
        },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/utilities/tasks#protocol-errors',
        since: '2025-11-25',
        until: '2025-11-25',
        capability: 'tasks',
      },
      {
        'task-unknown': { must: 'An unknown task id or cursor gets -32602.', checks: ['probe/features:unknown-task'] },
      },
    ),
    ...defineRequirements(
      {
        specPath: 'basic/utilities/tasks#security-considerations',
        since: '2025-11-25',
        until: '2025-11-25',
        capability: 'tasks',
      },
      {
        'task-isolation': {
          must: 'A task is bound to its authorization context or, without one, has an unguessable id.',
          checks: ['probe/calls:task-isolation'],
        },
        'task-list-anonymous': {
          should: 'A server that cannot identify callers does not declare `tasks.list`.',
          unobservable: 'How a server identifies callers is not visible.',
        },
        'task-operations': {
          should: 'Tasks are limited in rate, number and lifetime, and are documented, logged and monitored.',
          unobservable: REASONS.internal,
        },
      },
    ),
  ],
};
