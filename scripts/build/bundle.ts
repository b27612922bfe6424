import { isBuiltin } from 'node:module';
import { type BuildOptions, build, type Plugin } from 'esbuild';

/** Bundles for Node, and returns the input files. */
export async function bundle(options: BuildOptions): Promise<string[]> {
  const { metafile } = await build({
    bundle: true,
    platform: 'node',
    target: 'node20',
    minify: true,
    // Stack traces and error names stay readable.
    keepNames: true,
    legalComments: 'none',
    logLevel: 'error',
    ...options,
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}

/**
 * Loads Node's modules with `require`. An `import` evaluates all of a module's lazy exports, such as `WebSocket` of
 * node:http, which adds about 0.1 s to each start.
 */
const requireBuiltins: Plugin = {
  name: 'require-builtins',
  setup(builder) {
    builder.onResolve({ filter: /^[\w:/]+$/ }, ({ path, kind }) =>
      kind === 'import-statement' && isBuiltin(path) ? { path, namespace: 'builtin' } : undefined,
    );
    builder.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};

/** zod's namespace includes its messages in every language, which are half of its code. Only English is used. */
const omitZodLocales: Plugin = {
  name: 'omit-zod-locales',
  setup(builder) {
    builder.onLoad({ filter: /\/zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};

export const ESM: BuildOptions = {
  format: 'esm',
  plugins: [requireBuiltins, omitZodLocales],
  // Bundled CommonJS packages expect these, which a module does not have.
  define: { __filename: 'import.meta.url' },
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
};
