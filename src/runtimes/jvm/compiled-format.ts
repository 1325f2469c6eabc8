// A Scala or Kotlin format runs from the classes that its project's build has compiled.
import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';

/** Matches the declaration of a non-abstract class, up to the name of the InputFormat that it extends. */
export const COMPILED_FORMAT_DECLARATION =
  /^[ \t]*(?:(?:public|internal|open|final|case)\s+)*class\s+(\w+)(?:(?!\bclass\b)[^{;]){0,400}?(?:\b(?:extends|with)\s|[:,])\s*[\w.]*InputFormat\b/m;

export const isCompiledLanguage = (file: string): boolean => /\.(?:scala|kt)$/.test(file);

/**
 * Returns the qualified name of the format class in `file`: the class with the file's name, or else the first
 * InputFormat.
 */
export function findFormatClassName(file: string): string {
  const source = fs.readFileSync(file, 'utf8');
  const formatClassNames = Array.from(
    source.matchAll(new RegExp(COMPILED_FORMAT_DECLARATION, 'gm')),
    ([, name]) => name,
  );
  const baseName = path.parse(file).name;
  const name =
    formatClassNames.includes(baseName) || formatClassNames.length === 0
      ? new RegExp(`\\bclass\\s+(${baseName.replace(/\W/g, '')})\\b`).exec(source)?.[1]
      : formatClassNames[0];
  if (name === undefined) {
    throw new InputError(t('{0} is not a concrete InputFormat, and does not contain one.', file), {
      remedy: t('Specify the InputFormat class, not its RecordReader.'),
    });
  }
  const packages = Array.from(source.matchAll(/^\s*package\s+(?!object\b)([\w.`]+)/gm), ([, part]) =>
    part.replaceAll('`', ''),
  );
  return [...packages, name].join('.');
}
