/** Joins `args` for a POSIX shell. Only an argument that needs it is quoted, as a whole, so that it stays readable. */
export function quoteShellArguments(args: string[]): string {
  return args.map((arg) => (/^[\w@%+=:,./-]+$/.test(arg) ? arg : `'${arg.replaceAll("'", `'\\''`)}'`)).join(' ');
}
