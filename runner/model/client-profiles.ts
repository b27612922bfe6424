/** The clients whose restrictions `probe/compatibility` knows, by the name that `--client-profile` takes. */
export const CLIENT_PROFILES = {
  anthropic: 'the Anthropic API',
  'claude-desktop': 'Claude Desktop',
  cursor: 'Cursor',
  gemini: 'the Gemini API',
  openai: 'the OpenAI API',
  vscode: 'VS Code Copilot',
} as const;

export type ClientProfile = keyof typeof CLIENT_PROFILES;

export const CLIENT_PROFILE_NAMES = Object.keys(CLIENT_PROFILES) as [ClientProfile, ...ClientProfile[]];
