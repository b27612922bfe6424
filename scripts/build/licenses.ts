import { groupBy, uniq } from 'es-toolkit';
import { fs, path } from 'zx';

/** Returns the directories of the packages that contain the files in `inputs`. A directory maps to itself. */
export function listPackageDirectories(inputs: string[]): string[] {
  return uniq(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [])).sort();
}

function readLicense(directory: string): { title: string; text: string } {
  const { name, version, license } = fs.readJsonSync(path.join(directory, 'package.json'));
  const texts = fs
    .readdirSync(directory)
    .filter((file) => /^(licen[cs]e|notice)/i.test(file))
    .map((file) => fs.readFileSync(path.join(directory, file), 'utf8').trim());
  return { title: `${name} ${version} (${license})`, text: texts.join('\n\n') };
}

/** Concatenates the licenses of the packages of `inputs`. Packages with the same text are listed above one copy. */
export function collectLicenses(inputs: string[]): string {
  return Object.entries(groupBy(listPackageDirectories(inputs).map(readLicense), ({ text }) => text))
    .map(([text, licenses]) => `${licenses.map(({ title }) => title).join('\n')}\n\n${text}`)
    .join(`\n\n${'-'.repeat(80)}\n\n`);
}
