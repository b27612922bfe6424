/** Reasons that several requirements share for having no check. */
export const REASONS = {
  internal: 'It concerns the implementation, and changes no message.',
  documentation: 'It concerns documentation.',
  semantics: 'It depends on what the content means to the application.',
  sensitiveData: 'Only the operator knows which data is sensitive.',
  rateLimit: 'No limit is given, so no load proves that there is none.',
  accessPolicy: "It depends on the operator's access policy, which is not visible.",
  internalError: 'The protocol has no request that causes an internal error.',
} as const;
