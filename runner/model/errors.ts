/** An error that the user can fix, so it is shown without a stack. The run ends with exit code 2. */
export class TestbedError extends Error {
  override readonly name: string = 'TestbedError';
}

export function getErrorMessage(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(getErrorMessage).join('; ');
  return error instanceof Error ? error.message : String(error);
}

/** A run error before it is assigned to a target. */
export interface ErrorDetails {
  message: string;
  fix?: string;
  /** The last output of the process at fault. Default: that of `service`. */
  log?: string;
  /** The role of the process or container at fault. Default: `server`. */
  service?: string;
}

/** An error with a remedy and a log, which a report shows as separate fields and `message` holds as text. */
export class DiagnosedError extends TestbedError {
  constructor(readonly details: ErrorDetails) {
    const { message, fix, log } = details;
    super([message, fix, log && `Its last output:\n${log}`].filter(Boolean).join('\n'));
  }
}

/** Converts anything thrown to plain data. An error that is not the user's, the system's or Docker's keeps its stack. */
export function toErrorDetails(error: unknown): ErrorDetails {
  if (error instanceof DiagnosedError) return error.details;
  const { fix, syscall, statusCode, stack }: Record<string, string | undefined> = Object(error);
  if (error instanceof TestbedError || syscall || statusCode) return { message: getErrorMessage(error), fix };
  return { message: `Internal error in mcp-testbed: ${getErrorMessage(error)}`, log: stack };
}
