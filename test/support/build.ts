import { execFileSync } from 'node:child_process';

/** Builds dist/, so that tests run the bundles that are shipped. */
export default function buildBundles() {
  execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
}
